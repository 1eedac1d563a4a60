package render

import (
	"io"
	"strings"

	"planls/internal/diff"
	"planls/internal/model/plan"
)

// Comparison writes the differences between two states: the real ones, and then the noise.
func Comparison(w io.Writer, c *plan.Comparison, opts Options) error {
	out := clearWriter{palette: opts.palette()}
	out.section(section{"Real differences", groupChanges(c.Real, c.Secrets, stateStyle(unbounded))})
	for _, remark := range c.Remarks {
		address := Printable(maskedAddress(remark.Addr, c.Secrets).String())
		out.WriteString(out.paint(out.yellow, "~ changed") + " " + out.paint(out.bold, address) + "\n")
		out.rows([]row{{op: diff.Update, text: Printable(remark.Text)}})
	}
	var rows []row
	for _, o := range c.Outputs {
		rows = append(rows, outputRows(o, c.Secrets, unbounded)...)
	}
	out.outputs(rows)
	noise := groupChanges(c.Noise, c.Secrets, stateStyle(unbounded))
	out.section(section{"Noise from the legacy SDK, which does not tell null from empty or zero", noise})

	parts := []string{"No real differences"}
	if c.Differs() {
		parts[0] = count(len(c.Real)+len(c.Remarks)+len(c.Outputs), "real difference")
	}
	if len(c.Noise) > 0 {
		parts = append(parts, count(len(c.Noise), "object")+" with noise only")
	}
	out.WriteString(out.paint(out.bold, strings.Join(parts, " · ")) + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}
