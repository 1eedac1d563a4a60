package terragrunt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/explain/fix"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/sys/sum"
	"planls/internal/unit"
	"planls/internal/unit/live"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A planner is a live.Planner that first gathers what the saved files ask of the outside.
type planner struct {
	*live.Planner
	spec unit.Spec
	// saved parses the saved files.
	saved tg.Parser

	fetcher   *states.Fetcher
	commands  commands
	upstreams map[string]*upstream
	// now is facts.now.
	now time.Time
	// texts fingerprints the saved files for which the commands were run.
	texts sum.Sum
	// base is the files from which facts.base evaluates the unit.
	base source.FS
	// baseName is unit.World.BaseName.
	baseName func() string

	// facts is what every evaluator of the unit goes by, on any goroutine.
	facts   atomic.Pointer[facts]
	renewal renewal
}

// facts are what has been learnt from outside the files. They are immutable.
type facts struct {
	// env is the user's variables, with those of the unit's environment.
	env environ.Env
	// now is what timestamp gives. It moves in steps, as plantimestamp does.
	now time.Time
	// answers is by tg.Call.Key, and unanswered stands for any other call.
	answers    map[string]tg.Answer
	unanswered tg.Answer
	// outputs and states are by the folder of each dependency.
	outputs map[string]cty.Value
	states  map[string]unit.StateID
	// cycle is the error of the saved files' dependencies, if they have one.
	cycle []source.Problem
	// excluded says that `terragrunt run --all` leaves the saved unit out.
	excluded bool
	// generated lists the files that the saved unit generates.
	generated []string
	// generatedStamp changes with their contents.
	generatedStamp string
	// uncopied names the files that Terragrunt's cache does not have as the source does.
	uncopied []plan.Gap
	// unlocated, if set, says why it is not known where the state is, so that the unit is planned without its backend.
	unlocated string
	// base returns the unit as it was before the user's edits.
	base func() *tg.Unit
}

// world returns one in which some states have planned outputs in place of the applied ones.
func (f *facts) world(files source.FS, dir string, planned map[unit.StateID]cty.Value) tg.World {
	w := worldOf(files, dir, f.env)
	w.Regenerated, w.WithoutBackend = f.generated, f.unlocated != ""
	w.Now = f.now
	w.Call = func(call tg.Call) tg.Answer {
		if answer, known := f.answers[call.Key()]; known {
			return answer
		}
		return f.unanswered
	}
	w.Outputs = func(other string) cty.Value {
		if outputs, changes := planned[f.states[other]]; changes {
			return outputs
		}
		if outputs, known := f.outputs[other]; known {
			return outputs
		}
		gap := plan.Gap{Subject: "the state of " + source.Relative(dir, other), Reason: "is not read until the file is saved"}
		return cty.DynamicVal.Mark(gap)
	}
	return w
}

// NewPlanner implements unit.Kind.
func (Kind) NewPlanner(spec unit.Spec) unit.Planner {
	fetcher := &states.Fetcher{Gate: spec.Fetch, Wake: spec.Wake, Now: spec.Now}
	p := &planner{
		spec: spec, fetcher: fetcher, upstreams: map[string]*upstream{},
		commands: commands{fetcher: fetcher, all: map[string]*command{}},
	}
	p.Planner = live.New(live.Kind{Resolve: p.resolve, NewEvaluator: p.newEvaluator, States: statesOf, Copies: &p.renewal}, spec)
	return p
}

// resolve is live.Kind.Resolve, which no keystroke leads to.
func (p *planner) resolve(spec unit.Spec, scope []string, choices target.Choices) *target.Target {
	if spec.Setup == p.spec.Setup { // a verify has a disk and a goroutine of its own, and takes the facts as they are
		p.gather(scope)
	}
	known, dir := p.facts.Load(), spec.ID.Dir
	u := p.saved.Evaluate(known.world(spec.Setup, dir, nil), dir)
	t := target.ResolveDriven(spec.Setup, dir, scope, spec.Env, choices, func(environ.Env) target.Driven { return drivenBy(u, spec.Setup) })
	if t.Driver != nil {
		t.Driver.Run, t.Unlocated = verifyCommand(u, t.Dialect), known.unlocated
		followCopiedState(t, u, spec.Setup)
	}
	return t
}

