package vscode_test

import (
	"strings"
	"testing"

	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

func TestStackInVSCode(t *testing.T) {
	extension, err := editors.InstallExtension(t.Context())
	lab.Check(t, err)
	output, err := extension.Drive(t.Context(), "stack.ts", editors.Stack(t), *screenshots)
	lab.Check(t, err)
	if !strings.Contains(output, "all steps passed") {
		t.Errorf("the story ended early:\n%s", output)
	}
}
