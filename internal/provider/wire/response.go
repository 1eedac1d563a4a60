package wire

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"planls/internal/provider"
)

// A Response is an encoded answer. What its methods return may share memory with Body.
type Response struct {
	Method Method
	Body   []byte
}

// A Value is an encoded DynamicValue. An absent one is empty.
type Value []byte

// Decode returns the value, which is null if it is absent.
func (v Value) Decode(typ cty.Type) (value cty.Value, err error) {
	switch packed, json := message(v).child(1), message(v).child(2); {
	case len(packed) > 0:
		value, err = msgpack.Unmarshal(packed, typ)
	case len(json) > 0:
		value, err = ctyjson.Unmarshal(json, typ)
	default:
		value = cty.NullVal(typ)
	}
	if err != nil {
		return cty.NilVal, fmt.Errorf("the answer does not fit the provider's schema: %w", err)
	}
	return value, nil
}

// An Object is an encoded provider.Object.
type Object struct {
	Value, Identity Value
	Private         []byte
}

// Diagnostics returns the errors and warnings of any response.
func (r Response) Diagnostics() provider.Diagnostics {
	const warning = 2
	var diags provider.Diagnostics
	for d := range message(r.Body).all(methods[r.Method].diagnostics) {
		diags = append(diags, provider.Diagnostic{
			Warning: d.integer(1) == warning,
			Summary: d.text(2),
			Detail:  d.text(3),
			Path:    decodePath(d.child(4)),
		})
	}
	return diags
}

// Deferral returns the reason for which the provider put the call off, or nothing.
func (r Response) Deferral() provider.Deferral {
	deferred, found := message(r.Body).lookup(deferrals[r.Method].deferred)
	if !found {
		return ""
	}
	reasons := map[int64]provider.Deferral{1: "resource_config_unknown", 2: provider.UnknownSettings, 3: "absent_prereq"}
	return cmp.Or(reasons[deferred.bytes.integer(1)], "unknown")
}

func decodePath(m message) cty.Path {
	var path cty.Path
	for step := range m.all(1) {
		for n, f := range step.fields() {
			switch n {
			case 1:
				path = path.GetAttr(string(f.bytes))
			case 2:
				path = path.IndexString(string(f.bytes))
			case 3:
				path = path.Index(cty.NumberIntVal(int64(f.varint)))
			}
		}
	}
	return path
}

// Value returns the result of Upgrade, Plan, ReadData or CallFunction.
func (r Response) Value() Value { return Value(message(r.Body).child(1)) }

// Identity returns the result of UpgradeIdentity.
func (r Response) Identity() Value { return Value(message(r.Body).child(1).child(1)) }

// Object returns the result of ReadResource, Move or OpenEphemeral.
func (r Response) Object() Object {
	m := message(r.Body)
	switch r.Method {
	case ReadResource:
		return decodeObject(m, 1, 3, 5)
	case Move:
		return decodeObject(m, 1, 3, 4)
	default:
		return Object{Value: Value(m.child(3)), Private: m.child(4)}
	}
}

// Imported returns the objects of one type that Import found.
func (r Response) Imported(typeName string) []Object {
	var objects []Object
	for m := range message(r.Body).all(1) {
		if name := m.text(1); name == typeName || name == "" {
			objects = append(objects, decodeObject(m, 2, 3, 4))
		}
	}
	return objects
}

func decodeObject(m message, value, private, identity number) Object {
	return Object{Value: Value(m.child(value)), Private: m.child(private), Identity: Value(m.child(identity).child(1))}
}

// Plan returns the result of Plan for an object of the given type.
func (r Response) Plan(object cty.Type) (provider.PlanResponse, error) {
	m := message(r.Body)
	planned, err := r.Value().Decode(object)
	plan := provider.PlanResponse{
		Planned: planned, Private: m.child(3), LegacySDK: m.flag(5), Diagnostics: r.Diagnostics(), Deferral: r.Deferral(),
	}
	paths := slices.Collect(m.all(2))
	if plan.LegacySDK { // It lists them in another order each time.
		slices.SortFunc(paths, slices.Compare)
	}
	for _, path := range paths {
		plan.RequiresReplace = append(plan.RequiresReplace, decodePath(path))
	}
	return plan, err
}

// FunctionError returns the failure of CallFunction, or nil.
func (r Response) FunctionError() *provider.FunctionError {
	f, failed := message(r.Body).lookup(2)
	if !failed {
		return nil
	}
	failure := &provider.FunctionError{Text: f.bytes.text(1), Argument: -1}
	if argument, ok := f.bytes.lookup(2); ok {
		failure.Argument = int(argument.varint)
	}
	return failure
}
