package cli

import (
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

const withFramework = `
terraform {
  required_providers {
    framework = { source = "planls/framework" }
  }
}
variable "names" { type = list(string) }
`

func TestBlocksOfAMissingNumberMayReplaceWithNoState(t *testing.T) {
	s := cloned(t, map[string]string{"versions.tf": withFramework, "main.tf": `
		resource "framework_nest" "top" { name = "a" }
		resource "framework_nest" "in_new_block" { name = "b" }
		resource "framework_nest" "plain" { name = "c" }
		resource "framework_nest" "reordered" {
			name = "d"
			set  = [{ key = var.names[0], pinned = "a" }, { key = "m" }]
		}`})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	s.write("main.tf", `
		resource "framework_nest" "top" {
			name = "a"
			map  = { for name in var.names : name => { pinned = name } }
		}
		resource "framework_nest" "in_new_block" {
			name = "b"
			list_block {
				dynamic "inner" {
					for_each = var.names
					content { pinned = inner.value }
				}
			}
		}
		resource "framework_nest" "plain" {
			name = "c"
			dynamic "list_block" {
				for_each = var.names
				content { key = list_block.value }
			}
		}
		resource "framework_nest" "reordered" {
			name = "d"
			set  = [{ key = var.names[0], pinned = "a" }, { key = "n" }]
		}`)
	s.wantAssumed("", "framework_nest.in_new_block delete+create ?", "framework_nest.plain update ?",
		"framework_nest.reordered delete+create ?", "framework_nest.top delete+create ?")
}

func TestAKeyThatStandsInIsTargeted(t *testing.T) {
	const block = `resource "terraform_data" "a" { for_each = toset(var.names) }`
	s := cloned(t, map[string]string{"versions.tf": withFramework, "main.tf": block})
	s.write("main_override.tf", `resource "terraform_data" "a" { input = 1 }`)
	_, stdout, _ := s.run(s.Context(), `plan -assume-applied -target=terraform_data.a["x"]`)
	if !strings.Contains(stdout, "1 to change") {
		t.Error(stdout)
	}
}

func TestATimestampBesideSomethingMissingIsPending(t *testing.T) {
	s := cloned(t, map[string]string{
		"versions.tf": withFramework, "main.tf": `resource "terraform_data" "a" { input = "${timestamp()} ${var.names[0]}" }`,
	})
	s.wantAssumed("")
	s.write("new.tf", `resource "terraform_data" "b" {}`)
	s.wantAssumed("", "terraform_data.a update pending", "terraform_data.b create")
}

func (s shell) write(name, text string) {
	s.Helper()
	lab.Check(s.T, lab.WriteFiles(s.dir, map[string]string{name: text}))
}

func TestDefaultTagsThatAreMissingWithNoState(t *testing.T) {
	const tags = `default_tags = { team = var.team, cost = var.cost }`
	s := cloned(t, map[string]string{"main.tf": `
		terraform {
			required_providers {
				legacy = { source = "planls/legacy" }
			}
		}
		variable "team" {}
		variable "cost" { default = "none" }
		provider "legacy" { ` + tags + ` }
		resource "legacy_thing" "a" { name = "a" }`})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	s.wantAssumed("-var=cost=c1")
	s.replace("main.tf", tags, "")
	s.wantAssumed("", "legacy_thing.a update ?")
	s.want("why -assume-applied legacy_thing.a", 0, "provider.legacy is edited", "var.team")
}

func TestAnEditedKeyThatStandsInMayBeCreated(t *testing.T) {
	s := cloned(t, map[string]string{"versions.tf": withFramework, "main.tf": `resource "terraform_data" "a" { for_each = toset(var.names) }`})
	s.replace("main.tf", "var.names", "compact(var.names)")
	s.want("plan -assume-applied", 0, "? may create: terraform_data.a[", "is not set")
}
