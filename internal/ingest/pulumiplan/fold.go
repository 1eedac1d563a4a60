package pulumiplan

import (
	"cmp"
	"slices"

	"planls/internal/model/plan"
)

// The operations that bear on a change.
const (
	opSame              = "same"
	opCreate            = "create"
	opUpdate            = "update"
	opDelete            = "delete"
	opReplace           = "replace"
	opCreateReplacement = "create-replacement"
	opDeleteReplaced    = "delete-replaced"
	opRead              = "read"
	opReadReplacement   = "read-replacement"
	opDiscard           = "discard"
	opDiscardReplaced   = "discard-replaced"
	opImport            = "import"
	opImportReplacement = "import-replacement"
)

// idleOps change no resource by themselves.
var idleOps = []string{opSame, "refresh", "diff", "extend-parameterize", "remove-pending-replace"}

var knownOps = append([]string{
	opCreate, opUpdate, opDelete, opReplace, opCreateReplacement, opDeleteReplaced, opRead, opReadReplacement,
	opDiscard, opDiscardReplaced, opImport, opImportReplacement,
}, idleOps...)

// An outcome is all that happens to one object: its steps, folded into one.
type outcome struct {
	step
	action    plan.Action
	importing bool
	// leftover says that the object was replaced by an earlier update, which did not get to delete it.
	leftover bool
	// unknownOp is an operation that this package does not know.
	unknownOp string
}

// leaves reports whether the program no longer makes the object.
func (f outcome) leaves() bool { return f.action == plan.Delete || f.action == plan.Forget }

// outcomes returns those of all resources, in the order of their first steps.
func (p *Preview) outcomes() []outcome {
	var order []urn
	byURN, owner := map[urn][]step{}, p.owners()
	for _, s := range p.steps {
		name := owner(s)
		if byURN[name] == nil {
			order = append(order, name)
		}
		byURN[name] = append(byURN[name], s)
	}
	var all []outcome
	for _, name := range order {
		if !name.isDefaultProvider() {
			all = append(all, p.fold(byURN[name])...)
		}
	}
	return all
}

// owners returns a function that gives the resource of which a step is part. If one is renamed by an
// alias and also replaced, the removal of its old object is listed under the old URN.
func (p *Preview) owners() func(step) urn {
	type identity struct {
		name urn
		id   string
	}
	replacedBy := map[identity]urn{}
	for _, s := range p.steps {
		if s.Op == opReplace && s.Old != nil {
			replacedBy[identity{s.Old.URN, s.Old.ID}] = s.URN
		}
	}
	return func(s step) urn {
		if !removesReplaced(s.Op) || s.Old == nil {
			return s.URN
		}
		return cmp.Or(replacedBy[identity{s.URN, s.Old.ID}], s.URN)
	}
}

func removesReplaced(op string) bool { return op == opDeleteReplaced || op == opDiscardReplaced }

// fold returns the outcome of a resource's current object, if it has one, and those of the others.
func (p *Preview) fold(steps []step) []outcome {
	find := func(ops ...string) int {
		return slices.IndexFunc(steps, func(s step) bool { return slices.Contains(ops, s.Op) })
	}
	var f outcome
	removal := -1 // the step that is part of f, among those that remove an object
	switch replace, created := find(opReplace), find(opCreateReplacement, opImportReplacement, opReadReplacement); {
	case replace >= 0:
		f.step = steps[replace]
		removal = slices.IndexFunc(steps, func(s step) bool {
			return removesReplaced(s.Op) && (s.Old == nil || f.Old == nil || s.Old.ID == f.Old.ID)
		})
		f.action = replacement(f.Old, removal >= 0 && removal < replace)
		if created >= 0 && f.ReplaceReasons == nil { // as when it is deleted for the sake of a dependency
			f.ReplaceReasons = steps[created].ReplaceReasons
		}
		if removal >= 0 && steps[removal].Op == opDiscardReplaced {
			f.action = plan.ForgetThenCreate
		}
	case find(opCreateReplacement) >= 0 && p.failed: // it stopped half way through the steps
		f = outcome{step: steps[created], action: replacement(steps[created].Old, false)}
	case find(opCreate, opCreateReplacement) >= 0:
		f = outcome{step: steps[find(opCreate, opCreateReplacement)], action: plan.Create}
	case find(opUpdate) >= 0:
		f = outcome{step: steps[find(opUpdate)], action: plan.Update}
	case find(opRead, opReadReplacement) >= 0:
		// Every preview reads these again. Pulumi counts a read only if it finds something new.
		f.step = steps[find(opRead, opReadReplacement)]
		if p.summary[opRead] > 0 {
			f.action = plan.Read
		}
	case find(opSame, opImport, opImportReplacement) >= 0:
		f.step = steps[find(opSame, opImport, opImportReplacement)]
	}
	f.importing = find(opImport, opImportReplacement) >= 0
	if i := slices.IndexFunc(steps, func(s step) bool { return !slices.Contains(knownOps, s.Op) }); i >= 0 {
		f.unknownOp = cmp.Or(steps[i].Op, "(none)")
		if f.URN == "" {
			f.step = steps[i]
		}
	}

	var all []outcome
	if f.URN != "" {
		all = append(all, f)
	}
	for i, s := range steps {
		if i != removal && slices.Contains([]string{opDelete, opDeleteReplaced, opDiscard, opDiscardReplaced}, s.Op) {
			all = append(all, p.removal(s, len(all) > 0))
		}
	}
	return all
}

// replacement returns the kind of a replacement. Without its steps, the order shows in the old object,
// which the engine marks when it is to be deleted first.
func replacement(old *object, deletedFirst bool) plan.Action {
	switch {
	case old != nil && (old.RetainOnDelete || old.External):
		return plan.ForgetThenCreate
	case deletedFirst || old != nil && old.PendingReplacement:
		return plan.DeleteThenCreate
	}
	return plan.CreateThenDelete
}

func (p *Preview) removal(s step, another bool) outcome {
	f := outcome{step: s, action: plan.Delete, leftover: another || s.Old != nil && s.Old.Delete}
	switch {
	case s.Op == opDiscard || s.Op == opDiscardReplaced || s.Old != nil && s.Old.RetainOnDelete:
		f.action = plan.Forget
	case s.Op == opDeleteReplaced && !f.leftover && p.failed:
		f.action = plan.DeleteThenCreate // the preview stopped before the rest
	}
	return f
}

// addsUp reports whether the outcomes agree with Pulumi's own summary.
func (p *Preview) addsUp(outcomes []outcome) bool {
	counts := map[string]int{}
	for _, f := range outcomes {
		counts[f.Op]++
		if f.importing && f.Op == opUpdate {
			counts[opImport]++
		}
	}
	return p.summary == nil || !slices.ContainsFunc([]string{opCreate, opUpdate, opDelete, opReplace, opImport}, func(op string) bool {
		return counts[op] != p.summary[op]
	})
}
