package plan

import (
	"cmp"
	"slices"
	"strings"
)

const (
	assumedSubject = "the state"
	assumedReason  = "is what it will be "
)

// AssumedState returns the gap of a plan that is made against what a revision would leave, for want of the real state.
func AssumedState(base string) Gap {
	return Gap{
		Subject: assumedSubject, Reason: assumedReason + "if " + base + " is applied",
		Remedy: "Only a plan with the real state can be sure.",
	}
}

// IsAssumedState reports whether AssumedState made the gap.
func (g Gap) IsAssumedState() bool {
	return g.Subject == assumedSubject && strings.HasPrefix(g.Reason, assumedReason)
}

// IfApplied returns "if main is applied" if the assumed state is among some gaps, and otherwise nothing.
func IfApplied(gaps []Gap) string {
	if at := slices.IndexFunc(gaps, Gap.IsAssumedState); at >= 0 {
		return strings.TrimPrefix(gaps[at].Reason, assumedReason)
	}
	return ""
}

// OtherGaps returns some gaps without the assumed state.
func OtherGaps(gaps []Gap) []Gap {
	if IfApplied(gaps) == "" {
		return gaps
	}
	return slices.DeleteFunc(slices.Clone(gaps), Gap.IsAssumedState)
}

// WithGaps returns some gaps, followed by those of more that they lack. It changes neither list.
func WithGaps(gaps, more []Gap) []Gap {
	for _, gap := range more {
		if !slices.Contains(gaps, gap) {
			gaps = append(slices.Clip(gaps), gap)
		}
	}
	return gaps
}

// JoinGaps is WithGaps for a sorted list, which stays sorted.
func JoinGaps(gaps []Gap, more ...Gap) []Gap {
	for _, gap := range more {
		if i, found := slices.BinarySearchFunc(gaps, gap, compareGaps); !found {
			gaps = slices.Insert(slices.Clip(gaps), i, gap)
		}
	}
	return gaps
}

func compareGaps(a, b Gap) int {
	return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Reason, b.Reason))
}
