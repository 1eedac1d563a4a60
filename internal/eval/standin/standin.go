// Package standin makes up the values that only an apply would give, for a plan that has no state.
//
// A provider needs a prior object that is wholly known, but nothing may be computed from a made-up part of
// it, and nobody may take one for real. So a Value has a form for each reader:
//
//   - Sent goes to providers. A string has text that names its symbol, so that two are equal just when their
//     symbols are. Any other type has a blank, which says nothing, so Compare hides those that differ.
//   - Missing goes to expressions, with an unknown for each stand-in, and Symbols goes with it.
//   - Shown goes into the plan. It has text that says that it is a stand-in, or else null.
//
// Values are unmarked and immutable. The package knows no schema, provider or address.
package standin

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
)

// A Value is one with stand-ins in it, at any depth.
type Value struct {
	kind kind
	// open has an unknown for each stand-in, and for what is known only after this plan's apply.
	open, sent cty.Value
	// symbol is that of a stand-in.
	symbol cty.Value
	// keys and parts are those of a container.
	keys  []cty.Value
	parts []*Value
	// withheld says that the provider is sent an unknown, since it could not otherwise tell that the value may have changed.
	withheld bool
}

type kind int

const (
	known      kind = iota // it has no stand-in, and no unknown
	container              // some part is of another kind than known
	configured             // a stand-in for an argument that rests on something missing
	computed               // a stand-in for what a provider would have filled in
	pending                // it is known only after this plan's apply
)

func knownValue(v cty.Value) *Value { return &Value{kind: known, open: v, sent: v} }

// Sent returns the value for a provider.
func (v *Value) Sent() cty.Value { return v.sent }

// Open returns the value with an unknown for each stand-in.
func (v *Value) Open() cty.Value { return v.open }

// Missing is Open with a mark on each stand-in.
func (v *Value) Missing(mark any) cty.Value {
	return v.form(func(leaf *Value) cty.Value {
		if leaf.isStandIn() {
			return leaf.open.Mark(mark)
		}
		return leaf.open
	})
}

// Symbols returns the symbolic form of Missing.
func (v *Value) Symbols() cty.Value {
	switch v.kind {
	case known:
		return v.open
	case pending:
		return symbolic.Changing
	case configured, computed:
		return v.symbol
	case container:
	}
	parts := make([]cty.Value, len(v.parts))
	for i, part := range v.parts {
		parts[i] = part.Symbols()
	}
	switch ty := v.open.Type(); {
	case ty.Equals(cty.Set(cty.String)):
		return cty.SetVal(parts)
	case ty.IsSetType():
		return symbolic.Symbol("set", parts...)
	case ty.IsObjectType() || ty.IsMapType():
		return cty.ObjectVal(v.byName(parts))
	default:
		return cty.TupleVal(parts)
	}
}

// Shown returns the value for a plan. In a new object, what has no text to stand in for it is unknown.
func (v *Value) Shown(isNew bool) cty.Value {
	return v.form(func(leaf *Value) cty.Value {
		switch {
		case !leaf.isStandIn() || leaf.withheld:
			return leaf.open
		case leaf.kind == configured && !isBlank(leaf.sent):
			return Shown(leaf.sent)
		case isNew:
			return leaf.open
		default:
			return cty.NullVal(leaf.open.Type())
		}
	})
}

func (v *Value) isStandIn() bool { return v.kind == configured || v.kind == computed }

// form returns the value with what leaf makes of each part that is no container.
func (v *Value) form(leaf func(*Value) cty.Value) cty.Value {
	if v.kind != container {
		return leaf(v)
	}
	parts := make([]cty.Value, len(v.parts))
	for i, part := range v.parts {
		parts[i] = part.form(leaf)
	}
	return v.assemble(v.open.Type(), parts)
}

