package render

import (
	"slices"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// DiffLines returns at most so many lines of what the clear format prints below a change's heading.
func DiffLines(c *plan.Change, secrets *secret.Set, most int) []string {
	rows, _ := rowsOf(c, diff.Clear(c, secrets), commentBounds.width)
	return firstLines(rows, most)
}

// OutputLines is DiffLines for an output.
func OutputLines(o *plan.Output, secrets *secret.Set, most int) []string {
	return firstLines(outputRows(o, secrets, commentBounds.width), most)
}

func firstLines(rows []row, most int) (lines []string) {
	for _, r := range firstRows(rows, most) {
		lines = append(lines, strings.TrimRight(marker(r.op)+" "+r.String(), " "))
	}
	return lines
}

// firstRows returns at most so many rows. If there are more, the last one counts them.
func firstRows(rows []row, most int) []row {
	if len(rows) <= most {
		return rows
	}
	return append(slices.Clip(rows[:most-1]), row{remark: "… " + count(len(rows)-most+1, "more line")})
}
