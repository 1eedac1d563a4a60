package tfplan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"planls/internal/ingest/untyped"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
)

// invocations returns the actions to run, those of one trigger in their order. Their schemas are always
// inferred, since planls asks providers for none.
func (r *reader) invocations(ctx context.Context) ([]plan.Invocation, error) {
	var all []plan.Invocation
	for _, raw := range slices.SortedStableFunc(slices.Values(r.raw.Invocations), func(a, b planjson.Invocation) int {
		return cmp.Or(a.Trigger.Block-b.Trigger.Block, a.Trigger.Position-b.Trigger.Position)
	}) {
		config := &plan.Change{Action: plan.Create, After: untyped.Value(raw.Values, raw.Unknown, raw.Sensitive)}
		config.Schema = new(untyped.Schemas).Describe(ctx, addr.Provider{}, addr.Resource{}, nil, raw.Values, raw.Unknown).Block
		for _, attribute := range config.Schema.Attributes {
			attribute.Computed = false // all are arguments
		}
		r.secrets.Hold(raw.Address, config.After)
		one := plan.Invocation{
			Address: raw.Address, Type: raw.Type, Name: raw.Name, After: strings.HasPrefix(raw.Trigger.Event, "After"), Config: config,
		}
		if raw.Trigger.Resource != "" {
			trigger, err := addr.ParseInstance(raw.Trigger.Resource)
			if err != nil {
				return nil, err
			}
			one.Trigger = &trigger
		}
		all = append(all, one)
	}
	return all, nil
}
