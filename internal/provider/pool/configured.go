package pool

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/fleet"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// configured implements provider.Configured.
type configured struct {
	plugin  *plugin
	schemas *schemas
	setup   *offline.Setup
	epoch   int64
	// recalling says that only answers that were given before are to be had.
	recalling bool
}

// process returns the setup of the process that calls go to, or nil for one never configured.
func (c *configured) process() *offline.Setup {
	if c.plugin.profile.Mode == offline.Unconfigured {
		return nil
	}
	return c.setup
}

// ask makes a call, or recalls its answer, and returns only diagnostics that can be believed.
func (c *configured) ask(ctx context.Context, request wire.Request) (fleet.Reply, provider.Diagnostics, error) {
	return c.askQuestion(ctx, question{Request: request, setup: c.process()})
}

func (c *configured) askQuestion(ctx context.Context, q question) (fleet.Reply, provider.Diagnostics, error) {
	ask := c.plugin.ask
	if c.recalling {
		ask = c.plugin.recall
	}
	reply, err := ask(ctx, c.schemas, q)
	if err != nil {
		return reply, nil, err
	}
	diags, err := believable(reply)
	if diags.HasErrors() && c.plugin.profile.Mode < offline.Profiled {
		return reply, nil, offlineError("cannot handle " + q.Subject + " without its real configuration")
	}
	return reply, diags, err
}

// meta returns provider_meta, which is sent, if only as null, to each provider that has a schema for it.
func (c *configured) meta(value cty.Value) wire.Typed {
	block := c.schemas.Meta()
	if block == nil {
		return wire.Typed{}
	}
	if value.IsNull() {
		value = cty.NullVal(block.Type())
	}
	return wire.Typed{Value: value, Type: block.Type()}
}

// Upgrade implements provider.Configured.
func (c *configured) Upgrade(ctx context.Context, typeName string, stored provider.Stored) (cty.Value, provider.Diagnostics, error) {
	typ, err := c.schemas.objectType(addr.Managed, typeName)
	if err != nil {
		return cty.NilVal, nil, err
	}
	reply, diags, err := c.ask(ctx, wire.UpgradeRequest(typeName, stored))
	if err != nil || diags.HasErrors() {
		return cty.NilVal, diags, err
	}
	value, err := reply.Value().Decode(typ)
	return value, diags, err
}

// Plan implements provider.Configured.
func (c *configured) Plan(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	if len(request.Written) > 0 {
		return c.planWithWritten(ctx, request)
	}
	if paths := c.outdated(request.Config, mayBeRead); len(paths) > 0 {
		return c.planWithCopies(ctx, request, paths)
	}
	typ, err := c.schemas.objectType(addr.Managed, request.TypeName)
	if err != nil {
		return provider.PlanResponse{}, err
	}
	for _, value := range []*cty.Value{&request.Prior.Value, &request.Config, &request.Proposed} {
		if value.IsNull() {
			*value = cty.NullVal(typ)
		}
	}
	if request.Proposed.IsNull() && !c.schemas.Capabilities().PlanDestroy {
		return provider.PlanResponse{Planned: request.Proposed, Private: request.Prior.Private}, nil
	}
	identity, diags, err := c.currentIdentity(ctx, request.TypeName, request.Prior)
	if err != nil || diags.HasErrors() {
		return provider.PlanResponse{Planned: cty.NullVal(typ), Diagnostics: diags}, err
	}
	prepared := c.setup.Prepare(c.plugin.pool.opts.Dir, request)
	if prepared.Refusal != "" {
		return provider.PlanResponse{}, offlineError(prepared.Refusal)
	}
	q := question{
		Request: wire.PlanRequest(prepared.Apply(request), typ, c.meta(request.Meta), identity),
		setup:   c.process(),
		files:   c.plugin.filesNamed(request.Config),
	}
	if c.watchesTime(request.Prior.Value) {
		q.epoch = c.epoch
	}
	reply, _, err := c.askQuestion(ctx, q)
	if err != nil {
		return provider.PlanResponse{}, err
	}
	response, err := reply.Plan(typ)
	if err == nil && q.epoch != 0 {
		c.noteTimed(q, request.Prior.Value, response)
	}
	if err == nil && !response.Diagnostics.HasErrors() {
		response.Planned = prepared.Undo(response.Planned, request.Config)
		response.Doubt = cmp.Or(prepared.Doubt, c.setup.Doubt(request.Prior.Value, request.Proposed, response.Planned, reply.Refused))
	}
	if err == nil && request.UnknownSettings && c.plugin.pool.opts.Stack && response.Deferral == "" {
		c.answerForUnknownSettings(&response)
	}
	return response, err
}

