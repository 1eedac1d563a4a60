package wire

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
)

// A Process sends only a Method, so this list is everything that planls can ask of a provider.
func TestNoCallApplies(t *testing.T) {
	harmless := regexp.MustCompile(`^/tfplugin[56]\.Provider/(Get\w*Schemas?|Validate\w+|PrepareProviderConfig|Configure(Provider)?|Upgrade\w+|` +
		`PlanResourceChange|(Import|Move)ResourceState|Read(Resource|DataSource)|(Open|Close)EphemeralResource|CallFunction)$`)
	for m := range methods {
		for _, protocol := range []int{5, 6} {
			if path := Method(m).Path(protocol); !harmless.MatchString(path) {
				t.Errorf("%s is not known to be harmless", path)
			}
		}
	}
}

func TestEqualRequestsAreEqualBytes(t *testing.T) {
	stored := provider.Stored{Flat: map[string]string{"a": "1", "b": "", "c": "3", "d": "4"}}
	first := UpgradeRequest("thing", stored)
	for range 20 {
		if !bytes.Equal(UpgradeRequest("thing", stored).Body, first.Body) {
			t.Fatal("the encoding varies")
		}
	}
}

func TestValueOfTheWrongTypeIsNotSent(t *testing.T) {
	if CallRequest("f", []Typed{{cty.EmptyObjectVal, cty.Number}}).Err == nil {
		t.Error("no error")
	}
}

func TestPathKeepsZeroAndEmptyKeys(t *testing.T) {
	path := message(nil).with(1, message(nil).withText(1, "a")).with(1, message(nil).withInteger(3, 0)).with(1, []byte{2<<3 | 2, 0})
	if got, want := decodePath(path), cty.GetAttrPath("a").IndexInt(0).IndexString(""); !got.Equals(want) {
		t.Errorf("path = %#v", got)
	}
}

func FuzzResponse(f *testing.F) {
	f.Add([]byte(message(nil).with(4, message(nil).withInteger(1, 1).withText(2, "summary"))))
	f.Add([]byte{0x0a, 0xff})
	f.Fuzz(func(t *testing.T, body []byte) {
		response := Response{Plan, body}
		if diags := response.Diagnostics(); len(diags) > len(body)/2 {
			t.Errorf("%d diagnostics in %d bytes", len(diags), len(body))
		}
		if resource, err := DecodeResource(body, 6); err == nil && resource.Block == nil {
			t.Error("a schema with no block")
		}
	})
}
