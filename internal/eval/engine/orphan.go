package engine

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/moves"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// orphan plans the objects of a block that is gone.
func (r *run) orphan() {
	var report reporter
	switch {
	case r.node.excluded:
	case r.faulty:
		report.addUnplanned(failure)
	default:
		r.planOrphans(&report)
	}
	if r.ctx.Err() == nil {
		r.publish(&report)
	}
}

// An orphanAction is an object that is to be destroyed or forgotten.
type orphanAction struct {
	object *moves.Object
	action plan.Action
	reason plan.Reason
	gaps   []plan.Gap
}

// planOrphans plans each object in state that the configuration certainly no longer declares.
func (r *run) planOrphans(report *reporter) {
	n := r.node
	if !n.isManaged() || r.ctx.Err() != nil {
		return
	}
	var tasks []*task
	module, x, next := addr.Root, r.expansions[addr.Root], 0
	for _, o := range n.objects.All() {
		if o.At.Module != module {
			module, x, next = o.At.Module, r.expansions[o.At.Module], 0
		}
		if x != nil && x.expansion != nil && o.Deposed == "" && x.expansion.seek(o.At.Key, &next) ||
			!r.selects(n, o.At) && !r.lostItsModule(o) {
			continue
		}
		d, unsure := r.actionOnOrphan(o, x)
		r.orphans = true
		switch {
		case unsure != nil:
			report.addUndecided(unsure)
		case r.status.mayHideBlocks:
			report.addUnplanned(failure)
		case n.provider == nil:
			r.report(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Provider configuration not present", Detail: n.block.String() +
				" is in state with " + o.Provider.String() +
				", which the configuration no longer has. Add it back until the object is destroyed."})
			report.addUnplanned(failure)
		default:
			var read reading
			n.readProvider(&read, o.At.Module)
			if n.providerKey != nil { // state has the key, and the module instance may be gone
				read = reading{}
				read.add(n.provider.resultAt(o.At.Module.Ancestor(n.provider.module.Depth())))
			}
			key := appendGaps(sum.Input{}.Add(o.Identity()).Int(int(d.action)).Text(string(d.reason)), d.gaps)
			id := cellID{module: o.At.Module, key: o.At.Key, part: orphanPart, deposed: o.Deposed}
			tasks = append(tasks, r.need(id, site{in: &instance{addr: o.At.Module, module: n.home}}, read, key, func(v *eval) *result {
				return v.planOrphan(d)
			}))
		}
	}
	if r.settle() {
		for _, t := range tasks {
			report.add(t.cell)
		}
	}
}

// lostItsModule reports whether an object of a declared block is in a module instance that is gone.
// -target does not narrow those down.
func (r *run) lostItsModule(o *moves.Object) bool {
	if r.node.kind != resourceNode || r.Destroy || o.Deposed != "" {
		return false
	}
	f := r.graph.lookUpModule(o.At.Module)
	return f.in == nil && f.unsure == nil
}

