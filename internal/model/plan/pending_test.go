package plan_test

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/schema"
	"planls/internal/view/render"
)

var (
	unknown = cty.UnknownVal(cty.String)
	text    = &schema.Attribute{Type: cty.String, Optional: true}
	thing   = &schema.Block{Attributes: map[string]*schema.Attribute{"id": text, "size": text, "zone": text}}
)

func object(id cty.Value, size string, zone cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{"id": id, "size": cty.StringVal(size), "zone": zone})
}

func change(name string, action plan.Action, after cty.Value) *plan.Change {
	instance := addr.Instance{Resource: addr.Resource{Mode: addr.Managed, Type: "thing", Name: name}}
	return &plan.Change{Addr: instance, Action: action, Schema: thing, Before: cty.NullVal(after.Type()), After: after}
}

func planOf(changes ...*plan.Change) *plan.Plan {
	p := &plan.Plan{}
	p.SetChanges(changes)
	return p
}

func TestOwnAndPendingChangesAddUpToThePlan(t *testing.T) {
	small, large := object(unknown, "small", unknown), object(unknown, "large", unknown)
	doubtful := change("doubtful", plan.Update, small)
	doubtful.Maybe = true
	base := planOf(change("same", plan.DeleteThenCreate, small), change("altered", plan.Create, small), doubtful)
	work := planOf(change("same", plan.DeleteThenCreate, small), change("altered", plan.Create, large),
		change("new", plan.Create, small), doubtful)
	base.Outputs = []*plan.Output{{Name: "a", Action: plan.Create, After: cty.True}, {Name: "b", Action: plan.Create, After: cty.True}}
	work.Outputs = []*plan.Output{{Name: "a", Action: plan.Create, After: cty.True}, {Name: "b", Action: plan.Create, After: cty.False}}

	marked := work.WithPending(base)
	own, pending := marked.Split()
	for got, want := range map[*plan.Plan]string{
		marked:  "2 to add, 1 may change, 1 output to change · pending: 1 to replace, 1 output to change",
		own:     "2 to add, 1 may change, 1 output to change",
		pending: "Pending: 1 to replace, 1 output to change",
	} {
		if summary := render.PlanSummary(got); summary != want {
			t.Errorf("got %q, want %q", summary, want)
		}
	}
	if len(own.Changes()) != 3 || len(pending.Changes()) != 1 || work.HasPending() {
		t.Errorf("%d own and %d pending changes, and the unmarked plan has some: %t",
			len(own.Changes()), len(pending.Changes()), work.HasPending())
	}
}

func TestABlockThatIsSplitKeepsItsUndecidedObjects(t *testing.T) {
	same := change("a", plan.Create, object(unknown, "small", unknown))
	work := planOf(same)
	work.Resources[0].Counts.Assumed = 2
	own, pending := work.WithPending(planOf(same)).Split()
	if got := own.Resources[0].Counts; got != (plan.Counts{Assumed: 2}) || pending.Resources[0].Counts != (plan.Counts{Create: 1}) {
		t.Errorf("the own part counts %+v, and the pending one %+v", got, pending.Resources[0].Counts)
	}
}

func TestAnAlterationShowsOnlyWhatTheWorkDoes(t *testing.T) {
	base := planOf(change("a", plan.Create, object(unknown, "the-old-secret", unknown)))
	base.Secrets = secret.NewSet([]string{"the-old-secret"})
	marked := planOf(change("a", plan.Create, object(unknown, "large", cty.StringVal("west")))).WithPending(base)

	got := render.Hover(marked, []*plan.Change{marked.Changes()[0].Alteration()})
	if !strings.Contains(got, `! size = (sensitive value)`+"\n"+`! zone = (known after apply) -> "west"`) || strings.Contains(got, " id ") {
		t.Errorf("got:\n%s", got)
	}
}

func TestMarkedPlansShareWhatThePlansShare(t *testing.T) {
	value := object(unknown, "small", unknown)
	marker := plan.NewMarker(planOf(change("a", plan.Create, value)))
	first := planOf(change("a", plan.Create, value))
	second := *first
	if marker.Mark(first).Resources[0] != marker.Mark(&second).Resources[0] {
		t.Error("an unchanged resource was marked anew")
	}
}
