package conformance

import (
	"regexp"
	"strings"
)

// In a nested attribute that changes, OpenTofu lists a write-only attribute on some runs and not on
// others, even of one saved plan. That also moves the equals signs around it. If the attribute
// becomes unknown, the line may read as a removal among siblings that are none.
var (
	fickleLine    = regexp.MustCompile(`(?m)^ {10,}~ \w+ += \(write-only attribute\)\n`)
	fickleRemoval = regexp.MustCompile(`(?m)^ {10,}- \w+ += \(write-only attribute\) -> null\n( {10,}[~+] )`)
	nestedName    = regexp.MustCompile(`(?m)^( {10,}[-+~ ] \w+) +=`)
)

// textDifference compares two printed plans, and returns nil if the CLI could have printed both.
func (c *Case) textDifference(want, got string) *Difference {
	if c.dialect.IsTofu() && fickleLine.MatchString(got) {
		steady := func(text string) string {
			text = fickleRemoval.ReplaceAllString(fickleLine.ReplaceAllString(text, ""), "$1")
			return nestedName.ReplaceAllString(text, "$1 =")
		}
		want, got = steady(want), steady(got)
	}
	if want == got {
		return nil
	}
	return &Difference{Text, firstDivergence(strings.Split(want, "\n"), strings.Split(got, "\n"))}
}
