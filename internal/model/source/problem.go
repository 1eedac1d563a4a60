package source

import (
	"cmp"
	"slices"
)

// A Severity says how much a problem matters.
type Severity int

// The severities.
const (
	Error   Severity = iota // the real CLI would refuse to plan
	Warning                 // the real CLI would warn
	Note                    // something that planls lacks or does not preview
)

// String returns the severity as a message begins with it.
func (s Severity) String() string {
	return [...]string{"Error", "Warning", "Note"}[s]
}

// A Problem is something to tell the user. Its text may quote the user's own, unescaped.
type Problem struct {
	Severity Severity
	Summary  string
	Detail   string
	Range    Range  // zero when the problem belongs to no file
	Address  string // what was being planned, if anything
	// Echo says that this syntax error follows another in its block, which may well be its only cause.
	Echo bool
	// Pinned says that it is about the text at Range, so that one of another unit cannot stand for it.
	Pinned bool
}

// HasErrors reports whether any of some problems would make the real CLI refuse to plan.
func HasErrors(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Severity == Error })
}

// Tidy sorts problems by file and offset, in place, and keeps one of each that is said twice.
func Tidy(problems []Problem) []Problem {
	path := func(p Problem) string {
		if p.Range.File == nil {
			return ""
		}
		return p.Range.File.Path
	}
	compare := func(a, b Problem) int {
		return cmp.Or(cmp.Compare(path(a), path(b)), cmp.Compare(a.Range.Start, b.Range.Start),
			cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	slices.SortFunc(problems, func(a, b Problem) int { return cmp.Or(compare(a, b), cmp.Compare(a.Address, b.Address)) })
	return slices.CompactFunc(problems, func(a, b Problem) bool { return compare(a, b) == 0 })
}

// SameAs reports whether two problems say the same of the same text, wherever that now stands in its file.
func (p Problem) SameAs(other Problem) bool {
	subject := func(r Range) [2]string {
		if r.File == nil {
			return [2]string{}
		}
		return [2]string{r.File.Path, r.File.Text[r.Start:r.End]}
	}
	return p.Severity == other.Severity && p.Summary == other.Summary && p.Address == other.Address &&
		subject(p.Range) == subject(other.Range)
}
