package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/model/plan"
	"planls/internal/workspace"
)

// readPreview interprets what Pulumi wrote, in the project at or above the working folder if there is
// one. It settles the format, since Terraform's own two cannot describe it.
func (p Process) readPreview(name string, data []byte, output *outputFlags) (*plan.Plan, error) {
	if output.json || output.format == "terraform" {
		return nil, fmt.Errorf("%s is from Pulumi, and has no form in Terraform's formats; use -format=clear, annotated or markdown", name)
	}
	output.format = cmp.Or(output.format, "clear")
	doc, err := pulumiplan.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	in, err := workspace.ReadProgram(p.Dir)
	for dir := p.Dir; err != nil && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		in, err = workspace.ReadProgram(dir)
	}
	if in == nil && output.format == "annotated" {
		return nil, errors.New("there is no Pulumi.yaml here or above, so there is no program to annotate")
	}
	return doc.Plan(in), nil
}
