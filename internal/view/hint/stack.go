package hint

import (
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// inStack reports whether a declaration is a stack's own, and not in a component's module.
func (v *View) inStack(d source.Declaration) bool {
	if v.plan.Stack == nil || len(d.Modules) == 0 {
		return false
	}
	_, _, inComponent := d.Modules[0].Component()
	return !inComponent
}

// components returns the instances that a component, stack or removed block stands for.
func (v *View) components(d source.Declaration) (found []*plan.Component) {
	for _, c := range v.plan.Stack.Components {
		claimed := c.At == d.Header
		for m := c.Addr.Static().Parent(); !claimed && !m.IsRoot(); m = m.Parent() {
			claimed = m.Last().Call() == d.Name && slices.Contains(d.Modules, m.Parent())
		}
		if claimed {
			found = append(found, c)
		}
	}
	return found
}

// componentResources returns the blocks that have something to show in those instances, with the
// changes of those alone: a removed block may claim some instances of a component, and leave others.
func (v *View) componentResources(d source.Declaration) (found []*plan.Resource) {
	v.index.Do(v.buildIndex)
	instances, blocks := map[addr.Module]bool{}, []addr.Module{}
	for _, c := range v.components(d) {
		instances[c.Addr] = true
		blocks = appendNew(blocks, c.Addr.Static())
	}
	foreign := func(c *plan.Change) bool {
		component, _, _ := c.Addr.Module.Component()
		return !instances[component]
	}
	for _, block := range blocks {
		for _, r := range v.inModule[block] {
			own := *r
			own.Deferred = "" // the list of instances says why
			own.Changes = slices.DeleteFunc(slices.Clone(r.Changes), foreign)
			own.DeferredChanges = slices.DeleteFunc(slices.Clone(r.DeferredChanges), func(d plan.DeferredChange) bool {
				return foreign(d.Change)
			})
			if len(own.Changes)+len(own.DeferredChanges) > 0 {
				found = append(found, &own)
			}
		}
	}
	return found
}

func (v *View) componentHints(d source.Declaration) []Hint {
	components := v.components(d)
	if len(components) == 0 {
		return nil
	}
	h := tallyHint(d.Header, render.Tally(components...), components, d.Stale)
	h.basis = &basis{kind: componentHint, declaration: d.Name}
	return []Hint{h}
}

// tallyHint takes its action from the most severe change in some components.
func tallyHint(at source.Range, label string, components []*plan.Component, stale bool) Hint {
	var counts plan.Counts
	doubt := false
	for _, c := range components {
		counts.Add(c.Counts)
		doubt = doubt || c.Assumed()
		stale = stale || c.Stale
	}
	h := Hint{At: at, Action: Keep, Certainty: certainty(doubt, stale), label: fit(label)}
	numbers := map[Action]int{
		Destroy: counts.Delete, Replace: counts.Replace, Forget: counts.Forget, Update: counts.Update, Create: counts.Create,
		Import: counts.Import, Move: counts.Move, Read: counts.Read, Defer: counts.Deferred,
	}
	if i := slices.IndexFunc(byWeight, func(a Action) bool { return numbers[a] > 0 }); i >= 0 {
		h.Action = byWeight[i]
	}
	if h.Action == Defer && h.Certainty == plan.Planned {
		h.Certainty = plan.Deferred
	}
	return h
}

// componentHover lists the instances of a block that has several, and says why any is deferred.
func (v *View) componentHover(d source.Declaration) string {
	if !v.inStack(d) {
		return ""
	}
	return strings.TrimSpace(render.ComponentList(v.plan, v.components(d)))
}

func (v *View) deployments(path string, from, to int) (found []plan.Deployment) {
	if v.plan.Stack == nil {
		return nil
	}
	for _, d := range v.plan.Stack.Deployments {
		if at := d.Header; at.File != nil && at.File.Path == path && from <= at.End && at.Start <= to {
			found = append(found, d)
		}
	}
	return found
}

// locate returns where a cause stands. A stack's variable stands where its deployment sets it.
func (v *View) locate(place plan.Place) source.Range {
	if name, isVariable := strings.CutPrefix(place.Name, "var."); isVariable && place.Module.IsRoot() && v.plan.Stack != nil {
		for _, d := range v.plan.Stack.Deployments {
			if at, set := d.Inputs[name]; set {
				return at
			}
		}
	}
	return v.plan.Causes.Locate(place)
}

func (v *View) deploymentHints(path string, from, to int) (hints []Hint) {
	for _, d := range v.deployments(path, from, to) {
		hints = append(hints, hintsOfDeployment(d, d.Shown && len(v.plan.Stack.Deployments) > 1)...)
	}
	return hints
}

// hintsOfDeployment returns one hint, or none if there is neither a plan nor a reason for that.
func hintsOfDeployment(d plan.Deployment, selected bool) []Hint {
	if d.Plan == nil && d.Unplanned == "" {
		return nil
	}
	h := Hint{At: d.Header, Action: Keep, Certainty: plan.Assumed, label: fit(join("? not planned", d.Unplanned))}
	if d.Plan != nil {
		// What belongs to no component counts too, such as one that no block claims.
		components := append(slices.Clip(d.Plan.Stack.Components), &plan.Component{Gaps: d.Plan.Gaps, Failed: d.Plan.Failed()})
		label := render.Tally(components...)
		if outputs := render.ChangedOutputs(d.Plan); label == "no changes" && outputs != "" {
			label = outputs
		}
		switch {
		case d.NoState:
			label = join(label, "no state")
		case d.Plan.Stack.Migration:
			label = join(label, "once migrated")
		}
		if selected {
			label = join(label, "selected")
		}
		h = tallyHint(d.Header, label, components, d.Plan.Stale)
	}
	h.basis = &basis{kind: deploymentHint}
	return []Hint{h}
}

func (v *View) deploymentHover(path string, offset int) (string, source.Range) {
	for _, d := range v.deployments(path, offset, offset) {
		if d.Plan != nil {
			return render.DeploymentHover(d.Plan), d.Header
		}
	}
	return "", source.Range{}
}

// deferral says why a block is deferred, for a hint on that block. A stack's reason may name it.
func deferral(r *plan.Resource) string {
	if len(r.DeferredChanges) == 0 {
		return r.Deferred
	}
	return strings.Replace(r.Deferred, " of "+r.Block.Resource.String()+" ", " ", 1)
}

// leavesWithComponent reports whether an object is destroyed because its whole component is.
func (v *View) leavesWithComponent(c *plan.Change) bool {
	at, _, inComponent := c.Addr.Module.Component()
	if !inComponent || v.plan.Stack == nil {
		return false
	}
	component := v.plan.Stack.Component(at)
	return component != nil && component.Action == plan.Delete
}
