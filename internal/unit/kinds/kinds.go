// Package kinds lists the kinds of unit that are found in folders. It is the one place above them that names any.
package kinds

import (
	"context"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/module"
	"planls/internal/unit/pulumi"
	"planls/internal/unit/saved"
	"planls/internal/unit/stack"
	"planls/internal/unit/terragrunt"
)

// All is in the order in which they may claim a folder.
var All = []unit.FolderKind{terragrunt.Kind{}, stack.Kind{}, module.Kind{}, pulumi.Kind{}}

// Of returns the kind of a folder, or nil.
func Of(files source.FS, dir string) unit.FolderKind {
	for _, kind := range All {
		if kind.Claims(files, dir) {
			return kind
		}
	}
	return nil
}

// For returns the kind that plans a folder. One that no kind claims may have a first file that is not saved yet.
func For(files source.FS, dir string) unit.FolderKind {
	if kind := Of(files, dir); kind != nil {
		return kind
	}
	return module.Kind{}
}

// Show interprets a file as the kind that wrote it.
func Show(ctx context.Context, file unit.PlanFile) (*plan.Plan, error) {
	if pulumi.Wrote(file.Data) {
		return pulumi.Show(ctx, file)
	}
	return saved.Show(ctx, file)
}
