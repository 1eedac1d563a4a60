// Package vscode_test installs the packaged extension in code-server, and drives it in Chromium.
package vscode_test

import (
	"flag"
	"strings"
	"testing"

	"planls/internal/ingest/pulumiplan/pulumitest"
	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

var screenshots = flag.String("screenshots", "", "an absolute `folder` for a picture of each step, and of a failure")

func TestStoryInVSCode(t *testing.T) { play(t, "story.ts", editors.Story) }

func TestUnitsInVSCode(t *testing.T) { play(t, "units.ts", editors.Units) }

func TestPulumiInVSCode(t *testing.T) { play(t, "pulumi.ts", pulumitest.Repository) }

func play(t *testing.T, script string, repository func(testing.TB) string) {
	t.Helper()
	extension, err := editors.InstallExtension(t.Context())
	lab.Check(t, err)
	output, err := extension.Drive(t.Context(), script, repository(t), *screenshots)
	lab.Check(t, err)
	if t.Log(output); !strings.Contains(output, "all steps passed") {
		t.Error("the story ended early")
	}
}
