package engine

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// removedStacks evaluates where a removed block for an embedded stack points, for each of its instances.
// It returns nil for any other call, and if the pass is cancelled.
func (r *run) removedStacks(decl *config.Call, in *instance, x *expansion) []*result {
	if decl.Stack == nil || decl.Stack.Removal == nil {
		return nil
	}
	from, targets := decl.Stack.Removal.From, make([]*result, len(x.repeats))
	for i, repeat := range x.repeats {
		at := site{in, repeat}
		t := r.need(cellID{module: in.addr, key: repeat.key}, at, r.read(reading{}, from.Refs, at), nil, func(v *eval) *result {
			return v.removalTarget(decl.Stack.Removal, v.scope(from.Refs))
		})
		if !r.settle() {
			return nil
		}
		targets[i] = t.result
	}
	return targets
}

// removalTarget evaluates the from of a removed block. A key that is not known yet is addr.AnyKey.
func (v *eval) removalTarget(removal *config.Removal, ctx *hcl.EvalContext) *result {
	var traversal hcl.Traversal
	open := map[int]bool{}
	names := 0
	for _, step := range removal.Path {
		if step.Key == nil {
			traversal = append(traversal, step.Fixed)
			if addr.StepName(step.Fixed) != "" {
				names++
			}
			continue
		}
		key, ok := v.value(&config.Expr{Expression: step.Key}, ctx)
		switch d, _ := digestOf(key); {
		case !ok:
			return failure
		case isSecret(key):
			return v.fail(step.Key.Range(), "Invalid 'from' attribute", "The key of an instance cannot be sensitive or ephemeral.")
		case len(d.gaps) > 0: // nothing is destroyed on a guess
			return missing(d.gaps...)
		case !key.IsKnown():
			open[names/2-1] = true
		default:
			traversal = append(traversal, hcl.TraverseIndex{Key: key})
		}
	}
	target, err := addr.StackTargetOf(traversal)
	if err != nil {
		return v.fail(removal.From.Range(), "Invalid 'from' attribute", "%s.", sentence(err))
	}
	steps := target.Module.Steps()
	for i := range open {
		steps[i].Key = addr.AnyKey
	}
	r := &result{target: addr.Root.Join(steps)}
	r.sum = sum.Of(r.target.String())
	return r
}

// Components lists the instances of a stack's components, as of the last plan that was finished.
func (e *Engine) Components() []*Component {
	var all []*Component
	for _, n := range e.graph.all {
		for _, c := range n.components {
			if c.Removed && c.node.home.instances[0].place.removal == nil && c.Addr.IsExact() {
				f := e.graph.lookUpModule(c.Addr.Parent())
				c.Stranded = f.in == nil && f.unsure == nil
			}
			all = append(all, c)
		}
	}
	return all
}

// Unsure reports whether a block that could not be evaluated may claim an instance of a component.
// If that is for want of something, and not for an error, gaps says what.
func (e *Engine) Unsure(at addr.Module) (unsure bool, gaps []plan.Gap) {
	why := e.graph.lookUpModule(at.Parent()).unsure
	if m := e.graph.modules[at.Parent().Static()]; m != nil && m.named[at.Last().Name] != nil {
		if x := m.named[at.Last().Name].whyUnexpanded(at.Parent()); x != nil {
			why = x
		}
	}
	for _, n := range e.graph.all {
		if decl, ok := n.decl.(*config.Call); ok && decl.Diags.HasErrors() { // the fault may be in its name
			why = failure
		} else if ok && decl.Stack.Removal != nil && n.module.Join(decl.Stack.Removal.Target.Steps()).Contains(at.Static()) {
			why = worse(why, n.whyAnyUnexpanded())
		}
	}
	if why == nil {
		return e.status.mayHideBlocks, nil
	}
	return true, why.gaps
}

// whyUnexpanded says why a component has no instances in an instance of its stack, or returns nil if it has.
func (n *node) whyUnexpanded(stack addr.Module) *result {
	if x := n.expansions[stack]; x != nil && x.expansion == nil {
		return x
	} else if x == nil && n.faulty {
		return failure
	}
	return nil
}

// whyAnyUnexpanded says why not all that a removed block removes is known, or returns nil if it is.
func (n *node) whyAnyUnexpanded() (why *result) {
	for _, in := range n.home.instances {
		why = worse(why, n.whyUnexpanded(in.addr))
	}
	for _, c := range n.components {
		if c.Blocked {
			why = worse(why, c.result.outputs)
		}
	}
	if n.kind == callNode {
		why = cmp.Or(n.child.unexpanded...)
		for _, inner := range n.child.nodes {
			if inner.kind == componentNode || inner.kind == callNode {
				why = worse(why, inner.whyAnyUnexpanded())
			}
		}
	}
	return why
}
