package live

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/unit"
	"planls/internal/unit/target"
)

// Notices are the problems that come of how a root is set up, and not of its configuration.

// maxListed is how many names of one kind a notice gives.
const maxListed = 5

// present returns problems as an editor or a command has them, and as a terminal shows them. The notices
// are for an editor alone.
func (p *Planner) present(
	c *config.Config, made *plan.Plan, problems []source.Problem, notices ...source.Problem,
) (shown, printed []source.Problem) {
	printed = append(slices.Clip(problems), unsetVariables(made)...)
	if !p.spec.Editor {
		return printed, printed
	}
	shown = slices.Concat(notices, problems)
	if driver, ok := p.own.evaluator.(Driver); ok {
		shown = driver.Place(shown, c)
	}
	return Place(c, shown), printed
}

// Place gives each problem that has no range one, since an editor shows problems only in files.
func Place(c *config.Config, problems []source.Problem) []source.Problem {
	problems = slices.Clone(problems)
	for i, problem := range problems {
		aboutState := problem.Summary == unit.SummaryFetchFailed || problem.Summary == unit.SummaryUninitialised
		switch backend := c.Backend(); {
		case problem.Range.File != nil:
		case aboutState && backend != nil:
			problems[i].Range = backend.Range
		default:
			problems[i].Range = c.Source.Anchor(addr.Root, "")
		}
	}
	return problems
}

// notices tells an editor what is not installed. A printed plan says that by itself.
func (p *Planner) notices(result *unit.Result, c *config.Config) []source.Problem {
	if !p.spec.Editor || len(result.Plan.Gaps) == 0 {
		return nil
	}
	return append(p.initNotice(result.State, result.Plan, c), p.outdatedModules(c)...)
}

// emptyNotice is for a folder with no configuration, which is more often the wrong folder than one to destroy.
func (p *Planner) emptyNotice() source.Problem {
	advice := "Name the folder of a root module or a stack."
	if p.state.Info().Objects > 0 {
		advice = "To plan the destruction of its state, use -destroy."
	}
	return source.Problem{Summary: "No configuration files", Detail: "There is nothing to plan in " + p.spec.ID.Dir + ". " + advice}
}

// outdatedModules notes, at its call, each module that is installed but no longer the one called for,
// as when its version is edited.
func (p *Planner) outdatedModules(c *config.Config) (notes []source.Problem) {
	c.Root.Walk(func(tree *config.Tree) {
		for _, child := range tree.Children {
			if child.Uninstalled == "" || child.Uninstalled == config.NotInstalled {
				continue
			}
			call, _ := c.Source.Find(tree.Path, child.Path.Last().Call())
			notes = append(notes, source.Problem{
				Severity: source.Note, Range: call.Header, Summary: child.Path.String() + " " + child.Uninstalled,
				Detail: fmt.Sprintf("Run `%s init` to see what it would change. Until then, what rests on it is assumed.",
					p.target.Dialect.Command()),
			})
		}
	})
	return source.Tidy(notes)
}

// initNotice says what `init` would add, if the plan lacks any of it. A fresh clone is no fault, so
// only a command that cannot print its plan calls it an error.
func (p *Planner) initNotice(info unit.StateInfo, made *plan.Plan, c *config.Config) []source.Problem {
	noState := info.Uninitialised
	if !noState && made == nil {
		return nil
	}
	var providers, modules, adds []string
	for _, needed := range c.Providers() {
		if _, err := p.providers.pool.Provider(needed); errors.Is(err, provider.ErrNotInstalled) {
			providers = append(providers, needed.Short())
		}
	}
	c.Root.Walk(func(tree *config.Tree) {
		for _, label := range slices.Sorted(maps.Keys(tree.Children)) {
			if child := tree.Children[label]; child.Uninstalled == config.NotInstalled {
				modules = append(modules, child.Path.String())
			}
		}
	})
	if noState {
		adds = append(adds, "the state in "+p.target.Backend.Label())
	}
	for _, names := range [][]string{providers, modules} {
		if len(names) > maxListed {
			names = append(names[:maxListed], fmt.Sprintf("%d more", len(names)-maxListed))
		}
		if len(names) > 0 {
			adds = append(adds, strings.Join(names, ", "))
		}
	}
	if len(adds) == 0 {
		return nil
	}

	notice := source.Problem{Severity: source.Note, Summary: unit.SummaryUninitialised}
	notice.Detail = fmt.Sprintf("`%s` would add: %s.\n", p.target.InitCommand(), strings.Join(adds, "; "))
	switch {
	case !noState:
		notice.Detail += "Until then, what rests on those is assumed."
	case p.target.Environment == "" && len(p.target.Environments) > 0:
		notice.Detail += "Run it, with any -backend-config that your team uses, and select an environment."
	default:
		notice.Detail += "Run it, with any -backend-config that your team uses."
	}
	if noState && made != nil {
		notice.Detail += "\n" + untilThereIsState(plan.IfApplied(made.Gaps))
	}
	if noState && !p.spec.Editor {
		notice.Severity = source.Error
	}
	return []source.Problem{notice}
}

