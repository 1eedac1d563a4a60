package wire

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
)

// A Typed is a value with the type that its schema gives it. The zero Typed is left out.
type Typed struct {
	Value cty.Value
	Type  cty.Type
}

// A Request is an encoded call.
type Request struct {
	Method Method
	// Subject is the resource type or function that the call is about, if any.
	Subject string
	Body    []byte
	// Err is set if a value did not fit its type. Such a request must not be sent.
	Err error
}

// about begins a request whose first field is its subject.
func about(method Method, subject string) Request {
	return Request{Method: method, Subject: subject}.with(1, []byte(subject))
}

func (r Request) with(n number, value []byte) Request {
	r.Body = message(r.Body).with(n, value)
	return r
}

func (r Request) withInteger(n number, value int64) Request {
	r.Body = message(r.Body).withInteger(n, value)
	return r
}

// encode returns v as a DynamicValue.
func (r *Request) encode(v Typed) message {
	if v.Type == cty.NilType {
		return nil
	}
	packed, err := pack(v)
	if err != nil {
		r.Err = fmt.Errorf("encoding %s: %w", r.Method, err)
	}
	return message(nil).with(1, packed)
}

func (r Request) withValue(n number, v Typed) Request {
	value := r.encode(v)
	return r.with(n, value)
}

func (r Request) withIdentity(n number, v Typed) Request {
	value := r.encode(v)
	return r.with(n, message(nil).with(1, value))
}

// withCapabilities says what the CLIs say in an ordinary plan: write-only attributes are allowed,
// and deferral is not.
func (r Request) withCapabilities(n number) Request {
	return r.with(n, message(nil).withInteger(2, 1))
}

// AllowingDeferral returns the request as it is made for a stack. A message that is sent twice is merged.
func (r Request) AllowingDeferral() Request {
	if n := deferrals[r.Method].capabilities; n != 0 {
		r.Body = slices.Clip(r.Body)
		return r.with(n, message(nil).withInteger(1, 1))
	}
	return r
}

// deferrals has the fields of each call in which deferral is allowed, and announced.
var deferrals = map[Method]struct{ capabilities, deferred number }{
	Configure: {3, 0}, Plan: {7, 6}, Import: {3, 3}, ReadResource: {5, 4}, ReadData: {4, 3}, OpenEphemeral: {3, 5},
}

func rawState(json []byte, flat map[string]string) message {
	raw := message(nil).with(1, json)
	for _, key := range slices.Sorted(maps.Keys(flat)) {
		raw = raw.with(2, message(nil).withText(1, key).withText(2, flat[key]))
	}
	return raw
}

// ValidateProviderRequest checks a provider's configuration.
func ValidateProviderRequest(config Typed) Request {
	return Request{Method: ValidateProvider}.withValue(1, config)
}

// ConfigureRequest configures a provider on behalf of a version of the CLI.
func ConfigureRequest(version string, config Typed) Request {
	return Request{Method: Configure}.with(1, []byte(version)).withValue(2, config).withCapabilities(3)
}

// ValidateRequest checks the configuration of a resource of any mode.
func ValidateRequest(mode addr.Mode, typeName string, config Typed) Request {
	switch mode {
	case addr.Managed:
		return about(ValidateResource, typeName).withValue(2, config).withCapabilities(3)
	case addr.Data:
		return about(ValidateData, typeName).withValue(2, config)
	default:
		return about(ValidateEphemeral, typeName).withValue(2, config)
	}
}

// UpgradeRequest decodes a stored object. The response has a Value.
func UpgradeRequest(typeName string, stored provider.Stored) Request {
	return about(Upgrade, typeName).withInteger(2, stored.SchemaVersion).with(3, rawState(stored.JSON, stored.Flat))
}

// UpgradeIdentityRequest decodes a stored identity. The response has an Identity.
func UpgradeIdentityRequest(typeName string, version int64, json []byte) Request {
	return about(UpgradeIdentity, typeName).withInteger(2, version).with(3, rawState(json, nil))
}

// PlanRequest plans an object of type object. The response has a Plan.
func PlanRequest(r provider.PlanRequest, object cty.Type, meta, identity Typed) Request {
	return about(Plan, r.TypeName).
		withValue(2, Typed{r.Prior.Value, object}).
		withValue(3, Typed{r.Proposed, object}).
		withValue(4, Typed{r.Config, object}).
		with(5, r.Prior.Private).
		withValue(6, meta).
		withCapabilities(7).
		withIdentity(8, identity)
}

// ImportRequest finds an object by ID or identity. The response has Imported objects.
func ImportRequest(typeName, id string, identity Typed) Request {
	return about(Import, typeName).with(2, []byte(id)).withCapabilities(3).withIdentity(4, identity)
}

// ReadResourceRequest completes an imported object. The response has an Object.
func ReadResourceRequest(typeName string, object Object, meta Typed) Request {
	return about(ReadResource, typeName).
		with(2, object.Value).with(3, object.Private).withValue(4, meta).withCapabilities(5).
		with(6, message(nil).with(1, object.Identity))
}

// MoveRequest converts a stored object to another type. The response has an Object.
func MoveRequest(from addr.Provider, fromType string, stored provider.Stored, toType string) Request {
	return Request{Method: Move, Subject: toType}.
		with(1, []byte(from.String())).
		with(2, []byte(fromType)).
		withInteger(3, stored.SchemaVersion).
		with(4, rawState(stored.JSON, stored.Flat)).
		with(5, []byte(toType)).
		with(6, stored.Private).
		with(7, rawState(stored.IdentityJSON, nil)).
		withInteger(8, stored.IdentityVersion)
}

// ReadDataRequest reads a data source. The response has a Value.
func ReadDataRequest(typeName string, config, meta Typed) Request {
	return about(ReadData, typeName).withValue(2, config).withValue(3, meta).withCapabilities(4)
}

// OpenRequest opens an ephemeral resource. The response has an Object.
func OpenRequest(typeName string, config Typed) Request {
	return about(OpenEphemeral, typeName).withValue(2, config).withCapabilities(3)
}

// CloseRequest closes an ephemeral resource.
func CloseRequest(typeName string, private []byte) Request {
	return about(CloseEphemeral, typeName).with(2, private)
}

// CallRequest calls a function. The response has a FunctionError or a Value.
func CallRequest(name string, args []Typed) Request {
	r := about(CallFunction, name)
	for _, arg := range args {
		r = r.withValue(2, arg)
	}
	return r
}
