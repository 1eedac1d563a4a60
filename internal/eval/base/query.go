package base

import (
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/eval/moves"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
)

// maxInstances is the highest count of a module that is expanded, as in the engine.
const maxInstances = 100_000

// A query is one question to the values, which holds their lock.
type query struct {
	*Values
	*variant
	ctx context.Context
}

// A site is where an expression is evaluated: in an instance of a module, for an instance of its owner.
type site struct {
	in    addr.Module
	tree  *config.Tree
	owner config.Declaration
	key   addr.Key
}

// remember evaluates a value once, unless that is cut short.
func (q query) remember(id valueID, evaluate func() cty.Value) cty.Value {
	if value, ok := q.known[id]; ok {
		return value
	}
	q.known[id] = symbolic.Changing // the answer within a cycle, or after a panic
	value := evaluate()
	q.known[id] = value
	if q.ctx.Err() != nil {
		delete(q.known, id)
	}
	return value
}

func (q query) scope(at site) symbolic.Scope {
	return symbolic.Scope{
		Lookup:    func(traversal hcl.Traversal) cty.Value { return q.lookUp(at, traversal) },
		Functions: q.functions(at),
		Stop:      func() bool { return q.ctx.Err() != nil },
	}
}

func (q query) functions(at site) *hcl.EvalContext {
	called, host := at.owner.Common().Functions, q.in.Host
	if slices.ContainsFunc(called, config.MayCallProvider) {
		host.Extra = map[string]function.Function{}
		for local, source := range at.tree.Module.Settings.Required {
			if installed, schema := q.provider(source); schema != nil {
				for name, f := range q.in.Functions(q.ctx, installed, schema) {
					host.Extra["provider::"+local+"::"+name] = f
				}
			}
		}
	}
	ctx := (&hcl.EvalContext{Functions: funcs.Pure(host.Dialect)}).NewChild()
	ctx.Functions = host.Extra
	if slices.ContainsFunc(called, funcs.NeedsHost) {
		ctx = ctx.NewChild()
		ctx.Functions = host.Functions()
	}
	return ctx
}

func (q query) lookUp(at site, traversal hcl.Traversal) cty.Value {
	ref := config.RefOf(traversal)
	if ref != nil && at.tree.Module.Stack {
		ref = ref.InStack()
	}
	if value, ok := Unevaluated(ref, traversal, at.tree.Module); ok {
		return value
	}
	if value, ok := q.in.Config().Options.Builtin(ref, at.tree); ok {
		return symbolic.Traverse(symbolic.Of(value), ref.Rest)
	}
	switch decl := at.tree.Module.Decl(ref.Name); {
	case ref.Name == "each.value":
		return symbolic.Traverse(symbolic.Each(q.repetition(at), at.key.Name), ref.Rest)
	case decl == nil && at.key.Kind != addr.Single && (ref.Kind == config.ToEach || ref.Kind == config.ToCount):
		return at.key.Value()
	case decl == nil || decl.Common().Diags.HasErrors():
		return symbolic.Failed
	default:
		if call, ok := decl.(*config.Call); ok {
			return q.call(site{in: at.in, tree: at.tree, owner: call}, call, ref.Rest)
		}
		return symbolic.Traverse(q.declared(at, decl), ref.Rest)
	}
}

// declared returns the value of a variable, a local value, an output or a resource, in the site's module.
func (q query) declared(at site, decl config.Declaration) cty.Value {
	at = site{in: at.in, tree: at.tree, owner: decl}
	return q.remember(valueID{at.in, decl.Common().Name}, func() cty.Value {
		if decl.Common().Diags.HasErrors() {
			return symbolic.Failed
		}
		switch decl := decl.(type) {
		case *config.Variable:
			return q.variable(at, decl)
		case *config.Local:
			return q.local(at, decl)
		case *config.Output:
			return ConformOutput(decl, q.scope(at).Evaluate(decl.Value.Expression))
		case *config.Resource:
			return q.resource(at, decl)
		default:
			return symbolic.Failed
		}
	})
}

func (q query) local(at site, decl *config.Local) cty.Value {
	scope := q.scope(at)
	if decl.Rows == nil {
		return scope.Evaluate(decl.Value.Expression)
	}
	rows := make(map[string]cty.Value, len(decl.Rows))
	for _, row := range decl.Rows {
		rows[row.Key.Name] = scope.Evaluate(row.Value.Expression)
	}
	return cty.ObjectVal(rows)
}

func (q query) variable(at site, decl *config.Variable) cty.Value {
	cfg := q.in.Config()
	switch other, hasOther := q.variables[decl.Label]; {
	case at.in.IsRoot() && hasOther:
		return other
	case at.in.IsRoot() && q.in.Variable != nil:
		return q.in.Variable(q.ctx, decl.Label)
	case at.in.IsRoot():
		return RootVariable(decl, cfg.Given[decl.Label], cfg.Options.Stack)
	}
	caller := site{in: at.in.Parent(), tree: cfg.Root.Find(at.in.Parent()), key: at.in.Last().Key}
	call, ok := caller.tree.Module.Decl(at.in.Last().Call()).(*config.Call)
	if !ok {
		return symbolic.Failed
	}
	caller.owner = call
	return q.passed(caller, call, decl)
}

