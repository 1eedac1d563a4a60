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
)

// jsonPlan is the document of `terraform show -json`, as far as a plan.Plan can fill it.
type jsonPlan struct {
	FormatVersion    string                  `json:"format_version"`
	TerraformVersion string                  `json:"terraform_version"`
	Variables        map[string]jsonVariable `json:"variables,omitempty"`
	PlannedValues    jsonValues              `json:"planned_values"`
	Drift            []jsonResourceChange    `json:"resource_drift,omitempty"`
	ResourceChanges  []jsonResourceChange    `json:"resource_changes,omitempty"`
	Deferred         []jsonDeferredChange    `json:"deferred_changes,omitempty"`
	OutputChanges    map[string]jsonChange   `json:"output_changes,omitempty"`
	Relevant         []jsonRelevant          `json:"relevant_attributes,omitempty"`
	Applyable        bool                    `json:"applyable"`
	Complete         bool                    `json:"complete"`
	Errored          bool                    `json:"errored"`
	Planls           jsonCertainty           `json:"planls"`
}

type jsonVariable struct {
	Value any `json:"value"`
}

// jsonInstance is the fields that name an instance.
type jsonInstance struct {
	Mode         string `json:"mode"`
	Type         string `json:"type"`
	Name         string `json:"name"`
	Index        any    `json:"index,omitempty"`
	ProviderName string `json:"provider_name"`
}

type jsonResourceChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address,omitempty"`
	ModuleAddress   string `json:"module_address,omitempty"`
	jsonInstance
	Deposed      string      `json:"deposed,omitempty"`
	Change       jsonChange  `json:"change"`
	ActionReason plan.Reason `json:"action_reason,omitempty"`
}

type jsonDeferredChange struct {
	Reason string             `json:"reason"`
	Change jsonResourceChange `json:"resource_change"`
}

type jsonRelevant struct {
	Resource  string `json:"resource"`
	Attribute []any  `json:"attribute"`
}

type jsonChange struct {
	Actions []string `json:"actions"`
	Before  any      `json:"before"`
	// After is absent, as against null, when the whole value is unknown.
	After           *any        `json:"after,omitempty"`
	AfterUnknown    any         `json:"after_unknown"`
	BeforeSensitive any         `json:"before_sensitive"`
	AfterSensitive  any         `json:"after_sensitive"`
	ReplacePaths    [][]any     `json:"replace_paths,omitempty"`
	Importing       *jsonImport `json:"importing,omitempty"`
	Generated       string      `json:"generated_config,omitempty"`
}

type jsonImport struct {
	ID       string `json:"id,omitempty"`
	Identity any    `json:"identity,omitempty"`
}

// JSON writes the plan as `terraform show -json` would, sensitive values included. How far it can be
// relied on is under the key "planls".
func JSON(w io.Writer, p *plan.Plan) error {
	changes := p.Changes()
	for i, c := range changes {
		changes[i] = withOpenSets(c)
	}
	doc := jsonPlan{
		FormatVersion:    "1.2",
		TerraformVersion: p.Dialect.Version(),
		Variables:        make(map[string]jsonVariable, len(p.Variables)),
		PlannedValues:    plannedValues(changes, p.Outputs),
		ResourceChanges:  resourceChanges(changes),
		OutputChanges:    make(map[string]jsonChange, len(p.Outputs)),
		Applyable:        !p.Failed() && HasChanges(p),
		Complete:         !p.Failed() && p.Counts.Deferred == 0 && !p.Targeted,
		Errored:          p.Failed(),
		Planls:           certaintyOf(p, changes),
	}
	for name, v := range p.Variables {
		doc.Variables[name] = jsonVariable{knownPart(v)}
	}
	for _, o := range p.Opened {
		change := resourceChange(&plan.Change{Addr: o.Addr, Provider: o.Provider, Before: cty.NullVal(cty.EmptyObject), After: cty.NullVal(cty.EmptyObject)})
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
		doc.Deferred = append(doc.Deferred, jsonDeferredChange{d.Reason, change})
	}
	if p.Saved != nil {
		doc.addSaved(p.Saved)
	}
	if p.Stack != nil {
		doc.addStack(p.Stack)
	}
	if err := json.NewEncoder(w).Encode(doc); err != nil {
		return fmt.Errorf("writing the plan as JSON: %w", err)
	}
	return nil
}

func (doc *jsonPlan) addSaved(saved *plan.Saved) {
	doc.TerraformVersion = saved.Version
	doc.Complete = doc.Complete && !saved.Incomplete
	doc.Applyable = doc.Applyable || saved.RefreshOnly && len(saved.Drift) > 0 && !saved.Errored
	doc.Drift = resourceChanges(saved.Drift)
	for instance, paths := range saved.Relevant {
		for _, path := range paths {
			doc.Relevant = append(doc.Relevant, jsonRelevant{instance.String(), pathSteps(path)})
		}
	}
	slices.SortStableFunc(doc.Relevant, func(a, b jsonRelevant) int { return cmp.Compare(a.Resource, b.Resource) })
}

