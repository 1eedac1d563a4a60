package cli

import (
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestUnitsInAFolderGetThePlannedOutputsOfThoseOutside(t *testing.T) {
	s := newShell(t, chain())
	s.replace("net/main.tf", "v1", "v2")
	s.wantUnits("plan -all web", 0, "web <app delete/create planned [app net]")
	s.want("plan -all -fail-on=replace web", 3, "once app, net are applied", "Stopped by -fail-on")
	s.wantUnits("plan -all apart", 0, "apart no-op")

	s.replace("net/main.tf", `"v2"`, "var.nope")
	s.want("plan -all -format=clear -fail-on=replace app", 1, "has errors", "net/main.tf")
	s.replace("net/main.tf", "var.nope", `"v2"`)
	s.replace("net/terraform.tfstate", "{", "")
	s.want("plan -all -format=clear -fail-on=replace web", 1, "not planned", "terraform.tfstate")
}

func TestAStateThatOnlyAPlanCanNameIsFollowedOutsideTheFolder(t *testing.T) {
	files := chain()
	files["apart/main.tf"] += `output "where" { value = "../net/terraform.tfstate" }`
	files["apart/terraform.tfstate"] = stored("v1", `"where": {"value": "../net/terraform.tfstate", "type": "string"}`)
	files["app/main.tf"] = strings.Replace(reading("apart"), `"up"`, `"first"`, 1) + followsID +
		strings.Replace(reading("net"), `"../net/terraform.tfstate"`, "data.terraform_remote_state.first.outputs.where", 1)
	s := newShell(t, files)
	s.replace("net/main.tf", "v1", "v2")
	s.wantUnits("plan -all app", 0, "app <apart <net delete/create planned [net]")
}

func TestAVariableIsNotSetInAUnitOutsideTheFolder(t *testing.T) {
	files := chain()
	const variable = "variable \"v\" { default = \"v1\" }\n"
	files["net/main.tf"] = variable + strings.Replace(files["net/main.tf"], `"v1"`, "var.v", 1)
	files["app/main.tf"] += variable
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.wantUnits("plan -all -var=v=v2 app", 0, "app <net no-op")
	s.replace("net/main.tf", "output", "# only a comment\noutput")
	s.replace("app/main.tf", "output \"id\" { value = terraform_data.a.id }", "output \"id\" { value = \"other\" }")
	s.wantUnits("plan -affected -var=v=v2 app", 0, "app <net no-op")
}