// Plan implements unit.Planner.
func (p *planner) Plan(ctx context.Context, world unit.World) (*unit.Result, error) {
	p.baseName = world.BaseName
	if p.takeNews(world) || p.base != world.Base {
		p.base = world.Base
		world.News |= unit.SetupChanged
	}
	p.followTime(world.News)
	p.renewal.follow(p.savedModule)
	result, err := p.Planner.Plan(ctx, world)
	if err != nil {
		return nil, err
	}
	fixing := result.Fixer.Inputs
	fixing.IsCopy = func(path string) bool { return tg.IsCopy(path, p.spec.ID.Dir) }
	result.Fixer = fix.New(fixing)
	result.Unused = p.facts.Load().excluded
	result.State.Fetching = result.State.Fetching || p.commands.running()
	result.State.Remote = result.State.Remote || len(p.commands.all) > 0
	for _, u := range p.upstreams {
		info := u.keeper.Info()
		result.State.Fetching, result.State.Remote = result.State.Fetching || info.Fetching, result.State.Remote || info.Remote
	}
	return result, nil
}

// followTime gathers nothing, so that the clock alone never runs a command.
func (p *planner) followTime(news unit.News) {
	if !p.now.IsZero() && !news.Has(unit.Returned|unit.Reload|unit.TimePassed) {
		return
	}
	p.now = p.spec.Now()
	if known := p.facts.Load(); known != nil {
		later := *known
		later.now = p.now
		p.facts.Store(&later)
	}
}

// savedModule reads the disk afresh, so that what providers read is neither kept nor watched for the target's sake.
func (p *planner) savedModule() *tg.Module {
	if p.spec.Untrusted != "" {
		return nil
	}
	dir := p.spec.ID.Dir
	return p.saved.Fork().Evaluate(p.facts.Load().world(vfs.NewDisk(vfs.Options{}), dir, nil), dir).Module
}

// takeNews reports whether a command or a fetch has ended.
func (p *planner) takeNews(world unit.World) bool {
	news, received := world.News, p.commands.receive()
	if news.Has(unit.Reload) {
		p.commands.expire()
	}
	for _, u := range p.upstreams {
		received = u.keeper.Receive() || received
		switch {
		case news.Has(unit.Reload):
			u.keeper.Fetch(0)
		case news.Has(unit.Returned) && world.Upstreams[u.id] != nil: // the user may have gone to apply it
			u.keeper.Fetch(states.StaleAfterWithChanges)
		case news.Has(unit.Returned):
			u.keeper.Fetch(states.StaleAfter)
		}
	}
	return received
}

// A round is one evaluation of the saved files, which starts what they ask for.
type round struct {
	*planner
	scope []string
	// environment is the unit's own, and shell how its programs are started.
	environment string
	shell       shell
	// refusal is the answer to every call, if none may be run.
	refusal *tg.Answer
}

func (p *planner) gather(scope []string) {
	dir, disk := p.spec.ID.Dir, p.spec.Setup
	choices := p.spec.Flags.Choices
	choices.Environment = p.spec.ID.Environment
	own := target.ResolveDriven(disk, dir, scope, p.spec.Env, choices, nil)
	r := &round{planner: p, scope: scope, environment: own.Environment, shell: shell{scope[len(scope)-1], own.Env, own.Wrapper}}
	next := &facts{env: own.Env, now: p.now, outputs: map[string]cty.Value{}, states: map[string]unit.StateID{}}
	next.unanswered.Missing = plan.Gap{Reason: "is not run while you type, nor for other files than the saved ones"}
	if p.spec.Untrusted != "" {
		next.unanswered.Missing = plan.Gap{Reason: "is not run in a folder that is not trusted", Remedy: "Run `planls trust`."}
		r.refusal = &next.unanswered
	}
	if texts := r.fingerprint(); texts != p.texts {
		p.texts = texts
		p.commands.expire()
	}
	for _, u := range p.upstreams {
		u.outputs = cty.NilVal
	}
	u := p.saved.Evaluate(r.world(dir), dir)
	if other := r.withoutBackend(u); other != nil {
		u, next.unlocated = other, firstError(u.Obstacles)
	}
	next.cycle, next.excluded = p.saved.Cycle(r.world(dir), u), u.Excluded.File != nil
	if u.Sketch != nil {
		next.generated = slices.Sorted(maps.Keys(u.Sketch.Generated))
		next.generatedStamp = stampOf(u.Sketch.Files, next.generated)
	}
	next.uncopied = uncopied(u, disk)
	next.answers = p.commands.sweep()
	maps.DeleteFunc(p.upstreams, func(other string, u *upstream) bool {
		if u.outputs == cty.NilVal {
			u.keeper.Stop()
			return true
		}
		next.outputs[other], next.states[other] = u.outputs, u.id
		return false
	})
	parser, base := p.saved.Fork(), p.base
	next.base = sync.OnceValue(func() *tg.Unit { return parser.Evaluate(next.world(base, dir, nil), dir) })
	p.facts.Store(next)
}

