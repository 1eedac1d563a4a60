package engine

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/sys/sum"
)

// A repeat is count.index, or each.key and each.value. The zero repeat has neither.
type repeat struct {
	key   addr.Key
	value *result
}

// context returns a scope that has nothing but the repeat.
func (r repeat) context() *hcl.EvalContext {
	variables := map[string]cty.Value{}
	switch {
	case r.value != nil:
		variables["each"] = cty.ObjectVal(map[string]cty.Value{"key": r.index(), "value": r.value.whole()})
	case r.key.Kind == addr.Counted || r.key.Kind == addr.Unknown:
		variables["count"] = cty.ObjectVal(map[string]cty.Value{"index": r.index()})
	}
	return &hcl.EvalContext{Variables: variables}
}

// traverser returns a step with its key evaluated, or nil if that fails.
func (r repeat) traverser(step config.Step) hcl.Traverser {
	if step.Key == nil {
		return step.Fixed
	}
	if isOwnKey(step) {
		return hcl.TraverseIndex{Key: r.index()}
	}
	key, diags := step.Key.Value(r.context())
	if diags.HasErrors() {
		return nil
	}
	return hcl.TraverseIndex{Key: key}
}

// isOwnKey reports whether a step is [each.key] or [count.index].
func isOwnKey(step config.Step) bool {
	plain, ok := step.Key.(*hclsyntax.ScopeTraversalExpr)
	return ok && len(plain.Traversal) == 2 && addr.StepName(plain.Traversal[1]) != "value"
}

// keyOf returns the instance key or output name that a step picks, if it is plain which.
func (r repeat) keyOf(step config.Step) (addr.Key, bool) {
	if isOwnKey(step) && r.key.Kind != addr.Single {
		return r.key, true
	}
	switch step := r.traverser(step).(type) {
	case hcl.TraverseAttr:
		return addr.NameKey(step.Name), true
	case hcl.TraverseIndex:
		if !step.Key.IsMarked() {
			return addr.KeyOf(step.Key)
		}
	}
	return addr.Key{}, false
}

// A site is where an expression is evaluated: in an instance of a module, for an instance of a block.
type site struct {
	in     *instance
	repeat repeat
}

// A view is the least part of a declaration's result that holds all that a reference reads. It bears only on
// caching and cost: ordering stays at the level of declarations, as in the CLI.
type view struct {
	// keys lead from the reference's name to the part.
	keys []addr.Key
	// part is nil if the last key is absent, and so is an error to use.
	part *result
	// rest is what the reference takes of the part.
	rest []config.Step
}

// view follows a reference down to one instance, or one output, for as far as its keys are plain.
// It returns false for self, which the evaluation of a resource provides.
func (e *env) view(ref *config.Ref, at site) (view, bool) {
	v := view{rest: ref.Steps}
	m := at.in.module
	switch n := m.named[ref.Name]; {
	case ref.Kind == config.ToSelf:
		return v, false
	case ref.Name == "each.value":
		v.part = at.repeat.value
	case ref.Kind == config.ToEach || ref.Kind == config.ToCount:
		v.part = e.keyOf(at.repeat)
	case !ref.Kind.IsDeclared():
		value, _ := e.Config.Options.Builtin(ref, m.tree)
		v.part = valueResult(value)
	case n == nil: // only what planls does not preview gets this far
		v.part = missing(unplannedGap(ref.Words[0] + " blocks"))
	case n.kind == callNode:
		v = viewModule(ref, n.child, at.in)
	default:
		v.part = n.result(at.in)
	}
	for v.part != nil && v.part.members != nil && len(v.part.keyGaps) == 0 && len(v.rest) > 0 {
		key, ok := at.repeat.keyOf(v.rest[0])
		if !ok || key.Kind != v.part.kind {
			break
		}
		v = view{append(v.keys, key), v.part.member(key), v.rest[1:]}
	}
	return v, true
}

func viewModule(ref *config.Ref, child *module, caller *instance) view {
	key, output := child.namedOutput(ref)
	if output == nil {
		return view{part: child.result.result(caller), rest: ref.Steps}
	}
	call := child.call.result(caller)
	if call.expansion == nil {
		return view{part: call}
	} else if call.expansion.open != "" {
		return view{part: valueResult(cty.DynamicVal)}
	}
	v := view{keys: []addr.Key{key, addr.NameKey(output.label())}}
	if key.Kind == addr.Single {
		v.keys = v.keys[1:]
	}
	v.rest = ref.Steps[len(v.keys):]
	switch present := call.expansion.has(key); {
	case present:
		v.part = output.resultAt(caller.addr.Child(child.path.Last().Name, key))
		if v.part.status == ready && len(call.gaps) > 0 {
			v.part = v.part.restingOn(call.gaps)
		}
	case call.expansion.maybe:
		v.part = missing(call.gaps...)
	case len(call.gaps) > 0:
		v.part = missing(call.gaps...).withSymbols(symbolic.Failed)
	case key.Kind == addr.Single: // it is not enabled
		return view{part: valueResult(cty.NullVal(cty.DynamicPseudoType))}
	default:
		v.keys = v.keys[:1]
	}
	return v
}

