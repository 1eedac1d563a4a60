package render_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/view/render"
)

func TestTheOldSideMayBeUnknown(t *testing.T) {
	o := &plan.Output{Name: "id", Action: plan.Update, Before: cty.UnknownVal(cty.String), After: cty.StringVal("b")}
	before, after := render.OutputSides(o, nil)
	if before != "id = (known after apply)\n" || after != "id = \"b\"\n" {
		t.Errorf("got %q and %q", before, after)
	}
}
