package engine

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/config"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
	"planls/internal/schema"
)

// The CLI never prints a variable or a local value, so one that only feeds sensitive arguments needs
// no mark to stay hidden. planls shows such values, and so has to find these.

// findSecretReads notes the names that a body refers to only within its sensitive and write-only arguments.
func (r *run) findSecretReads(block *schema.Block, body hcl.Body, refs []*config.Ref) {
	if !block.HasSecrets() {
		return
	}
	var hidden []hcl.Range
	for _, layer := range config.Layers(body) {
		hidden = append(hidden, secretRanges(block, layer)...)
	}
	open := map[string]bool{}
	for _, ref := range slices.Concat(refs, exprRefs(config.RepetitionOf(r.node.decl).Value)) {
		if slices.ContainsFunc(hidden, ref.Range.Overlaps) {
			r.secretReads = append(r.secretReads, ref.Name)
		} else {
			open[ref.Name] = true
		}
	}
	r.secretReads = slices.DeleteFunc(r.secretReads, func(name string) bool { return open[name] })
}

// secretRanges lists the expressions of a body's sensitive and write-only arguments, at any depth.
func secretRanges(block *schema.Block, body hcl.Body) []hcl.Range {
	var ranges []hcl.Range
	attrs, _ := body.JustAttributes() // it objects to nested blocks, and still lists the arguments
	for name, attr := range attrs {
		ranges = append(ranges, secretParts(block.Attributes[name], attr.Expr)...)
	}
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		return ranges
	}
	for _, b := range native.Blocks {
		name, content := b.Type, b.Body
		if b.Type == "dynamic" && len(b.Labels) == 1 && len(b.Body.Blocks) == 1 {
			name, content = b.Labels[0], b.Body.Blocks[0].Body
		}
		if nested := block.Blocks[name]; nested != nil {
			ranges = append(ranges, secretRanges(nested.Block, content)...)
		}
	}
	return ranges
}

// secretParts is secretRanges for one argument, whose schema may be nil.
func secretParts(attr *schema.Attribute, expr hcl.Expression) []hcl.Range {
	switch {
	case attr == nil:
		return nil
	case attr.Sensitive || attr.WriteOnly:
		return []hcl.Range{expr.Range()}
	case attr.Nested == nil:
		return nil
	}
	var ranges []hcl.Range
	elements, _ := hcl.ExprList(expr)
	for _, element := range elements {
		ranges = append(ranges, secretParts(attr, element)...)
	}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		inner := attr.Nested.Attributes[hcl.ExprAsKeyword(pair.Key)]
		ranges = append(ranges, secretParts(cmp.Or(inner, attr), pair.Value)...) // a key of a map leads to another object
	}
	return ranges
}

// secretInputs lists the values of the variables and local values that reach only such arguments.
func (g *graph) secretInputs() []string {
	var texts []string
	known, seen := map[*node]bool{}, map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if n == nil || seen[n] || n.kind != variableNode && n.kind != localNode {
			return
		}
		seen[n] = true
		if !feedsOnlySecrets(n, known) {
			return
		}
		texts = append(texts, n.texts()...)
		for _, dep := range n.deps {
			visit(dep)
		}
	}
	for _, n := range g.all {
		for _, name := range n.secretReads {
			visit(n.home.named[name])
		}
	}
	return texts
}

// texts lists what is in the node's values, in the form of secrets.
func (n *node) texts() []string {
	if n.knownTexts == nil {
		n.knownTexts = []string{}
		for _, in := range n.home.instances {
			if r := n.resultAt(in.addr); r.status == ready {
				n.knownTexts = secret.Append(n.knownTexts, r.whole().Mark(marks.Sensitive))
			}
		}
	}
	return n.knownTexts
}

// feedsOnlySecrets reports whether nothing that the CLI prints is computed from a value.
func feedsOnlySecrets(n *node, known map[*node]bool) bool {
	if answer, ok := known[n]; ok {
		return answer
	}
	known[n] = !slices.ContainsFunc(n.users, func(user *node) bool {
		switch decl := user.decl.(type) {
		case *config.Variable, *config.Local:
			return !feedsOnlySecrets(user, known)
		case *config.Output:
			return !decl.Sensitive && !decl.Ephemeral
		case *config.Resource, *config.Provider:
			return !slices.Contains(user.secretReads, n.name)
		default:
			return user.kind != resultNode && user.kind != checkNode
		}
	})
	return known[n]
}
