package addr_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"planls/internal/model/addr"
)

// ordered is in the order of a printed plan.
var ordered = []string{
	`data.z.z`,
	`a.a`,
	`a.a[2]`,
	`a.a[10]`,
	`a.a[""]`,
	`a.a["10"]`,
	`a.a["2"]`,
	`a.b`,
	`b.a`,
	`module.a.z.z`,
	`module.a[2].a.a`,
	`module.a[10].a.a`,
	`module.a["k"].data.a.a`,
	`module.b.a.a`,
	`module.a.module.z.a.a`,
	`module.b.module.a.a.a`,
}

func instance(t *testing.T, text string) addr.Instance {
	t.Helper()
	i, err := addr.ParseInstance(text)
	if err != nil {
		t.Fatal(err)
	}
	return i
}

func TestOrder(t *testing.T) {
	for i, a := range ordered {
		for j, b := range ordered {
			if got := instance(t, a).Compare(instance(t, b)); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s: got %d", a, b, got)
			}
		}
	}
}

func TestPrinting(t *testing.T) {
	for text, want := range map[string]string{
		`module.a[0]`:             "",
		`ephemeral.a.b["é"]`:      "",
		`a.b["\"\\\n\r\t"]`:       "",
		`a.b["$${x} %%{y} $ %"]`:  "",
		`a.b["\u0001\U000e0001"]`: "",
		`a.b["\u0041"]`:           `a.b["A"]`,
		`a . b [ 1.0 ]`:           `a.b[1]`,
		`resource.a.b`:            `a.b`,
	} {
		if got, err := addr.ParseTarget(text); err != nil || got.String() != cmp.Or(want, text) {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for text, want := range map[string]string{
		``:          "invalid address",
		`a`:         "a type and a name",
		`data.a`:    "a type and a name",
		`module`:    "module's name",
		`module[0]`: "module's name",
		`module.a`:  "names a module",
		`a.b.c`:     "unexpected text",
		`a.b[0][1]`: "unexpected text",
		`a.b[1.5]`:  "whole number",
		`a.b[1e40]`: "whole number",
		`a.b[-1]`:   "invalid address",
		`a.b[k]`:    "invalid address",
	} {
		if _, err := addr.ParseInstance(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	if _, err := addr.ParseModule("module.a.b.c"); err == nil {
		t.Error("a resource was read as a module")
	}
}

func TestTargetContains(t *testing.T) {
	for _, tt := range []struct {
		target, instance string
		want             bool
	}{
		{`a.b`, `a.b["k"]`, true},
		{`a.b[0]`, `a.b[0]`, true},
		{`a.b[0]`, `a.b[1]`, false},
		{`a.b[0]`, `a.b`, false},
		{`a.b`, `data.a.b`, false},
		{`a.b`, `module.m.a.b`, false},
		{`module.m`, `module.m[1].module.n.a.b`, true},
		{`module.m[0]`, `module.m[1].a.b`, false},
		{`module.m`, `a.b`, false},
		{`module.m.module.n`, `module.m.a.b`, false},
		{`module.m.module.n`, `module.m[0].module.n.a.b`, false},
		{`module.m.a.b`, `module.m[0].a.b`, false},
	} {
		target, err := addr.ParseTarget(tt.target)
		if got := target.Contains(instance(t, tt.instance)); err != nil || got != tt.want {
			t.Errorf("%s contains %s: got %v, %v", tt.target, tt.instance, got, err)
		}
	}
}

func TestModule(t *testing.T) {
	i := instance(t, `module.a[0].module.b["k"].c.d[1]`)
	m := i.Module
	if got := i.Block().String(); got != "module.a.module.b.c.d" {
		t.Errorf("Block: got %s", got)
	}
	if addr.Root.Join(m.Steps()) != m || m.Ancestor(1) != m.Parent() || m.Ancestor(5) != m || !m.Ancestor(0).IsRoot() {
		t.Errorf("the steps of %s do not lead back to it", m)
	}
	if !addr.Root.Contains(m) || !m.Contains(m) || m.Contains(m.Parent()) || m.Static().Contains(m) {
		t.Errorf("Contains is wrong about %s", m)
	}
}

func TestParseProvider(t *testing.T) {
	for source, want := range map[string]string{
		"aws":                     "example.com/hashicorp/aws",
		"terraform":               "terraform.io/builtin/terraform",
		"DataDog/datadog":         "example.com/datadog/datadog",
		"Example.ORG:8443/a/b":    "example.org:8443/a/b",
		"":                        "",
		"a b/c":                   "",
		"example.org/too/far/off": "",
	} {
		if got, err := addr.ParseProvider(source, "example.com"); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %s, %v", source, got, err)
		}
	}
}

func TestParseProviderConfig(t *testing.T) {
	for text, valid := range map[string]bool{
		`provider["example.com/a/b"]`:                    true,
		`module.m.provider["example.com/a/b"].west["k"]`: true,
		`provider.aws`:                    false,
		`provider[0]`:                     false,
		`other["example.com/a/b"]`:        false,
		`provider["example.com/a/b"].c.d`: false,
	} {
		if got, err := addr.ParseProviderConfig(text); (err == nil) != valid || valid && got.String() != text {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
}

// FuzzTarget checks that printing undoes parsing, and that the order is a strict one.
func FuzzTarget(f *testing.F) {
	for i := 1; i < len(ordered); i++ {
		f.Add(ordered[i-1], ordered[i])
	}
	f.Add(`a.b["$${"]`, `a.b["\u0024\u0024\u007b"]`)
	f.Add("module.\xe80.", "0")
	f.Fuzz(func(t *testing.T, first, second string) {
		var both []addr.Instance
		for _, text := range []string{first, second} {
			target, err := addr.ParseTarget(text)
			// After "resource.", a type may be a word that otherwise begins another kind of address.
			if err != nil || slices.Contains([]string{"data", "ephemeral", "module", "resource"}, target.Resource.Type) {
				continue
			}
			if again, err := addr.ParseTarget(target.String()); err != nil || again != target {
				t.Fatalf("%q prints as %q, which reads as %q, %v", text, target, again, err)
			}
			both = append(both, addr.Instance(target))
		}
		if len(both) == 2 {
			if a, b := both[0], both[1]; a.Compare(b) != -b.Compare(a) || (a.Compare(b) == 0) != (a == b) {
				t.Fatalf("%s and %s compare as %d and %d", a, b, a.Compare(b), b.Compare(a))
			}
		}
	})
}
