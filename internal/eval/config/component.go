package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
)

// Component returns the module tree of a component as a configuration of its own, in which that
// module is the root. It has no problems, since the stack's has them all. If the last such
// configuration, which may be nil, would be the same, that is returned.
func (c *Config) Component(tree *Tree, last *Config) *Config {
	o := c.Options
	if last != nil && last.Options.Dir == o.Dir && sameModules(last.Root, tree) {
		return last
	}
	places := &sourceMap{dir: o.Dir, files: map[string]*file{}, users: map[folder][]addr.Module{}, root: rerooted(tree, addr.Root)}
	places.root.Walk(func(t *Tree) {
		places.users[t.Module.folder()] = append(places.users[t.Module.folder()], t.Path)
		for _, f := range t.Module.files {
			places.files[f.Path] = f
		}
	})
	// Paths stay relative to the stack, which is where its providers run.
	options := Options{Dir: o.Dir, DataDir: o.DataDir, Dialect: o.Dialect, rootModule: tree.Dir}
	return &Config{Options: options, Root: places.root, Source: places, places: places}
}

func sameModules(a, b *Tree) bool {
	return a.Module == b.Module && a.Dir == b.Dir && a.Uninstalled == b.Uninstalled && maps.EqualFunc(a.Children, b.Children, sameModules)
}

func rerooted(t *Tree, path addr.Module) *Tree {
	moved := &Tree{Path: path, Dir: t.Dir, Module: t.Module, Uninstalled: t.Uninstalled, Children: make(map[string]*Tree, len(t.Children))}
	for label, child := range t.Children {
		moved.Children[label] = rerooted(child, path.Child(label, addr.Key{}))
	}
	return moved
}

// removing returns the first removed block that names a component or an embedded stack of the module.
func (m *Module) removing(step string) *Call {
	if !m.Stack {
		return nil
	}
	target := addr.Root.Child(step, addr.Key{})
	if i := slices.IndexFunc(m.Calls, func(c *Call) bool { return c.Stack.Removal != nil && c.Stack.Removal.Target == target }); i >= 0 {
		return m.Calls[i]
	}
	return nil
}

// pathOf returns the place of what a module calls. A removed component keeps the one that it had.
func pathOf(caller *Tree, call *Call) addr.Module {
	if call.IsComponent() && call.Stack.Removal != nil && !call.Stack.Removal.Target.IsRoot() {
		return caller.Path.Join(call.Stack.Removal.Target.Steps())
	}
	return caller.Path.Child(call.Label, addr.Key{})
}

// checkStack reports what is wrong with a stack's folder as a whole.
func (m *Module) checkStack() {
	for _, f := range m.files {
		if hasOldStackSuffix(f.Path) && len(f.placed) > 0 {
			at := f.placed[0].piece.start()
			if blocks := f.placed[0].blocks; len(blocks) > 0 {
				at = blocks[0].DefRange
			}
			m.diags = append(m.diags, warningAt(at, "Terraform ignores this file",
				"Terraform 1.14 and later skip .tfstack files without a word. planls reads this one. "+
					"Rename it to .tfcomponent.hcl or .tfcomponent.json."))
		}
	}
	for _, decl := range m.Decls {
		if p, ok := decl.(*Provider); ok && !m.Broken && p.Local.Name != addr.Builtin.Type &&
			m.Settings.Required[p.Local.Name] == (addr.Provider{}) {
			m.diags = append(m.diags,
				errorAt(p.Header, "Undeclared provider local name", "required_providers has no entry for %q.", p.Local.Name))
		}
	}
}

// checkEdition checks the one argument that a stack's file may have at its top.
func checkEdition(content *hcl.BodyContent) hcl.Diagnostics {
	if attr, ok := content.Attributes["language"]; ok && hcl.ExprAsKeyword(attr.Expr) != "TFStack2023" {
		return hcl.Diagnostics{errorAt(attr.Expr.Range(), "Invalid language edition", "The only edition is TFStack2023.")}
	}
	return nil
}

// VariableNames lists the names of the module's variables.
func (m *Module) VariableNames() (names []string) {
	for _, decl := range m.Decls {
		if v, ok := decl.(*Variable); ok {
			names = append(names, v.Label)
		}
	}
	return names
}
