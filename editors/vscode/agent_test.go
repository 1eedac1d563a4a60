package vscode_test

import (
	"strings"
	"testing"

	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

// TestAgentStory is here since the official client of the Model Context Protocol is among the extension's npm packages.
func TestAgentStory(t *testing.T) {
	extension, err := editors.InstallExtension(t.Context())
	lab.Check(t, err)
	env := lab.Env(t, "XDG_CONFIG_HOME="+t.TempDir())
	output, err := extension.Script(t.Context(), env, "agent.ts", lab.Planls(t), editors.Branch(t))
	lab.Check(t, err)
	if !strings.Contains(output, "all steps passed") {
		t.Errorf("the story ended early:\n%s", output)
	}
}