func (p *Planner) trustNotice() []source.Problem {
	if p.spec.Untrusted == "" {
		return nil
	}
	detail := "planls starts no provider and fetches no state here, since a repository can bring programs of its own. " +
		"To allow that, run `planls trust` in " + p.spec.Untrusted + "."
	return []source.Problem{{Severity: source.Note, Summary: unit.SummaryUntrusted, Detail: detail}}
}

// unsetVariables notes what the real CLI would have asked for. An editor shows that on the lines
// that it affects instead.
func unsetVariables(p *plan.Plan) (notes []source.Problem) {
	if p == nil {
		return nil
	}
	for _, gap := range p.Gaps {
		if strings.HasPrefix(gap.Subject, "var.") {
			declaration, _ := p.Source.Find(addr.Root, gap.Subject)
			notes = append(notes, source.Problem{
				Severity: source.Note, Summary: gap.String(), Detail: gap.Remedy, Range: declaration.Header,
			})
		}
	}
	return notes
}

// unusedSettings warns of each stand-in and connected provider that the configuration does not have,
// which is most likely a typing mistake. It says nothing while part of the configuration is unseen.
func unusedSettings(x target.Extras, c *config.Config) (problems []source.Problem) {
	if len(x.Places) == 0 {
		return nil
	}
	whole := true
	c.Root.Walk(func(tree *config.Tree) {
		whole = whole && !tree.Module.Broken
		for _, child := range tree.Children {
			whole = whole && child.Module != nil
		}
	})
	warn := func(name, summary, kind string) {
		if at, own := x.Places[name]; own && whole {
			problems = append(problems, source.Problem{
				Severity: source.Warning, Summary: summary, Detail: "The configuration has no " + kind + " " + name + ".", Range: at,
			})
		}
	}
	for name := range x.StandIns {
		instance, _ := addr.ParseInstance(name) // it was printed from one
		if m := c.ModuleAt(instance.Module.Static()); m == nil || m.Decl(instance.Resource.String()) == nil {
			warn(name, "Unused stand-in", "data source")
		}
	}
	for _, name := range x.Connect {
		if !slices.ContainsFunc(c.Providers(), func(p addr.Provider) bool { return name == p.Type || name == p.Short() }) {
			warn(name, "Nothing to connect", "provider")
		}
	}
	return source.Tidy(problems)
}

// stateProblems says why the state is missing or out of date, and what is planned for want of it.
func (p *Planner) stateProblems(from premise) []source.Problem {
	switch {
	case p.spec.Flags.AssumeApplied && from.base == "":
		return []source.Problem{{Summary: "There is no base", Detail: "A plan with no state needs a git commit to start from."}}
	case p.spec.Flags.AssumeApplied, from.base != "" && p.reusable:
		return nil
	}
	problems := p.state.Problems(p.target)
	if p.target.Unlocated != "" {
		problems = []source.Problem{p.target.UnlocatedProblem()}
	} else if from.base != "" && problems == nil && p.target.Stack != nil {
		detail := "Name it in " + target.SettingsFile + "."
		problems = []source.Problem{{Severity: source.Note, Summary: "The stack's state is not given", Detail: detail}}
	}
	for i := range problems {
		if from.base != "" {
			problems[i].Severity = max(problems[i].Severity, source.Warning)
			problems[i].Detail += "\n" + untilThereIsState("if "+from.base+" is applied")
		}
	}
	return problems
}

func untilThereIsState(ifApplied string) string {
	return "Until the state is there, the plan says what changes " + ifApplied + "."
}

// targetProblems leaves out those that doubt the state, if none is read.
func (p *Planner) targetProblems() []source.Problem {
	t := p.target
	if !p.spec.Flags.AssumeApplied {
		return t.Problems
	}
	return slices.DeleteFunc(slices.Clone(t.Problems), func(problem source.Problem) bool {
		return problem.Severity == source.Warning && slices.Contains(t.Caveats, problem.Summary+".")
	})
}

const otherStates = "\nWithout that state, use -assume-applied to plan against what the base would leave, or name a copy with -state."

// withOtherStates tells a command that has no state how else it can plan.
func withOtherStates(problems []source.Problem) []source.Problem {
	at := slices.IndexFunc(problems, func(p source.Problem) bool { return p.Severity == source.Error })
	if at >= 0 {
		problems[at].Detail += otherStates
	}
	return problems
}
