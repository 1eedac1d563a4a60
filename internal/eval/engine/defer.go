package engine

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// In a stack, what cannot be planned yet is no error. It is planned as far as it can be, and put off.
// So is each resource that depends on it, however distantly, while the values flow on as usual.

// openExpansion returns the expansion of a block whose keys are not known until apply: the stored
// keys if there are any, and otherwise one instance that stands for all.
func openExpansion(kind addr.KeyKind, why string, stored []addr.Key) *result {
	x := &expansion{open: why}
	var value *result
	if kind == addr.Named {
		value = valueResult(cty.DynamicVal)
	}
	slices.SortFunc(stored, addr.Key.Compare)
	for _, key := range slices.Compact(stored) {
		if key.Kind == kind {
			x.add(repeat{key, value})
		}
	}
	if len(x.keys) == 0 {
		x.add(repeat{addr.AnyKey, value})
	}
	return x.result()
}

// index returns count.index or each.key.
func (r repeat) index() cty.Value {
	switch {
	case r.key.Kind != addr.Unknown:
		return r.key.Value()
	case r.value != nil:
		return cty.UnknownVal(cty.String).RefineNotNull()
	default:
		return cty.UnknownVal(cty.Number).Refine().NotNull().NumberRangeLowerBound(cty.Zero, true).NewValue()
	}
}

// findDeferrals notes whether the node comes after something that is put off, and adds that to what
// its cells depend on.
func (r *run) findDeferrals(common sum.Input) sum.Input {
	n := r.node
	r.deferred = r.Component.Deferred
	if n.kind != pluginNode { // from which every resource hears when the whole component is put off
		r.deferred = ""
		for _, dep := range n.deps {
			r.deferred = cmp.Or(r.deferred, dep.deferred)
		}
	}
	if n.kind != resourceNode && n.kind != orphanNode {
		return common
	}
	r.afterDeferred = cmp.Or(r.Component.Deferred, r.deferred)
	return common.Bool(r.afterDeferred != "").Bool(r.Component.Deferred != "")
}

// waitsForDeferred reports whether a cell's change has to wait for another. An object that goes waits only
// with its whole component.
func (r *run) waitsForDeferred(id cellID) bool {
	return r.afterDeferred != "" && (id.part != orphanPart || r.Component.Deferred != "")
}

// deferChange defers the cell's change. The first reason stands.
func (v *eval) deferChange(reason string) { v.cell.deferral = cmp.Or(v.cell.deferral, reason) }

// addDeferred takes note of a cell that is deferred.
func (r *reporter) addDeferred(c *cell) {
	r.hasDeferred = true
	if c.change != nil {
		r.DeferredChanges = append(r.DeferredChanges,
			plan.DeferredChange{Address: c.change.Addr.String(), Reason: c.deferral, Change: c.change})
		r.Gaps = plan.JoinGaps(r.Gaps, c.change.Gaps...)
	}
}

// explainDeferrals completes the report of a block in a component.
func (r *run) explainDeferrals(report *reporter) {
	if report.hasDeferred {
		r.deferred = cmp.Or(r.deferred, "it depends on "+r.node.String()+", which is deferred")
	}
	changes := report.DeferredChanges
	slices.SortFunc(changes, func(a, b plan.DeferredChange) int { return plan.CompareChanges(a.Change, b.Change) })
	report.Counts.Deferred = len(changes)
	switch {
	case len(changes) == 0:
		report.Deferred = ""
	case report.Deferred != "":
	case changes[0].Reason == plan.DeferredPrereq:
		report.Deferred = r.afterDeferred
	case changes[0].Reason == plan.ResourceConfigUnknown && changes[0].Change.Importing != nil:
		report.Deferred = "what it imports is not known until apply"
	default:
		report.Deferred = changes[0].Why()
	}
}

// planUndecided plans an instance while it is not known which provider block will manage it.
func (s *resourceEval) planUndecided(c *plan.Change) *result {
	s.deferChange(plan.ProviderConfigUnknown)
	c.Action = plan.Create
	c.After = s.withSensitive(s.withoutWriteOnly(s.plannedRead()), marks.Paths(s.marked, marks.Sensitive))
	switch before, stored := s.decodeStored(s.prior); {
	case stored: // under another provider block
		c.Action = plan.Update
		c.Before = s.withSensitive(before, s.prior.Sensitive)
	case s.importing != nil && s.importing.unknown:
		c.Importing = &plan.Import{}
	case s.importing != nil:
		c.Action = plan.Update
		c.Before = s.withSensitive(unknownObject(c.Schema), nil)
		c.Importing = &plan.Import{ID: s.importing.id}
	}
	return s.finish(c)
}

// unknownObject stands for an object whose import is put off.
func unknownObject(block *schema.Block) cty.Value {
	attrs := map[string]cty.Value{}
	for name, ty := range block.Type().AttributeTypes() {
		attrs[name] = cty.UnknownVal(ty)
		if nested := block.Blocks[name]; nested != nil && ty.IsObjectType() {
			attrs[name] = unknownObject(nested.Block)
		}
	}
	return cty.ObjectVal(attrs)
}

// deferStackRead defers a data source, with what is known of its result, or an ephemeral resource.
func (s *resourceEval) deferStackRead(reason string, value cty.Value, gaps []plan.Gap) *result {
	s.deferChange(reason)
	if s.addr.Resource.Mode == addr.Ephemeral {
		return valueResult(cty.DynamicVal.Mark(marks.Ephemeral))
	}
	return s.finish(s.readChange(value, plan.ReadBecauseDependencyPending, gaps))
}
