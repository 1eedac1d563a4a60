// Package symbolic evaluates expressions with a symbol in place of each value that is missing.
//
// An unknown value forgets how it was computed, so two of them cannot be compared. A symbol does not:
// what an operation makes of one is a new symbol, named by the operation and its operands. If two
// versions of an expression give the same symbolic value, they give the same real one, whatever is missing.
//
// A symbolic value is a cty.Value that is wholly known and has no marks. A symbol is a string that no
// configuration holds. Alone, it stands for a value of any type, and within other text for a part of
// that text. So templates, constructors and the functions that only rearrange their arguments work on
// symbols as they are.
//
// Symbolic values hold secrets in the clear. They are for comparing, and must never be shown.
package symbolic

import (
	"encoding/hex"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/sys/sum"
)

// A symbol is its id and then perhaps the pattern of its values, in hex, between two noncharacters.
const (
	opening  = "\uFDD0"
	closing  = "\uFDD1"
	changing = opening + "changing" + closing
	failed   = opening + "failed" + closing
	idLength = 2 * len(sum.Sum{})
)

var (
	// Changing stands for a value that may be new, such as one that is known only after apply. It is
	// the same as nothing, and all that is computed from it is Changing too.
	Changing = cty.StringVal(changing)
	// Failed stands for the result of an expression that has an error.
	Failed = cty.StringVal(failed)
)

// Symbol returns the symbol for what an operation makes of some operands. With none, it is just a name.
func Symbol(operation string, operands ...cty.Value) cty.Value {
	return symbolLike("", operation, operands...)
}

// symbolLike is Symbol for a primitive value whose text matches a regular expression, unless that is empty.
func symbolLike(pattern, operation string, operands ...cty.Value) cty.Value {
	d := digester{in: sum.Input{}.Text(operation)}
	for _, operand := range operands {
		d.add(operand)
	}
	if d.changing {
		return Changing
	}
	id := d.in.Sum()
	return cty.StringVal(opening + hex.EncodeToString(id[:]) + hex.EncodeToString([]byte(pattern)) + closing)
}

// Of returns the symbolic form of a value, in which each unknown is Changing.
func Of(v cty.Value) cty.Value {
	return Replace(v, func(cty.Path, cty.Value) cty.Value { return Changing })
}

// Replace takes the marks off a value, and puts what symbol gives in place of each unknown. A set that
// holds one is replaced whole. The path is valid only during the call.
func Replace(v cty.Value, symbol func(at cty.Path, unknown cty.Value) cty.Value) cty.Value {
	v, _ = v.UnmarkDeep()
	return replace(v, nil, symbol)
}

func replace(v cty.Value, at cty.Path, symbol func(cty.Path, cty.Value) cty.Value) cty.Value {
	switch {
	case v.IsWhollyKnown():
		return v
	case !v.IsKnown() || v.Type().IsSetType():
		return symbol(at, v)
	}
	return mapElements(v, func(key, element cty.Value) cty.Value {
		return replace(element, append(at, cty.IndexStep{Key: key}), symbol)
	})
}

// mapElements returns an object or a tuple, in which elements may have any type.
func mapElements(v cty.Value, change func(key, element cty.Value) cty.Value) cty.Value {
	if isKeyed(v) {
		attrs := make(map[string]cty.Value, v.LengthInt())
		for key, element := range v.Elements() {
			attrs[key.AsString()] = change(key, element)
		}
		return cty.ObjectVal(attrs)
	}
	elements := make([]cty.Value, 0, v.LengthInt())
	for key, element := range v.Elements() {
		elements = append(elements, change(key, element))
	}
	return cty.TupleVal(elements)
}

// Same reports whether two symbolic values are certain to stand for the same value.
func Same(a, b cty.Value) bool {
	var first, second digester
	first.add(a)
	second.add(b)
	return !first.changing && slices.Equal(first.in, second.in)
}

// Sum returns the fingerprint of a symbolic value.
func Sum(v cty.Value) sum.Sum {
	var d digester
	d.add(v)
	return d.in.Sum()
}

