package deploy_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

const name = "main.tfdeploy.hcl"

var variables = []string{"a", "b"}

func read(t testing.TB, dir string, texts map[string]string, last *deploy.Set) (*deploy.Set, source.FS) {
	t.Helper()
	lab.Check(t, lab.WriteFiles(dir, texts))
	disk := vfs.NewDisk(vfs.Options{Base: dir})
	return deploy.Read(disk, dir, last), disk
}

// describe has a line for each input of the deployment dev, then for each problem.
func describe(set *deploy.Set, disk source.FS) (lines []string) {
	values := set.Evaluate(disk, "dev", variables)
	for _, name := range slices.Sorted(maps.Keys(values.Inputs)) {
		in, text := values.Inputs[name], "failed"
		if !in.Failed {
			value, marks := in.Value.UnmarkDeep()
			if text = "unknown"; value.IsWhollyKnown() {
				text = string(hclwrite.TokensForValue(value).Bytes())
			}
			var labels []string
			for mark := range marks {
				labels = append(labels, fmt.Sprint(", ", mark))
			}
			slices.Sort(labels)
			text += strings.Join(labels, "")
		}
		if in.Stale {
			text += ", stale"
		}
		lines = append(lines, name+" = "+text)
	}
	if values.Destroy {
		lines = append(lines, "destroy")
	}
	for _, p := range slices.Concat(set.Problems, values.Problems) {
		line, _ := p.Range.Position()
		lines = append(lines, fmt.Sprintf("%s at %d: %s", p.Severity, line, p.Summary))
	}
	return lines
}

const outside = `store "varset" "keys" { id = "x" }
identity_token "aws" { audience = ["y"] }
upstream_input "net" { type = "stack" }
`

func dev(inputs string) string { return "deployment \"dev\" {\n  inputs = " + inputs + "\n}\n" }

