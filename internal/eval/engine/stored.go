package engine

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/moves"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// A storedObject is an object that exists, under the provider's current schema.
type storedObject struct {
	provider.Object
	// sensitive lists the paths that state records as such.
	sensitive []cty.Path
}

// An upgrade spares the next edit of an instance the decoding of its object, and the sorting of that object's sets.
type upgrade struct {
	object *storedObject
	// from is the sum of the object in state, and by the serial of the provider that decoded it.
	from sum.Sum
	by   int
}

func (u upgrade) fits(o *moves.Object, p *configured) bool {
	return u.object != nil && u.from == o.Sum && u.by == p.serial
}

// load has the provider decode an object of the state, converting it if it has moved from another
// resource type. It returns nil after an error has been reported.
func (v *eval) load(o *moves.Object, p *configured) (*storedObject, error) {
	stored := provider.Stored{
		SchemaVersion: o.SchemaVersion, JSON: o.JSON, Flat: o.Flat, Private: o.Private,
		IdentityVersion: o.IdentityVersion, IdentityJSON: o.IdentityJSON,
	}
	loaded := &storedObject{sensitive: o.Sensitive}
	var verdict provider.Diagnostics
	var err error
	from := o.Provider.Provider.In(v.Config.Options.Dialect)
	converts := v.node.kind == resourceNode || v.isTofu() // Terraform reads what it will only destroy as if it were of the new type
	switch typeName := v.node.block.Resource.Type; {
	case converts && (o.Addr.Resource.Type != typeName || o.MovedFrom() != nil && from != v.node.source):
		loaded.Object, verdict, err = p.Move(v.ctx, from, o.Addr.Resource.Type, stored, typeName)
		if !v.isTofu() {
			loaded.sensitive = nil
		}
	case o.SchemaVersion > v.node.schema().Version:
		v.report(hcl.Diagnostics{{
			Severity: hcl.DiagError, Summary: "A newer provider wrote this object",
			Detail: "The state of " + o.At.String() + " was written by a later version of " + v.node.source.Short() +
				" than the one installed.",
		}})
		return nil, nil
	case v.previous != nil && v.previous.upgraded.fits(o, p):
		v.cell.upgraded = v.previous.upgraded
		return v.cell.upgraded.object, nil
	default:
		loaded.Object = provider.Object{Private: o.Private, IdentityJSON: o.IdentityJSON, IdentityVersion: o.IdentityVersion}
		loaded.Value, verdict, err = p.Upgrade(v.ctx, typeName, stored)
		if err == nil && len(verdict) == 0 {
			v.cell.upgraded = upgrade{loaded, o.Sum, p.serial}
		}
	}
	if err != nil || !v.reportProvider(verdict, nil) {
		return nil, err
	}
	return loaded, nil
}

// decodeStored decodes an object of the state without its provider's help, or reports false.
func (v *eval) decodeStored(o *moves.Object) (cty.Value, bool) {
	schema := v.node.schema()
	if o == nil || schema == nil || o.Addr.Resource.Type != v.node.block.Resource.Type {
		return cty.NilVal, false
	}
	return o.Decode(schema.Block.Type())
}

// asStored returns the value of an instance that is not planned.
func (s *resourceEval) asStored() *result {
	if value, ok := s.decodeStored(s.prior); ok {
		return s.result(s.withSensitive(value, s.prior.Sensitive))
	}
	return valueResult(cty.DynamicVal)
}
