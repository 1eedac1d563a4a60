package funcs

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"planls/internal/model/dialect"
)

var length = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "value", Type: cty.DynamicPseudoType, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true},
	},
	Type:         function.StaticReturnType(cty.Number),
	RefineResult: notNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		v := args[0]
		switch ty := v.Type(); {
		case ty == cty.DynamicPseudoType:
			return cty.UnknownVal(cty.Number).WithSameMarks(v), nil
		case ty == cty.String:
			return stdlib.Strlen(v)
		case ty.IsObjectType():
			return cty.NumberIntVal(int64(len(ty.AttributeTypes()))).WithSameMarks(v), nil
		case ty.IsMapType() || isSequence(ty):
			return v.Length(), nil
		default:
			return cty.NilVal, errors.New("only a string, a collection, a tuple or an object has a length")
		}
	},
})

func lookup(d dialect.Dialect) function.Function {
	seesUnknown := d.Has(dialect.UnknownConversions)
	return function.New(&function.Spec{
		Params: []function.Parameter{
			{Name: "inputMap", Type: cty.DynamicPseudoType, AllowMarked: true, AllowUnknown: seesUnknown},
			{Name: "key", Type: cty.String, AllowMarked: true, AllowUnknown: seesUnknown},
		},
		VarParam: new(unchecked("default", cty.DynamicPseudoType)),
		Type:     lookupType,
		Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
			entries, _ := args[0].Unmark()
			key, _ := args[1].Unmark()
			var result cty.Value
			var err error
			switch {
			case !key.IsKnown() || !entries.IsKnown():
				result = cty.UnknownVal(ty)
			case entries.Type().IsObjectType() && entries.Type().HasAttribute(key.AsString()):
				result = entries.GetAttr(key.AsString())
			case entries.Type().IsMapType() && entries.HasIndex(key).True():
				result = entries.Index(key)
			case len(args) == 2:
				err = fmt.Errorf("the map has no key %q", key.AsString())
			default:
				result, err = convert.Convert(args[2], ty)
			}
			if err != nil {
				return cty.NilVal, err
			}
			return result.WithSameMarks(args[0], args[1]), nil
		},
	})
}

func lookupType(args []cty.Value) (cty.Type, error) {
	if len(args) > 3 {
		return cty.NilType, fmt.Errorf("lookup takes two or three arguments, not %d", len(args))
	}
	ty := args[0].Type()
	key, keyKnown := bare(args[1])
	switch {
	case ty.IsMapType():
		if len(args) == 3 {
			if _, err := convert.Convert(args[2], ty.ElementType()); err != nil {
				return cty.NilType, function.NewArgErrorf(2, "the default cannot be converted to the type of the map's elements")
			}
		}
		return ty.ElementType(), nil
	case !ty.IsObjectType():
		return cty.NilType, function.NewArgErrorf(0, "a map or an object is required")
	case !keyKnown:
		return cty.DynamicPseudoType, nil
	case ty.HasAttribute(key.AsString()):
		return ty.AttributeType(key.AsString()), nil
	case len(args) == 3:
		return args[2].Type(), nil
	default:
		return cty.NilType, function.NewArgErrorf(0, "%q is not among the object's attributes", key.AsString())
	}
}

var boolList = []function.Parameter{{Name: "list", Type: cty.List(cty.Bool)}}

// allTrue stops at the first element that is not true, so an unknown hides a later false.
var allTrue = returning(cty.Bool, boolList, func(args []cty.Value) (cty.Value, error) {
	for _, v := range args[0].Elements() {
		if !v.IsKnown() {
			return cty.UnknownVal(cty.Bool), nil
		}
		if v.IsNull() || v.False() {
			return cty.False, nil
		}
	}
	return cty.True, nil
})

var anyTrue = returning(cty.Bool, boolList, func(args []cty.Value) (cty.Value, error) {
	switch {
	case slices.ContainsFunc(args[0].AsValueSlice(), cty.True.RawEquals):
		return cty.True, nil
	case args[0].IsWhollyKnown():
		return cty.False, nil
	default:
		return cty.UnknownVal(cty.Bool), nil
	}
})

var coalesce = function.New(&function.Spec{
	VarParam: &function.Parameter{
		Name: "vals", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true,
	},
	Type: func(args []cty.Value) (cty.Type, error) {
		if ty := commonType(args); ty != cty.NilType {
			return ty, nil
		}
		return cty.NilType, errors.New("the arguments have no type in common")
	},
	RefineResult: notNull,
	Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		for _, arg := range args {
			v, err := convert.Convert(arg, ty)
			switch {
			case err != nil:
				return cty.NilVal, err
			case !v.IsKnown():
				return cty.UnknownVal(ty), nil
			case !v.IsNull() && (ty != cty.String || v.AsString() != ""):
				return v, nil
			}
		}
		return cty.NilVal, errors.New("every argument is null or an empty string")
	},
})

// commonType returns the type that all values may convert to, or cty.NilType.
func commonType(values []cty.Value) cty.Type {
	types := make([]cty.Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	ty, _ := convert.UnifyUnsafe(types)
	return ty
}

var index = returning(cty.Number,
	[]function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}, {Name: "value", Type: cty.DynamicPseudoType}},
	func(args []cty.Value) (cty.Value, error) {
		if ty := args[0].Type(); !ty.IsListType() && !ty.IsTupleType() {
			return cty.NilVal, errors.New("it takes a list or a tuple")
		}
		for i, v := range args[0].Elements() {
			same, err := stdlib.Equal(v, args[1])
			if err != nil || !same.IsKnown() {
				return cty.UnknownVal(cty.Number), err
			}
			if same.True() {
				return i, nil
			}
		}
		return cty.NilVal, errors.New("item not found")
	})

