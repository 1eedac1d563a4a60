package pulumiplan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/schema"
)

// change returns an outcome as a change that has no address yet.
func (c *converter) change(f outcome) *plan.Change {
	change := &plan.Change{Action: f.action}
	var outputs cty.Value
	change.Before, outputs = c.properties(f.Old)
	change.After, _ = c.properties(f.New)
	nothing := cty.NullVal(cty.EmptyObject)
	switch {
	case f.action == plan.Update || f.action.IsReplace():
		change.Report = &plan.Report{Outputs: outputs}
		if f.Old != nil && f.New != nil {
			if slices.Contains(f.ReplaceReasons, providerReason) &&
				schemaOf(change.Before, change.After).Attributes[providerReason] == nil {
				change.Before, change.After = withProvider(change.Before, f.Old), withProvider(change.After, f.New)
			}
			report(change, f.step)
		}
		if f.action.IsReplace() && f.Old != nil && f.Old.Taint {
			change.Reason = plan.ReplaceBecauseTainted
		}
	case f.leaves():
		change.Before, change.After = withID(change.Before, f.Old), nothing
	case f.action == plan.NoOp: // whatever differs, the provider has said that it is no change
		change.Report = &plan.Report{Outputs: outputs}
	default:
		change.Before = nothing
	}
	change.Schema = schemaOf(change.Before, change.After)
	if f.importing {
		id := cmp.Or(f.New, &object{})
		change.Importing = &plan.Import{ID: cmp.Or(id.ImportID, id.ID, cmp.Or(f.Old, id).ID)}
	}
	if f.unknownOp != "" {
		change.Certainty, change.Maybe = plan.Assumed, f.action == plan.NoOp
		change.Gaps = []plan.Gap{{
			Subject: "The operation " + f.unknownOp, Reason: "is not one that planls knows",
			Remedy: "See what `pulumi preview` says of it.",
		}}
	}
	return change
}

func withID(inputs cty.Value, o *object) cty.Value {
	if o == nil {
		return inputs
	}
	return with(inputs, "id", o.ID)
}

// providerReason is what the engine gives, as if it were a property, when a resource changes provider.
const providerReason = "provider"

func withProvider(inputs cty.Value, o *object) cty.Value {
	name := o.Provider.split().name
	return with(inputs, providerReason, name[:max(strings.LastIndex(name, "::"), 0)])
}

// with adds a string to the inputs, unless it is empty or they have one of that name.
func with(inputs cty.Value, name, text string) cty.Value {
	if text == "" {
		return inputs
	}
	members := map[string]cty.Value{name: cty.StringVal(text)}
	maps.Copy(members, inputs.AsValueMap())
	return cty.ObjectVal(members)
}

func schemaOf(sides ...cty.Value) *schema.Block {
	anything := &schema.Attribute{Type: cty.DynamicPseudoType, Optional: true}
	block := &schema.Block{Attributes: map[string]*schema.Attribute{}}
	for _, side := range sides {
		for name := range side.Type().AttributeTypes() {
			block.Attributes[name] = anything
		}
	}
	return block
}

// report takes the detailed diff. Without one it takes the reasons, and without those, the inputs that differ.
func report(change *plan.Change, s step) {
	add := func(path cty.Path, action plan.Action, ofInputs bool) {
		change.Report.Differences = append(change.Report.Differences, plan.Difference{Path: path, Action: action, OfInputs: ofInputs})
	}
	covered := map[cty.PathStep]bool{}
	for _, text := range slices.Sorted(maps.Keys(s.DetailedDiff)) {
		entry, path := s.DetailedDiff[text], pathIn(text, change.After, change.Before, change.Report.Outputs)
		kind, forces := strings.CutSuffix(cmp.Or(entry.Kind, entry.DiffKind), "-replace")
		add(path, cmp.Or(map[string]plan.Action{"add": plan.Create, "delete": plan.Delete}[kind], plan.Update), entry.InputDiff)
		if forces && change.Action.IsReplace() {
			change.ReplacePaths, covered[path[0]] = append(change.ReplacePaths, path), true
		}
	}

	before, after := change.Before.AsValueMap(), change.After.AsValueMap()
	pathOf := func(reason string) cty.Path {
		if change.Before.Type().HasAttribute(reason) || change.After.Type().HasAttribute(reason) {
			return cty.GetAttrPath(reason)
		}
		return pathIn(reason, change.After, change.Before, change.Report.Outputs)
	}
	if len(s.DetailedDiff) == 0 {
		reasons := slices.Clone(s.DiffReasons)
		if len(reasons) == 0 {
			reasons = slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
			reasons = slices.DeleteFunc(reasons, func(name string) bool {
				return before[name] != cty.NilVal && after[name] != cty.NilVal && after[name].IsWhollyKnown() &&
					before[name].RawEquals(after[name])
			})
		}
		slices.Sort(reasons)
		for _, reason := range slices.Compact(reasons) {
			add(pathOf(reason), plan.Update, true)
		}
	}
	for _, reason := range s.ReplaceReasons {
		if path := pathOf(reason); !covered[path[0]] && change.Action.IsReplace() {
			change.ReplacePaths = append(change.ReplacePaths, path)
			if !slices.ContainsFunc(change.Report.Differences, func(d plan.Difference) bool { return d.Path[0] == path[0] }) {
				add(path, plan.Update, true)
			}
		}
	}
}

// outputs returns the stack's, if the document has both sides.
func (c *converter) outputs(stack *step) []*plan.Output {
	if stack == nil || stack.New == nil {
		return nil
	}
	_, old := c.properties(stack.Old)
	_, now := c.properties(stack.New)
	before, after := old.AsValueMap(), now.AsValueMap()
	var all []*plan.Output
	for _, name := range slices.Sorted(maps.Keys(schemaOf(old, now).Attributes)) {
		o := &plan.Output{Name: name, Action: plan.Update, Before: before[name], After: after[name]}
		switch nothing := cty.NullVal(cty.DynamicPseudoType); {
		case o.Before == cty.NilVal:
			o.Action, o.Before = plan.Create, nothing
		case o.After == cty.NilVal:
			o.Action, o.After = plan.Delete, nothing
		case o.After.IsWhollyKnown() && o.Before.RawEquals(o.After):
			o.Action = plan.NoOp
		}
		o.Sensitive = o.Before.ContainsMarked() || o.After.ContainsMarked()
		o.Before, _ = o.Before.UnmarkDeep()
		o.After, _ = o.After.UnmarkDeep()
		all = append(all, o)
	}
	return all
}
