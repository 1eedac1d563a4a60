package render

import (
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
	if len(rows) > most {
		rows = append(rows[:most-1], row{remark: "… " + count(len(rows)-most+1, "more line")})
	}
	for _, r := range rows {
		lines = append(lines, strings.TrimRight(marker(r.op)+" "+r.String(), " "))
	}
	return lines
}
