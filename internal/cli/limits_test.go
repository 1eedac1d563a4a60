package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A bystander must still be planned when the block beside it is refused.
const bystander = `
terraform {
  required_providers {
    framework = { source = "planls/framework" }
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
resource "terraform_data" "bystander" {}
`

// doubling returns local values from l0 to l60, each made of the one before by a form such as [x, x].
func doubling(first, form string) string {
	text := "locals {\n  l0 = " + first + "\n"
	for i := range 60 {
		text += fmt.Sprintf("  l%d = %s\n", i+1, strings.ReplaceAll(form, "x", fmt.Sprint("local.l", i)))
	}
	return text + "}\n"
}

// keys returns a JSON object with so many.
func keys(count int) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(`"%d": true`, i)
	}
	return "{" + strings.Join(entries, ",") + "}"
}

// branching returns modules of which each calls the next twice, twenty deep.
func branching() map[string]string {
	calls := func(source string) string {
		return fmt.Sprintf("module \"a\" { source = %q }\nmodule \"b\" { source = %[1]q }\n", source)
	}
	files := map[string]string{"a.tf": calls("./m0"), "m20/main.tf": ""}
	for i := range 20 {
		files[fmt.Sprintf("m%d/main.tf", i)] = calls(fmt.Sprint("../m", i+1))
	}
	return files
}

// maxAllocated caps all that a refusal allocates, freed or not. That bounds its memory and its work,
// whatever the load on the machine.
const maxAllocated = 1 << 30

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestEachLimitIsARefusalThatSaysSo(t *testing.T) {
	many := func(text string) string { return strings.Repeat(text, 50_000) }
	output := func(expr string) string { return "output \"o\" {\n  value = " + expr + "\n}\n" }
	const billion = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]"
	for name, files := range map[string]map[string]string{
		"count":              {"a.tf": `resource "terraform_data" "a" { count = 100000000 }`},
		"for_each":           {"a.tf": `resource "terraform_data" "a" { for_each = jsondecode(file("t")) }`, "t": keys(100_001)},
		"nested counts":      {"a.tf": "module \"m\" {\n source = \"./m\"\n count = 1000\n}", "m/main.tf": `resource "terraform_data" "a" { count = 20000 }`},
		"module calls":       branching(),
		"device":             {"a.tf": output(fmt.Sprintf("file(%q)", os.DevNull))},
		"device in try":      {"a.tf": output(fmt.Sprintf("try(file(%q), 1)", os.DevNull))},
		"brackets":           {"a.tf": output(strings.Repeat("[", 2_000_000))},
		"signs":              {"a.tf": output(many("-") + "1")},
		"operators":          {"a.tf": output(many("1+") + "1")},
		"JSON":               {"a.tf.json": strings.Repeat("[", 2_000_000)},
		"var file":           {"terraform.tfvars": "a = " + many("!") + "true"},
		"JSON var file":      {"terraform.tfvars.json": `{"a": ` + many("[")},
		"settings":           {".planls.hcl": "connect = " + many("[")},
		"template":           {"a.tf": output(`try(templatefile("t", {}), 1)`), "t": many("%{if true}")},
		"jsondecode":         {"a.tf": output(`jsondecode(file("t"))`), "t": many("[")},
		"yamldecode":         {"a.tf": output(`yamldecode(file("t"))`), "t": many("- ")},
		"decode_tfvars":      {"a.tf": output(`provider::terraform::decode_tfvars(file("t"))`), "t": "a = " + many("[")},
		"state":              {"terraform.tfstate": `{"version": 4, "outputs": {"a": {"value": ` + many("[")},
		"setproduct":         {"a.tf": output("setproduct(range(1000), range(1000), range(1000))")},
		"loops":              {"a.tf": output("try(" + billion + ", 1)")},
		"loops in JSON":      {"a.tf.json": `{"output": {"o": {"value": "${` + billion + `}"}}}`},
		"loops in instances": {"a.tf": "resource \"terraform_data\" \"a\" {\n  count = 5\n  input = [for i in [count.index] : [i, " + billion + "]]\n}"},
		"long number":        {"a.tf": output("upper(1e99999999)")},
		"parsed number":      {"a.tf": output(`"a${tonumber("1e99999999")}"`)},
		"converted number":   {"a.tf": `variable "n" { type = number }` + "\n" + output(`"a${var.n}"`), "terraform.tfvars": `n = "1e99999999"`},
		"number argument":    {"a.tf": "resource \"framework_thing\" \"a\" {\n  name = \"a\"\n  ratio = \"1e99999999\"\n}"},
		"shared locals":      {"a.tf": doubling(`format("%1000000s", "")`, "[x"+strings.Repeat(", x", 299)+"]")},
		"doubled tuples":     {"a.tf": doubling("1", "[x, x]")},
		"doubled objects":    {"a.tf": doubling("1", "{ a = x, b = x }")},
		"module source":      {"a.tf": doubling("1", "[x, x]") + `module "m" { source = local.l60 }`},
		"squares":            {"a.tf": doubling("10", "x * x")},
		"shared text":        {"a.tf": output(`[for s in [format("%1000000s", "")] : [for i in range(1000) : s]]`)},
		"module recursion":   {"a.tf": `module "m" { source = "./m" }`, "m/main.tf": `module "m" { source = "../m" }`},
		"dynamic blocks": {"a.tf": `resource "framework_thing" "a" {
			name = "a"
			dynamic "timeouts" {
				for_each = split("", format("%100001s", ""))
				content {}
			}
		}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLoneShell(t, map[string]string{"main.tf": bystander})
			lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
			lab.Check(t, lab.WriteFiles(s.dir, files))
			before := allocated()
			code, stdout, stderr := s.run(t.Context(), "plan")
			if used := allocated() - before; used > maxAllocated {
				t.Errorf("allocated %d MiB", used>>20)
			}
			if code != 1 || !strings.Contains(stderr, "limit") || strings.Contains(stderr, "bug") || len(stderr) > 2000 {
				t.Errorf("exit %d: %.2000s", code, stderr)
			}
			if name != "state" && name != "settings" && !strings.Contains(stdout, "terraform_data.bystander will be created") {
				t.Errorf("the other block is not planned: %.2000s", stdout)
			}
		})
	}
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": `output "o" { value = try(file("huge"), "fallback") }`, "huge": ""})
	lab.Check(t, os.Truncate(filepath.Join(s.dir, "huge"), 65<<20))
	s.want("plan", 1, "Planning failed", "limit")
}
