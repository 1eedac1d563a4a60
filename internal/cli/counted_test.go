package cli

import (
	"testing"

	"planls/internal/testing/lab"
)

// The configuration is what the for_each fix writes once "bob" is taken from a counted list.
func TestAfterTheForEachFixTheDestroyHasItsName(t *testing.T) {
	lab.Need(t, lab.Terraform)
	s := newShell(t, map[string]string{"main.tf": `
		variable "users" { default = ["alice", "bob", "carol"] }
		resource "terraform_data" "user" {
		  count            = length(var.users)
		  triggers_replace = var.users[count.index]
		}`})
	_, err := lab.Shell{Dir: s.dir}.Run(t.Context(), "apply", "-auto-approve")
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"main.tf": `
		variable "users" { default = ["alice", "carol"] }
		resource "terraform_data" "user" {
		  for_each         = toset(var.users)
		  triggers_replace = each.value
		}
		moved {
		  from = terraform_data.user[0]
		  to   = terraform_data.user["alice"]
		}
		moved {
		  from = terraform_data.user[2]
		  to   = terraform_data.user["carol"]
		}`}))
	s.want("plan -format=annotated", 0, `- destroy 1 ("bob") · → moved 2`, "")
}
