package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/values"
	"planls/internal/schema"
	"planls/internal/view/render"
)

const (
	// valueWidth and valueRows bound a value in a hover.
	valueWidth = 76
	valueRows  = 20
)

// oneValue is the schema of an object that holds any value, since package diff compares only objects and outputs.
var oneValue = &schema.Block{Attributes: map[string]*schema.Attribute{"value": {Type: cty.DynamicPseudoType, Optional: true}}}

// compare returns the masked change between two values, of which the first may be cty.NilVal. It
// returns nil if both are null.
func (v *View) compare(before, after cty.Value) *diff.Node {
	wrap := func(value cty.Value) cty.Value {
		if value == cty.NilVal {
			value = cty.NullVal(cty.DynamicPseudoType)
		}
		if value.HasMarkDeep(marks.Ephemeral) { // to a reader it is as secret as a sensitive one
			value = value.Mark(marks.Sensitive)
		}
		return cty.ObjectVal(map[string]cty.Value{"value": value})
	}
	return diff.Clear(&plan.Change{Action: plan.Update, Schema: oneValue, Before: wrap(before), After: wrap(after)},
		v.plan.Secrets.InSource()).Child("value")
}

// isSecret reports whether a value is sensitive or ephemeral, or has such a part or a copy of one.
func (v *View) isSecret(value cty.Value) bool {
	return value != cty.NilVal &&
		(value.HasMarkDeep(marks.Sensitive) || value.HasMarkDeep(marks.Ephemeral) || v.plan.Secrets.InSource().CopiedIn(value))
}

// gapsOf returns what a value rests on and planls lacks, in order.
func gapsOf(value cty.Value) []plan.Gap {
	if value == cty.NilVal || !values.ContainsMarked(value) {
		return nil
	}
	var gaps []plan.Gap
	_, all := value.UnmarkDeep()
	for mark := range all {
		if gap, ok := mark.(plan.Gap); ok {
			gaps = append(gaps, gap)
		}
	}
	slices.SortFunc(gaps, func(a, b plan.Gap) int { return strings.Compare(a.String(), b.String()) })
	return gaps
}

// valueHover shows what the expression at an offset evaluates to.
func (v *View) valueHover(path string, offset int) (string, source.Range) {
	var reading *plan.Reading
	for _, d := range v.declarations(path, offset, offset) {
		reading = cmp.Or(reading, v.plan.Causes.Read(d, offset))
	}
	if reading == nil {
		return "", source.Range{}
	}
	var lines, waits []string
	var gaps []plan.Gap
	samples := reading.Samples
	same := !reading.More && !slices.ContainsFunc(samples, func(s plan.Sample) bool {
		return !s.Value.RawEquals(samples[0].Value) || !s.Value.IsWhollyKnown()
	})
	for _, sample := range samples {
		switch label := v.mask(sample.Label); {
		case !same && len(samples) > 1:
			lines = append(lines, label+" = "+v.inline(sample.Value, max(valueWidth-length(label), valueRoom/2)))
		case lines == nil:
			lines = v.spread(sample.Value)
		}
		for _, c := range sample.Waits {
			waits = appendNew(waits, v.address(c.Addr)+" to be "+strings.TrimSuffix(participles[c.Action], " during apply"))
		}
		for _, gap := range gapsOf(sample.Value) {
			gaps = appendNew(gaps, gap)
		}
	}
	if reading.More {
		lines = append(lines, "…")
	}
	text := render.CodeBlock("hcl", plainText(lines)+"\n")
	if len(waits) > 0 {
		text += "\n\n" + render.EscapeMarkdown("Waits for "+listFirst(waits, maxNamed)+".")
	}
	for _, gap := range gaps[:min(len(gaps), maxNamed)] {
		text += "\n\n" + render.EscapeMarkdown("Assumed: "+v.explain(gap))
	}
	return text, reading.At
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// inline returns a value on one line. What is missing is not known after apply either.
func (v *View) inline(value cty.Value, width int) string {
	if !value.IsKnown() && len(gapsOf(value)) > 0 {
		return "(not known)"
	}
	return render.Now(v.compare(cty.NilVal, value), width)
}

// spread returns a value on one line if it fits, and otherwise with a line for each of its first parts.
func (v *View) spread(value cty.Value) []string {
	n := v.compare(cty.NilVal, value)
	line := v.inline(value, valueWidth)
	if n == nil || len(n.Children) == 0 || n.Kind == diff.Encoded || n.Kind == diff.Unknown ||
		n.Kind != diff.Text && !strings.Contains(line, "…") {
		return []string{line}
	}
	lines, end, indent := []string{"["}, "]", "  "
	switch n.Kind {
	case diff.Object, diff.Map:
		lines[0], end = "{", "}"
	case diff.Text:
		lines[0], end = "<<-EOT", "EOT"
	default:
	}
	for _, part := range n.Children[:min(len(n.Children), valueRows)] {
		switch name := part.Name; {
		case n.Kind == diff.Text:
			text := []rune(part.New.AsString())
			if len(text) > valueWidth {
				text = append(text[:valueWidth-1], '…')
			}
			lines = append(lines, indent+string(text))
		case end == "]":
			lines = append(lines, indent+render.Now(part, valueWidth)+",")
		default:
			if !hclsyntax.ValidIdentifier(name) {
				name = addr.Quote(name)
			}
			lines = append(lines, indent+name+" = "+render.Now(part, max(valueWidth-length(name), valueRoom/2)))
		}
	}
	if len(n.Children) > valueRows {
		lines = append(lines, fmt.Sprintf("%s# … and %d more", indent, len(n.Children)-valueRows))
	}
	return append(lines, end)
}
