package symbolic

import (
	"encoding/hex"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
)

// A symbol may end in a label, which says how to spell it: a hyphen and then, in hex, the quote that goes
// before it, an equals sign, its name, and the quote that goes after it. Each part but the sign may be empty.
const labelStart = "-"

// Named is Symbol for a value that is simply there, such as a variable or an attribute, and that has a name
// for people. The name holds no quote and no secret.
func Named(name string, operands ...cty.Value) cty.Value {
	return withLabel(Symbol(name, operands...), "="+name)
}

func withLabel(symbol cty.Value, label string) cty.Value {
	if MayBeNew(symbol) {
		return symbol
	}
	return cty.StringVal(strings.TrimSuffix(symbol.AsString(), closing) + labelStart + hex.EncodeToString([]byte(label)) + closing)
}

// labelOf returns the parts of a symbol's label.
func labelOf(symbol string) (before, name, after string) {
	_, encoded, _ := strings.Cut(strings.TrimSuffix(symbol, closing), labelStart)
	label, _ := hex.DecodeString(encoded) // withLabel wrote it
	before, name, _ = strings.Cut(string(label), "=")
	if name, quoted := strings.CutSuffix(name, `"`); quoted {
		return before, name, `"`
	}
	return before, name, ""
}

// inJSON returns the symbol for another one in an encoded document, given with the quotes that touch it.
func inJSON(quoted string) cty.Value {
	symbol := anySymbol.FindString(quoted)
	before, after, _ := strings.Cut(quoted, symbol)
	_, name, _ := labelOf(symbol)
	return withLabel(Symbol("json", cty.StringVal(quoted)), before+"="+name+after)
}

// mayFail reports whether a value has a symbol for an operation, which may turn out to be an error.
func mayFail(v cty.Value) bool {
	return anyText(v, func(text string) bool {
		for _, symbol := range anySymbol.FindAllString(text, -1) {
			if _, name, _ := labelOf(symbol); name == "" {
				return true
			}
		}
		return false
	})
}

// Spell replaces each symbol in some text, which must not be Changing or Failed, with what spell makes of
// its id and its name. The name is empty for the result of an operation.
func Spell(text string, spell func(id, name string) string) string {
	return anySymbol.ReplaceAllStringFunc(text, func(symbol string) string {
		before, name, after := labelOf(symbol)
		return before + spell(symbol[len(opening):][:idLength], name) + after
	})
}

// Settle puts a symbol in place of each part of a value that is Changing or has Failed.
func Settle(v, symbol cty.Value) cty.Value {
	switch {
	case isText(v) && holdsSymbol(v.AsString()):
		return cty.StringVal(strings.NewReplacer(changing, symbol.AsString(), failed, symbol.AsString()).Replace(v.AsString()))
	case !IsUnsettled(v):
		return v
	case !hasKnownKeys(v):
		return symbol
	}
	return mapElements(v, func(_, element cty.Value) cty.Value { return Settle(element, symbol) })
}

// Hide puts a symbol in place of the parts of a value at some paths, unless they are null or a symbol already.
func Hide(v cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 || v.IsNull() || isSymbol(v) {
		return v
	}
	if !hasKnownKeys(v) || v.Type().IsSetType() {
		return Symbol("hidden", v)
	}
	within := map[addr.Key][]cty.Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return Symbol("hidden", v)
		}
		var key addr.Key
		switch step := path[0].(type) {
		case cty.GetAttrStep:
			key = addr.NameKey(step.Name)
		case cty.IndexStep:
			key, _ = addr.KeyOf(step.Key)
		}
		if isKeyed(v) != (key.Kind == addr.Named) { // as where one nested block is a list of one
			return Symbol("hidden", v)
		}
		within[key] = append(within[key], path[1:])
	}
	return mapElements(v, func(key, element cty.Value) cty.Value {
		plain, _ := addr.KeyOf(key)
		return Hide(element, within[plain])
	})
}

// IsUnsettled reports whether any part of a value is Changing or has Failed.
func IsUnsettled(v cty.Value) bool {
	return anyText(v, func(text string) bool { return strings.Contains(text, changing) || strings.Contains(text, failed) })
}
