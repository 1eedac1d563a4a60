package engine

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/sys/sum"
)

// providerType is the type of a reference to a stack's provider block.
var providerType = cty.Capsule("provider configuration", reflect.TypeFor[configured]())

// holdsProvider reports whether a value of a type may have such a reference in it.
func holdsProvider(ty cty.Type) bool {
	switch {
	case ty.IsObjectType():
		return slices.ContainsFunc(slices.Collect(maps.Values(ty.AttributeTypes())), holdsProvider)
	case ty.IsTupleType():
		return slices.ContainsFunc(ty.TupleElementTypes(), holdsProvider)
	case ty.IsCollectionType():
		return holdsProvider(ty.ElementType())
	default:
		return ty.Equals(providerType)
	}
}

// componentArgs is what a stack gives an instance of a component. It is immutable.
type componentArgs struct {
	// inputs has a value for each variable of the module, unless it is to be destroyed.
	inputs map[string]*result
	// providers has no Module and no Key in its keys.
	providers map[addr.ProviderConfig]*configured
	sum       sum.Sum
}

// componentRefs lists what each instance of a component reads.
func componentRefs(decl *config.Call) []*config.Ref {
	refs := exprRefs(decl.Stack.Inputs)
	for _, slot := range slices.Sorted(maps.Keys(decl.Stack.Configurations)) {
		refs = append(refs, decl.Stack.Configurations[slot].Refs...)
	}
	if removal := decl.Stack.Removal; removal != nil {
		refs = append(refs, exprRefs(removal.From)...)
	}
	return refs
}

// variablesOf lists the variables of a module that can take a value.
func variablesOf(m *config.Module) (variables []*config.Variable) {
	for _, decl := range m.Decls {
		if v, ok := decl.(*config.Variable); ok && !v.Diags.HasErrors() {
			variables = append(variables, v)
		}
	}
	return variables
}

// interfaceOf fingerprints what of a component's module decides what it is given.
func interfaceOf(m *config.Module) sum.Input {
	in := sum.Input{}.Add(m.Settings.Sum)
	for _, v := range variablesOf(m) {
		in = in.Add(v.Sum)
	}
	return sum.Input{}.Add(in.Sum())
}

// checkInputs compares the inputs that a block spells out with the variables of what it calls.
func (r *run) checkInputs(decl *config.Call, called *config.Module) {
	if !decl.Stack.Itemised || decl.Stack.Component && decl.Stack.Removal != nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(decl.Arguments)) {
		if called.Decl("var."+name) == nil && !called.Broken {
			note := newDiagnostic(warningAt(decl.Arguments[name].NameRange, "Unused input",
				"There is no variable named %q, so Terraform drops this.", name), r.node.String())
			note.assumed = true
			r.addDiags([]diagnostic{note})
		}
	}
	for _, v := range variablesOf(called) {
		if v.Required() && decl.Arguments[v.Label] == nil {
			r.report(missingInput(decl, v))
		}
	}
}

func missingInput(decl *config.Call, v *config.Variable) *hcl.Diagnostic {
	at := decl.Header
	if decl.Stack.Inputs != nil {
		at = decl.Stack.Inputs.Range()
	}
	return errorAt(at, "Missing required input", "The variable %q has no default, so the inputs must set it.", v.Label)
}

// component evaluates what one instance is given.
func (v *eval) component(decl *config.Call, called *config.Module, refs []*config.Ref) *result {
	ctx, r := v.scope(refs), &result{}
	g := &componentArgs{inputs: map[string]*result{}, providers: map[addr.ProviderConfig]*configured{}}
	var in sum.Input
	if removal := decl.Stack.Removal; removal != nil {
		r = v.removalTarget(removal, ctx)
		if r.target.IsRoot() {
			return r
		}
	} else if !v.componentInputs(g, decl, called, ctx) {
		return failure
	}
	for _, name := range slices.Sorted(maps.Keys(g.inputs)) {
		in = in.Text(name).Add(g.inputs[name].sum)
	}
	for _, slot := range slices.Sorted(maps.Keys(decl.Stack.Configurations)) {
		name, alias, _ := strings.Cut(slot, ".")
		wanted := addr.ProviderConfig{Provider: called.Provider(name), Alias: alias}
		g.providers[wanted] = v.passedProvider(decl.Stack.Configurations[slot], ctx, wanted.Provider)
		if g.providers[wanted] == nil {
			return failure
		}
		in = in.Text(wanted.String()).Add(g.providers[wanted].sum())
	}
	g.sum = in.Sum()
	r.args = g
	return r
}

