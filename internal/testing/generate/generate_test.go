package generate

import (
	"maps"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/dialect"
)

var dialects = []dialect.Dialect{dialect.Terraform, dialect.OpenTofu}

func TestASeedNamesOneCase(t *testing.T) {
	for _, d := range dialects {
		for seed := range uint64(10) {
			c := Generate(seed, d)
			if string(c.Archive()) != string(Generate(seed, d).Archive()) {
				t.Errorf("%s seed %d gave two cases", d, seed)
			}
			if !maps.Equal(c.Before, Versions(seed, d, 2)[0]) {
				t.Errorf("%s seed %d: the first version is not the case's Before", d, seed)
			}
		}
	}
}

func TestLongSequencesKeepParsingAndChanging(t *testing.T) {
	steps, changed := 0, 0
	for _, d := range dialects {
		for seed := range uint64(4) {
			versions := Versions(seed, d, 25)
			for i, files := range versions[1:] {
				for name, text := range files {
					if _, problems := hclsyntax.ParseConfig([]byte(text), name, hcl.InitialPos); problems.HasErrors() {
						t.Fatalf("%s seed %d, version %d: %v\n%s", d, seed, i+1, problems, text)
					}
				}
				if steps++; !maps.Equal(files, versions[i]) {
					changed++
				}
			}
		}
	}
	if changed < steps*8/10 {
		t.Errorf("only %d of %d steps changed a file", changed, steps)
	}
}

func TestSeedsCoverTheLanguage(t *testing.T) {
	common := []string{
		"optional(", "sensitive = true", "nullable", `module "`, `source = "../`, "count.index", "each.value", `dynamic "`, "[*]",
		"timestamp()", `data "`, `ephemeral "`, "depends_on", "alias", "providers = {", "provider::", "ignore_changes", "replace_triggered_by",
		"create_before_destroy", "prevent_destroy", "moved {", "removed {", "import {", "<<-EOT", "jsonencode(", "= null", "broken",
		"setup: taint", "-target=", "-replace=", "-destroy", "-var=", "terraform.tfvars", "map_block", "inner {", "rule {",
	}
	own := map[dialect.Dialect][]string{
		dialect.Terraform: {"identity = "},
		dialect.OpenTofu:  {"enabled = ", `.zoned["`},
	}
	for _, d := range dialects {
		var all strings.Builder
		all.Write(Nested(0, d).Archive())
		for seed := range uint64(80) {
			all.Write(Generate(seed, d).Archive())
		}
		text := strings.Join(strings.Fields(all.String()), " ")
		for _, feature := range common {
			if !strings.Contains(text, feature) {
				t.Errorf("no %s seed has %q", d, feature)
			}
		}
		for owner, features := range own {
			for _, feature := range features {
				if has := strings.Contains(text, feature); has != (owner == d) {
					t.Errorf("%s seeds have %q: %t", d, feature, has)
				}
			}
		}
	}
}
