package config

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/eval/funcs"
	"planls/internal/model/source"
)

// An earlyScope evaluates module sources and versions, which may use variables and local values but
// nothing that is planned.
type earlyScope struct {
	load *load
	tree *Tree
	// call and caller are nil in the root.
	call   *Call
	caller *earlyScope
	// known holds the values met so far. One that is being evaluated is cty.NilVal.
	known map[string]cty.Value
}

// Early returns what evaluates an expression of a root module before anything is planned, as OpenTofu does the
// arguments of a backend. What fails is unknown, as is what needs a variable with no value.
func Early(files source.FS, opts Options) func(hcl.Expression) cty.Value {
	root := sync.OnceValue(func() *earlyScope { return new(Loader).loadRoot(files, opts) })
	return func(expr hcl.Expression) cty.Value {
		refs, _ := refsOf(expr, nil) // a bad one fails the evaluation
		value, diags := root().eval(&Expr{expr, refs})
		if diags.HasErrors() {
			return cty.DynamicVal
		}
		return value
	}
}

// recorded reports whether this module is in the folder in which init found it.
func (e *earlyScope) recorded() bool {
	r, ok := e.load.installed(e.tree.Path)
	return e.caller == nil || ok && r.Dir == e.tree.Dir
}

// text evaluates the source or version of child. If it cannot, it reports why.
func (e *earlyScope) text(expr *Expr, child *Tree) (string, bool) {
	v, diags := e.eval(expr)
	if !diags.HasErrors() {
		text, err := convert.Convert(v, cty.String)
		switch {
		case v.ContainsMarked():
			diags = append(diags, errorAt(expr.Range(), "Invalid module source", "A module's source and version cannot be sensitive."))
		case err != nil || text.IsNull():
			diags = append(diags, errorAt(expr.Range(), "Invalid module source", "A module's source and version are strings."))
		case !text.IsKnown():
			child.Uninstalled = "has a source that needs a variable that is not set"
		default:
			return text.AsString(), true
		}
	}
	e.load.diags = append(e.load.diags, diags...)
	return "", false
}

func (e *earlyScope) eval(expr *Expr) (cty.Value, hcl.Diagnostics) {
	ctx := &hcl.EvalContext{Functions: funcs.Pure(e.load.Dialect)}
	if len(expr.Refs) == 0 {
		return bounded.Evaluate(expr, ctx)
	}
	roots := map[string]map[string]cty.Value{}
	for _, ref := range expr.Refs {
		v, diags := e.lookup(ref)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		if roots[ref.Words[0]] == nil {
			roots[ref.Words[0]] = map[string]cty.Value{}
		}
		roots[ref.Words[0]][ref.Label()] = v
	}
	ctx.Variables = map[string]cty.Value{}
	for root, values := range roots {
		ctx.Variables[root] = cty.ObjectVal(values)
	}
	return bounded.Evaluate(expr, ctx)
}

func (e *earlyScope) lookup(ref *Ref) (cty.Value, hcl.Diagnostics) {
	refuse := func(format string) (cty.Value, hcl.Diagnostics) {
		return cty.DynamicVal, hcl.Diagnostics{errorAt(ref.Range, "Invalid module source", format, ref.Name)}
	}
	if v, ok := e.load.Builtin(ref, e.tree); ok {
		return v, nil
	}
	if v, seen := e.known[ref.Name]; seen {
		if v == cty.NilVal {
			return refuse("%s depends on itself.")
		}
		return v, nil
	}
	if e.known == nil {
		e.known = map[string]cty.Value{}
	}
	e.known[ref.Name] = cty.NilVal
	var v cty.Value
	var diags hcl.Diagnostics
	switch decl := e.tree.Module.Decl(ref.Name).(type) {
	case *Local:
		v, diags = e.eval(decl.Value)
	case *Variable:
		v, diags = e.variable(decl)
		if !decl.constant && e.load.Dialect.IsTerraform() {
			v, diags = refuse("%s can choose a module only if it sets const = true.")
		}
	default:
		v, diags = refuse("A module's source and version can use only declared variables and local values, and %s is neither.")
	}
	e.known[ref.Name] = v
	if diags.HasErrors() {
		delete(e.known, ref.Name)
	}
	return v, diags
}

func (e *earlyScope) variable(decl *Variable) (cty.Value, hcl.Diagnostics) {
	given := cty.NilVal
	if e.call == nil {
		if g := e.load.config.Given[decl.Label]; g != nil {
			given = g.Value
		}
	} else if arg := e.call.Arguments[decl.Label]; arg != nil {
		var diags hcl.Diagnostics
		given, diags = e.caller.eval(arg.Expr)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
	}
	if given == cty.NilVal && decl.Required() {
		return cty.DynamicVal, nil
	}
	v, err := decl.Accept(given)
	if err != nil {
		return cty.DynamicVal, hcl.Diagnostics{errorAt(decl.Header, "Invalid value for input variable", "%s.", err)}
	}
	return v, nil
}
