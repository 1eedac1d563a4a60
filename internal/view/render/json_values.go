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
		out := planjson.Output{Sensitive: o.Sensitive}
		if o.After != cty.NilVal && o.After.IsWhollyKnown() {
			ty, value := o.After.Type(), knownPart(o.After)
			out.Type, out.Value = &ty, &value
		}
		values.Outputs[o.Name] = out
	}

	modules := map[addr.Module]*planjson.Module{addr.Root: &values.Root}
	var moduleAt func(addr.Module) *planjson.Module
	moduleAt = func(m addr.Module) *planjson.Module {
		if modules[m] == nil {
			modules[m] = &planjson.Module{Address: m.String()}
			parent := moduleAt(m.Parent())
			parent.Children = append(parent.Children, modules[m])
		}
		return modules[m]
	}
	for _, c := range changes {
		if c.Action == plan.Delete || c.Deposed != "" {
			continue
		}
		module := moduleAt(c.Addr.Module)
		module.Resources = append(module.Resources, planjson.Resource{
			Address: c.Addr.String(), Instance: instanceOf(c), SchemaVersion: c.SchemaVersion,
			Values: knownPart(c.After), SensitiveValues: sensitiveTree(c.After),
		})
	}
	for _, module := range modules {
		slices.SortFunc(module.Resources, func(a, b planjson.Resource) int { return cmp.Compare(a.Address, b.Address) })
		slices.SortFunc(module.Children, func(a, b *planjson.Module) int { return cmp.Compare(a.Address, b.Address) })
	}
	return values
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
