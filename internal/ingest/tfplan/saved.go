// Package tfplan reads the plans that Terraform and OpenTofu save, as `show -json` prints them.
//
// It runs nothing itself. A change that it does not understand is an error, never left out.
package tfplan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/ingest/untyped"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/provider"
)

// A reader holds what the parts of one document share.
type reader struct {
	raw      *planjson.Plan
	dialect  dialect.Dialect
	schemas  untyped.Schemas
	versions map[string]int64 // schema versions, by address
	secrets  secret.Ledger
}

// Plan interprets the document. Providers supplies schemas, and may be nil; the plan's Problems note
// the ones that had to be inferred.
func (d *Document) Plan(ctx context.Context, as dialect.Dialect, providers provider.Set) (*plan.Plan, error) {
	if release, ok := dialect.ParseRelease(d.raw.TerraformVersion); ok {
		as = as.At(release)
	}
	r := &reader{raw: &d.raw, dialect: as, schemas: untyped.Schemas{Providers: providers}, versions: map[string]int64{}}
	r.readValues()
	p := &plan.Plan{Dialect: as, Variables: r.variables()}
	changes, err := r.changes(ctx, d.raw.ResourceChanges)
	if err != nil {
		return nil, err
	}
	isOpened := func(c *plan.Change) bool { return c.Addr.Resource.Mode == addr.Ephemeral }
	for _, c := range changes {
		if isOpened(c) {
			p.Opened = append(p.Opened, plan.Opened{Addr: c.Addr, Provider: c.Provider})
		}
	}
	p.SetChanges(slices.DeleteFunc(changes, isOpened))
	p.Outputs, err = r.outputs()
	if err != nil {
		return nil, err
	}
	p.Saved, err = r.extras(ctx)
	if err != nil {
		return nil, err
	}
	p.Counts.Deferred = len(p.Saved.Deferred)
	r.noteReferences(addr.Root, r.raw.Configuration.Root)
	p.Secrets = r.secrets.Set()
	p.Problems = r.schemas.Notes("Its blocks and sets are shown as lists. For the CLI's own layout, run this in the initialised folder.")
	if own := d.raw.Planls; own != nil && !own.Certain {
		for _, gap := range own.Gaps {
			p.Gaps = append(p.Gaps, plan.Gap{Subject: gap.Subject, Reason: gap.Reason, Remedy: gap.Remedy})
		}
		if len(p.Gaps) == 0 {
			p.Gaps = []plan.Gap{{Subject: "The plan", Reason: `was made by planls, with the doubts listed under its "planls" key`}}
		}
	}
	if d.raw.Errored {
		p.Problems = append(p.Problems, source.Problem{
			Severity: source.Warning, Summary: "Planning stopped at an error, so this plan is incomplete",
		})
	}
	return p, ctx.Err()
}

// readValues takes what only the states before and after hold, such as the secrets of data sources.
func (r *reader) readValues() {
	visit := func(m *planjson.Module) {
		for _, resource := range m.Resources {
			r.versions[resource.Address] = resource.SchemaVersion
			block := blockOf(resource.Address)
			r.secrets.Read(block, resource.DependsOn...)
			if hasFlag(resource.SensitiveValues) {
				r.secrets.Hold(block, untyped.Value(resource.Values, nil, resource.SensitiveValues))
			}
		}
	}
	r.raw.PriorState.Values.Root.Each(visit)
	if r.raw.PlannedValues != nil {
		r.raw.PlannedValues.Root.Each(visit)
	}
}

func hasFlag(tree any) bool {
	switch tree := tree.(type) {
	case []any:
		return slices.ContainsFunc(tree, hasFlag)
	case map[string]any:
		return hasFlag(slices.Collect(maps.Values(tree)))
	}
	return tree == true
}

func (r *reader) variables() map[string]cty.Value {
	all := make(map[string]cty.Value, len(r.raw.Variables))
	for name, v := range r.raw.Variables {
		all[name] = untyped.Value(v.Value, nil, r.raw.Configuration.Root.Variables[name].Sensitive)
		r.secrets.Hold("var."+name, all[name])
	}
	return all
}

