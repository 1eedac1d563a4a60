package hint

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// maxNamed is how many addresses or attributes a finding names before it counts the rest.
const maxNamed = 3

// A Finding is something that the user should see without opening the file.
type Finding struct {
	At       source.Range
	Severity source.Severity
	// Action is Replace or Destroy, and empty for a problem.
	Action Action
	// Message is plain text. Its first line stands by itself.
	Message string
	// Related is the chain of causes of a change, or the blocks that a cascade reaches.
	Related []Step
	// Repeated says that it lies in an installed module, and that another finding says it at the call.
	Repeated bool
	// awaited says that it is so only once another unit is applied.
	awaited bool
	// pinned is as in source.Problem.
	pinned bool
}

// FindingOf returns a problem as a finding.
func FindingOf(p source.Problem) Finding {
	lines := []string{p.Summary}
	if p.Address != "" && !strings.Contains(p.Summary, p.Address) {
		lines[0] += " (" + p.Address + ")"
	}
	if p.Detail != "" {
		lines = append(lines, strings.Split(strings.TrimSpace(p.Detail), "\n")...)
	}
	return Finding{At: p.Range, Severity: p.Severity, Message: plainText(lines)}
}

func plainText(lines []string) string {
	for i, line := range lines {
		lines[i] = render.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Findings returns the sources of cascades, the problems, and then one finding for each block whose objects are replaced and one
// for each whose objects are destroyed. Nobody looks at the modules that are installed in dataDir, so
// what is found there is repeated at the nearest call outside.
func (v *View) Findings(problems []source.Problem, dataDir string) []Finding {
	last := v.found.Load()
	if last == nil || last.dataDir != dataDir || !slices.Equal(last.problems, problems) {
		last = &foundFindings{slices.Clone(problems), dataDir, v.find(problems, dataDir)}
		v.found.Store(last)
	}
	return slices.Clone(last.findings)
}

// foundFindings is an answer of Findings with its arguments. It is immutable.
type foundFindings struct {
	problems []source.Problem
	dataDir  string
	findings []Finding
}

func (v *View) find(problems []source.Problem, dataDir string) []Finding {
	installed := func(r source.Range) bool {
		return r.File != nil && source.Within(r.File.Path, dataDir)
	}
	var findings []Finding
	atCall := func(original int, module addr.Module) {
		f := findings[original]
		f.Repeated = false
		if f.Action == "" {
			f.Related = []Step{{At: f.At, Text: "in the installed module"}}
		}
		for ; !module.IsRoot(); module = module.Parent() {
			if call, found := v.call(module); found && !installed(call.Header) {
				f.At, findings[original].Repeated = call.Header, true
				findings = append(findings, f)
				return
			}
		}
	}

	for _, problem := range problems {
		if problem.Echo {
			continue
		}
		f, original := FindingOf(problem), len(findings)
		findings = append(findings, f)
		if v.plan.Source == nil || !installed(f.At) || f.Severity != source.Error {
			continue
		}
		if declared := v.plan.Source.Declarations(f.At.File.Path); len(declared) > 0 {
			for _, module := range declared[0].Modules {
				atCall(original, module)
			}
		}
	}
	for _, r := range v.plan.Resources {
		if v.plan.Source == nil || r.Counts.Replace+r.Counts.Delete+r.Counts.Forget == 0 {
			continue
		}
		for _, f := range v.dangers(r) {
			f.At = v.plan.Source.Anchor(r.Block.Module, r.Block.Resource.String())
			if note := v.savedNote(f.At); note != "" {
				f.Message += "\n" + render.Printable(note)
			}
			findings = append(findings, f)
			if installed(f.At) {
				atCall(len(findings)-1, r.Block.Module)
			}
		}
	}
	if v.plan.Counts.Replace+v.plan.Counts.Delete < 2 {
		return findings
	}
	return v.leadWithCascades(findings)
}

// dangers keeps what is certain apart from what is assumed, which must never raise a warning, and
// what happens now apart from what awaits another unit. What is pending is a warning all the same.
func (v *View) dangers(r *plan.Resource) []Finding {
	var findings []Finding
	for _, action := range []Action{Destroy, Replace} {
		for _, kind := range []struct{ doubt, awaited bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
			var changes []*plan.Change
			for _, c := range r.Changes {
				if actionOf(c) == action && assumed(c) == kind.doubt && len(c.Awaits) > 0 == kind.awaited {
					changes = append(changes, c)
				}
			}
			for _, pending := range []bool{false, true} {
				alike := slices.DeleteFunc(slices.Clone(changes), func(c *plan.Change) bool { return c.Pending != pending })
				if len(alike) > 0 {
					findings = append(findings, v.danger(action, alike, r.Stale))
				}
			}
		}
	}
	return findings
}

func (v *View) danger(action Action, changes []*plan.Change, stale bool) Finding {
	first := changes[0]
	var addresses []string
	for _, c := range changes[:min(len(changes), maxNamed)] {
		addresses = append(addresses, v.identified(c))
	}
	f, modal, outcome := Finding{Severity: source.Warning, Action: action}, "will", "destroyed"
	if assumed(first) {
		f.Severity, modal = source.Note, "may"
	}
	if action == Replace {
		outcome = "replaced"
	}
	headline := withDoubt(fmt.Sprintf("%s %s be %s", list(addresses, len(changes)), modal, outcome), assumed(first))
	if len(first.Awaits) > 0 {
		f.awaited = true
		headline += " " + render.OnceApplied(first.Awaits)
	}
	if why := because(changes); why != "" {
		headline += ": " + why
	}
	if first.Pending {
		headline += " (pending)"
	}
	if stale {
		headline += " (stale)"
	} else if v.plan.Overlay != nil {
		headline += " (saved)"
	}
	lines := []string{headline}
	for _, gap := range first.Gaps[:min(len(first.Gaps), maxNamed)] {
		lines = append(lines, v.explain(gap))
	}
	f.Message = plainText(lines)
	v.trace(&f, changes)
	return f
}