func resourceChanges(changes []*plan.Change) []jsonResourceChange {
	all := make([]jsonResourceChange, len(changes))
	for i, c := range changes {
		all[i] = resourceChange(c)
	}
	return all
}

func resourceChange(c *plan.Change) jsonResourceChange {
	out := jsonResourceChange{
		Address:       c.Addr.String(),
		ModuleAddress: c.Addr.Module.String(),
		jsonInstance:  instanceOf(c),
		Deposed:       c.Deposed,
		Change:        changeOf(c.Action, c.Before, c.After, struct{}{}),
		ActionReason:  c.Reason,
	}
	out.Change.BeforeSensitive, out.Change.AfterSensitive = sensitiveTree(c.Before), sensitiveTree(c.After)
	if c.MovedFrom != nil {
		out.PreviousAddress = c.MovedFrom.String()
	}
	for _, path := range c.ReplacePaths {
		out.Change.ReplacePaths = append(out.Change.ReplacePaths, pathSteps(path))
	}
	if c.Importing != nil {
		out.Change.Importing = &jsonImport{ID: c.Importing.ID, Identity: knownPart(c.Importing.Identity)}
		out.Change.Generated = c.Importing.Generated
	}
	return out
}

// changeOf encodes both sides. allKnown is what stands for the unknown tree when nothing is unknown.
func changeOf(action plan.Action, before, after cty.Value, allKnown any) jsonChange {
	change := jsonChange{Actions: action.Steps(), Before: knownPart(before), AfterUnknown: allKnown}
	if after.IsKnown() {
		known := knownPart(after)
		change.After = &known
	}
	if !after.IsWhollyKnown() {
		change.AfterUnknown = unknownTree(after)
	}
	return change
}

func instanceOf(c *plan.Change) jsonInstance {
	r := c.Addr.Resource
	out := jsonInstance{Mode: r.Mode.String(), Type: r.Type, Name: r.Name, ProviderName: c.Provider.String()}
	if c.Addr.Key != (addr.Key{}) {
		out.Index = knownPart(c.Addr.Key.Value())
	}
	return out
}

// jsonCertainty lists only what is not simply planned.
type jsonCertainty struct {
	// Certain is true when none of the other fields gives a reason for doubt.
	Certain           bool           `json:"certain"`
	Stale             bool           `json:"stale"`
	StoredDataSources int            `json:"stored_data_sources"`
	Gaps              []jsonGap      `json:"gaps,omitempty"`
	Changes           []jsonDoubt    `json:"changes,omitempty"`
	Deferred          []jsonDeferral `json:"deferred,omitempty"`
	Stack             *jsonStack     `json:"stack,omitempty"`
}

type jsonGap struct {
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	Remedy  string `json:"remedy,omitempty"`
}

type jsonDoubt struct {
	Address      string   `json:"address"`
	Deposed      string   `json:"deposed,omitempty"`
	Certainty    string   `json:"certainty"`
	Maybe        bool     `json:"maybe,omitempty"`
	MayReplace   bool     `json:"may_replace,omitempty"`
	Gaps         []string `json:"gaps,omitempty"`
	AssumedPaths [][]any  `json:"assumed_paths,omitempty"`
}

type jsonDeferral struct {
	Address string `json:"address"`
	Reason  string `json:"reason"`
}

func certaintyOf(p *plan.Plan, changes []*plan.Change) jsonCertainty {
	out := jsonCertainty{Stale: p.Stale, StoredDataSources: p.Counts.StoredData}
	for _, gap := range p.Gaps {
		out.Gaps = append(out.Gaps, jsonGap(gap))
	}
	for _, c := range changes {
		if c.Certainty == plan.Planned {
			continue
		}
		doubt := jsonDoubt{Address: c.Addr.String(), Deposed: c.Deposed, Certainty: c.Certainty.String(), Maybe: c.Maybe, MayReplace: c.MayReplace, Gaps: subjects(c.Gaps)}
		for _, path := range c.AssumedPaths {
			doubt.AssumedPaths = append(doubt.AssumedPaths, pathSteps(path))
		}
		out.Changes = append(out.Changes, doubt)
	}
	for _, o := range p.Outputs {
		if o.Certainty != plan.Planned {
			out.Changes = append(out.Changes, jsonDoubt{Address: "output." + o.Name, Certainty: o.Certainty.String(), Gaps: subjects(o.Gaps)})
		}
	}
	for _, r := range p.Resources {
		if r.Deferred != "" {
			out.Deferred = append(out.Deferred, jsonDeferral{r.Block.String(), r.Deferred})
		}
	}
	if len(invocations(p)) > 0 {
		out.Gaps = append(out.Gaps, jsonGap{Subject: "The plan", Reason: "also invokes actions, which this document leaves out"})
	}
	out.Certain = !p.Stale && !p.Failed() && len(out.Gaps)+len(out.Changes)+len(out.Deferred) == 0
	return out
}

func subjects(gaps []plan.Gap) []string {
	var names []string
	for _, gap := range gaps {
		names = append(names, gap.Subject)
	}
	return names
}
