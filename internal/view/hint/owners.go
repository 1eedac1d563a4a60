package hint

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/diff"
	"planls/internal/eval/bounded"
	"planls/internal/model/source"
	"planls/internal/schema"
)

// maxPairs bounds the work of matching a set, which compares each element with each part.
const maxPairs = 1 << 16

// owners returns, for each element of the new value whose origin is certain, the index of the part
// that makes it.
func owners(parts []source.Part, collection *diff.Node) map[*diff.Node]int {
	elements := slices.DeleteFunc(slices.Clone(collection.Children), func(n *diff.Node) bool { return n.Op == diff.Remove })
	owner := map[*diff.Node]int{}
	switch {
	case len(parts) == 1 && (isDynamic(parts[0]) || len(elements) == 1):
		for _, element := range elements {
			owner[element] = 0
		}
	case collection.Kind == diff.Blocks && collection.Nesting == schema.Map:
		for _, element := range elements {
			if i := slices.IndexFunc(parts, func(p source.Part) bool { return !isDynamic(p) && p.Label == element.Name }); i >= 0 {
				owner[element] = i
			}
		}
	case collection.Kind == diff.Set || collection.Kind == diff.Blocks && collection.Nesting == schema.Set:
		if len(parts)*len(elements) <= maxPairs {
			ownByContent(owner, parts, elements)
		}
	default:
		ownByPosition(owner, parts, elements)
	}
	return owner
}

func isDynamic(p source.Part) bool { return p.Kind == source.Dynamic }

// ownByPosition counts from both ends, up to the first dynamic block. If there is only one of those,
// what is left comes from it.
func ownByPosition(owner map[*diff.Node]int, parts []source.Part, elements []*diff.Node) {
	head, tail, dynamics := 0, 0, 0
	for _, part := range parts {
		switch {
		case isDynamic(part):
			dynamics++
			tail = 0
		case dynamics == 0:
			head++
		default:
			tail++
		}
	}
	if len(elements) < len(parts)-dynamics || dynamics == 0 && len(elements) != len(parts) {
		return
	}
	for _, element := range elements {
		switch fromEnd := len(elements) - element.To; {
		case element.To < 0 || fromEnd < 1:
		case element.To < head:
			owner[element] = element.To
		case fromEnd <= tail:
			owner[element] = len(parts) - fromEnd
		case dynamics == 1:
			owner[element] = head
		}
	}
}

// ownByContent compares elements with the constants that are written in each part. An element is a
// part's if no other part could make it, or if the part could make no other element.
func ownByContent(owner map[*diff.Node]int, parts []source.Part, elements []*diff.Node) {
	makers := make([][]int, len(elements))
	made := make([]int, len(parts))
	for i, part := range parts {
		written := constants(part)
		for j, element := range elements {
			if couldMake(written, element) {
				makers[j] = append(makers[j], i)
				made[i]++
			}
		}
		if made[i] == 0 && !isDynamic(part) {
			return // the provider has rewritten a value, so constants prove nothing
		}
	}
	for j, candidates := range makers {
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(i int) bool { return made[i] > 1 || isDynamic(parts[i]) })
		}
		if len(candidates) == 1 {
			owner[elements[j]] = candidates[0]
		}
	}
}

// constants returns the primitive values that a part spells out: its arguments' by name, and its own
// under the empty name.
func constants(part source.Part) map[string]cty.Value {
	found := map[string]cty.Value{}
	record := func(name string, r source.Range) {
		text := strings.TrimLeft(r.File.Text[r.Start:r.End], " \t=:")
		expr, problems := bounded.ParseExpression([]byte(text), "", hcl.InitialPos)
		if problems.HasErrors() {
			return
		}
		if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
			expr = template.Parts[0]
		}
		if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok && !literal.Val.IsNull() {
			found[name] = literal.Val
		}
	}
	if part.Kind == source.Element && len(part.Parts) == 0 {
		record("", part.Whole)
	}
	for _, inner := range part.Parts {
		if inner.Kind == source.Argument && inner.Name != "" && len(inner.Parts) == 0 {
			record(inner.Name, source.Range{File: inner.Whole.File, Start: inner.Header.End, End: inner.Whole.End})
		}
	}
	return found
}

func couldMake(written map[string]cty.Value, element *diff.Node) bool {
	for name, value := range written {
		n := element
		if name != "" {
			n = element.Child(name)
		}
		if n == nil || n.Kind != diff.Scalar || n.New == cty.NilVal || n.New.IsNull() {
			continue
		}
		if converted, err := convert.Convert(value, n.New.Type()); err == nil && !converted.RawEquals(n.New) {
			return false
		}
	}
	return true
}