// FilesRead implements provider.FileReader.
func (c *configured) FilesRead(config cty.Value) []string {
	named := c.plugin.profile.FilesNamed(c.plugin.pool.opts.Dir, config)
	return slices.AppendSeq(named, maps.Values(c.outdated(config, mayBeRead)))
}

// answerForUnknownSettings stands in for a provider whose profile has kept an unknown setting from it.
// Those without a full profile, such as a cluster's, are the ones that are commonly configured from
// another component. AWS's, when it is shown an unknown, does not defer.
func (c *configured) answerForUnknownSettings(response *provider.PlanResponse) {
	switch mode := c.plugin.profile.Mode; {
	case mode < offline.Profiled:
		response.Deferral, response.Doubt = provider.UnknownSettings, "is taken to defer what it manages while its configuration is unknown"
	case mode == offline.Profiled && c.setup.Config(offline.NoListener).Value.IsWhollyKnown():
		response.Doubt = "may refuse a configuration that is not known until apply"
	}
}

// currentIdentity returns an object's identity under the current schema, if it has both.
func (c *configured) currentIdentity(
	ctx context.Context, typeName string, object provider.Object,
) (wire.Typed, provider.Diagnostics, error) {
	identity := c.schemas.Identity(typeName)
	if identity == nil || len(object.IdentityJSON) == 0 {
		return wire.Typed{}, nil, nil
	}
	typ := identity.Block.Type()
	if object.IdentityVersion == identity.Version {
		if value, err := ctyjson.Unmarshal(object.IdentityJSON, typ); err == nil {
			if value.IsNull() {
				return wire.Typed{}, nil, nil
			}
			return wire.Typed{Value: value, Type: typ}, nil, nil
		}
	}
	reply, diags, err := c.ask(ctx, wire.UpgradeIdentityRequest(typeName, object.IdentityVersion, object.IdentityJSON))
	if err != nil || diags.HasErrors() {
		return wire.Typed{}, diags, err
	}
	value, err := reply.Identity().Decode(typ)
	return wire.Typed{Value: value, Type: typ}, diags, err
}

// Import implements provider.Configured.
func (c *configured) Import(ctx context.Context, typeName, id string, identity cty.Value) (provider.Object, provider.Diagnostics, error) {
	if c.plugin.profile.Mode != offline.Plain {
		return provider.Object{}, nil, provider.ErrOffline
	}
	var typed wire.Typed
	if id == "" && !identity.IsNull() {
		schema := c.schemas.Identity(typeName)
		if schema == nil {
			return provider.Object{}, nil, errors.New("cannot import " + typeName + " by identity")
		}
		typed = wire.Typed{Value: identity, Type: schema.Block.Type()}
	}
	reply, diags, err := c.ask(ctx, wire.ImportRequest(typeName, id, typed))
	if err != nil || diags.HasErrors() {
		return provider.Object{}, diags, err
	}
	if reason := reply.Deferral(); reason != "" {
		return provider.Object{}, diags, reason
	}
	var found wire.Object
	if objects := reply.Imported(typeName); len(objects) > 0 {
		reply, more, err := c.ask(ctx, wire.ReadResourceRequest(typeName, objects[0], c.meta(cty.NilVal)))
		if diags = append(diags, more...); err != nil || diags.HasErrors() {
			return provider.Object{}, diags, err
		}
		found = reply.Object()
	}
	object, err := c.decodeObject(typeName, found)
	return object, diags, err
}

// Move implements provider.Configured.
func (c *configured) Move(
	ctx context.Context, from addr.Provider, fromType string, stored provider.Stored, toType string,
) (provider.Object, provider.Diagnostics, error) {
	if !c.schemas.Capabilities().Move {
		return provider.Object{}, provider.Diagnostics{{
			Summary: "This object cannot move to another type",
			Detail:  "The provider of " + toType + " does not support moving objects from other resource types.",
		}}, nil
	}
	reply, diags, err := c.ask(ctx, wire.MoveRequest(from, fromType, stored, toType))
	if err != nil || diags.HasErrors() {
		return provider.Object{}, diags, err
	}
	object, err := c.decodeObject(toType, reply.Object())
	return object, diags, err
}

func (c *configured) decodeObject(typeName string, encoded wire.Object) (provider.Object, error) {
	typ, err := c.schemas.objectType(addr.Managed, typeName)
	if err != nil {
		return provider.Object{}, err
	}
	object := provider.Object{Private: encoded.Private}
	object.Value, err = encoded.Value.Decode(typ)
	if err != nil {
		return provider.Object{}, err
	}
	schema := c.schemas.Identity(typeName)
	if schema == nil {
		return object, nil
	}
	identity, err := encoded.Identity.Decode(schema.Block.Type())
	if err == nil && !identity.IsNull() {
		object.IdentityVersion = schema.Version
		object.IdentityJSON, err = ctyjson.Marshal(identity, schema.Block.Type())
	}
	return object, err
}
