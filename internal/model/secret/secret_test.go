package secret_test

import (
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/secret"
)

func TestMask(t *testing.T) {
	const x = secret.Placeholder
	set := secret.NewSet([]string{"", "ab", "hunter2", "hunter2000", "2000-and-on", `q"uo<te`, "first line of a key\nsecond line of a key\n"})
	for text, want := range map[string]string{
		"":                                  "",
		"ab":                                x,
		"a cab":                             "a cab",
		"hunter2, hunter2":                  x + ", " + x,
		"<hunter2000>":                      "<" + x + ">",
		"hunter2000-and-on!":                x + "!",
		`said "q\"uo<te"`:                   `said "` + x + `"`,
		`{"k":"q\"uo\u003cte"}`:             `{"k":"` + x + `"}`,
		"Basic aHVudGVyMg==":                "Basic " + x,
		"echo eCBodW50ZXIy | sh":            "echo " + x + " | sh", // "x hunter2"
		"a=eCBodW50ZXIyIQ==&b=eHggb3Blbg==": "a=" + x + "&b=eHggb3Blbg==",
		"key: |\n  first line of a key":     "key: |\n  " + x,
	} {
		if got := set.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
		if got := set.RevealedBy(text); got != (text != want) {
			t.Errorf("RevealedBy(%q) = %t", text, got)
		}
	}
	if got := (*secret.Set)(nil).Mask("text"); got != "text" {
		t.Errorf("the nil set made %q", got)
	}
}

func TestAppendTakesOnlyWhatIsMarked(t *testing.T) {
	got := secret.Append(nil, cty.TupleVal([]cty.Value{
		cty.StringVal("public"),
		cty.SetVal([]cty.Value{cty.StringVal("member").Mark(marks.Sensitive)}),
		cty.TupleVal([]cty.Value{cty.NumberIntVal(1), cty.NumberIntVal(987654), cty.UnknownVal(cty.String)}).Mark(marks.Sensitive),
	}))
	if want := []string{"member", "987654"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
