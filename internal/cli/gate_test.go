package cli

import (
	"testing"

	"planls/internal/testing/lab"
)

func TestAGateStopsOnlyAtWhatItLists(t *testing.T) {
	s := newShell(t, chain())
	s.want("plan -fail-on=destroy,replace,update,create,data-loss,assumed -refresh=false -lock=false -input=false net", 0, "No changes", "")
	s.replace("net/main.tf", "v1", "v2")
	s.want("plan -fail-on=destroy,update,create,data-loss,assumed -detailed-exitcode net", 2, "1 to destroy", "")
	s.want("plan -fail-on=destroy -fail-on=replace -detailed-exitcode net", 3, "1 to destroy", "replace: terraform_data.a\n")
	s.want("plan -all -fail-on=replace", 3, "Units:", "replace: terraform_data.a (in web)\n")
	s.replace("apart/main.tf", `"a"`, `"b"`)
	s.want("plan -fail-on=destroy,create apart", 3, "1 to destroy", "destroy: terraform_data.a\n  create: terraform_data.b\n")
	s.replace("apart/main.tf", `"v1"`, "var.nope")
	s.want("plan -fail-on=destroy apart", 1, "1 to destroy", "var.nope is not declared")
	s.want("plan -fail-on=delete", 1, "", "want a list of destroy, replace")
}

func TestAGateCountsWhatMayHappen(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	s.replace("apart/main.tf", `"v1" }`, "var.unset }\nvariable \"unset\" {}")
	s.want("plan -format=clear -fail-on=replace apart", 3, "may be replaced", "replace: terraform_data.a\n")
	s.want("plan -format=clear -affected -fail-on=assumed", 3, "may be replaced", "assumed: var.unset is not set (in apart)\n")
}

func TestWhatIsPendingPassesAGate(t *testing.T) {
	s := newShell(t, chain())
	s.replace("net/main.tf", "v1", "v2")
	lab.Commit(t, s.dir)
	lab.Git(t, s.dir, "switch", "-qc", "work")
	s.replace("net/main.tf", "output", "resource \"terraform_data\" \"b\" {}\noutput")
	for _, units := range []string{"-affected", "-all -base=HEAD", "-base=HEAD net"} {
		s.want("plan -fail-on=replace "+units, 0, "Pending, as the base would do the same: terraform_data.a.", "")
		s.want("plan -format=clear -fail-on=replace "+units, 0, " to change\n  -/+ replace terraform_data.a", "")
		s.want("plan -json -fail-on=create "+units, 3, `"pending":true`, "create: terraform_data.b")
	}
	s.want("plan -fail-on=replace net", 3, "1 to destroy", "replace: terraform_data.a")

	s.replace("net/main.tf", "v2", "v3")
	s.want("plan -affected -fail-on=replace", 3, "1 to destroy", "replace: terraform_data.a (in net)")
}

func TestNothingIsPendingWhereTheBaseCannotBePlannedAsItWas(t *testing.T) {
	files := chain()
	files["net/main.tf"] = "variable \"v\" {}\nresource \"terraform_data\" \"a\" { triggers_replace = var.v }\n" + declaresID
	files["net/.planls.hcl"] = `environment "e" { vars = { v = "v1" } }`
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.replace("net/.planls.hcl", "v1", "v2")
	s.want("plan -affected -fail-on=replace web", 3, "1 to destroy", "replace: terraform_data.a (in web)")
}

func TestAnEditOfAModuleThatIsNotInstalledPassesNoGate(t *testing.T) {
	files := chain()
	files["apart/call.tf"] = "module \"m\" {\n source = \"a/b/c\"\n size = 1\n}\n"
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.want("plan -affected -base=HEAD -fail-on=destroy", 0, "No units", "")
	s.replace("apart/call.tf", "size = 1", "size = 2")
	for _, flags := range []string{"", " -assume-applied"} {
		s.want("plan -affected -base=HEAD -fail-on=destroy"+flags, 3, "No known changes", "destroy: module.m is not installed (in apart)")
	}
}
