package diff_test

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

func TestOnlyACopyOfASensitiveMapIsHiddenWhole(t *testing.T) {
	account := func(password string, admin bool, inner string) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{
			"password": cty.StringVal(password), "admin": cty.BoolVal(admin), "inner": cty.MapVal(map[string]cty.Value{inner: cty.Zero}),
		})
	}
	original := account("hunter2", true, "a")
	secrets := secret.NewSet(secret.Append(nil, original.Mark(marks.Sensitive)))
	for _, v := range []cty.Value{original, account("public", true, "a"), account("hunter2", false, "a"), account("hunter2", true, "b")} {
		tree := diff.ClearOutput(&plan.Output{Action: plan.Create, Before: cty.NullVal(v.Type()), After: v}, secrets)
		if hidden := tree.Kind == diff.Hidden; hidden != v.RawEquals(original) {
			t.Errorf("%#v: hidden = %t", v, hidden)
		}
	}
}