// result returns the node's result in the given instance of its module, or in one around that.
func (n *node) result(in *instance) *result { return n.resultAt(in.addr.Ancestor(n.module.Depth())) }

func (n *node) resultAt(module addr.Module) *result {
	if r, ok := n.results[module]; ok {
		return r
	}
	return failure
}

// digest returns the digest of just what the reference takes.
func (v view) digest(r repeat) digest {
	if v.part == nil {
		return digest{}
	}
	if len(v.rest) == 0 || v.part.members != nil || v.part.status != ready {
		return v.part.digest
	}
	value := v.part.value
	var outer cty.ValueMarks
	for _, step := range v.rest {
		traverser := r.traverser(step)
		if traverser == nil {
			return v.part.digest
		}
		if value.IsMarked() && value.IsKnown() { // so that an unknown inside is not taken for missing
			var set cty.ValueMarks
			value, set = value.Unmark()
			outer = cty.NewValueMarks(outer, set)
		}
		var diags hcl.Diagnostics
		value, diags = traverser.TraversalStep(value)
		if diags.HasErrors() {
			return v.part.digest
		}
	}
	if outer != nil {
		value = cty.TupleVal([]cty.Value{value}).WithMarks(outer)
	}
	d, _ := digestOf(value)
	if v.part.hasSymbols && len(d.gaps) > 0 {
		d.sum = sum.Input{}.Add(d.sum).Add(v.symbolsDigest(r)).Sum()
	}
	return d
}

// A reading is the digest of all that some references read.
type reading struct {
	digest
	// blocked is the worst result among them that has no value, if there is one.
	blocked *result
}

// add takes in a result that is used whole.
func (r *reading) add(part *result) {
	r.sum = sum.Input(make([]byte, 0, 32)).Add(r.sum).Add(part.sum).Sum()
	if part.status != ready {
		r.blocked = worse(r.blocked, part)
	}
}

// read adds what references read to a reading.
func (e *env) read(r reading, refs []*config.Ref, at site) reading {
	if len(refs) == 0 {
		return r
	}
	in := make(sum.Input, 0, 16*(len(refs)+1)).Add(r.sum)
	for _, ref := range refs {
		v, ok := e.view(ref, at)
		if !ok {
			continue
		}
		if v.part != nil && v.part.status != ready {
			r.blocked = worse(r.blocked, v.part)
		}
		d := v.digest(at.repeat)
		in = in.Add(d.sum)
		r.include(d)
	}
	r.sum = in.Sum()
	return r
}

// byInstance splits references into those that read the same for every instance of a block, and
// those that may not. The first kind is read once, and so is the key, which is in the cell's name.
func byInstance(refs []*config.Ref) (shared, own []*config.Ref) {
	for _, ref := range refs {
		switch {
		case ref.Name == "each.key" || ref.Name == "count.index":
		case ref.Kind == config.ToEach || slices.ContainsFunc(ref.Steps, func(s config.Step) bool { return s.Key != nil }):
			own = append(own, ref)
		default:
			shared = append(shared, ref)
		}
	}
	return shared, own
}

// A scopeTree is a tree of the variables of a scope. It holds only what the references read: an
// expression that picks one instance of ten thousand sees an object with that one in it.
type scopeTree struct {
	// value, once set, stands for all below it.
	value    cty.Value
	children map[string]*scopeTree
}

func (t *scopeTree) at(name string) *scopeTree {
	if t.children == nil {
		t.children = map[string]*scopeTree{}
	}
	if t.children[name] == nil {
		t.children[name] = &scopeTree{}
	}
	return t.children[name]
}

func (t *scopeTree) along(words []string) *scopeTree {
	for _, word := range words {
		t = t.at(word)
	}
	return t
}

// add puts a view in the scope, and returns where its value is.
func (t *scopeTree) add(ref *config.Ref, v view, valueOf func(*result) cty.Value) *scopeTree {
	t = t.along(ref.Words)
	keys := v.keys
	if v.part == nil {
		keys = keys[:len(keys)-1]
	}
	for _, key := range keys {
		if key.Kind == addr.Counted { // HCL converts a number that indexes an object
			key.Name = strconv.Itoa(key.Index)
		}
		t = t.at(key.Name)
	}
	if v.part != nil {
		t.value = valueOf(v.part)
	}
	return t
}

func (t *scopeTree) values() map[string]cty.Value {
	values := make(map[string]cty.Value, len(t.children))
	for name, child := range t.children {
		values[name] = child.value
		if child.value == cty.NilVal {
			values[name] = cty.ObjectVal(child.values())
		}
	}
	return values
}
