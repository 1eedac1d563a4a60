package terragrunt

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// These methods are for those who evaluate a unit without running anything, to learn what a change of the files may reach.

// pathAttributes are those that say which files a unit reads, by the kind of their block.
var pathAttributes = map[string][]string{
	"include": {"path"}, "terraform": {"source"}, "unit": {"source"}, "stack": {"source"}, "dependency": {"config_path", "enabled"},
	"extra_arguments": {"arguments", "required_var_files", "optional_var_files"},
}

// HasUnknownPaths reports whether something missing, such as a command's result, says which files or units it reads.
func (u *Unit) HasUnknownPaths() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.ContainsFunc(u.e.frames, func(f *frame) bool {
		return f.hasUnknownPath(f.file.root) || slices.ContainsFunc(slices.Collect(maps.Keys(f.results)), f.readsUnknownPath)
	})
}

func (f *frame) lacks(expr hcl.Expression) bool {
	v := f.results[expr]
	return v != nil && !v.failed && !v.IsWhollyKnown()
}

func (f *frame) hasUnknownPath(b *block) bool {
	return slices.ContainsFunc(b.blocks, f.hasUnknownPath) || slices.ContainsFunc(pathAttributes[b.kind], func(name string) bool {
		return b.attributes[name] != nil && f.lacks(b.attributes[name].Expr)
	})
}

// readsUnknownPath reports whether an expression gives a function that reads files a path that is not known.
func (f *frame) readsUnknownPath(expr hcl.Expression) (found bool) {
	node, native := expr.(hclsyntax.Expression)
	if !native || !f.lacks(expr) {
		return false
	}
	_ = hclsyntax.VisitAll(node, func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		if isCall && len(call.Args) > 0 && (strings.Contains(call.Name, "file") || call.Name == readFunction) {
			found = found || !f.quietly(call.Args[0]).IsKnown()
		}
		return nil
	})
	return found
}

// PathsInInputs lists the strings among the inputs that look like paths.
func (u *Unit) PathsInInputs() (paths []string) {
	for _, set := range []map[string]*value{u.variables.named, u.variables.environment} {
		for _, v := range set {
			for _, part := range cty.DeepValues(unmarked(v)) {
				if part.Type() != cty.String || !part.IsKnown() || part.IsNull() {
					continue
				}
				if text := part.AsString(); filepath.IsAbs(text) || strings.HasPrefix(text, "../") {
					paths = append(paths, text)
				}
			}
		}
	}
	return paths
}

// BackendDigest stands for where the state is, if that is not known. It covers the text of all that remote_state
// and the generated files are computed from, and as much of their values as is known.
func (u *Unit) BackendDigest() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.root == nil {
		return ""
	}
	var text strings.Builder
	t := &tracer{seen: map[visit]bool{}}
	for _, layer := range u.root.layers() {
		root := layer.file.root
		for _, kind := range []string{"remote_state", "generate"} {
			t.attributes(layer, root, "", []string{kind}, 0)
			fmt.Fprintf(&text, "%#v", knownParts(layer.get(root, kind)))
			for _, b := range root.children(kind) {
				t.attributes(layer, b, kind+"."+b.label, nil, 0)
				fmt.Fprintf(&text, "%#v %#v", knownParts(layer.get(b, "config")), knownParts(layer.get(b, "contents")))
			}
		}
	}
	for _, d := range t.found {
		fmt.Fprintf(&text, "%q %q", d.Name, d.Text)
	}
	return digest(text.String())
}

func knownParts(v *value) cty.Value {
	if v == nil {
		return cty.NilVal
	}
	return unmarked(v)
}
