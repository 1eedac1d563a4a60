package engine_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnEditOfOneArchiveAmongManyKeepsTheOthers(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		locals { code = { for i in range(32) : "f${i}" => i == 0 ? "old" : "same" } }
		data "archive_file" "code" {
			for_each    = local.code
			type        = "zip"
			output_path = "${each.key}.zip"
			source {
				filename = "main.py"
				content  = each.value
			}
		}
		resource "terraform_data" "hash" { input = filemd5(data.archive_file.code["f1"].output_path) }
	`, nil)
	e.plan()
	got, _ := e.replace(`"old"`, `"new"`)
	if diff := cmp.Diff(e.describe(e.root.planner().plan(), true), e.describe(got, true)); diff != "" {
		t.Errorf("(-fresh +incremental):\n%s", diff)
	}
}

func TestTemplatestringKeepsItsReferenceInABlockOfManyInstances(t *testing.T) {
	t.Parallel()
	e := newEditor(t, `
		locals {
			templates = { a = "$${i}" }
			chosen    = "a"
		}
		resource "terraform_data" "a" {
			count = 4
			input = templatestring(local.templates[local.chosen], { i = count.index })
		}
	`, nil)
	if p := e.plan(); p.Failed() || p.Counts.Create != 4 {
		t.Error(e.describe(p, true))
	}
}
