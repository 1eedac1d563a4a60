package funcs

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

var dialects = []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}

// locals are the names that test expressions may use, each defined by those before it.
var locals = [][2]string{
	{"any", `jsondecode(timestamp())`}, // unknown, even in type
	{"bool", `local.any ? true : null`},
	{"string", `local.any ? "a" : null`},
	{"number", `local.any ? 1 : null`},
	{"list", `local.any ? tolist(["a"]) : null`},
	{"set", `local.any ? toset(["a"]) : null`},
	{"map", `local.any ? tomap({ a = "b" }) : null`},
	{"object", `local.any ? { a = "b" } : null`},
	{"tuple", `local.any ? ["a", 1] : null`},
	{"prefixed", `"abc-${local.string}"`},
	{"bounded", `local.any ? tolist(["a"]) : tolist(["a", "b"])`},
	{"large", `{ for i in range(40) : "k${i}" => i }`},
	{"t", `{ for name in fileset("t", "*") : name => file("t/${name}") }`},
	{"secret_template", `sensitive("s$${a}")`},
}

// fixture returns a new folder with the files that test expressions read.
func fixture(t testing.TB) string {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/files.txtar")
	lab.Check(t, err)
	tree, err := txtar.FS(archive)
	lab.Check(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	lab.Check(t, os.CopyFS(dir, tree))
	lab.Check(t, os.WriteFile(filepath.Join(dir, "binary"), []byte{0xff, 0, 0xfe}, 0o600))
	lab.Check(t, os.WriteFile(filepath.Join(dir, "crlf"), []byte("\ufeffa\r\n${1}\r\n"), 0o600))
	lab.Check(t, os.WriteFile(filepath.Join(dir, "lone"), []byte("${a}"), 0o600))
	for link, target := range map[string]string{"links/file": "../d/a.txt", "links/dir": "../d/sub", "dangling/link": "none"} {
		lab.Check(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	return dir
}

func newHost(t testing.TB, d dialect.Dialect) Host {
	t.Helper()
	dir := fixture(t)
	return Host{
		Dialect: d, Dir: dir, Home: filepath.Join(dir, "home"),
		Files: vfs.NewDisk(vfs.Options{}), PlanTime: time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", 3600)),
	}
}

// newScope returns a context like the one in which askCLI has expressions evaluated.
func newScope(t testing.TB, host Host) *hcl.EvalContext {
	t.Helper()
	scope := (&hcl.EvalContext{Functions: Pure(host.Dialect)}).NewChild()
	scope.Functions = host.Functions()
	scope.Variables = map[string]cty.Value{
		"var":  cty.ObjectVal(map[string]cty.Value{"ephemeral": cty.StringVal("e").Mark(marks.Ephemeral)}),
		"path": cty.ObjectVal(map[string]cty.Value{"cwd": cty.StringVal(host.Dir)}),
	}
	values := map[string]cty.Value{}
	for _, local := range locals {
		v, diags := parse(t, local[1]).Value(scope)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		values[local[0]] = v
		scope.Variables["local"] = cty.ObjectVal(values)
	}
	return scope
}

func parse(t testing.TB, text string) hclsyntax.Expression {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(text), "test", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatalf("%s: %v", text, diags)
	}
	return expr
}

// answer describes what an expression gives here, in the form that askCLI uses.
func answer(t testing.TB, scope *hcl.EvalContext, text string) string {
	t.Helper()
	v, diags := parse(t, text).Value(scope)
	if diags.HasErrors() {
		var faults []fault
		for _, diag := range diags {
			faults = append(faults, fault{diag.Summary, diag.Subject.Start.Column})
		}
		return describeFaults(faults)
	}
	// The CLI's value has been through a saved plan, which affects the precision of numbers.
	v, marked := v.UnmarkDeepWithPaths()
	data, err := msgpack.Marshal(v, cty.DynamicPseudoType)
	lab.Check(t, err)
	if v, err = msgpack.Unmarshal(data, cty.DynamicPseudoType); err != nil {
		return "unreadable: " + err.Error()
	}
	return describeValue(v.MarkWithPaths(marked))
}

// A fault is an error's summary and its column, which together tell which argument is blamed.
type fault struct {
	summary string
	column  int
}

func describeFaults(faults []fault) string {
	var lines []string
	for _, f := range faults {
		lines = append(lines, fmt.Sprintf("%s at %d", f.summary, f.column))
	}
	slices.Sort(lines)
	return "error: " + strings.Join(slices.Compact(lines), ", ")
}

// describeValue writes out all there is to a value: content, types, marks and refinements.
func describeValue(v cty.Value) string {
	v, all := v.Unmark()
	text := describeUnmarked(v)
	var names []string
	for mark := range all {
		names = append(names, fmt.Sprint(mark))
	}
	slices.Sort(names)
	for _, name := range names {
		text = name + "(" + text + ")"
	}
	return text
}

func describeUnmarked(v cty.Value) string {
	ty := v.Type()
	switch {
	case !v.IsKnown():
		return "unknown " + typeexpr.TypeString(ty) + describeRange(v.Range())
	case v.IsNull():
		return "null " + typeexpr.TypeString(ty)
	case ty == cty.String:
		return fmt.Sprintf("%q", v.AsString())
	case ty == cty.Number:
		return v.AsBigFloat().Text('g', 60)
	case ty == cty.Bool:
		return fmt.Sprint(v.True())
	}
	var parts []string
	for key, element := range v.Elements() {
		part := describeValue(element)
		if isMapping(ty) {
			part = fmt.Sprintf("%q = %s", key.AsString(), part)
		}
		parts = append(parts, part)
	}
	text := "[" + strings.Join(parts, ", ") + "]"
	if isMapping(ty) {
		text = "{" + strings.Join(parts, ", ") + "}"
	}
	if ty.IsCollectionType() {
		return typeexpr.TypeString(ty) + text
	}
	return text
}

func describeRange(r cty.ValueRange) (text string) {
	if r.DefinitelyNotNull() {
		text = " not null"
	}
	switch ty := r.TypeConstraint(); {
	case ty == cty.String && r.StringPrefix() != "":
		text += fmt.Sprintf(" starting %q", r.StringPrefix())
	case ty == cty.Number:
		if low, inclusive := r.NumberLowerBound(); low.IsKnown() && !low.AsBigFloat().IsInf() {
			text += fmt.Sprintf(" from %s (inclusive: %t)", describeValue(low), inclusive)
		}
		if high, inclusive := r.NumberUpperBound(); high.IsKnown() && !high.AsBigFloat().IsInf() {
			text += fmt.Sprintf(" to %s (inclusive: %t)", describeValue(high), inclusive)
		}
	case ty.IsCollectionType() && (r.LengthLowerBound() > 0 || r.LengthUpperBound() < math.MaxInt):
		text += fmt.Sprintf(" of length %d to %d", r.LengthLowerBound(), r.LengthUpperBound())
	}
	return text
}
