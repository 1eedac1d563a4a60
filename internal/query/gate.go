package query

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/view/render"
)

// A Gate lists the kinds of change that must not pass unseen.
type Gate []string

// GateKinds are those that a Gate may list.
var GateKinds = []string{"destroy", "replace", "update", "create", "data-loss", "assumed"}

// ParseGate reads a list with commas.
func ParseGate(list string) (Gate, error) {
	var gate Gate
	for kind := range strings.SplitSeq(list, ",") {
		kind = strings.TrimSpace(kind)
		if !slices.Contains(GateKinds, kind) {
			return nil, fmt.Errorf("want a list of %s", strings.Join(GateKinds, ", "))
		}
		gate = append(gate, kind)
	}
	return gate, nil
}

// Stops says, in a line each, what a plan does or may do that the gate lists. What is pending does not count.
func (g Gate) Stops(p *plan.Plan) (lines []string) {
	note := func(subject string, kinds ...string) {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind string) bool { return !slices.Contains(g, kind) })
		if len(kinds) > 0 {
			lines = append(lines, strings.Join(kinds, ", ")+": "+render.Printable(p.Secrets.Mask(subject)))
		}
	}
	for _, r := range p.Resources {
		for _, c := range r.Changes {
			if !c.Pending {
				note(c.Addr.String(), kindsOf(c)...)
			}
		}
		switch {
		case r.Deferred != "" || len(r.DeferredChanges) > 0:
			note(r.Block.String()+" is deferred", GateKinds...)
		case r.Incomplete:
			note(r.Block.String()+" may have other instances", "create")
		}
	}
	for _, gap := range p.Gaps {
		if gap.Opaque {
			note(gap.String(), GateKinds...)
		} else {
			note(gap.String(), "assumed")
		}
	}
	for _, caveat := range p.Caveats {
		note(caveat, "assumed")
	}
	return lines
}

func kindsOf(c *plan.Change) (kinds []string) {
	switch c.Action {
	case plan.Delete:
		kinds = []string{"destroy"}
	case plan.DeleteThenCreate, plan.CreateThenDelete:
		kinds = []string{"replace"}
	case plan.Create, plan.ForgetThenCreate, plan.CreateThenForget:
		kinds = []string{"create"}
	case plan.Update:
		kinds = []string{"update"}
	case plan.NoOp, plan.Read, plan.Forget:
	}
	// What may be replaced may as well be only updated, if it changes at all.
	if c.Maybe && (c.Action == plan.NoOp || c.Action.IsReplace()) {
		kinds = append(kinds, "update")
	}
	if c.MayReplace && !c.Action.IsReplace() {
		kinds = append(kinds, "replace")
	}
	if (c.Action.Destroys() || c.MayReplace) && render.HoldsData(c.Addr.Resource.Type) {
		kinds = append(kinds, "data-loss")
	}
	return kinds
}