func stampOf(files source.FS, paths []string) string {
	texts := slices.Clone(paths)
	for _, path := range paths {
		text, _ := files.ReadFile(path)
		texts = append(texts, text)
	}
	return fmt.Sprintf("%x", sum.Of(texts...))
}

// withoutBackend returns the unit as it is planned with no state, if it may be and nothing else but its backend is unknown.
// The name of a bucket often has the account in it, which only credentials can tell.
func (r *round) withoutBackend(u *tg.Unit) *tg.Unit {
	mayAssume := r.spec.Flags.AssumeApplied || r.spec.Editor
	if u.Module != nil || u.Backend != nil || len(u.Obstacles) == 0 || !mayAssume || r.commands.running() || r.baseName() == "" {
		return nil
	}
	w := r.world(u.Dir)
	w.WithoutBackend = true
	if other := r.saved.Evaluate(w, u.Dir); other.Module != nil {
		return other
	}
	return nil
}

// fingerprint changes when one of the unit's Terragrunt files is saved. Commands are not run again for
// just any change on disk, since one that writes a file would then set itself off.
func (r *round) fingerprint() sum.Sum {
	var texts []string
	w := worldOf(r.spec.Setup, r.spec.ID.Dir, r.shell.env)
	for _, f := range r.saved.Evaluate(w, r.spec.ID.Dir).Files() {
		texts = append(texts, f.Text)
	}
	return sum.Of(slices.Concat(texts, r.shell.env, r.shell.wrapper)...)
}

// world returns one that starts the commands and the fetches for which it is asked.
func (r *round) world(dir string) tg.World {
	w := worldOf(r.spec.Setup, dir, r.shell.env)
	w.Outputs, w.Now = r.outputsOf, r.now
	w.Call = func(call tg.Call) tg.Answer {
		if r.refusal != nil {
			return *r.refusal
		}
		if r.spec.Flags.AssumeApplied && call.Dir == "" {
			return tg.Answer{Missing: plan.Gap{Reason: "needs credentials, which a plan with no state does without"}}
		}
		if !r.spec.Fetch.Admits() {
			return tg.Answer{Missing: plan.Gap{Reason: "has not been run", Remedy: "Plan the unit to run it."}}
		}
		return r.commands.ask(call, r.shell)
	}
	return w
}

// outputsOf returns the applied outputs of a dependency, as far as they are known.
func (r *round) outputsOf(dir string) cty.Value {
	u := r.upstreams[dir]
	if u == nil {
		u = &upstream{keeper: states.NewKeeper(r.fetcher, nil)}
		r.upstreams[dir] = u
	}
	if u.outputs != cty.NilVal {
		return u.outputs
	}
	name, disk, trusted := source.Relative(r.spec.ID.Dir, dir), r.spec.Setup, r.spec.Untrusted == ""
	u.outputs = cty.DynamicVal.Mark(plan.Gap{Subject: "the state of " + name, Reason: "depends on its own outputs"})

	choices := target.Choices{Dialect: r.spec.Flags.Choices.Dialect}
	choices.Environment = environmentOf(disk, dir, r.scope, r.environment)
	resolve := func(world tg.World) *target.Target {
		var other *tg.Unit
		t := target.ResolveDriven(disk, dir, scopeOf(dir, r.scope), r.shell.env, choices, func(env environ.Env) target.Driven {
			world.Env = env.Prefixed("")
			other = r.saved.Evaluate(world, dir)
			return drivenBy(other, disk)
		})
		if other != nil {
			followCopiedState(t, other, disk)
		}
		return t
	}
	// Its own commands and dependencies are needed only if they say where its state is.
	t := resolve(worldOf(disk, dir, r.shell.env))
	if t.Failed() {
		t = resolve(r.world(dir))
	}
	if r.spec.Flags.AssumeApplied {
		u.id = stateID(dir, t.Environment)
		u.outputs = cty.DynamicVal.Mark(plan.Gap{Subject: "the state of " + name, Reason: "is not read", Remedy: "Plan both with -all."})
		return u.outputs
	}
	if t.Failed() {
		u.keeper.Forget()
	} else {
		u.keeper.Follow(disk, t, trusted)
	}
	u.id, u.outputs = stateID(dir, t.Environment), outputsIn(u.keeper, t, name, trusted)
	return u.outputs
}

// Close implements unit.Planner.
func (p *planner) Close() {
	p.commands.sweep() // none is wanted between rounds
	for _, u := range p.upstreams {
		u.keeper.Stop()
	}
	p.fetcher.Wait()
	p.Planner.Close()
}
