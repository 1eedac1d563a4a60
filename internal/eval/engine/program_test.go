package engine_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestAFolderTooLargeToCompareLeavesItsProgramAssumed(t *testing.T) {
	t.Parallel()
	texts := map[string]string{"main.tf": `
		data "external" "packed" { program = ["sh", "-c", "echo '{\"sum\":\"1\"}'", "src"] }
		resource "terraform_data" "app" { triggers_replace = data.external.packed.result.sum }
	`}
	for i := range 2001 {
		texts[fmt.Sprintf("src/%d.py", i)] = ""
	}
	p := newRoot(t, dialect.Terraform, texts).planner()
	lab.Run(t, p.dialect, p.dir, "apply", "-auto-approve")
	const want = `data.external.packed: no changes known [data.external.packed]
terraform_data.app: no-op, assumed [data.external.packed]
gap: data.external.packed names more files than planls compares
`
	if diff := cmp.Diff(want, p.describe(p.plan(), false)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