// passed returns the value that a call gives a variable.
func (q query) passed(caller site, call *config.Call, decl *config.Variable) cty.Value {
	if expr := call.Passed(decl.Label); expr != nil {
		return Pass(call, decl, q.scope(caller).Evaluate(expr.Expression))
	}
	return defaultOf(decl)
}

// repetition returns the count, for_each or enabled of the site's owner.
func (q query) repetition(at site) cty.Value {
	repetition := config.RepetitionOf(at.owner)
	if repetition.Value == nil {
		return cty.True
	}
	return q.remember(valueID{at.in, "keys of " + at.owner.Common().Name}, func() cty.Value {
		return q.scope(at).Evaluate(repetition.Value.Expression)
	})
}

// keys lists the instances of a call, which are those in state if they are missing. It reports false if
// the state has none either.
func (q query) keys(at site, call *config.Call) ([]addr.Key, bool) {
	value := symbolic.Keys(q.repetition(at))
	if symbolic.HasSymbols(value) {
		keys := q.storedKeys(at.in, call)
		return keys, len(keys) > 0
	}
	var keys []addr.Key
	switch call.Repetition.Kind {
	case addr.Single:
		if value.RawEquals(cty.True) {
			keys = append(keys, addr.Key{})
		}
	case addr.Counted:
		number, err := convert.Convert(value, cty.Number)
		if err != nil || number.IsNull() {
			return nil, false
		}
		count, _ := number.AsBigFloat().Int64()
		for i := range int(min(count, maxInstances)) {
			keys = append(keys, addr.IndexKey(i))
		}
	default:
		names, err := convert.Convert(value, cty.Set(cty.String))
		if err != nil || names.IsNull() {
			return nil, false
		}
		for name := range names.Elements() {
			key, _ := addr.KeyOf(name)
			keys = append(keys, key)
		}
	}
	return keys, true
}

// call returns a part of a call's value. It evaluates only the output that the steps name, if they
// name one, since another may be computed from it.
func (q query) call(at site, call *config.Call, steps hcl.Traversal) cty.Value {
	child := at.tree.Children[call.Label]
	keys, known := q.keys(at, call)
	if child.Module == nil || !known {
		return symbolic.Traverse(Unexpanded(call, child), steps)
	}
	named, position := "", 0
	if call.Repetition.Kind != addr.Single {
		position = 1
	}
	if position < len(steps) && call.Stack == nil {
		named = addr.StepName(steps[position])
	}
	return symbolic.Traverse(q.remember(valueID{at.in, call.Name + " " + named}, func() cty.Value {
		return gather(call.Repetition.Kind, keys, func(key addr.Key) cty.Value {
			instance := site{in: at.in.Child(call.Label, key), tree: child}
			if call.IsComponent() {
				return q.component(site{at.in, at.tree, call, key}, instance)
			}
			return q.outputs(instance, named)
		})
	}), steps)
}

// component returns the outputs of an instance, whose module is evaluated as a root of its own.
func (q query) component(caller, instance site) cty.Value {
	call, _ := caller.owner.(*config.Call)
	cfg, in := q.in.Config().Component(instance.tree, nil), q.in
	in.Config = func() *config.Config { return cfg }
	in.Stored = moves.Unmoved(q.in.StateOf(instance.in))
	in.Moved, in.Components = in.Stored, nil
	in.Variable = func(_ context.Context, name string) cty.Value {
		decl, _ := cfg.Root.Module.Decl("var." + name).(*config.Variable)
		return q.passed(caller, call, decl)
	}
	inner := New(in)
	inner.providers = q.providers
	outputs := query{inner, inner.given, q.ctx}.outputs(site{tree: cfg.Root}, "")
	q.unsound = q.unsound || inner.unsound
	return outputs
}

// outputs returns an object with one output of a module's instance or, with no name, all of them.
func (q query) outputs(at site, name string) cty.Value {
	outputs := map[string]cty.Value{}
	for _, decl := range at.tree.Module.Decls {
		if label, ok := strings.CutPrefix(decl.Common().Name, "output."); ok && (name == "" || name == label) {
			outputs[label] = q.declared(at, decl)
		}
	}
	return cty.ObjectVal(outputs)
}

// gather returns the value of a block from those of its instances, whose keys are in order.
func gather(kind addr.KeyKind, keys []addr.Key, instance func(addr.Key) cty.Value) cty.Value {
	var elements []cty.Value
	attrs := map[string]cty.Value{}
	for _, key := range keys {
		switch {
		case key.Kind != kind:
		case kind == addr.Single:
			return instance(key)
		case kind == addr.Named:
			attrs[key.Name] = instance(key)
		case key.Index < maxInstances:
			for len(elements) < key.Index {
				elements = append(elements, symbolic.Changing)
			}
			elements = append(elements, instance(key))
		}
	}
	return [...]cty.Value{cty.NullVal(cty.DynamicPseudoType), cty.TupleVal(elements), cty.ObjectVal(attrs)}[kind]
}