var matchKeys = function.New(&function.Spec{
	Params: []function.Parameter{
		{Name: "values", Type: cty.List(cty.DynamicPseudoType)},
		{Name: "keys", Type: cty.List(cty.DynamicPseudoType)},
		{Name: "searchset", Type: cty.List(cty.DynamicPseudoType)},
	},
	Type: func(args []cty.Value) (cty.Type, error) {
		if commonType(args[1:]) == cty.NilType {
			return cty.NilType, errors.New("the keys and the values to search for have no type in common")
		}
		return args[0].Type(), nil
	},
	RefineResult: notNull,
	Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		values := args[0]
		if values.LengthInt() != args[1].LengthInt() {
			return cty.NilVal, errors.New("values and keys must have the same length")
		}
		keyType := commonType(args[1:])
		keys, keysErr := convert.Convert(args[1], keyType)
		search, searchErr := convert.Convert(args[2], keyType)
		if err := errors.Join(keysErr, searchErr); err != nil {
			return cty.NilVal, err
		}
		wanted := search.AsValueSlice()
		if len(wanted) > 0 && (!values.IsWhollyKnown() || !keys.IsWhollyKnown()) {
			return cty.UnknownVal(ty), nil
		}
		var matched []cty.Value
		for i, key := range keys.Elements() {
			for _, want := range wanted {
				same := key.Equals(want)
				if !same.IsKnown() {
					// The CLIs give up with an empty list here, not with an unknown one.
					return cty.ListValEmpty(ty.ElementType()), nil
				}
				if same.True() {
					matched = append(matched, values.Index(i))
					break
				}
			}
		}
		return listOf(ty.ElementType(), matched), nil
	},
})

var errNotOne = function.NewArgErrorf(0, "it takes a list, a set or a tuple of at most one element")

var one = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}},
	Type: func(args []cty.Value) (cty.Type, error) {
		switch ty := args[0].Type(); {
		case ty.IsListType() || ty.IsSetType():
			return ty.ElementType(), nil
		case !ty.IsTupleType() || ty.Length() > 1:
			return cty.NilType, errNotOne
		case ty.Length() == 0:
			return cty.DynamicPseudoType, nil
		default:
			return ty.TupleElementType(0), nil
		}
	},
	Impl: func(args []cty.Value, ty cty.Type) (cty.Value, error) {
		if !args[0].Length().IsKnown() {
			return cty.UnknownVal(ty), nil
		}
		switch elements := args[0].AsValueSlice(); len(elements) {
		case 0:
			return cty.NullVal(ty), nil
		case 1:
			return elements[0], nil
		default:
			return cty.NilVal, errNotOne
		}
	},
})

var stringLists = cty.Map(cty.List(cty.String))

func transpose(d dialect.Dialect) function.Function {
	errNull := errors.New("neither a list nor a string in it may be null")
	if d.IsTofu() {
		errNull = function.NewArgError(0, errNull)
	}
	return returning(stringLists, []function.Parameter{{Name: "values", Type: stringLists}}, func(args []cty.Value) (cty.Value, error) {
		if !args[0].IsWhollyKnown() {
			return cty.UnknownVal(stringLists), nil
		}
		holders := map[string][]cty.Value{}
		for key, list := range args[0].Elements() {
			if list.IsNull() {
				return cty.NilVal, errNull
			}
			for _, v := range list.Elements() {
				if v.IsNull() {
					return cty.NilVal, errNull
				}
				holders[v.AsString()] = append(holders[v.AsString()], key)
			}
		}
		if len(holders) == 0 {
			return cty.MapValEmpty(stringLists.ElementType()), nil
		}
		lists := make(map[string]cty.Value, len(holders))
		for name, keys := range holders {
			lists[name] = cty.ListVal(keys)
		}
		return cty.MapVal(lists), nil
	})
}

// contains can look for null in the releases that have it do so.
func contains(d dialect.Dialect) function.Function {
	if !d.Has(dialect.NullArguments) {
		return stdlib.ContainsFunc
	}
	params := stdlib.ContainsFunc.Params()
	params[1].AllowNull, params[1].AllowDynamicType = true, true
	return returning(cty.Bool, params, func(args []cty.Value) (cty.Value, error) {
		if !args[1].IsNull() || !isSequence(args[0].Type()) {
			return stdlib.ContainsFunc.Call(args)
		}
		found := cty.False
		for _, element := range args[0].Elements() {
			if element.IsNull() {
				return cty.True, nil
			} else if !element.IsKnown() {
				found = cty.UnknownVal(cty.Bool)
			}
		}
		return found, nil
	})
}

// merge takes a null object, in the releases that have it do so, as it takes a null of no type.
func merge(d dialect.Dialect) builtin {
	b := builtin{plain: stdlib.MergeFunc}
	if d.Has(dialect.NullArguments) {
		b.shortcut = func(args []cty.Value, ordinary caller) (cty.Value, bool) {
			args = slices.Clone(args)
			for i, arg := range args {
				if arg.IsNull() && arg.Type().IsObjectType() {
					args[i] = cty.NullVal(cty.DynamicPseudoType).WithSameMarks(arg)
				}
			}
			result, err := ordinary(args)
			return result, err == nil
		}
	}
	return b
}
