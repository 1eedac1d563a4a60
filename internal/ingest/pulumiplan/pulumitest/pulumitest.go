// Package pulumitest makes Pulumi projects for tests, and a stand-in for the CLI that replays what the
// real one printed for them.
package pulumitest

import (
	"os"
	"path/filepath"
	"testing"

	"planls/internal/testing/lab"
)

// standIn logs its arguments to the file "runs" of the project, and prints preview.json. If there is a
// script "instead", it runs that in place of the printing.
const standIn = `#!/bin/sh
echo "$*" >> runs
[ -f instead ] && . ./instead
exec cat preview.json
`

// Sample returns a file of internal/ingest/pulumiplan/testdata.
func Sample(t testing.TB, name string) string {
	t.Helper()
	checkout, err := lab.Checkout()
	lab.Check(t, err)
	data, err := os.ReadFile(filepath.Join(checkout, "internal", "ingest", "pulumiplan", "testdata", name))
	lab.Check(t, err)
	return string(data)
}

// Repository returns a folder with a project in YAML in demo/, one in JavaScript in shop/, a script
// that belongs to neither in tools/, and the stand-in in bin/.
func Repository(t testing.TB) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(top, map[string]string{
		".git/HEAD":             "ref: refs/heads/main\n",
		"bin/pulumi":            standIn,
		"demo/Pulumi.yaml":      Sample(t, "after/Pulumi.yaml"),
		"demo/Pulumi.dev.yaml":  "",
		"demo/Pulumi.prod.yaml": "",
		"demo/preview.json":     Sample(t, "output/2-change.preview.json"),
		"shop/Pulumi.yaml":      Sample(t, "javascript/Pulumi.yaml"),
		"shop/index.js":         Sample(t, "javascript/index.js"),
		"shop/preview.json":     Sample(t, "javascript/preview.json"),
		"tools/other.js":        "console.log('no infrastructure here');\n",
	}))
	lab.Check(t, os.Chmod(filepath.Join(top, "bin", "pulumi"), 0o755))
	return top
}
