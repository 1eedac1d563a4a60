package terragrunt

import (
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// A Definition is an input, a local value, or an item of one, from which an input is computed.
type Definition struct {
	// Name tells it from the others in its file, in any version: "local.tags.team".
	Name string
	// At is its name, and Text its expression.
	At   source.Range
	Text string
	// Parent is the index of the definition that holds or reads it, or -1.
	Parent int
}

// Trace returns the line that sets a variable, which is zero if none does, and the definitions from
// which it is computed, each after its parent.
func (u *Unit) Trace(variable string) (set source.Range, from []Definition) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if v := u.variables.environment[variable]; v != nil {
		return v.at, nil
	}
	v := u.variables.get(variable)
	if v == nil {
		return source.Range{}, nil
	}
	t := &tracer{seen: map[visit]bool{}}
	t.inputs(u.root, []string{variable}, -1)
	if len(t.found) > 0 {
		return t.found[0].At, t.found
	}
	return v.at, nil
}

// A tracer follows expressions to those parts of others that they read.
type tracer struct {
	found []Definition
	seen  map[visit]bool
}

type visit struct {
	in   *frame
	expr hcl.Expression
	// step is the first of the path that is followed into the expression.
	step string
}

// A lead is an expression to follow, and the path within its value that is wanted.
type lead struct {
	in     *frame
	name   string
	path   []string
	parent int
}

func (t *tracer) inputs(f *frame, path []string, parent int) {
	strategy, set := deep, false
	for i, layer := range f.layers() {
		if i > 0 {
			strategy = f.merged()[i-1].strategy
		}
		attribute := layer.file.root.attributes["inputs"]
		if attribute == nil || len(path) > 0 && (layer.inputs().get(path[0]) == nil || set && strategy != deep) {
			continue
		}
		t.follow(attribute.Expr, lead{layer, "inputs", path, parent})
		set = true
	}
}

// define notes a definition, unless only a part of it is wanted, and follows it.
func (t *tracer) define(at hcl.Range, expr hcl.Expression, l lead) {
	_, itemised := itemsOf(expr)
	_, isCall := expr.(*hclsyntax.FunctionCallExpr)
	if len(l.path) == 0 || l.parent >= 0 && !itemised && !isCall {
		text := l.in.file.good[expr.Range().Start.Byte:expr.Range().End.Byte]
		t.found = append(t.found, Definition{Name: l.name, At: l.in.file.locate(at), Text: text, Parent: l.parent})
		l.parent = len(t.found) - 1
	}
	t.follow(expr, l)
}

func (t *tracer) follow(expr hcl.Expression, l lead) {
	key := visit{in: l.in, expr: expr}
	if len(l.path) > 0 {
		key.step = l.path[len(l.path)-1]
	}
	if t.seen[key] {
		return
	}
	t.seen[key] = true

	if items, ok := itemsOf(expr); ok {
		for _, item := range items {
			if len(l.path) == 0 || l.path[0] == item.name {
				t.define(item.Key.Range(), item.Value, lead{l.in, l.name + "." + item.name, rest(l.path), l.parent})
			}
		}
		return
	}
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		t.reference(expr.Traversal, l)
		return
	case *hclsyntax.RelativeTraversalExpr:
		t.follow(expr.Source, lead{l.in, l.name, extend(expr.Traversal, l.path), l.parent})
		return
	case *hclsyntax.FunctionCallExpr:
		if t.call(expr, l) {
			return
		}
	}
	for _, traversal := range expr.Variables() {
		t.reference(traversal, lead{l.in, l.name, nil, l.parent})
	}
}

func rest(path []string) []string { return path[min(1, len(path)):] }

// extend puts the names in a traversal before a path, which counts only if all its steps are names.
func extend(traversal hcl.Traversal, path []string) []string {
	steps := stepsOf(traversal)
	if len(steps) < len(traversal) {
		return steps
	}
	return append(steps, path...)
}

// call follows the functions that hand on what they are given, and reports whether this is one.
func (t *tracer) call(call *hclsyntax.FunctionCallExpr, l lead) bool {
	switch {
	case call.Name == readFunction && len(call.Args) > 0:
		path := l.in.quietly(call.Args[0])
		if path.Type() == cty.String && path.IsKnown() && !path.IsNull() {
			if read := l.in.e.read[readKey{l.in.configPath(path.AsString()), l.in.original}]; read != nil && read.frame != nil {
				t.configuration(read.frame, l.path, l.parent)
			}
		}
		return true
	case call.Name == "merge" && !call.ExpandFinal:
		for _, argument := range slices.Backward(call.Args) {
			if len(l.path) == 0 {
				t.follow(argument, l)
			} else if v := l.in.quietly(argument); !v.IsKnown() || isMapping(v) && membersOf(v)[l.path[0]] != cty.NilVal {
				t.follow(argument, l)
				break
			}
		}
		return true
	}
	return false
}

// quietly returns the unmarked value of an expression, which is unknown after an error.
func (f *frame) quietly(expr hcl.Expression) cty.Value {
	return unmarked(f.evaluate(expr, &report{e: f.e}))
}

func (t *tracer) reference(traversal hcl.Traversal, l lead) {
	f, path := l.in, extend(traversal[1:], l.path)
	switch root := traversal.RootName(); {
	case root == "local":
		t.attributes(f, f.file.root.child("locals"), "local", path, l.parent)
	case root == "values":
		t.values(f, path, l.parent)
	case root == "include":
		for _, included := range f.included() {
			if included.label == "" {
				t.configuration(included.frame, path, l.parent)
			} else if len(path) > 0 && path[0] == included.label {
				t.configuration(included.frame, path[1:], l.parent)
			}
		}
	case root == "feature" && len(path) > 0:
		for _, layer := range f.top().layers() {
			t.labelled(layer, "feature", path[0], []string{"default"}, l.parent)
		}
	case root == "dependency" && len(path) > 0:
		for _, layer := range f.top().layers() {
			t.labelled(layer, "dependency", path[0], nil, l.parent)
		}
	}
}

func (t *tracer) labelled(f *frame, kind, label string, path []string, parent int) {
	for _, b := range f.file.root.children(kind) {
		if b.label == label {
			t.attributes(f, b, kind+"."+label, path, parent)
		}
	}
}

func (t *tracer) values(f *frame, path []string, parent int) {
	dir := filepath.Dir(f.path)
	if c := f.e.generated[dir]; c != nil {
		t.attributes(c.in, c.block, c.kind+"."+c.label, append([]string{"values"}, path...), parent)
		return
	}
	for _, other := range f.e.frames {
		if other.path == filepath.Join(dir, valuesFile) {
			t.attributes(other, other.file.root, "values", path, parent)
			return
		}
	}
}

// configuration follows a path into a file that is read or exposed.
func (t *tracer) configuration(f *frame, path []string, parent int) {
	if len(path) == 0 || path[0] == "locals" {
		t.attributes(f, f.file.root.child("locals"), "local", rest(path), parent)
	}
	if (len(path) == 0 || path[0] == "inputs") && f.file.root.shape == unitShape {
		t.inputs(f, rest(path), parent)
	}
}

// attributes follows a path into a block, which may be nil.
func (t *tracer) attributes(f *frame, b *block, prefix string, path []string, parent int) {
	if b == nil {
		return
	}
	for _, name := range b.names() {
		if attribute := b.attributes[name]; len(path) == 0 || path[0] == name {
			t.define(attribute.NameRange, attribute.Expr, lead{f, prefix + "." + name, rest(path), parent})
		}
	}
}