func (v *eval) componentInputs(g *componentArgs, decl *config.Call, called *config.Module, ctx *hcl.EvalContext) bool {
	ok := true
	values := map[*config.Expr]cty.Value{}
	evaluate := func(expr *config.Expr) {
		value, valid := v.value(expr, ctx)
		values[expr] = value
		ok = ok && valid
	}
	for _, name := range slices.Sorted(maps.Keys(decl.Arguments)) {
		evaluate(decl.Arguments[name].Expr)
	}
	if !decl.Stack.Itemised {
		evaluate(decl.Stack.Inputs)
	}
	if !ok {
		return false
	}
	for _, variable := range variablesOf(called) {
		passed := decl.Passed(variable.Label)
		var input *result
		if passed == nil {
			input = v.accept(variable, cty.NilVal, decl.Header)
		} else {
			input = v.input(decl, variable, values[passed])
			if len(input.gaps) > 0 { // the gaps of the others are nothing to it
				input = v.withPassedSymbols(input, decl, variable)
			}
		}
		g.inputs[variable.Label] = input
		ok = ok && input.status == ready
	}
	return ok
}

// input gives a variable of a component or an embedded stack its value, from that of what is passed.
func (v *eval) input(call *config.Call, decl *config.Variable, value cty.Value) *result {
	at := call.Passed(decl.Label).Range()
	if !call.Stack.Itemised {
		all, around := value.Unmark()
		ty := all.Type()
		if all.IsNull() || !ty.IsObjectType() && !ty.IsMapType() && ty != cty.DynamicPseudoType {
			return v.fail(at, "Invalid inputs", "The inputs must be an object or a map.")
		}
		var diags hcl.Diagnostics
		value, diags = hcl.GetAttr(all, decl.Label, &at)
		switch {
		case !diags.HasErrors():
			value = value.WithMarks(around)
		case decl.Required():
			v.report(hcl.Diagnostics{missingInput(call, decl)})
			return failure
		default:
			value = cty.NullVal(cty.DynamicPseudoType)
		}
	}
	switch {
	case holdsProvider(value.Type()) && call.Stack.Component:
		return v.fail(at, "Invalid inputs for component", "A module takes its providers through the providers argument, not as an input.")
	case holdsProvider(value.Type()):
		return v.fail(at, "Invalid input variable definitions", "An embedded stack needs provider blocks of its own.")
	case !decl.Ephemeral && value.HasMarkDeep(marks.Ephemeral):
		return v.fail(at, "Ephemeral value not allowed", "%s is not declared ephemeral, so it cannot take an ephemeral value.", decl.Name)
	case value.IsNull() && !decl.Required(): // in a stack, null is no value at all
		return v.accept(decl, cty.NilVal, at)
	}
	return v.accept(decl, value, at)
}

// passedProvider evaluates one item of a component's providers. It returns nil after an error.
func (v *eval) passedProvider(expr *config.Expr, ctx *hcl.EvalContext, wanted addr.Provider) *configured {
	value, ok := v.value(expr, ctx)
	if !ok {
		return nil
	}
	d, _ := digestOf(value)
	value, _ = value.Unmark()
	switch ty := value.Type(); {
	case value.IsNull() || ty != cty.DynamicPseudoType && !ty.Equals(providerType):
		v.fail(expr.Range(), "Invalid provider configuration", "This must refer to a provider block for %s.", wanted.Short())
		return nil
	case !value.IsKnown():
		return &configured{gaps: d.gaps, unknown: d.unknown, undecided: d.unknown}
	}
	passed, _ := value.EncapsulatedValue().(*configured)
	if passed.source != wanted {
		v.fail(expr.Range(), "Invalid provider configuration",
			"This is a configuration for %s, but the module wants one for %s.", passed.source.Short(), wanted.Short())
		return nil
	}
	return passed
}

func (v *eval) dryComponent(decl *config.Call) {
	if len(v.node.home.instances) == 0 {
		v.dryRepetition(decl.Repetition)
	}
	if inputs := decl.Stack.Inputs; inputs != nil {
		v.value(inputs, v.scope(inputs.Refs))
	}
}
