package engine

// This file holds destroy = false, and a prevent_destroy that has to be evaluated.

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
)

// spareReplaced turns a replacement into one that forgets the old object, if the block asks for that.
func (s *resourceEval) spareReplaced(c *plan.Change) {
	switch {
	case !s.decl.SkipDestroy || !c.Action.IsReplace():
	case s.isTofu():
		c.Action = plan.ForgetThenCreate
	case s.prior != nil && s.prior.Tainted:
		c.Action = plan.CreateThenForget
	default:
		c.Gaps = plan.JoinGaps(c.Gaps, plan.Gap{
			Subject: "destroy = false", Reason: "spares a replaced object only if it is tainted, going by Terraform's source",
			Remedy: "Run a real plan to be sure.",
		})
	}
}

// sparesOrphan reports whether destroy = false spares an object that is to go, and the reason that the CLI gives.
func (r *run) sparesOrphan(o *moves.Object) (bool, plan.Reason) {
	inState := r.Config.Options.Dialect.Has(dialect.SkipDestroyInState)
	switch decl := r.node.resource(); {
	case decl != nil && decl.SkipDestroy && inState:
		return true, plan.ForgetBecauseConfigured
	case decl != nil && decl.SkipDestroy:
		return true, plan.NoReason
	case o.SkipDestroy && inState:
		return true, plan.ForgetBecauseRecorded
	default:
		return false, plan.NoReason
	}
}

// checkPreventDestroy evaluates prevent_destroy in each module instance, and holds the block's changes to it.
func (r *run) checkPreventDestroy(decl *config.Resource, changes []*plan.Change) {
	expr := decl.PreventDestroyIf
	if expr == nil || r.faulty || r.node.excluded {
		return
	}
	for _, in := range r.node.home.instances {
		at := slices.IndexFunc(changes, func(c *plan.Change) bool {
			return c.Addr.Module == in.addr && c.Action.Destroys() && c.Deposed == "" && !c.Maybe
		})
		if at < 0 {
			continue
		}
		destroyed, here := changes[at].Addr, site{in: in}
		id := cellID{module: in.addr, key: destroyed.Key, part: validatePart}
		r.need(id, here, r.read(reading{}, expr.Refs, here), nil, func(v *eval) *result {
			value, ok := v.value(expr, v.scope(expr.Refs))
			d, _ := digestOf(value)
			plain, _ := value.UnmarkDeep()
			prevents, err := convert.Convert(plain, cty.Bool)
			switch {
			case !ok || len(d.gaps) > 0:
			case err != nil || !prevents.IsKnown() || prevents.IsNull() || isSecret(value):
				return v.fail(expr.Range(), "Invalid prevent_destroy", "It must be true or false, known while planning, and no secret.")
			case prevents.True():
				return v.refuseDestroy(destroyed)
			}
			return &result{}
		})
	}
	r.settle()
}
