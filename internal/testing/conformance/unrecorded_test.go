package conformance_test

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// stored returns a state with one instance of each terraform_data, given its name and the rest of its fields.
func stored(objects ...string) string {
	var resources []string
	for _, object := range objects {
		name, fields, _ := strings.Cut(object, " ")
		resources = append(resources, `{"mode": "managed", "type": "terraform_data", "name": "`+name+`",
			"provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": [{"schema_version": 0, `+fields+`}]}`)
	}
	return `{"version": 4, "resources": [` + strings.Join(resources, ",") + `]}`
}

const (
	plain = `"attributes": {"id": "i"}`
	kept  = `"sensitive_attributes": [[{"type": "get_attr", "value": "store"}, {"type": "get_attr", "value": "sensitive_output"}]],
		"attributes": {"id": "i", "store": {"output": {"value": "x", "type": "string"}, "version": {"value": 1, "type": "number"}}}`
	spare = "lifecycle { destroy = false }"
)

// No CLI of these releases can be installed, so the answers follow their changelogs and source.
var unrecorded = map[string]struct {
	release, config, module, state string
	want                           string // each change, or else the start of the error
}{
	"import in a module": {
		release: "terraform 1.16.0", config: `module "m" {` + "\n" + `source = "./m"` + "\ncount = 2\n}",
		module: `resource "terraform_data" "a" {}` + "\nimport {\nto = terraform_data.a\nid = \"i\"\n}",
		want:   "module.m[0].terraform_data.a no-op imported; module.m[1].terraform_data.a no-op imported",
	},
	"destroy = false, out of range": {
		release: "terraform 1.16.0",
		config:  `resource "terraform_data" "a" {` + "\ncount = 0\n" + spare + "\n}", state: stored("a " + plain),
		want: "terraform_data.a[0] forget",
	},
	"destroy = false, tainted": {
		release: "terraform 1.16.0", config: `resource "terraform_data" "a" {` + "\n" + spare + "\n}",
		state: stored(`a "status": "tainted", ` + plain), want: "terraform_data.a create,forget",
	},
	"destroy = false, too early": {
		release: "terraform 1.15.5", config: `resource "terraform_data" "a" {` + "\n" + spare + "\n}", want: "main.tf:2:13: Error",
	},
	"store, same version": {
		release: "terraform 1.16.0", config: `resource "terraform_data" "a" {` + "\nstore {\ninput = \"y\"\nversion = 1\n}\n}",
		state: stored("a " + kept), want: "terraform_data.a no-op",
	},
	"store, new version": {
		release: "terraform 1.16.0",
		config:  `resource "terraform_data" "a" {` + "\nstore {\ninput = \"y\"\nversion = 2\nreplace = true\n}\n}",
		state:   stored("a " + kept), want: "terraform_data.a delete,create",
	},
	"null among the arguments": {
		release: "terraform 1.16.0",
		config:  `resource "terraform_data" "a" { count = contains(["a", null], null) ? length(merge(true ? null : { a = 1 })) + 1 : 0 }`,
		want:    "terraform_data.a[0] create",
	},
	"trigger on a create": {
		release: "tofu 1.12.0", state: stored("b " + plain),
		config: `resource "terraform_data" "a" {}` + "\n" + `resource "terraform_data" "b" {` +
			"\nlifecycle { replace_triggered_by = [terraform_data.a] }\n}",
		want: "terraform_data.a create; terraform_data.b delete,create",
	},
	"destroy = false, replaced": {
		release: "tofu 1.12.0", config: `resource "terraform_data" "a" {` + "\ntriggers_replace = 1\n" + spare + "\n}",
		state: stored("a " + plain), want: "terraform_data.a forget,create",
	},
	"destroy = false, remembered": {
		release: "tofu 1.12.0", config: "removed {\nfrom = terraform_data.b\nlifecycle { destroy = true }\n}",
		state: stored(`a "skip_destroy": true, `+plain, `b "skip_destroy": true, `+plain),
		want:  "terraform_data.a forget; terraform_data.b delete",
	},
	"prevent_destroy from a variable, on": {
		release: "tofu 1.12.0", state: stored("a " + plain), want: "main.tf:2:1: Error",
		config: `variable "on" { default = true }` + "\n" + `resource "terraform_data" "a" {` +
			"\ntriggers_replace = 1\nlifecycle { prevent_destroy = var.on }\n}",
	},
	"prevent_destroy from a variable, off": {
		release: "tofu 1.12.0", state: stored("a " + plain), want: "terraform_data.a delete,create",
		config: `variable "on" { default = true }` + "\n" + `resource "terraform_data" "a" {` +
			"\ntriggers_replace = 1\nlifecycle { prevent_destroy = !var.on }\n}",
	},
	"enabled from a partly sensitive object": {
		release: "tofu 1.12.0", config: `resource "terraform_data" "a" {` + "\nlifecycle { enabled = { s = sensitive(1) } != null }\n}",
		want: "terraform_data.a create",
	},
	"several mappings merged in YAML": {
		release: "tofu 1.12.0", want: "terraform_data.a[0] create; terraform_data.a[1] create",
		config: `resource "terraform_data" "a" { count = length(yamldecode("a: &a {x: 1}\nb: &b {z: 1}\nc: {<<: [*a, *b]}").c) }`,
	},
	"several mappings merged in YAML, too early": {
		release: "tofu 1.11.5", want: "main.tf:1:",
		config: `resource "terraform_data" "a" { count = length(yamldecode("a: &a {x: 1}\nb: &b {z: 1}\nc: {<<: [*a, *b]}").c) }`,
	},
	"required_version is Terraform's": {
		release: "tofu 1.12.0", want: "terraform_data.a create",
		config: `terraform { required_version = "1.5.7" }` + "\n" + `resource "terraform_data" "a" {}`,
	},
	"language block": {
		release: "tofu 1.12.0", config: "language {\ncompatible_with { opentofu = \">= 1.13\" }\n}", want: "main.tf:2:30: Error",
	},
	"syntax from the future": {
		release: "terraform 1.30.0", want: "terraform_data.a create assumed; terraform_data.b create assumed; terraform_data.c create",
		config: "novel \"n\" {}\n" + `resource "terraform_data" "a" { input = novelty(1) }` + "\n" +
			`resource "terraform_data" "b" {` + "\nlifecycle { novel = true }\n}\n" + `resource "terraform_data" "c" {}`,
	},
}