// actionOnOrphan says what happens to an object that is deposed or not among the declared instances,
// or else why that is not known. x is the block's expansion in the object's module instance.
func (r *run) actionOnOrphan(o *moves.Object, x *result) (d orphanAction, unsure *result) {
	d = orphanAction{object: o, action: plan.Delete}
	if r.Component != nil && r.Component.Forget {
		d.action = plan.Forget
	}
	spared, why := r.sparesOrphan(o)
	if spared {
		d.action, d.reason = plan.Forget, why
	}
	if r.Destroy {
		return d, nil
	}
	f := r.graph.lookUpModule(o.At.Module)
	// In a component, a block that is gone loses its objects whatever the instances of its module will be.
	if f.unsure != nil && (r.Component == nil || f.unsure.status != deferred || r.node.kind != orphanNode) {
		return d, f.unsure
	}
	d.gaps = f.gaps
	if x != nil {
		if x.expansion == nil {
			return d, x
		} else if x.expansion.open != "" && o.Deposed == "" {
			return d, deferral(x.expansion.open)
		}
		d.gaps = plan.JoinGaps(d.gaps, x.gaps...)
	}
	if covered, forget := r.removes(r.node.block); forget {
		d.action = plan.Forget
	} else if covered && spared && r.isTofu() {
		d.action, d.reason = plan.Delete, plan.NoReason
	}
	switch decl, key := r.node.resource(), o.At.Key; {
	case o.Deposed != "" || d.reason != plan.NoReason:
	case decl == nil && o.MovedFrom() != nil:
		d.reason = plan.DeleteBecauseNoMoveTarget
	case decl == nil:
		d.reason = plan.DeleteBecauseNoResourceConfig
	case f.in == nil:
		d.reason = plan.DeleteBecauseNoModule
	case key.Kind != decl.Repetition.Kind:
		d.reason = plan.DeleteBecauseWrongRepetition
	default:
		d.reason = [...]plan.Reason{plan.DeleteBecauseEnabledFalse, plan.DeleteBecauseCountIndex, plan.DeleteBecauseEachKey}[key.Kind]
	}
	return d, nil
}

// planOrphan plans the end of one object. That it goes is certain even if no provider can show it.
func (v *eval) planOrphan(d orphanAction) *result {
	n, o := v.node, d.object
	c := &plan.Change{
		Addr: o.At, MovedFrom: o.MovedFrom(), Deposed: o.Deposed, Provider: n.source, Action: d.action, Reason: d.reason,
		Schema: noSchema, Before: cty.EmptyObjectVal, Gaps: d.gaps, Maybe: len(d.gaps) > 0,
	}
	switch p := n.plugin.loaded(); {
	case p.schema == nil:
		c.Gaps = plan.JoinGaps(c.Gaps, p.gap)
	case n.schema() == nil:
		v.report(hcl.Diagnostics{{Severity: hcl.DiagError, Summary: "Unsupported resource type in state",
			Detail: "The provider " + n.source.Short() + " has no resource type for " + o.At.String() + "."}})
		return failure
	case o.Assumed != nil:
		v.showMadeUp(c, o)
	case !v.loadOrphan(c, o):
		return failure
	}
	c.After = cty.NullVal(c.Schema.Type())
	v.commit(c)
	if !v.permitted(c) {
		return failure
	}
	return &result{}
}

// loadOrphan fills in the object that goes, and lets its provider object.
func (v *eval) loadOrphan(c *plan.Change, o *moves.Object) bool {
	key := cty.NullVal(cty.String)
	if o.Provider.Key != (addr.Key{}) {
		key = o.Provider.Key.Value()
	}
	p := v.provider(key, hcl.Range{})
	if p == nil {
		return false
	}
	schema := v.node.schema()
	show := func(value cty.Value, sensitive []cty.Path) {
		c.Schema = schema.Block
		c.SchemaVersion = schema.Version
		c.Before = v.withSensitive(value, sensitive)
	}
	if stored, ok := v.decodeStored(o); ok {
		show(stored, o.Sensitive)
	}
	if p.undecided && c.Action == plan.Delete {
		v.deferChange(plan.ProviderConfigUnknown)
	}
	if p.Configured == nil {
		return true
	}
	prior, err := v.load(o, p)
	if prior == nil {
		if err != nil {
			v.noteFailedCall(v.node.source, err)
		}
		return err != nil
	}
	show(prior.Value, prior.sensitive)
	if c.Action != plan.Delete {
		return true
	}
	null := cty.NullVal(schema.Block.Type())
	answer, err := p.Plan(v.ctx, provider.PlanRequest{
		TypeName: o.At.Resource.Type, Prior: prior.Object, Config: null, Proposed: null, UnknownSettings: p.unknown,
	})
	if err != nil {
		v.noteFailedCall(v.node.source, err)
	}
	v.deferChange(string(answer.Deferral))
	return v.reportProvider(answer.Diagnostics, nil)
}