// MayBeNew reports whether any part of a value is Changing, or all of it has Failed.
func MayBeNew(v cty.Value) bool {
	return isFailed(v) || anyText(v, func(text string) bool { return strings.Contains(text, changing) })
}

// A digester takes a list for a tuple and a map for an object, since a symbol turns one into the other.
type digester struct {
	in       sum.Input
	changing bool
}

func (d *digester) text(text string) {
	d.in = d.in.Text(text)
	d.changing = d.changing || strings.Contains(text, changing)
}

func (d *digester) add(v cty.Value) {
	switch ty := v.Type(); {
	case v.IsNull():
		d.in = append(d.in, '0')
	case ty == cty.String:
		d.in = append(d.in, 's')
		d.text(v.AsString())
	case ty == cty.Number:
		d.in = append(d.in, 'n').Text(v.AsBigFloat().Text('g', -1))
	case ty == cty.Bool:
		d.in = append(d.in, 'b').Bool(v.True())
	case isKeyed(v):
		d.in = append(d.in, 'o').Int(v.LengthInt())
		for key, element := range v.Elements() {
			d.text(key.AsString())
			d.add(element)
		}
	case v.CanIterateElements():
		d.in = append(d.in, 'l').Bool(ty.IsSetType()).Int(v.LengthInt())
		for _, element := range v.Elements() {
			d.add(element)
		}
	default:
		d.in = d.in.Text(ty.FriendlyName())
	}
}

func isText(v cty.Value) bool { return v.Type() == cty.String && !v.IsNull() }

func isKeyed(v cty.Value) bool {
	return !v.IsNull() && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func isCollection(v cty.Value) bool { return !v.IsNull() && v.CanIterateElements() }

func isFailed(v cty.Value) bool { return isText(v) && v.AsString() == failed }

// isSymbol reports whether a value is one symbol alone.
func isSymbol(v cty.Value) bool {
	if !isText(v) || !strings.HasPrefix(v.AsString(), opening) {
		return false
	}
	return strings.Index(v.AsString(), closing) == len(v.AsString())-len(closing)
}

// IsShapeless reports whether not even the shape of a value is known.
func IsShapeless(v cty.Value) bool { return isSymbol(v) && !isFailed(v) }

func holdsSymbol(text string) bool { return strings.Contains(text, opening) }

// HasSymbols reports whether any part of a value, or any key in it, rests on something missing.
func HasSymbols(v cty.Value) bool { return anyText(v, holdsSymbol) }

func anyText(v cty.Value, test func(string) bool) bool {
	if isText(v) {
		return test(v.AsString())
	}
	if isCollection(v) {
		keyed := isKeyed(v)
		for key, element := range v.Elements() {
			if keyed && test(key.AsString()) || anyText(element, test) {
				return true
			}
		}
	}
	return false
}

// hasKnownKeys reports whether a value is a collection of which it is known what keys it has, and so
// how many elements and in what order.
func hasKnownKeys(v cty.Value) bool {
	switch {
	case !isCollection(v):
		return false
	case v.Type().IsSetType():
		return !HasSymbols(v)
	case isKeyed(v):
		for key := range v.Elements() {
			if holdsSymbol(key.AsString()) {
				return false
			}
		}
	}
	return true
}

// isOpaque reports whether the top level of a value rests on a symbol, so that HCL cannot look into it.
func isOpaque(v cty.Value) bool {
	if isCollection(v) {
		return !hasKnownKeys(v)
	}
	return HasSymbols(v)
}

// toUnknowns returns a value as HCL can work on it, with an unknown for all that rests on a symbol.
func toUnknowns(v cty.Value) cty.Value {
	switch {
	case !HasSymbols(v):
		return v
	case isText(v) && !isSymbol(v):
		return cty.UnknownVal(cty.String).RefineNotNull()
	case isOpaque(v):
		return cty.DynamicVal
	}
	return mapElements(v, func(_, element cty.Value) cty.Value { return toUnknowns(element) })
}