func TestReleasesThatCannotBeRun(t *testing.T) {
	for name, c := range unrecorded {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			command, release, _ := strings.Cut(c.release, " ")
			d, err := dialect.Parse(command)
			lab.Check(t, err)
			files := map[string]string{
				"main.tf": c.config, "m/main.tf": c.module, "terraform.tfstate": c.state,
				"." + strings.ToLower(d.String()) + "-version": release,
			}
			maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
			dir := lab.Folder(t, d, files)
			stdout, stderr, exit := inProcess(t.Context(), dir, lab.Env(t), []string{"plan", "-json", "-cli=" + command})
			if exit != 0 {
				if !strings.HasPrefix(stderr, c.want) {
					t.Errorf("got %s, want %s", stderr, c.want)
				}
			} else if got := summarise(t, stdout); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func summarise(t *testing.T, planJSON string) string {
	t.Helper()
	var plan struct {
		Changes []struct {
			Address string
			Change  struct {
				Actions   []string
				Importing any
			}
		} `json:"resource_changes"`
		Planls struct {
			Changes []struct{ Address, Certainty string }
		}
	}
	lab.Check(t, json.Unmarshal([]byte(planJSON), &plan))
	var lines []string
	for _, c := range plan.Changes {
		line := c.Address + " " + strings.Join(c.Change.Actions, ",")
		if c.Change.Importing != nil {
			line += " imported"
		}
		for _, doubt := range plan.Planls.Changes {
			if doubt.Address == c.Address && doubt.Certainty == "assumed" {
				line += " assumed"
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}