func (r *reader) changes(ctx context.Context, raw []planjson.ResourceChange) ([]*plan.Change, error) {
	all := make([]*plan.Change, len(raw))
	for i := range raw {
		var err error
		all[i], err = r.change(ctx, raw[i])
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (r *reader) change(ctx context.Context, raw planjson.ResourceChange) (*plan.Change, error) {
	c := &plan.Change{Deposed: raw.Deposed, Reason: plan.Reason(raw.ActionReason), SchemaVersion: r.versions[raw.Address]}
	var err error
	c.Addr, err = addr.ParseInstance(raw.Address)
	if err != nil {
		return nil, err
	}
	if raw.PreviousAddress != "" && raw.PreviousAddress != raw.Address {
		from, err := addr.ParseInstance(raw.PreviousAddress)
		if err != nil {
			return nil, err
		}
		c.MovedFrom = &from
	}
	c.Provider, err = addr.ParseProvider(raw.ProviderName, r.dialect.Registry())
	if err != nil {
		// Terraform 0.12 wrote a local name and an alias.
		name, _, _ := strings.Cut(c.Addr.Resource.Type, "_")
		c.Provider = addr.ImpliedProvider(name, r.dialect.Registry())
	}
	if c.Addr.Resource.Mode == addr.Ephemeral {
		return c, nil // it has no values, and changes nothing
	}
	c.Action, err = actionOf(raw.Change.Actions)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", raw.Address, err)
	}

	values := raw.Change
	described := r.schemas.Describe(ctx, c.Provider, c.Addr.Resource, values.Before, values.AfterOrNull(), values.AfterUnknown)
	c.Schema, c.LegacySDK = described.Block, described.LegacySDK
	if r.raw.Applyable == nil {
		// Older CLIs leave out what only the schema calls sensitive.
		values.BeforeSensitive = untyped.FlagSensitive(values.BeforeSensitive, values.Before, c.Schema)
		values.AfterSensitive = untyped.FlagSensitive(values.AfterSensitive, values.AfterOrNull(), c.Schema)
	}
	c.Before = untyped.Value(values.Before, nil, values.BeforeSensitive)
	c.After = untyped.Value(values.AfterOrNull(), values.AfterUnknown, values.AfterSensitive)
	block := c.Addr.Block().String()
	r.secrets.Hold(block, c.Before)
	r.secrets.Hold(block, c.After)
	r.secrets.Rotate(c.Before, c.After)
	if c.Addr.Resource.Mode == addr.Managed && (r.raw.Applyable != nil || !described.Inferred) { // else a secret may have no flag
		r.secrets.Print(block, c.Before, c.After)
	}
	for _, steps := range values.ReplacePaths {
		c.ReplacePaths = append(c.ReplacePaths, pathOf(steps))
	}
	if values.Importing != nil {
		c.Importing = &plan.Import{ID: values.Importing.ID, Generated: values.Generated}
		if values.Importing.Identity != nil {
			c.Importing.Identity = untyped.Value(values.Importing.Identity, nil, nil)
		}
	}
	return c, nil
}

func actionOf(steps []string) (plan.Action, error) {
	for action := plan.NoOp; action <= plan.CreateThenForget; action++ {
		if slices.Equal(steps, action.Steps()) {
			return action, nil
		}
	}
	return plan.NoOp, fmt.Errorf("planls does not know the action %q", steps)
}

func pathOf(steps []any) cty.Path {
	path := cty.Path{}
	for _, step := range steps {
		if name, ok := step.(string); ok {
			path = path.GetAttr(name)
		} else {
			path = path.Index(untyped.Value(step, nil, nil))
		}
	}
	return path
}

func (r *reader) outputs() ([]*plan.Output, error) {
	var all []*plan.Output
	for _, name := range slices.Sorted(maps.Keys(r.raw.OutputChanges)) {
		raw := r.raw.OutputChanges[name]
		action, err := actionOf(raw.Actions)
		if err != nil {
			return nil, fmt.Errorf("output.%s: %w", name, err)
		}
		o := &plan.Output{
			Name: name, Action: action, Sensitive: hasFlag(raw.BeforeSensitive) || hasFlag(raw.AfterSensitive),
			Before: untyped.Value(raw.Before, nil, nil), After: untyped.Value(raw.AfterOrNull(), raw.AfterUnknown, nil),
		}
		// A sensitive object usually has much in it that is no secret, so only a plain value is one.
		for _, v := range []cty.Value{o.Before, o.After} {
			if o.Sensitive && v.Type().IsPrimitiveType() {
				r.secrets.Hold("output."+name, v.Mark(marks.Sensitive))
			}
		}
		all = append(all, o)
	}
	return all, nil
}

func (r *reader) extras(ctx context.Context) (*plan.Saved, error) {
	raw := r.raw
	drift, err := r.changes(ctx, raw.Drift)
	if err != nil {
		return nil, err
	}
	saved := &plan.Saved{
		Version: raw.TerraformVersion, Drift: drift, Relevant: map[addr.Instance][]cty.Path{},
		Configuration: raw.Configuration, Prior: raw.PriorState,
		Errored: raw.Errored, Incomplete: raw.Complete != nil && !*raw.Complete,
		// The document does not name its mode, but any other plan lists even what it leaves alone.
		RefreshOnly: len(raw.ResourceChanges)+len(raw.Invocations) == 0 && len(drift) > 0 && (raw.Applyable == nil || *raw.Applyable),
	}
	saved.Invocations, err = r.invocations(ctx)
	if err != nil {
		return nil, err
	}
	for _, relevant := range raw.Relevant {
		if instance, err := addr.ParseInstance(relevant.Resource); err == nil {
			saved.Relevant[instance] = append(saved.Relevant[instance], pathOf(relevant.Attribute))
		}
	}
	for _, deferred := range raw.Deferred {
		address := deferred.Change.Address
		deferred.Change.Address = strings.NewReplacer(`["*"]`, "", "[*]", "").Replace(address)
		c, err := r.change(ctx, deferred.Change)
		if err != nil {
			return nil, err
		}
		c.Certainty = plan.Deferred
		saved.Deferred = append(saved.Deferred, plan.DeferredChange{Address: address, Reason: deferred.Reason, Change: c})
	}
	return saved, nil
}
