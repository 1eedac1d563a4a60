package query

import (
	"cmp"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
)

// An urgency orders the steps that a doctor may advise. The highest comes first.
type urgency int

const (
	needsNothing urgency = iota
	needsValue           // a plan is made, but part of it is assumed
	needsSetup           // a state, a provider or a module is lacking
	needsFix             // there is an error
	needsTrust           // nothing else can be tried until the folder is trusted
)

// A step is one thing for the user to do.
type step struct {
	urgency urgency
	text    string
}

func (s step) fails() bool { return s.urgency > needsValue }

func trustRemedy(dir string) string {
	return "Run `planls trust` in " + dir + ", or trust the folder in your editor."
}

// nextStep returns what would help a unit's plan most. Untrusted is the folder that lacks trust, if any.
func nextStep(p *plan.Plan, notPlanned bool, problems []source.Problem, untrusted string) step {
	var gaps []plan.Gap
	if p != nil {
		gaps = p.Gaps
	}
	lacking := slices.IndexFunc(gaps, func(gap plan.Gap) bool { return gap.Setup })
	if untrusted != "" && (lacking >= 0 || p == nil && !source.HasErrors(problems)) {
		return step{needsTrust, trustRemedy(untrusted)}
	}
	for _, problem := range problems {
		if problem.Severity == source.Error {
			return step{needsFix, advice(problem)}
		}
	}
	switch {
	case lacking >= 0:
		return step{needsSetup, gaps[lacking].Remedy}
	case notPlanned:
		at := slices.IndexFunc(problems, func(problem source.Problem) bool { return problem.Summary != unit.SummaryUntrusted })
		if p != nil || at < 0 {
			return step{urgency: needsSetup}
		}
		return step{needsSetup, advice(problems[at])}
	case len(gaps) > 0:
		most := slices.MaxFunc(byRemedy(gaps), func(a, b []plan.Gap) int { return cmp.Compare(len(a), len(b)) })
		return step{needsValue, strings.TrimSpace(p.Secrets.Mask(most[0].String()) + ". " + most[0].Remedy)}
	}
	return step{}
}

// advice words a problem as one line.
func advice(problem source.Problem) string {
	return strings.Join(strings.Fields(strings.TrimSuffix(problem.Summary, ".")+". "+problem.Detail), " ")
}

// byRemedy groups the gaps that one action would close, in the order in which they first appear.
func byRemedy(gaps []plan.Gap) (groups [][]plan.Gap) {
	index := map[string]int{}
	for _, gap := range gaps {
		at, seen := index[gap.Remedy]
		if !seen {
			at, index[gap.Remedy], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], gap)
	}
	return groups
}
