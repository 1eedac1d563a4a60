package lsp_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

var soakUnits = flag.Int("soak-units", 10, "how many units TestSoak's repository has, at least 4")

const (
	// soakZones is the number of different provider blocks among the other units.
	soakZones    = 3
	needsThing   = "terraform {\n  required_providers {\n    framework = { source = \"planls/framework\" }\n  }\n}\n"
	sharedModule = needsThing + `variable "name" {}
resource "framework_thing" "part" {
  count = 3
  name  = "${var.name}-${count.index}"
  text  = count.index == 0 ? "first" : "rest"
}
output "text" { value = framework_thing.part[0].text }
`
	firstUnit = needsThing + `provider "framework" { zone = "zone-0" }
module "shared" {
  source = "../../shared-module"
  name   = "unit-000"
}
output "text" { value = module.shared.text }
`
	readsUnit = `data "terraform_remote_state" "up" {
  backend = "local"
  config  = { path = "../unit-%03d/terraform.tfstate" }
}
resource "terraform_data" "reader" { input = data.terraform_remote_state.up.outputs.text }
`
)

// addUnits puts applied roots that share a module beside the soak's own. Every third reads the outputs of the one before.
func (s *soak) addUnits() {
	s.shared = filepath.Join(s.dir, "shared-module", "main.tf")
	lab.Check(s.T, lab.WriteFiles(s.dir, map[string]string{"shared-module/main.tf": sharedModule}))
	var applied string
	for i := range *soakUnits - 1 {
		name := fmt.Sprintf("unit-%03d", i)
		dir, own := filepath.Join(s.dir, "units", name), strings.NewReplacer("unit-000", name, "zone-0", fmt.Sprint("zone-", i%soakZones))
		files := map[string]string{"main.tf": own.Replace(firstUnit), "terraform.tfstate": own.Replace(applied)}
		if i%3 == 2 {
			files["reads.tf"] = fmt.Sprintf(readsUnit, i-1)
		}
		lab.Check(s.T, lab.WriteFiles(dir, files))
		lab.Check(s.T, lab.QuickInit(dialect.Terraform, dir))
		if i == 0 {
			lab.Run(s.T, dialect.Terraform, dir, "apply", "-auto-approve")
			applied = read(s.T, filepath.Join(dir, "terraform.tfstate"))
		}
	}
}

// editSharedModule changes an instance and an output of each of the other units, to text that is new.
func (s *soak) editSharedModule(random *rand.Rand) {
	s.questions += *soakUnits
	s.setText(s.shared, strings.Replace(sharedModule, "first", fmt.Sprint(s.questions), 1))
	if random.IntN(2) == 0 { // otherwise the next step cuts it short
		s.plans(s.Editor)
	}
}

// plans returns the plans of all units, once they are current.
func (s *soak) plans(editor *lsptest.Editor) string {
	var others string
	own := editor.PlanText(s.main)
	editor.Call("planls/markdown", lsptest.Object{"uri": lsptest.URI(s.shared)}, &others)
	if !strings.Contains(others, fmt.Sprintf(" %d units", *soakUnits-1)) {
		s.Fatalf("the shared module does not reach every other unit:\n%s", others)
	}
	return own + others
}
