package terragrunt

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/source"
)

// A Use is a reference to an output of a dependency. Output is empty where all are taken as one value.
type Use struct {
	Output string
	At     source.Range
}

// Uses lists where the unit and its includes refer to a dependency's outputs. If they do not, as when a file
// that they read does, the block stands for all of them.
func (u *Unit) Uses(d Dependency) (uses []Use) {
	u.mu.Lock()
	defer u.mu.Unlock()
	var search func(f *frame, b *block)
	search = func(f *frame, b *block) {
		for _, child := range b.blocks {
			search(f, child)
		}
		for _, name := range b.names() {
			for _, traversal := range b.attributes[name].Expr.Variables() {
				if steps := append(stepsOf(traversal[1:]), "", "", ""); traversal.RootName() == "dependency" && steps[0] == d.label {
					uses = append(uses, Use{Output: steps[2], At: f.file.locate(traversal.SourceRange())})
				}
			}
		}
	}
	for _, layer := range u.root.layers() {
		search(layer, layer.file.root)
	}
	if uses == nil {
		return []Use{{At: d.At}}
	}
	return uses
}

// Files returns the versions of the Terragrunt files that were evaluated, the unit's own among them.
func (u *Unit) Files() (files []*source.File) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, f := range u.e.opened {
		if !slices.Contains(files, f.now) {
			files = append(files, f.now)
		}
	}
	return files
}

// ValueAt returns what the name, the reference or the call at an offset in a file evaluates to for
// this unit. Whatever may be a secret is marked sensitive.
func (u *Unit) ValueAt(path string, offset int) (v cty.Value, at source.Range, ok bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	i := slices.IndexFunc(u.e.frames, func(f *frame) bool { return f.file.now.Path == path && len(f.file.problems) == 0 })
	if i < 0 {
		return cty.NilVal, at, false
	}
	f := u.e.frames[i]
	for _, candidate := range slices.Backward(expressionsAt(f.file.root, offset)) {
		// One within a loop fails for want of its variables, and the next around it is tried.
		if result := f.evaluate(candidate.expr, &report{e: u.e}); !result.failed {
			return showable(result.Value), f.file.locate(candidate.at), true
		}
	}
	return cty.NilVal, at, false
}

type candidate struct {
	at   hcl.Range
	expr hcl.Expression
}

// expressionsAt lists what is worth showing at an offset, from the outside in.
func expressionsAt(b *block, offset int) (found []candidate) {
	for _, child := range b.blocks {
		found = append(found, expressionsAt(child, offset)...)
	}
	for _, attribute := range b.attributes {
		if attribute.NameRange.ContainsOffset(offset) {
			return []candidate{{attribute.NameRange, attribute.Expr}}
		}
		node, native := attribute.Expr.(hclsyntax.Expression)
		if !native || !attribute.Expr.Range().ContainsOffset(offset) {
			continue
		}
		_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
			switch node := node.(type) {
			case *hclsyntax.ScopeTraversalExpr, *hclsyntax.FunctionCallExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr:
				if expr, _ := node.(hcl.Expression); node.Range().ContainsOffset(offset) {
					found = append(found, candidate{node.Range(), expr})
				}
			case *hclsyntax.ObjectConsExpr:
				for _, item := range node.Items {
					if item.KeyExpr.Range().ContainsOffset(offset) {
						found = append(found, candidate{item.KeyExpr.Range(), item.ValueExpr})
					}
				}
			}
			return nil
		})
	}
	return found
}

// showable leaves only the marks that views know.
func showable(v cty.Value) cty.Value {
	return transform(v, func(part cty.Value) cty.Value {
		hidden := part.HasMark(quietMark{}) || part.HasMark(marks.Sensitive)
		part, all := part.Unmark()
		for _, gap := range gapsIn(all) {
			part = part.Mark(gap)
		}
		if hidden {
			return part.Mark(marks.Sensitive)
		}
		return part
	})
}
