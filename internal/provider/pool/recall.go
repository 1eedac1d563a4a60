package pool

import (
	"bytes"
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/values"
	"planls/internal/provider"
	"planls/internal/provider/wire"
	"planls/internal/schema"
)

// withLedger implements provider.Configured and provider.Rereader, for a provider that has a ledger. Imports, moves
// and ephemeral resources, like functions, give values that nothing else holds, so they always go to the provider.
type withLedger struct{ *configured }

// Upgrade implements provider.Configured.
func (c withLedger) Upgrade(ctx context.Context, typeName string, stored provider.Stored) (cty.Value, provider.Diagnostics, error) {
	resource := c.schemas.Resource(addr.Managed, typeName)
	ask := func() (cty.Value, provider.Diagnostics, error) { return c.configured.Upgrade(ctx, typeName, stored) }
	if resource == nil {
		return ask()
	}
	e := c.schemas.ledger.entry(question{Request: wire.UpgradeRequest(typeName, stored), setup: c.setup}, nil)
	return e.object(resource.Block, stored.JSON, ask)
}

// Reread implements provider.Rereader.
func (c withLedger) Reread(
	ctx context.Context, typeName string, config, meta cty.Value, stored []byte,
) (cty.Value, provider.Diagnostics, error) {
	resource := c.schemas.Resource(addr.Data, typeName)
	ask := func() (cty.Value, provider.Diagnostics, error) { return c.Read(ctx, addr.Data, typeName, config, meta) }
	if local, paths := c.plugin.Local(addr.Data, typeName, config); !local || len(paths) > 0 || resource == nil {
		return ask()
	}
	request := wire.ReadDataRequest(typeName, wire.Typed{Value: config, Type: resource.Block.Type()}, c.meta(meta))
	e := c.schemas.ledger.entry(question{Request: request, setup: c.setup, files: c.plugin.filesNamed(config)}, stored)
	return e.object(resource.Block, stored, ask)
}

// object returns the stored object if the provider has answered with just that, and otherwise asks.
func (e entry) object(
	block *schema.Block, stored []byte, ask func() (cty.Value, provider.Diagnostics, error),
) (cty.Value, provider.Diagnostics, error) {
	if plain := e.has(asStored); plain || e.has(asRepaired) {
		value, err := wire.DecodeStored(stored, block.Type())
		if err == nil && plain {
			return value, nil, nil
		} else if err == nil {
			return block.NormalizeLegacy(value), nil, nil
		}
	}
	answered, diags, err := ask()
	if e.store == nil || err != nil || len(diags) > 0 {
		return answered, diags, err
	}
	switch value, misfit := wire.DecodeStored(stored, block.Type()); {
	case misfit != nil:
	case values.Identical(value, answered):
		e.add(asStored)
	case values.Identical(block.NormalizeLegacy(value), answered):
		e.add(asRepaired)
	}
	return answered, diags, nil
}

// Plan implements provider.Configured.
func (c withLedger) Plan(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	e := c.planEntry(request)
	for _, a := range samePlans {
		if e.has(a) {
			return a.plan(request.Prior), nil
		}
	}
	got, err := c.configured.Plan(ctx, request)
	remarks := len(got.Diagnostics) + len(got.RequiresReplace) + len(got.Doubt) + len(got.Deferral)
	if e.store == nil || err != nil || remarks > 0 || !values.Identical(got.Planned, request.Prior.Value) {
		return got, err
	}
	for _, a := range samePlans {
		if made := a.plan(request.Prior); made.LegacySDK == got.LegacySDK && bytes.Equal(made.Private, got.Private) {
			e.add(a)
			break
		}
	}
	return got, nil
}

func (c withLedger) planEntry(request provider.PlanRequest) entry {
	prior, resource := request.Prior, c.schemas.Resource(addr.Managed, request.TypeName)
	if resource == nil || prior.Value.IsNull() || request.Config.IsNull() || request.UnknownSettings || dependsOnTime(prior.Value) {
		return entry{}
	}
	if len(c.writtenByArgument(request)) > 0 { // The answer rests on a file's content, which the question does not hold.
		return entry{}
	}
	q := question{
		Request: wire.PlanRequest(request, resource.Block.Type(), c.meta(request.Meta), wire.Typed{}),
		setup:   c.setup,
		files:   c.plugin.filesNamed(request.Config),
	}
	return c.schemas.ledger.entry(q, fmt.Appendf(nil, "%d %s", prior.IdentityVersion, prior.IdentityJSON))
}

var samePlans = []answer{legacySame, modernSame, legacySameBare, modernSameBare}

// plan makes one of samePlans.
func (a answer) plan(prior provider.Object) provider.PlanResponse {
	response := provider.PlanResponse{Planned: prior.Value, LegacySDK: a == legacySame || a == legacySameBare}
	if a == legacySame || a == modernSame {
		response.Private = prior.Private
	}
	return response
}
