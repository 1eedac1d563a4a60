package editors

import (
	"os"
	"path/filepath"
	"testing"

	"planls/internal/testing/lab"
)

// Stack returns a repository that is a copy of examples/stack.
func Stack(t testing.TB) string {
	t.Helper()
	checkout, err := lab.Checkout()
	lab.Check(t, err)
	parent, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	dir := filepath.Join(parent, "stack")
	lab.Check(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "examples", "stack"))))
	lab.Check(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	return dir
}
