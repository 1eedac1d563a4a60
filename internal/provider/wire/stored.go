package wire

import (
	"bytes"
	"errors"
	"math/big"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

var errMisfit = errors.New("the stored value does not fit its type")

// DecodeStored returns what a provider would answer if it passed on the JSON of an object as it is, less
// the attributes that the type lacks. It reads the text once, where cty's decoder reads it at every level.
func DecodeStored(text []byte, typ cty.Type) (cty.Value, error) {
	return decodeStored(jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)), typ)
}

func decodeStored(in *jsontext.Decoder, typ cty.Type) (cty.Value, error) {
	if in.PeekKind() != 'n' && (typ == cty.DynamicPseudoType || typ.IsTupleType()) {
		text, err := in.ReadValue()
		if err != nil {
			return cty.NilVal, err
		}
		return decodeTyped(text, typ)
	}
	token, err := in.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return cty.NilVal, err
	case kind == 'n':
		return cty.NullVal(typ), nil
	case kind == '"' && typ == cty.String:
		return cty.StringVal(token.String()), nil
	case kind == '0' && typ == cty.Number:
		return numberAsSent(token.String())
	case (kind == 't' || kind == 'f') && typ == cty.Bool:
		return cty.BoolVal(token.Bool()), nil
	case kind == '[' && (typ.IsListType() || typ.IsSetType()):
		return decodeElements(in, typ)
	case kind == '{' && (typ.IsMapType() || typ.IsObjectType()):
		return decodeMembers(in, typ)
	}
	return cty.NilVal, errMisfit
}

// decodeTyped takes the long way, for the kinds of value that are rare in resources.
func decodeTyped(text []byte, typ cty.Type) (value cty.Value, err error) {
	defer func() {
		if recover() != nil { // cty panics on some malformed types and mixed collections.
			value, err = cty.NilVal, errMisfit
		}
	}()
	value, err = ctyjson.Unmarshal(text, typ)
	if err != nil {
		return cty.NilVal, errMisfit
	}
	var r Request
	encoded := r.encode(Typed{value, typ})
	if r.Err != nil {
		return cty.NilVal, errMisfit
	}
	return Value(encoded).Decode(typ)
}

// numberAsSent gives a number the precision that it has after it has crossed the wire.
func numberAsSent(digits string) (cty.Value, error) {
	if whole, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return cty.NumberIntVal(whole), nil
	}
	number, err := cty.ParseNumberVal(digits)
	if err != nil {
		return cty.NilVal, errMisfit
	}
	exact := number.AsBigFloat()
	if whole, accuracy := exact.Int64(); accuracy == big.Exact {
		return cty.NumberIntVal(whole), nil
	}
	if short, accuracy := exact.Float64(); accuracy == big.Exact && !exact.IsInt() {
		return cty.NumberFloatVal(short), nil
	}
	return number, nil
}

func decodeElements(in *jsontext.Decoder, typ cty.Type) (cty.Value, error) {
	var elements []cty.Value
	for in.PeekKind() != ']' {
		element, err := decodeStored(in, typ.ElementType())
		if err != nil {
			return cty.NilVal, err
		}
		elements = append(elements, element)
	}
	_, err := in.ReadToken()
	switch {
	case len(elements) == 0 && typ.IsSetType():
		return cty.SetValEmpty(typ.ElementType()), err
	case len(elements) == 0:
		return cty.ListValEmpty(typ.ElementType()), err
	case typ.HasDynamicTypes() && !cty.CanListVal(elements):
		return cty.NilVal, errMisfit
	case typ.IsSetType():
		return cty.SetVal(elements), err
	}
	return cty.ListVal(elements), err
}

func decodeMembers(in *jsontext.Decoder, typ cty.Type) (cty.Value, error) {
	var declared map[string]cty.Type
	if typ.IsObjectType() {
		declared = typ.AttributeTypes()
	}
	members := make(map[string]cty.Value, len(declared))
	for in.PeekKind() != '}' {
		token, err := in.ReadToken()
		if err != nil {
			return cty.NilVal, err
		}
		name := token.String()
		if typ.IsMapType() {
			members[name], err = decodeStored(in, typ.ElementType())
		} else if own, found := declared[name]; found {
			members[name], err = decodeStored(in, own)
		} else {
			err = in.SkipValue()
		}
		if err != nil {
			return cty.NilVal, err
		}
	}
	_, err := in.ReadToken()
	switch {
	case typ.IsObjectType():
		for name, own := range declared {
			if _, found := members[name]; !found {
				members[name] = cty.NullVal(own)
			}
		}
		return cty.ObjectVal(members), err
	case len(members) == 0:
		return cty.MapValEmpty(typ.ElementType()), err
	case typ.HasDynamicTypes() && !cty.CanMapVal(members):
		return cty.NilVal, errMisfit
	}
	return cty.MapVal(members), err
}
