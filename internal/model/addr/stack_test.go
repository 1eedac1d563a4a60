package addr_test

import (
	"testing"

	"planls/internal/model/addr"
)

func TestAnAddressInAStackSplitsAtItsComponent(t *testing.T) {
	const text = `stack.a["x"].component.b["y"].module.c[0].component.d`
	target, err := addr.ParseStackTarget(text)
	if err != nil || target.String() != text || target.Resource.Type != "component" {
		t.Fatalf("got %v, %v", target, err)
	}
	component, within, ok := target.Module.Component()
	if !ok || component.String() != `stack.a["x"].component.b["y"]` || within.String() != "module.c[0]" {
		t.Errorf("got %s and %s", component, within)
	}
	if unknown := addr.Root.Child(addr.ComponentStep("b"), addr.AnyKey); unknown.String() != "component.b[*]" || unknown.IsExact() {
		t.Errorf("got %s", unknown)
	}
	for _, bad := range []string{"module.a", "stack.a.random_pet.b", "component"} {
		if _, err := addr.ParseStackTarget(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}