// assemble puts one form of a container's parts together. Those of a dynamic type may no longer make a collection.
func (v *Value) assemble(ty cty.Type, parts []cty.Value) cty.Value {
	switch {
	case ty.IsMapType() && cty.CanMapVal(v.byName(parts)):
		return cty.MapVal(v.byName(parts))
	case ty.IsMapType() || ty.IsObjectType():
		return cty.ObjectVal(v.byName(parts))
	case ty.IsListType() && cty.CanListVal(parts):
		return cty.ListVal(parts)
	case ty.IsSetType() && cty.CanSetVal(parts):
		return cty.SetVal(parts)
	default:
		return cty.TupleVal(parts)
	}
}

func (v *Value) byName(parts []cty.Value) map[string]cty.Value {
	named := make(map[string]cty.Value, len(parts))
	for i, key := range v.keys {
		named[key.AsString()] = parts[i]
	}
	return named
}

// mapParts returns a container like another, which is known and not null, with what convert makes of each element.
func mapParts(like cty.Value, convert func(i int, key, element cty.Value) *Value) *Value {
	v := &Value{}
	for key, element := range like.Elements() {
		v.parts = append(v.parts, convert(len(v.keys), key, element))
		v.keys = append(v.keys, key)
	}
	return v.seal(like)
}

// seal fills in the forms of a container from its parts.
func (v *Value) seal(like cty.Value) *Value {
	if len(v.parts) == 0 {
		return knownValue(like)
	}
	open, sent := make([]cty.Value, len(v.parts)), make([]cty.Value, len(v.parts))
	for i, part := range v.parts {
		open[i], sent[i] = part.open, part.sent
		if part.kind != known || part.withheld {
			v.kind = container
		}
	}
	v.open = v.assemble(like.Type(), open)
	if v.kind == known {
		return knownValue(v.open)
	}
	v.sent = v.assemble(like.Type(), sent)
	return v
}

// elements returns the keys and the parts of a value, which may be nil or no container at all.
func (v *Value) elements() (keys []cty.Value, parts []*Value) {
	switch {
	case v == nil:
	case v.kind == container:
		return v.keys, v.parts
	case v.kind == known && hasElements(v.open):
		for key, element := range v.open.Elements() {
			keys, parts = append(keys, key), append(parts, knownValue(element))
		}
	}
	return keys, parts
}

// partsByKey returns a function that finds a part of a value that is no set, or returns nil.
func (v *Value) partsByKey() func(key cty.Value) *Value {
	keys, parts := v.elements()
	found := make(map[addr.Key]*Value, len(keys))
	for i, key := range keys {
		if plain, ok := addr.KeyOf(key); ok && !v.open.Type().IsSetType() {
			found[plain] = parts[i]
		}
	}
	return func(key cty.Value) *Value {
		plain, _ := addr.KeyOf(key)
		return found[plain]
	}
}

func hasElements(v cty.Value) bool { return v.IsKnown() && !v.IsNull() && v.CanIterateElements() }

// isBlank reports whether a value is null, or one that cannot hold the text of a stand-in, or empty.
func isBlank(v cty.Value) bool {
	if !v.IsKnown() {
		return false
	}
	return v.IsNull() || v.Type() == cty.Bool || v.Type() == cty.Number || v.CanIterateElements() && v.LengthInt() == 0
}

// isZero reports whether the legacy SDK takes a value for one that is not set.
func isZero(v cty.Value) bool {
	return v.IsKnown() && (v.IsNull() || v.CanIterateElements() && v.LengthInt() == 0 ||
		v.RawEquals(cty.StringVal("")) || v.RawEquals(cty.False) || v.RawEquals(cty.Zero))
}

// A place is where a part of a value is.
type place struct {
	// name is its address if the object is being made up. It is empty if unknowns are to stay unknown.
	name string
	// inSet says that it lies in a set, where providers take any value for a part of the element's identity.
	inSet bool
}

func (p place) within(ty cty.Type, i int, key cty.Value) place {
	p.inSet = p.inSet || ty.IsSetType()
	switch {
	case p.name == "":
	case ty.IsObjectType():
		p.name += "." + key.AsString()
	default: // the key of a map may be a secret
		p.name += addr.IndexKey(i).String()
	}
	return p
}

