package pulumi

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/model/plan"
	"planls/internal/unit"
)

// Wrote reports whether a file is one of Pulumi's.
func Wrote(data []byte) bool { return pulumiplan.Detect(data) }

// Show interprets what Pulumi wrote, in the project at or above the working folder if there is one.
func Show(_ context.Context, file unit.PlanFile) (*plan.Plan, error) {
	if file.WantsTerraformForm {
		return nil, fmt.Errorf("%s is from Pulumi, and has no form in Terraform's formats; use -format=clear, annotated or markdown",
			file.Name)
	}
	doc, err := pulumiplan.Parse(file.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	in, err := ReadProgram(file.Dir)
	for dir := file.Dir; err != nil && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		in, err = ReadProgram(dir)
	}
	if in == nil && file.WantsSource {
		return nil, errors.New("there is no Pulumi.yaml here or above, so there is no program to annotate")
	}
	return doc.Plan(in), nil
}
