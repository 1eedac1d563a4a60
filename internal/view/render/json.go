package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
)

// JSON writes the plan as `terraform show -json` would, sensitive values included. How far it can be
// relied on is under the key "planls".
func JSON(w io.Writer, p *plan.Plan) error {
	changes := p.Changes()
	for i, c := range changes {
		changes[i] = withOpenSets(c)
	}
	doc := planjson.Plan{
		FormatVersion:    "1.2",
		TerraformVersion: p.Dialect.Version(),
		Variables:        make(map[string]planjson.Variable, len(p.Variables)),
		PlannedValues:    plannedValues(changes, p.Outputs),
		ResourceChanges:  resourceChanges(changes),
		OutputChanges:    make(map[string]planjson.Change, len(p.Outputs)),
		Applyable:        new(!p.Failed() && HasChanges(p)),
		Complete:         new(!p.Failed() && p.Counts.Deferred == 0 && !p.Targeted),
		Errored:          p.Failed(),
		Planls:           certaintyOf(p, changes),
	}
	for name, v := range p.Variables {
		doc.Variables[name] = planjson.Variable{Value: knownPart(v)}
	}
	for _, o := range p.Opened {
		null := cty.NullVal(cty.EmptyObject)
		change := resourceChange(&plan.Change{Addr: o.Addr, Provider: o.Provider, Before: null, After: null})
		change.Change.Actions = []string{"open"}
		doc.ResourceChanges = append(doc.ResourceChanges, change)
	}
	for _, o := range p.Outputs {
		change := changeOf(o.Action, o.Before, o.After, false)
		change.BeforeSensitive, change.AfterSensitive = o.Sensitive, o.Sensitive
		doc.OutputChanges[o.Name] = change
	}
	for _, d := range allDeferred(p) {
		change := resourceChange(d.Change)
		change.Address = d.Address
		doc.Deferred = append(doc.Deferred, planjson.DeferredChange{Reason: d.Reason, Change: change})
	}
	if p.Origin != nil {
		doc.Configuration = p.Origin.Configuration()
		doc.PriorState = priorState(p, doc.Configuration.Root.Outputs)
	}
	if p.Saved != nil {
		addSavedToJSON(&doc, p.Saved)
	}
	if p.Stack != nil {
		addStackToJSON(&doc, p.Stack)
	}
	if err := json.NewEncoder(w).Encode(doc); err != nil {
		return fmt.Errorf("writing the plan as JSON: %w", err)
	}
	return nil
}

func addSavedToJSON(doc *planjson.Plan, saved *plan.Saved) {
	doc.TerraformVersion = saved.Version
	doc.Configuration, doc.PriorState = saved.Configuration, saved.Prior
	*doc.Complete = *doc.Complete && !saved.Incomplete
	*doc.Applyable = *doc.Applyable || saved.RefreshOnly && len(saved.Drift) > 0 && !saved.Errored
	doc.Drift = resourceChanges(saved.Drift)
	for instance, paths := range saved.Relevant {
		for _, path := range paths {
			doc.Relevant = append(doc.Relevant, planjson.Relevant{Resource: instance.String(), Attribute: pathSteps(path)})
		}
	}
	slices.SortStableFunc(doc.Relevant, func(a, b planjson.Relevant) int { return cmp.Compare(a.Resource, b.Resource) })
}

func resourceChanges(changes []*plan.Change) []planjson.ResourceChange {
	all := make([]planjson.ResourceChange, len(changes))
	for i, c := range changes {
		all[i] = resourceChange(c)
	}
	return all
}

func resourceChange(c *plan.Change) planjson.ResourceChange {
	out := planjson.ResourceChange{
		Address:       c.Addr.String(),
		ModuleAddress: c.Addr.Module.String(),
		Instance:      instanceOf(c.Addr, c.Provider),
		Deposed:       c.Deposed,
		Change:        changeOf(c.Action, c.Before, c.After, struct{}{}),
		ActionReason:  string(c.Reason),
	}
	out.Change.BeforeSensitive, out.Change.AfterSensitive = sensitiveTree(c.Before), sensitiveTree(c.After)
	if c.MovedFrom != nil {
		out.PreviousAddress = c.MovedFrom.String()
	}
	for _, path := range c.ReplacePaths {
		out.Change.ReplacePaths = append(out.Change.ReplacePaths, pathSteps(path))
	}
	if c.Importing != nil {
		out.Change.Importing = &planjson.Import{ID: c.Importing.ID, Identity: knownPart(c.Importing.Identity)}
		out.Change.Generated = c.Importing.Generated
	}
	return out
}