// Configuration returns the body of a resource with a stand-in for each missing part. Written gives the symbolic
// value of an argument that has an unknown. Name is the address of an object that is being made up, and is otherwise empty.
func Configuration(body cty.Value, written func(argument string) cty.Value, name string) *Value {
	return mapParts(body, func(i int, key, argument cty.Value) *Value {
		if argument.IsWhollyKnown() {
			return knownValue(argument)
		}
		return fromArgument(argument, written(key.AsString()), place{name: name}.within(body.Type(), i, key))
	})
}

func fromArgument(v, written cty.Value, at place) *Value {
	switch {
	case v.IsWhollyKnown():
		return knownValue(v)
	case v.IsKnown():
		find := writtenParts(v, written)
		return mapParts(v, func(i int, key, element cty.Value) *Value {
			return fromArgument(element, find(i, key, element), at.within(v.Type(), i, key))
		})
	case !symbolic.IsUnsettled(written):
		return standIn(configured, v, symbolFor(written, v.Type()), at)
	case at.name != "":
		return standIn(configured, v, Named(at.name), at)
	default:
		return &Value{kind: pending, open: v, sent: v}
	}
}

// symbolFor returns symbolic text for an unknown of a type. Only that of a string can have known parts.
func symbolFor(written cty.Value, ty cty.Type) cty.Value {
	isString := ty == cty.String || ty == cty.DynamicPseudoType
	if symbolic.IsShapeless(written) || isString && isText(written) && (symbolic.HasSymbols(written) || In(written.AsString())) {
		return written
	}
	return symbolic.Symbol("value", written)
}

// writtenParts returns a function that finds the symbolic value of each element of a container, in order.
func writtenParts(v, written cty.Value) func(i int, key, element cty.Value) cty.Value {
	if !v.Type().IsSetType() {
		return func(_ int, key, _ cty.Value) cty.Value {
			if v.Type().IsObjectType() {
				return symbolic.At(written, cty.GetAttrPath(key.AsString()))
			}
			return symbolic.At(written, cty.IndexPath(key))
		}
	}
	var unused []cty.Value
	if hasElements(written) {
		unused = slices.DeleteFunc(written.AsValueSlice(), func(element cty.Value) bool { return !symbolic.HasSymbols(element) })
	}
	return func(i int, _, element cty.Value) cty.Value {
		at := slices.IndexFunc(unused, func(other cty.Value) bool { return resembles(element, other) })
		if at < 0 || element.IsWhollyKnown() {
			return symbolic.Symbol("element", written, cty.NumberIntVal(int64(i)))
		}
		found := unused[at]
		unused = slices.Delete(unused, at, at+1)
		return found
	}
}

// resembles reports whether the primitives that two elements of sets both have are equal. Either may be symbolic.
func resembles(a, b cty.Value) bool {
	switch {
	case !a.IsKnown() || !b.IsKnown() || a.IsNull() || b.IsNull():
		return true
	case a.Type().IsPrimitiveType() && b.Type().IsPrimitiveType():
		return symbolic.Matcher{Verbatim: true}.Fit(b, a) != symbolic.Contradicted
	case !hasElements(a) || !hasElements(b) || a.Type().IsSetType() || b.Type().IsSetType():
		return true
	}
	partOf := knownValue(b).partsByKey()
	for key, element := range a.Elements() {
		if other := partOf(key); other != nil && !resembles(element, other.open) {
			return false
		}
	}
	return true
}