func TestInputs(t *testing.T) {
	for title, c := range map[string]struct{ text, want string }{
		"locals and functions": {
			dev(`{ a = local.loud, "b" = [1] }`) + "locals {\n loud = upper(local.word)\n word = file(\"word\")\n}",
			`a = "HI"|b = [1]`,
		},
		"a whole object":  {dev(`merge(local.all, { b = 2 })`) + `locals { all = { a = 1 } }`, "a = 1|b = 2"},
		"no inputs":       {`deployment "dev" { destroy = true }`, "destroy"},
		"byte order mark": {"\uFEFF" + dev(`{ a = 1 }`), "a = 1"},
		"what does not bear on a plan": {
			"deployment \"dev\" {\n deployment_group = deployment_group.g\n import = true\n}\ndeployment_group \"g\" {}\npublish_output \"o\" { value = deployment.dev.o }", "",
		},
		"stores and tokens are missing and sensitive": {
			dev(`{ a = "x${store.varset.keys.stable.A}", b = identity_token.aws.jwt }`) + outside,
			"a = unknown, sensitive, store.varset.keys is kept by HCP Terraform|b = unknown, identity_token.aws is issued by HCP Terraform, sensitive",
		},
		"an upstream input is only missing": {
			dev(`{ a = [for id in local.ids : id], b = 1 }`) + outside + `locals { ids = upstream_input.net.ids }`,
			"a = unknown, upstream_input.net comes from another stack|b = 1",
		},
		"a missing object might set anything": {
			dev(`merge({ a = 1 }, upstream_input.net.all)`) + outside,
			"a = unknown, upstream_input.net comes from another stack|b = unknown, upstream_input.net comes from another stack",
		},
		"an error spoils one input":  {dev(`{ a = 1 + "x", b = 1 }`), "a = failed|b = 1|Error at 2: Invalid operand"},
		"an undeclared variable":     {dev(`{ c = 1 }`), "Warning at 2: Value for undeclared variable"},
		"an undeclared store":        {dev(`{ a = store.varset.keys.A, b = store }`), "a = failed|b = failed|Error at 2: Reference to undeclared object|Error at 2: Reference to undeclared object"},
		"a reference of the stack's": {dev(`{ a = var.b }`), "a = failed|Error at 2: Invalid reference"},
		"a cycle":                    {dev(`{ a = local.x }`) + `locals { x = local.x }`, "a = failed|Error at 4: Cycle"},
		"no object":                  {dev(`"text"`), "a = failed|b = failed|Error at 2: Invalid inputs"},
		"a name twice":               {dev(`{ a = 1 }`) + dev(`{ a = 2 }`), "a = 1|Error at 4: Invalid deployment name"},
		"an unknown destroy":         {`deployment "dev" { destroy = upstream_input.net.done }` + "\n" + outside, "Error at 1: Invalid value for destroy"},
		"a misspelt argument":        {"deployment \"dev\" {\n input = { a = 1 }\n destory = true\n}", "Warning at 2: Unsupported argument|Warning at 3: Unsupported argument"},
		"a misspelt block":           {dev(`{ a = 1 }`) + `deploymnet "prod" {}`, "a = 1|Warning at 4: Unsupported block type"},
		"a file that never parsed":   {dev(`{ a = }`), "a = failed, stale|b = failed, stale|Error at 2: Invalid expression"},
	} {
		t.Run(title, func(t *testing.T) {
			got := strings.Join(describe(read(t, t.TempDir(), map[string]string{name: c.text, "word": "hi"}, nil)), "|")
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestFilesOfBothSyntaxesAreMerged(t *testing.T) {
	got := describe(read(t, t.TempDir(), map[string]string{
		name:              `locals { size = 3 }`,
		"z.tfdeploy.json": `{"deployment": {"dev": {"inputs": {"a": "${local.size + 1}"}}}}`,
	}, nil))
	if diff := cmp.Diff([]string{"a = 4"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheLastGoodTextStandsInWhereItNowIs(t *testing.T) {
	dir, text := t.TempDir(), dev(`{ a = 1 }`)
	good, _ := read(t, dir, map[string]string{name: text}, nil)
	if again, _ := read(t, dir, nil, good); again != good {
		t.Error("unchanged files were read anew")
	}
	broken, disk := read(t, dir, map[string]string{name: "locals {,\n" + text}, good)
	if got := describe(broken, disk); len(got) < 2 || got[0] != "a = 1, stale" || !strings.HasPrefix(got[1], "Error at 1") {
		t.Errorf("got %q", got)
	}
	if at := broken.Deployment("dev").Header; at.File.Text[at.Start:at.End] != `deployment "dev"` {
		t.Errorf("the header is at %q", at.File.Text[at.Start:at.End])
	}
}

func TestNoErrorQuotesAnInput(t *testing.T) {
	set, disk := read(t, t.TempDir(), map[string]string{name: dev(`{ a = tonumber("hunter2") }`)}, nil)
	if problems := set.Evaluate(disk, "dev", variables).Problems; len(problems) != 1 || strings.Contains(problems[0].Detail, "hunter2") {
		t.Errorf("got %v", problems)
	}
}

func FuzzDeployments(f *testing.F) {
	f.Add(dev(`{ a = local.x["k"], (local.x.k) = store.varset["keys"].B }`)+outside+`locals { x = { k = "b" } }`, "deployment {")
	dir := vfs.Real(f.TempDir())
	lab.Check(f, lab.WriteFiles(dir, map[string]string{name: ""}))
	f.Fuzz(func(_ *testing.T, first, second string) {
		var set *deploy.Set
		for _, text := range []string{first, second} {
			disk := vfs.NewDisk(vfs.Options{Base: dir, Allow: func(path string) bool { return source.Within(path, dir) }})
			view := vfs.NewOverlay(disk, map[string]string{filepath.Join(dir, name): text})
			set = deploy.Read(view, dir, set)
			for _, p := range slices.Concat(set.Problems, set.Evaluate(view, "dev", variables).Problems) {
				if p.Range.File != nil {
					p.Range.Position() // it panics if the range is not in the text
				}
			}
		}
	})
}
