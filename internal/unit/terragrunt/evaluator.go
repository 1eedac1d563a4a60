package terragrunt

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/live"
	"planls/internal/unit/module"
)

// An evaluator puts the unit's module together, and has it planned as any root module is.
type evaluator struct {
	planner *planner
	module  live.Evaluator
	parser  *tg.Parser
	copies  copies
	secrets secrets

	// The rest is of the last Prepare.
	facts     *facts
	unit      *tg.Unit
	obstacles []source.Problem
	// gaps are those that the unit itself does not know of.
	gaps []plan.Gap
}

func (p *planner) newEvaluator() live.Evaluator {
	return &evaluator{planner: p, module: module.NewEvaluator(), parser: p.saved.Fork()}
}

func (e *evaluator) Asked() map[engine.Question]addr.Block { return e.module.Asked() }

func (e *evaluator) Prepare(sources live.Sources, options config.Options) (source.FS, config.Options) {
	dir := sources.Target.Dir
	e.facts, e.gaps = e.planner.facts.Load(), nil
	e.unit = e.parser.Evaluate(e.facts.world(sources.Files, dir, sources.Outputs), dir)
	e.obstacles = obstaclesOf(e.unit)
	if e.obstacles != nil && len(sources.Outputs) > 0 {
		// A provider block that is generated from an id to come cannot be written yet.
		e.gaps = []plan.Gap{{
			Subject: "the effect of its dependencies' changes", Reason: "is not known until they are applied",
			Remedy: firstError(e.obstacles),
		}}
		e.unit = e.parser.Evaluate(e.facts.world(sources.Files, dir, nil), dir)
		e.obstacles = obstaclesOf(e.unit)
	}
	if e.obstacles != nil {
		options.Dir = filepath.Join(dir, tg.CacheDir, "none") // there is nothing to load
		return sources.Files, options
	}
	return e.unit.Module.Files, optionsOf(e.unit, options)
}

// Obstacles implements live.Driver. What only planls lacks is no error in an editor.
func (e *evaluator) Obstacles() []source.Problem {
	found := slices.Clone(e.obstacles)
	hidden := secret.NewSet(e.unit.Secrets)
	for i, p := range found {
		found[i].Detail, found[i].Pinned = hidden.Mask(p.Detail), p.Range.File != nil
		if e.planner.spec.Editor && !slices.Contains(e.unit.Problems, p) {
			found[i].Severity = source.Warning
		}
	}
	return found
}

// Place implements live.Driver. What is about the unit goes in its own file, since others share the module.
func (e *evaluator) Place(problems []source.Problem, c *config.Config) (placed []source.Problem) {
	for _, p := range problems {
		if p.Range.File == nil {
			p.Range = e.unit.Top
		}
		placed = append(placed, p)
		if set := settingOf(e.unit, c, p); set.File != nil {
			p.Range = set
			placed = append(placed, p)
		}
	}
	return placed
}

// settingOf returns the input that an error of the module is about, or no place.
func settingOf(u *tg.Unit, c *config.Config, p source.Problem) source.Range {
	if p.Severity != source.Error || p.Range.File == nil {
		return source.Range{}
	}
	for _, d := range c.Source.DeclarationsIn(p.Range.File.Path, p.Range.Start, p.Range.Start) {
		name, isVariable := strings.CutPrefix(d.Name, "var.")
		if isVariable && d.Header.Start == p.Range.Start && slices.Contains(d.Modules, addr.Root) && isInput(c, name) {
			set, _ := u.Trace(name)
			return set
		}
	}
	return source.Range{}
}

// isInput reports whether a variable has a value that no var file or flag overrides.
func isInput(c *config.Config, name string) bool {
	return c.Given[name] != nil && c.Given[name].Expr == nil &&
		!slices.ContainsFunc(c.Options.Vars, func(v config.VarArg) bool { return v.File == "" && v.Name == name })
}