func standIn(origin kind, unknown, symbol cty.Value, at place) *Value {
	v := &Value{kind: origin, open: unknown, symbol: symbol}
	text, ty := cty.StringVal(spell(symbol.AsString())), unknown.Type()
	holdsText := origin == configured && ty.IsCollectionType() && ty.ElementType() == cty.String
	switch {
	case origin == computed && at.inSet:
		v.sent = cty.NullVal(ty)
	case ty == cty.String || ty == cty.DynamicPseudoType:
		v.sent = text
	case holdsText && ty.IsListType():
		v.sent = cty.ListVal([]cty.Value{text})
	case holdsText && ty.IsSetType():
		v.sent = cty.SetVal([]cty.Value{text})
	case holdsText:
		v.sent = cty.MapVal(map[string]cty.Value{opening + ")": text})
	case ty.IsListType():
		v.sent = cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		v.sent = cty.SetValEmpty(ty.ElementType())
	case ty.IsMapType():
		v.sent = cty.MapValEmpty(ty.ElementType())
	case ty == cty.Bool && !at.inSet: // the legacy SDK would compute a null anew
		v.sent = cty.False
	case ty == cty.Number && !at.inSet:
		v.sent = cty.NumberIntVal(1)
	default:
		v.sent = cty.NullVal(ty)
	}
	return v
}

// Planned finds the stand-ins in what a provider has planned from a prior object and a configuration, either
// of which may be nil. Name is as for Configuration: with one, each unknown gets a stand-in too.
func Planned(answer cty.Value, prior, config *Value, name string) *Value {
	return fromAnswer(answer, prior, config, place{name: name})
}

func fromAnswer(v cty.Value, prior, config *Value, at place) *Value {
	switch {
	case prior != nil && v.RawEquals(prior.sent):
		return prior
	case prior != nil && prior.isStandIn() && isZero(prior.sent) && isZero(v): // the legacy SDK turns one into another
		return prior
	case config != nil && v.IsKnown() && v.RawEquals(config.sent):
		return config
	case v.IsNull():
		return knownValue(v)
	case config != nil && (config.isStandIn() || config.withheld): // whatever the provider has made of it is not real either
		return config
	case !v.IsKnown() && config != nil && config.kind != known: // the legacy SDK takes a map with an unknown for unknown
		return config
	case !v.IsKnown() && at.name != "":
		return standIn(computed, v, Named(at.name), at)
	case !v.IsKnown():
		return &Value{kind: pending, open: v, sent: v}
	case isText(v) && In(v.AsString()):
		return &Value{kind: configured, open: cty.UnknownVal(cty.String), sent: v, symbol: v}
	case !hasElements(v):
		return knownValue(v)
	}
	priorPart, configPart := prior.partsByKey(), config.partsByKey()
	if v.Type().IsSetType() {
		priorPart = prior.takeElements(func(element cty.Value, part *Value) bool {
			return element.RawEquals(part.sent) || element.Type().IsObjectType() && resembles(element, part.sent)
		})
		configPart = config.takeElements(func(element cty.Value, part *Value) bool {
			if element.Type().IsPrimitiveType() {
				return element.RawEquals(part.sent) || !element.IsKnown() && part.kind != known
			}
			return resembles(element, part.sent)
		})
	}
	return mapParts(v, func(i int, key, element cty.Value) *Value {
		return fromAnswer(element, priorPart(key), configPart(key), at.within(v.Type(), i, key))
	})
}

// takeElements returns a function that finds the first element of a set that matches and is not yet taken, or returns nil.
func (v *Value) takeElements(matches func(element cty.Value, part *Value) bool) func(element cty.Value) *Value {
	_, unused := v.elements()
	unused = slices.Clone(unused)
	return func(element cty.Value) *Value {
		at := slices.IndexFunc(unused, func(part *Value) bool { return matches(element, part) })
		if at < 0 {
			return nil
		}
		found := unused[at]
		unused = slices.Delete(unused, at, at+1)
		return found
	}
}

// Copying returns an object in which one attribute is as another is.
func (v *Value) Copying(from, to string) *Value {
	partOf := v.partsByKey()
	return mapParts(v.open, func(_ int, key, _ cty.Value) *Value {
		if key.AsString() == to {
			return partOf(cty.StringVal(from))
		}
		return partOf(key)
	})
}

// IsSpelledOut reports whether each stand-in is a string's, so that Sent has all that is known of it.
func (v *Value) IsSpelledOut() bool {
	if v.kind == container {
		return !slices.ContainsFunc(v.parts, func(part *Value) bool { return !part.IsSpelledOut() })
	}
	return v.kind == known || v.kind == configured && !isBlank(v.sent)
}
