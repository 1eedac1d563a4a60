package diff

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
)

// rules returns a change to some blocks of a set. A saved plan or a state holds the set as a tuple.
func rules(size, changed int, collect func([]cty.Value) cty.Value) *plan.Change {
	side := func(shift int) cty.Value {
		all := make([]cty.Value, size)
		for i := range all {
			port := i
			if i%(size/changed) == 0 {
				port += shift
			}
			all[i] = cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(fmt.Sprint("rule-", i)), "port": cty.NumberIntVal(int64(port))})
		}
		return cty.ObjectVal(map[string]cty.Value{"set": collect(all)})
	}
	return &plan.Change{Action: plan.Update, Schema: everything, Before: side(0), After: side(10000)}
}

func TestEveryElementOfABigSetFindsItsPartner(t *testing.T) {
	set := Clear(rules(300, 300, cty.SetVal), nil).Child("set")
	for _, element := range set.Children {
		if element.Op != Update || element.Child("name").Op != Keep {
			t.Fatalf("element %d is not paired with its namesake", element.From)
		}
	}
	if len(set.Children) != 300 {
		t.Errorf("got %d elements", len(set.Children))
	}
}

// BenchmarkSet tells pairing apart from cty's cost: it sorts a set whenever that is read.
func BenchmarkSet(b *testing.B) {
	for _, from := range []struct {
		name    string
		collect func([]cty.Value) cty.Value
	}{{"saved", cty.TupleVal}, {"live", cty.SetVal}} {
		for _, size := range []int{500, 5000} {
			for _, changed := range []int{10, size} {
				b.Run(fmt.Sprintf("%s/elements=%d/changed=%d", from.name, size, changed), func(b *testing.B) {
					c := rules(size, changed, from.collect)
					for b.Loop() {
						Clear(c, nil)
					}
				})
			}
		}
	}
}
