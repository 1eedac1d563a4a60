package engine

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// A request is all that decides the plan of an instance, apart from what its expressions read.
type request struct {
	decl *config.Resource
	refs []*config.Ref
	// latent are the faults in the content of dynamic blocks.
	latent []config.LatentFault
	// shared gives the body as all instances in this module instance may evaluate it. It may be nil.
	shared func() hcl.Body
	addr   addr.Instance
	// prior is the current object in state, if any. Only without one is importing looked for.
	prior     *moves.Object
	importing *importRequest
	// forced is the reason for a replacement that no attribute calls for.
	forced plan.Reason
	// gaps is what the instance rests on besides its body, and maybe says that its action is in doubt.
	gaps  []plan.Gap
	maybe bool
	// waiting says that something that a data source depends on has a change pending.
	waiting bool
	// skipped says that -target leaves this instance out.
	skipped bool
}

// addTo adds the request's flags to a cell's key.
func (q *request) addTo(key sum.Input, n *node) sum.Input {
	return appendGaps(key, q.gaps).Text(string(q.forced)).Bool(q.maybe).Bool(q.waiting).Bool(q.skipped).Bool(n.createFirst)
}

// checkTriggers forces a replacement if anything in replace_triggered_by is about to change.
func (r *run) checkTriggers(q *request, at site, read *reading) {
	for _, trigger := range q.decl.Triggers {
		target := at.in.module.named[trigger.Target.Name]
		if result := target.result(at.in); result.status != ready || target.report == nil {
			read.add(worse(result, failure))
			return
		}
		path, changes := trigger.Path, changesIn(target.report, at.in.addr)
		if len(path) > 0 && addr.StepName(path[0].Fixed) == "" {
			key, _ := at.repeat.keyOf(path[0])
			changes = changesOf(changes, key)
			path = path[1:]
		} else if len(path) > 0 {
			changes = changesOf(changes, addr.Key{})
		}
		if len(changes) == 0 && len(target.report.DeferredChanges) > 0 {
			r.addDiags([]diagnostic{newDiagnostic(errorAt(trigger.Range(),
				"no change found for "+trigger.Target.Name+" in "+describe(at.in.addr),
				"Terraform cannot take a trigger from a change that is deferred."), q.addr.String())})
			read.add(failure)
			return
		}
		if len(changes) == 0 && len(target.report.Gaps) == 0 {
			r.addDiags([]diagnostic{newDiagnostic(errorAt(trigger.Range(), "Invalid replace_triggered_by reference",
				"There is no such instance of %s to take a change from.", trigger.Target.Name), q.addr.String())})
			read.add(failure)
			return
		}
		for _, change := range changes {
			if diags := r.checkTriggerPath(target, change, path, at.repeat); diags.HasErrors() {
				r.addDiags([]diagnostic{newDiagnostic(diags[0], q.addr.String())})
				read.add(failure)
				return
			}
			if r.fires(change, path, at.repeat) {
				q.maybe = change.Maybe && (q.maybe || q.forced == plan.NoReason)
				q.forced = plan.ReplaceByTriggers
				q.gaps = plan.JoinGaps(q.gaps, change.Gaps...)
				return
			}
		}
		q.gaps = plan.JoinGaps(q.gaps, target.report.Gaps...)
	}
}

// changesIn returns the changes of a block within one module instance.
func changesIn(report *plan.Resource, module addr.Module) []*plan.Change {
	return equalRange(report.Changes, func(c *plan.Change) int { return c.Addr.Module.Compare(module) })
}

// changesOf narrows such changes to those of one key.
func changesOf(changes []*plan.Change, key addr.Key) []*plan.Change {
	return equalRange(changes, func(c *plan.Change) int { return c.Addr.Key.Compare(key) })
}

func equalRange(changes []*plan.Change, compare func(*plan.Change) int) []*plan.Change {
	start, _ := slices.BinarySearchFunc(changes, 0, func(c *plan.Change, _ int) int { return compare(c) })
	length, _ := slices.BinarySearchFunc(changes[start:], 0, func(c *plan.Change, _ int) int { return 2*compare(c) - 1 })
	return changes[start : start+length]
}

// canTrigger reports whether a change is of a kind that replace_triggered_by heeds.
func (e *env) canTrigger(change *plan.Change) bool {
	creates := change.Action == plan.Create && e.Config.Options.Dialect.Has(dialect.TriggersOnCreate)
	return change.Deposed == "" && (creates || change.Action == plan.Update || change.Action.IsReplace())
}

// checkTriggerPath finds an attribute that a trigger names and its target lacks.
func (e *env) checkTriggerPath(target *node, change *plan.Change, steps []config.Step, r repeat) hcl.Diagnostics {
	if target.schema() == nil || !e.Config.Options.Dialect.Has(dialect.TriggerPathsChecked) || !e.isTofu() && !e.canTrigger(change) {
		return nil
	}
	return target.schema().Block.CheckTraversal(r.traversal(steps))
}

func (r repeat) traversal(steps []config.Step) hcl.Traversal {
	traversal := make(hcl.Traversal, len(steps))
	for i, step := range steps {
		traversal[i] = r.traverser(step)
	}
	return traversal
}

// fires reports whether a change can trigger and, if there is a path, alters what
// is there. The path is strict: a dot does not reach into a map, nor brackets into an object. For
// Terraform, a change of sensitivity is enough.
func (e *env) fires(change *plan.Change, steps []config.Step, r repeat) bool {
	if !e.canTrigger(change) {
		return false
	}
	if len(steps) == 0 {
		return true
	}
	path := addr.PathOf(r.traversal(steps))
	at := func(object cty.Value) cty.Value {
		if e.isTofu() {
			object, _ = object.UnmarkDeep()
		}
		part, _ := path.Apply(object)
		return part
	}
	before, after := at(change.Before), at(change.After)
	if before == cty.NilVal || after == cty.NilVal {
		return (before == cty.NilVal) != (after == cty.NilVal)
	}
	return !before.RawEquals(after)
}
