package schema

import (
	"fmt"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// CheckTraversal checks the steps that follow a reference to one instance, from the schema alone.
// Terraform does so before it evaluates anything, so try and can do not catch these errors.
func (b *Block) CheckTraversal(rest hcl.Traversal) hcl.Diagnostics {
	if len(rest) == 0 {
		return nil
	}
	step, ok := rest[0].(hcl.TraverseAttr)
	if !ok {
		return problem(rest[0].SourceRange(), "Invalid index operation",
			"This object's attributes are reached with a dot, not with brackets.")
	}
	rest = rest[1:]
	if attr := b.Attributes[step.Name]; attr != nil {
		if len(rest) == 0 {
			return nil
		}
		_, diags := rest.TraverseRel(cty.UnknownVal(attr.ValueType()))
		return diags
	}
	nested := b.Blocks[step.Name]
	switch {
	case nested == nil:
		return problem(step.SrcRange, "Unsupported attribute", "Nothing in this object is called %q.%s", step.Name, b.suggest(step.Name))
	case len(rest) == 0 || !nested.Nesting.plural():
		return nested.Block.CheckTraversal(rest)
	case nested.Nesting == Set:
		return problem(rest[0].SourceRange(), "A set has no index",
			"The %q blocks form a set, whose elements have no keys. Pick among them with a for expression.", step.Name)
	}
	if _, indexed := rest[0].(hcl.TraverseIndex); !indexed && nested.Nesting == List {
		return problem(rest[0].SourceRange(), "Invalid operation",
			"The %q blocks form a list, so an index must come first, as in .%s[0].", step.Name, step.Name)
	}
	return nested.Block.CheckTraversal(rest[1:])
}

// suggest returns a sentence that offers the member which name may be a slip for, or nothing.
func (b *Block) suggest(name string) string {
	suggestion, limit := "", 3
	for _, m := range b.layout().members {
		if distance := levenshtein.Distance(name, m.name, nil); distance < limit {
			suggestion, limit = fmt.Sprintf(" Did you mean %q?", m.name), distance
		}
	}
	return suggestion
}