// changeOf encodes both sides. allKnown is what stands for the unknown tree when nothing is unknown.
func changeOf(action plan.Action, before, after cty.Value, allKnown any) planjson.Change {
	change := planjson.Change{Actions: action.Steps(), Before: knownPart(before), AfterUnknown: allKnown}
	if after.IsKnown() {
		known := knownPart(after)
		change.After = &known
	}
	if !after.IsWhollyKnown() {
		change.AfterUnknown = unknownTree(after)
	}
	return change
}

func instanceOf(instance addr.Instance, provider addr.Provider) planjson.Instance {
	r := instance.Resource
	out := planjson.Instance{Mode: r.Mode.String(), Type: r.Type, Name: r.Name, ProviderName: provider.String()}
	if instance.Key != (addr.Key{}) {
		out.Index = knownPart(instance.Key.Value())
	}
	return out
}

func certaintyOf(p *plan.Plan, changes []*plan.Change) *planjson.Certainty {
	out := &planjson.Certainty{Stale: p.Stale, Caveats: p.Caveats, StoredDataSources: p.Counts.StoredData}
	out.Diagnostics = Diagnostics(p.Dir, p.Problems)
	for _, gap := range p.Gaps {
		out.Gaps = append(out.Gaps, planjson.Gap{Subject: gap.Subject, Reason: gap.Reason, Remedy: gap.Remedy})
	}
	for _, c := range changes {
		if c.Certainty == plan.Planned && len(c.Awaits) == 0 && !c.Pending {
			continue
		}
		doubt := planjson.Doubt{
			Address: c.Addr.String(), Deposed: c.Deposed, Certainty: c.Certainty.String(),
			Maybe: c.Maybe, MayReplace: c.MayReplace, Gaps: subjects(c.Gaps),
		}
		doubt.After, doubt.Pending = c.Awaits, c.Pending
		for _, path := range c.AssumedPaths {
			doubt.AssumedPaths = append(doubt.AssumedPaths, pathSteps(path))
		}
		out.Changes = append(out.Changes, doubt)
	}
	for _, o := range p.Outputs {
		if o.Certainty != plan.Planned || len(o.Awaits) > 0 || o.Pending {
			out.Changes = append(out.Changes, planjson.Doubt{
				Address: "output." + o.Name, Certainty: o.Certainty.String(), Gaps: subjects(o.Gaps), After: o.Awaits, Pending: o.Pending,
			})
		}
	}
	for _, r := range p.Resources {
		if r.Incomplete {
			out.Changes = append(out.Changes, planjson.Doubt{
				Address: r.Block.String(), Certainty: plan.Assumed.String(), Maybe: true, Incomplete: true, Gaps: subjects(r.Gaps),
			})
		}
		if r.Deferred != "" {
			out.Deferred = append(out.Deferred, planjson.Deferral{Address: r.Block.String(), Reason: r.Deferred})
		}
	}
	if len(invocations(p)) > 0 {
		out.Gaps = append(out.Gaps, planjson.Gap{Subject: "The plan", Reason: "also invokes actions, which this document leaves out"})
	}
	doubted := slices.ContainsFunc(out.Changes, func(d planjson.Doubt) bool { return d.Certainty != plan.Planned.String() })
	out.Certain = !p.Stale && !p.Failed() && !doubted && len(out.Gaps)+len(out.Caveats)+len(out.Deferred) == 0
	return out
}

func subjects(gaps []plan.Gap) []string {
	var names []string
	for _, gap := range gaps {
		names = append(names, gap.Subject)
	}
	return names
}
