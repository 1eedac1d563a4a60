package live

import (
	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// frozen is all that a plan depends on but its files, as it was at one moment. It is immutable, so that a
// trial can use it while later plans are made. Its providers are never connected.
type frozen struct {
	target  *target.Target
	options config.Options
	stored  states.Stored
	inputs  engine.Inputs
	// assumed is nil if the state is the real one.
	assumed *assumed
	// parsed has what the unit's own loader had parsed.
	parsed *config.Loader
}

func (p *Planner) freeze(world unit.World, verdict verdict) *frozen {
	t, flags := p.target, p.flags()
	f := &frozen{target: t, options: p.options, stored: p.state.Good(), parsed: p.own.loader.Fork()}
	f.inputs = engine.Inputs{
		State: f.stored.State, Baseline: p.baselineOf(world), Providers: p.providers.pool, Home: p.spec.Env.Home(), Getenv: t.Env.Get,
		Targets: flags.Targets, Replace: flags.Replace, Destroy: flags.Destroy, Time: p.planTime,
	}
	if verdict.facts != nil {
		f.inputs.State = verdict.facts.State
	}
	linked := p.links.Answers()
	f.inputs.Outside = func(q engine.Question) engine.Answer {
		switch {
		case q.Topic == engine.RemoteState:
			return linked[q.Detail]
		case q.Topic == engine.StandIn:
			return standIn(t, q)
		case verdict.facts != nil:
			return verdict.facts.Answer(q)
		}
		return engine.Answer{}
	}
	return f
}

func standIn(t *target.Target, q engine.Question) engine.Answer {
	for _, address := range []string{q.Address, q.Detail} {
		if value, given := t.StandIns[address]; given {
			return engine.Answer{Stamp: value.GoString(), Value: value}
		}
	}
	return engine.Answer{}
}

func (f *frozen) inputsFor(l loaded) Inputs {
	in := Inputs{Engine: f.inputs, Sources: l.sources, Stored: f.stored}
	in.Engine.Config, in.Engine.Files = l.config, l.files
	return in
}

// A baseline is the configuration that edits are told from, with what it was made of.
type baseline struct {
	config *config.Baseline
	target *target.Target
	files  source.FS
}

func (p *Planner) baselineOf(world unit.World) *config.Baseline {
	if p.baseline.target != p.target || p.baseline.files != world.Base {
		sources := Sources{Files: withInstalled(world.Base, world.FirstRead, p.target), Target: p.target}
		files, options := p.kind.NewEvaluator().Prepare(sources, p.options)
		p.baseline = baseline{config.NewBaseline(p.own.loader.Fork(), files, options), p.target, world.Base}
	}
	return p.baseline.config
}

// withInstalled gives a revision what init has installed, even if git does not ignore that.
func withInstalled(revision, disk source.FS, t *target.Target) source.FS {
	return vfs.Mount{Dir: t.InstalledDir(), Inside: disk, Outside: revision}
}
