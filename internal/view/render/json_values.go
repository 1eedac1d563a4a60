package render

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
)

// plannedValues returns the state that applying the plan would leave, as far as it is known.
func plannedValues(changes []*plan.Change, outputs []*plan.Output) *planjson.Values {
	values := &planjson.Values{Outputs: map[string]planjson.Output{}}
	for _, o := range outputs {
		if o.Action == plan.Delete {
			continue
		}
		values.Outputs[o.Name] = outputOf(o.After, o.Sensitive)
	}
	modules := newModuleTree(&values.Root)
	for _, c := range changes {
		if c.Action != plan.Delete && c.Deposed == "" {
			modules.add(c.Addr, resourceOf(plan.Object{Addr: c.Addr, Provider: c.Provider, SchemaVersion: c.SchemaVersion, Value: c.After}))
		}
	}
	for _, module := range modules {
		slices.SortFunc(module.Resources, func(a, b planjson.Resource) int { return cmp.Compare(a.Address, b.Address) })
	}
	return values
}

// priorState returns the state that a plan with an Origin starts from. An empty one is left out, as the CLIs do.
func priorState(p *plan.Plan, declared map[string]planjson.OutputBlock) planjson.State {
	objects, outputs := p.Origin.Prior(p)
	if len(objects)+len(outputs) == 0 {
		return planjson.State{}
	}
	prior := planjson.State{FormatVersion: "1.0", TerraformVersion: p.Dialect.Version()}
	prior.Values.Outputs = map[string]planjson.Output{}
	for name, o := range outputs {
		output := outputOf(o.Value, o.Sensitive)
		output.Deprecated = declared[name].Deprecated
		prior.Values.Outputs[name] = output
	}
	modules := newModuleTree(&prior.Values.Root)
	for _, o := range objects {
		r := resourceOf(o)
		if stored := o.Stored; stored != nil {
			r.DependsOn, r.Tainted, r.Deposed = stored.Dependencies, stored.Tainted, stored.Deposed
			if stored.IdentityJSON != nil {
				r.IdentityVersion, r.Identity = new(stored.IdentityVersion), stored.IdentityJSON
			}
		}
		modules.add(o.Addr, r)
	}
	return prior
}

func outputOf(value cty.Value, sensitive bool) planjson.Output {
	out := planjson.Output{Sensitive: sensitive}
	if value != cty.NilVal && value.IsWhollyKnown() {
		out.Type, out.Value = new(value.Type()), new(knownPart(value))
	}
	return out
}

func resourceOf(o plan.Object) planjson.Resource {
	return planjson.Resource{
		Address: o.Addr.String(), Instance: instanceOf(o.Addr, o.Provider), SchemaVersion: o.SchemaVersion,
		Values: knownPart(o.Value), SensitiveValues: sensitiveTree(o.Value),
	}
}

// A moduleTree finds the instances of modules in some planjson.Values.
type moduleTree map[addr.Module]*planjson.Module

func newModuleTree(root *planjson.Module) moduleTree { return moduleTree{addr.Root: root} }

func (t moduleTree) add(instance addr.Instance, r planjson.Resource) {
	module := t.at(instance.Module)
	module.Resources = append(module.Resources, r)
}

// at keeps the children of each module in order.
func (t moduleTree) at(m addr.Module) *planjson.Module {
	if t[m] == nil {
		t[m] = &planjson.Module{Address: m.String()}
		parent := t.at(m.Parent())
		i, _ := slices.BinarySearchFunc(parent.Children, t[m], func(a, b *planjson.Module) int { return cmp.Compare(a.Address, b.Address) })
		parent.Children = slices.Insert(parent.Children, i, t[m])
	}
	return t[m]
}

// knownPart returns v as encoding/json takes it. An unknown is left out of a map or an object, and
// is null in a sequence, where it has a position to keep.
func knownPart(v cty.Value) any {
	v, _ = v.Unmark()
	if v.IsNull() || !v.IsKnown() {
		return nil
	}
	switch v.Type() {
	case cty.String:
		return v.AsString()
	case cty.Number:
		return json.Number(v.AsBigFloat().Text('f', -1))
	case cty.Bool:
		return v.True()
	}
	return mirror(v, func(element cty.Value) (any, bool) { return knownPart(element), element.IsKnown() })
}

// unknownTree returns the shape of v with true wherever it is unknown.
func unknownTree(v cty.Value) any {
	v, _ = v.Unmark()
	if !v.IsKnown() || v.IsNull() || v.Type().IsPrimitiveType() {
		return !v.IsKnown()
	}
	return mirror(v, unlessFalse(unknownTree))
}

// sensitiveTree returns the shape of v with true wherever it is sensitive.
func sensitiveTree(v cty.Value) any {
	if v.HasMark(marks.Sensitive) {
		return true
	}
	v, _ = v.Unmark()
	if v.IsNull() || v.Type().IsPrimitiveType() || v.Type() == cty.DynamicPseudoType {
		return false
	}
	return mirror(v, unlessFalse(sensitiveTree))
}

func unlessFalse(tree func(cty.Value) any) func(cty.Value) (any, bool) {
	return func(v cty.Value) (any, bool) {
		result := tree(v)
		flag, isFlag := result.(bool)
		return result, flag || !isFlag
	}
}

// mirror returns a JSON array or object with what convert makes of each element of the unmarked v.
// Only an object leaves out what convert declines. An unknown v has no elements.
func mirror(v cty.Value, convert func(cty.Value) (result any, keep bool)) any {
	if ty := v.Type(); ty.IsMapType() || ty.IsObjectType() {
		object := map[string]any{}
		if v.IsKnown() {
			for key, element := range v.Elements() {
				if result, keep := convert(element); keep {
					object[key.AsString()] = result
				}
			}
		}
		return object
	}
	array := []any{}
	if v.IsKnown() {
		for _, element := range v.Elements() {
			result, _ := convert(element)
			array = append(array, result)
		}
	}
	return array
}

func pathSteps(path cty.Path) []any {
	steps := make([]any, len(path))
	for i, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			steps[i] = step.Name
		case cty.IndexStep:
			steps[i] = knownPart(step.Key)
		}
	}
	return steps
}
