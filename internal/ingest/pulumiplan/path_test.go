package pulumiplan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
)

// paths gives the steps of each path. One that has none does not parse, and is one key.
var paths = map[string][]any{
	`a`:                            {"a"},
	`a-b c`:                        {"a-b c"},
	`a.b`:                          {"a", "b"},
	`a.0`:                          {"a", "0"},
	`a[0].b`:                       {"a", 0, "b"},
	`a[10][200]`:                   {"a", 10, 200},
	`a.[0]`:                        {"a", 0},
	`a[*].b`:                       {"a", "*", "b"},
	`tags["app.example.com/name"]`: {"tags", "app.example.com/name"},
	`["root.key"][1]`:              {"root.key", 1},
	`a["say \"hi\"]"].b`:           {"a", `say "hi"]`, "b"},
	`a["c:\dir"]`:                  {"a", `c:\dir`},
	`a[""]`:                        {"a", ""},

	``: nil, `.a`: nil, `a.`: nil, `a..b`: nil, `[0]`: nil, `a[`: nil, `a[]`: nil, `a[1`: nil, `a[-1]`: nil, `a[+1]`: nil,
	`a[99999999999999999999]`: nil, `a["b`: nil, `a["b"`: nil, `a["b"c]`: nil, `a["b\"]`: nil, `rules[no.index]and/so.on`: nil,
	"a" + strings.Repeat(".a", maxSteps): nil,
}

func stepsOf(path cty.Path) []any {
	var steps []any
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			steps = append(steps, step.Name)
		case cty.IndexStep:
			index, _ := step.Key.AsBigFloat().Int64()
			steps = append(steps, int(index))
		}
	}
	return steps
}

func TestParsePath(t *testing.T) {
	for text, want := range paths {
		if want == nil {
			want = []any{text}
		}
		if difference := cmp.Diff(want, stepsOf(parsePath(text))); difference != "" {
			t.Errorf("%s:\n%s", text, difference)
		}
	}
}

// FuzzPath holds that any text gives a path that starts with a key, and that spelling the path out
// with every key quoted gives it back.
func FuzzPath(f *testing.F) {
	for text := range paths {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		steps := stepsOf(parsePath(text))
		if _, named := steps[0].(string); !named || len(steps) > maxSteps {
			t.Fatalf("%q gives %q", text, steps)
		}
		var spelled strings.Builder
		for _, step := range steps {
			switch key, named := step.(string); {
			case !named:
				fmt.Fprintf(&spelled, "[%d]", step)
			case strings.HasSuffix(key, `\`):
				return // the syntax cannot quote such a key
			default:
				spelled.WriteString(`["` + strings.ReplaceAll(key, `"`, `\"`) + `"]`)
			}
		}
		if again := stepsOf(parsePath(spelled.String())); !cmp.Equal(steps, again) {
			t.Fatalf("%q gives %q, but %s gives %q", text, steps, &spelled, again)
		}
	})
}

func TestAKeyWithDotsNeedsNoQuotes(t *testing.T) {
	object := func(name string, value cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{name: value}) }
	notes := object("notes", cty.TupleVal([]cty.Value{object("example.com/owner", object("a.b", cty.True))}).Mark("secret"))
	for text, want := range map[string]cty.Path{
		"notes[0].example.com/owner":     cty.GetAttrPath("notes").IndexInt(0).GetAttr("example.com/owner"),
		"notes[0].example.com/owner.a.b": cty.GetAttrPath("notes").IndexInt(0).GetAttr("example.com/owner").GetAttr("a.b"),
		"notes[0].absent.key":            cty.GetAttrPath("notes").IndexInt(0).GetAttr("absent").GetAttr("key"),
	} {
		if got := pathIn(text, cty.EmptyObjectVal, notes); !got.Equals(want) {
			t.Errorf("%s: got %#v", text, got)
		}
	}
}
