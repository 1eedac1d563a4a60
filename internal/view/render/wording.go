package render

import (
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"planls/internal/model/plan"
)

// HasTerraformForm reports whether Terraform's own formats can describe a plan. They cannot a Pulumi preview.
func HasTerraformForm(p *plan.Plan) bool { return p.Preview == nil }

// SavedNeedsAttention reports whether a saved plan does something, or leaves something open.
func SavedNeedsAttention(p *plan.Plan) bool {
	return HasChanges(p) || p.Saved.RefreshOnly || p.Preview != nil && p.Saved.Incomplete || len(p.Gaps)+p.Counts.Deferred > 0
}

// Hedged returns a summary as it is worded where there may be more than it covers.
func Hedged(summary string) string {
	return strings.Replace(summary, "No changes", "No known changes", 1)
}

// Suggestion returns a clause that names the nearest of some names to a mistyped one, or "" if none is near.
func Suggestion(prefix, given string, names []string) string {
	distance := func(name string) int { return levenshtein.Distance(given, name, nil) }
	if len(names) > 0 {
		if best := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) }); distance(best) <= 2 {
			return "; did you mean " + prefix + best + "?"
		}
	}
	return ""
}

// AfterHeadline adds some text at the end of a message's first line.
func AfterHeadline(message, text string) string {
	headline, rest, _ := strings.Cut(message, "\n")
	return strings.TrimSuffix(headline+text+"\n"+rest, "\n")
}
