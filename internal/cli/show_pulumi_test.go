package cli

import (
	"path/filepath"
	"testing"

	"planls/internal/ingest/pulumiplan/pulumitest"
)

func TestShowKnowsPulumisFormats(t *testing.T) {
	files := map[string]string{"project/Pulumi.yaml": pulumitest.Sample(t, "after/Pulumi.yaml"), "project/below/empty": ""}
	for _, name := range []string{"2-change.preview.json", "2-change.events.jsonl", "2-change.plan.json", "1-noop.preview.json", "4-typo.preview.json", "1-export.json"} {
		files[name] = pulumitest.Sample(t, "output/"+name)
	}
	s := newShell(t, files)
	s.want("show 2-change.preview.json", 0, "+/- replace lab:index:Thing::main-db\n  ~ zone = \"a\" -> \"b\" # forces replacement\n", "")
	s.want("show -format=markdown 2-change.events.jsonl", 0, "### 1 to destroy, 2 to replace, 3 to change, 1 to add, 1 output to change\n", "")
	s.want("show -detailed-exitcode 2-change.plan.json", 2, "only actions are shown", "")
	s.want("show -detailed-exitcode 1-noop.preview.json", 0, "No changes\n", "")
	s.want("show -detailed-exitcode 4-typo.preview.json", 1, "No known changes · has errors", "Error: Property nose does not exist")
	s.want("show 1-export.json", 1, "", "1-export.json: it is the export of a Pulumi stack")
	s.want("show -json 2-change.preview.json", 1, "", "has no form in Terraform's formats")
	s.want("show -format=terraform 2-change.preview.json", 1, "", "has no form in Terraform's formats")
	s.want("show -format=annotated 2-change.preview.json", 1, "", "there is no Pulumi.yaml here or above")

	s.dir = filepath.Join(s.dir, "project")
	s.want("show -format=annotated ../2-change.preview.json", 0, "      password: (sensitive value)       sensitive value changes\n", "")
	s.want("plan", 1, "", "This is a Pulumi project")
	s.dir = filepath.Join(s.dir, "below")
	s.want("show ../../4-typo.preview.json", 0, "The preview failed", "../Pulumi.yaml:8:7: Error:")
}