func (e *evaluator) Plan(ctx context.Context, in live.Inputs) (live.Evaluation, error) {
	if e.obstacles != nil { // these are other files than the unit's own, such as the base's
		failed := &plan.Plan{Dialect: in.Target.Dialect, Dir: in.Target.Dir, Source: in.Engine.Config.Source, Problems: e.obstacles}
		return live.Evaluation{Plan: failed}, nil
	}
	u, c, known := e.unit, in.Engine.Config, e.facts
	asked := flagsOf(u)
	in.Engine.Targets, in.Engine.Replace = slices.Concat(asked.Targets, in.Engine.Targets), slices.Concat(asked.Replace, in.Engine.Replace)
	in.Engine.Destroy = in.Engine.Destroy || asked.Destroy
	in.Engine.Files = e.copies.watch(u.Module, known.generatedStamp)
	if assume := in.Engine.Assume; assume != nil && assume.Applying {
		if saved := e.planner.renewal.current(); saved != nil {
			renewed := *assume
			renewed.Disk = saved.Files
			in.Engine.Assume = &renewed
		}
	}

	gaps := slices.Concat(e.gaps, known.uncopied, u.WorkspaceGaps(in.Target.Workspace))
	finish := finisher{unit: u, config: c, gaps: gaps, cycle: known.cycle}
	if losesMarks(u, c) { // its secrets are not known until the end
		in.Priority.Early = nil
	}
	if early := in.Priority.Early; early != nil {
		in.Priority.Early = func(partial func() *plan.Plan) {
			early(func() *plan.Plan {
				made := partial()
				return finish.plan(made, secret.Join(made.Secrets, secret.NewSet(u.Secrets)))
			})
		}
	}
	evaluation, err := e.module.Plan(ctx, in)
	if err != nil {
		return evaluation, err
	}
	hidden, err := e.secrets.find(ctx, u, in, evaluation.Plan)
	if err != nil {
		return live.Evaluation{}, err
	}
	complete := finish
	complete.gaps = slices.Concat(finish.gaps, e.copies.gaps(&e.planner.renewal))
	evaluation.Plan = complete.plan(evaluation.Plan, hidden)

	for _, d := range u.Dependencies {
		if id := known.states[d.Dir]; d.Read && id != "" {
			evaluation.Reads = append(evaluation.Reads, id)
		}
	}
	moduleLinks := evaluation.Links
	evaluation.Links = func() []unit.Link {
		return slices.Concat(moduleLinks(), linksOf(u, func(dir string) unit.StateID { return known.states[dir] }))
	}
	evaluation.Explained = func(traced plan.Causes) plan.Causes {
		return &causes{Causes: traced, unit: u, config: c, base: known.base}
	}
	return evaluation, nil
}

// A finisher adds to a plan of the module what the unit's files have to say. It is immutable.
type finisher struct {
	unit   *tg.Unit
	config *config.Config
	gaps   []plan.Gap
	cycle  []source.Problem
}

func (f finisher) plan(made *plan.Plan, hidden *secret.Set) *plan.Plan {
	u, p := f.unit, *made
	p.Dir, p.Secrets, p.Stale, p.Source = u.Dir, hidden, p.Stale || u.Stale, newSourceMap(p.Source, u)
	if more := slices.Concat(u.Gaps, f.gaps); more != nil {
		p.Gaps = slices.Concat(p.Gaps, more)
		slices.SortFunc(p.Gaps, func(a, b plan.Gap) int { return strings.Compare(a.String(), b.String()) })
		p.Gaps = slices.Compact(p.Gaps)
	}
	p.Problems = slices.Concat(u.Problems, u.CheckRelease(p.Dialect))
	for _, problem := range f.cycle {
		// It was found in the saved files, and stands until the block is edited.
		if i := slices.IndexFunc(u.Files(), func(now *source.File) bool { return isSame(now, problem.Range.File) }); i >= 0 {
			problem.Range.File = u.Files()[i]
			p.Problems = append(p.Problems, problem)
		}
	}
	if root := f.config.Root.Module; !root.Broken {
		p.Problems = append(p.Problems, u.Unused(root.VariableNames())...)
	}
	for _, problem := range made.Problems {
		if problem, shown := f.problem(problem); shown {
			p.Problems = append(p.Problems, problem)
		}
	}
	for i := range p.Problems {
		problem := &p.Problems[i]
		problem.Summary, problem.Detail = hidden.Mask(problem.Summary), hidden.Mask(problem.Detail)
		problem.Address = engine.MaskKeys(problem.Address, hidden)
	}
	p.Problems = source.Tidy(p.Problems)
	return &p
}

func isSame(a, b *source.File) bool { return a.Path == b.Path && a.Text == b.Text }

// problem moves one of the module's out of a generated file, and says where a bad value is set.
func (f finisher) problem(p source.Problem) (moved source.Problem, shown bool) {
	if p.Range.File == nil {
		return p, true
	}
	if set := settingOf(f.unit, f.config, p); set.File != nil {
		line, _ := set.Position()
		p.Detail += fmt.Sprintf("\nIt is set at %s:%d.", source.Relative(f.unit.Dir, set.File.Path), line)
	}
	block, generated := f.unit.Module.Generated[p.Range.File.Path]
	if !generated {
		return p, true
	}
	line, _ := p.Range.Position()
	p.Detail, p.Range = fmt.Sprintf("%s:%d: %s", filepath.Base(p.Range.File.Path), line, p.Detail), block
	// No block writes the file of null inputs, and one that no variable takes has its note.
	return p, block.File != nil || p.Severity == source.Error
}
