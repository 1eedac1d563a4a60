// Package untyped makes changes out of the JSON in saved plans and state files, with a provider's
// schema where one is at hand and fits, and with one inferred from the JSON where not.
//
// Its values are always objects and tuples, whatever the schema says. That keeps the order of a set
// and the marks inside it just as they were written, and cannot fail. Package diff takes a value's
// kind from the schema, so it needs no more.
package untyped

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
)

// Unmarshal is json.Unmarshal that keeps every digit of a number. Its errors quote no value.
func Unmarshal(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("invalid JSON on line %d", bytes.Count(data[:syntax.Offset], []byte("\n"))+1)
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected kind of JSON value at %q", "."+mismatch.Field)
	}
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("it is empty")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON is cut short")
	case err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return errors.New("more text follows the JSON")
	}
	return err
}

// Value converts decoded JSON. unknown and sensitive are trees of its shape with true at the parts
// that are so, as a JSON plan has them; either may be nil.
func Value(doc, unknown, sensitive any) cty.Value {
	v := unmarked(doc, unknown, sensitive)
	if sensitive == true {
		return v.Mark(marks.Sensitive)
	}
	return v
}

func unmarked(doc, unknown, sensitive any) cty.Value {
	if unknown == true {
		// The tree of marks has an empty container where an unknown one will be.
		switch sensitive.(type) {
		case []any:
			return cty.UnknownVal(cty.EmptyTuple)
		case map[string]any:
			return cty.UnknownVal(cty.EmptyObject)
		}
		return cty.DynamicVal
	}
	switch doc := doc.(type) {
	case string:
		return cty.StringVal(doc)
	case bool:
		return cty.BoolVal(doc)
	case json.Number:
		return numberValue(doc)
	case []any:
		elements := make([]cty.Value, len(doc))
		for i, element := range doc {
			elements[i] = Value(element, at(unknown, i), at(sensitive, i))
		}
		return cty.TupleVal(elements)
	case map[string]any:
		attributes := make(map[string]cty.Value, len(doc))
		for key, element := range doc {
			attributes[key] = Value(element, get(unknown, key), get(sensitive, key))
		}
		omitted, _ := unknown.(map[string]any)
		for key, flag := range omitted {
			if flag == true {
				attributes[key] = Value(nil, true, get(sensitive, key))
			}
		}
		return cty.ObjectVal(attributes)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// numberValue keeps as text a number whose exponent is so large that printing it would not end.
func numberValue(digits json.Number) cty.Value {
	const maxExponent = 1 << 16
	n, err := cty.ParseNumberVal(digits.String())
	if err != nil || n.AsBigFloat().IsInf() || math.Abs(float64(n.AsBigFloat().MantExp(nil))) > maxExponent {
		return cty.StringVal(digits.String())
	}
	return n
}

func get(tree any, key string) any {
	object, _ := tree.(map[string]any)
	return object[key]
}

func at(tree any, i int) any {
	if array, ok := tree.([]any); ok && i < len(array) {
		return array[i]
	}
	return nil
}

// FlagAll returns tree with true at each path. Where a path does not suit doc's shape, the flag goes
// on the last part that it does suit, since hiding too much is the lesser fault.
func FlagAll(tree, doc any, paths []cty.Path) any {
	for _, path := range paths {
		tree = flagOne(tree, doc, path)
	}
	return tree
}

func flagOne(tree, doc any, path cty.Path) any {
	if tree == true || len(path) == 0 {
		return true
	}
	key := cty.NilVal
	switch step := path[0].(type) {
	case cty.GetAttrStep:
		key = cty.StringVal(step.Name)
	case cty.IndexStep:
		key = step.Key
	}
	switch doc := doc.(type) {
	case nil:
		return tree
	case map[string]any:
		if key.Type() != cty.String {
			return true
		}
		flags, ok := tree.(map[string]any)
		if !ok {
			flags = map[string]any{}
		}
		flags[key.AsString()] = flagOne(flags[key.AsString()], doc[key.AsString()], path[1:])
		return flags
	case []any:
		if key.Type() != cty.Number {
			return true
		}
		flags, _ := tree.([]any)
		flags = append(flags, make([]any, max(len(doc)-len(flags), 0))...)
		if i, _ := key.AsBigFloat().Int64(); i >= 0 && i < int64(len(doc)) {
			flags[i] = flagOne(flags[i], doc[i], path[1:])
		}
		return flags
	}
	return true
}
