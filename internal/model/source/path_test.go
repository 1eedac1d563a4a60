package source_test

import (
	"path/filepath"
	"testing"

	"planls/internal/model/source"
)

func TestAPathIsResolvedFromAFolderAndNamedFromIt(t *testing.T) {
	top := t.TempDir()
	dir := filepath.Join(top, "root")
	for _, tt := range []struct{ given, resolved, named string }{
		{"", dir, "."},
		{"./a/b.tf", filepath.Join(dir, "a", "b.tf"), "a/b.tf"},
		{"../b.tf", filepath.Join(top, "b.tf"), "../b.tf"},
		{top + "/a/../b.tf", filepath.Join(top, "b.tf"), "../b.tf"},
	} {
		resolved := source.Resolve(dir, tt.given)
		if named := source.Relative(dir, resolved); resolved != tt.resolved || named != tt.named {
			t.Errorf("%q: got %q and %q, want %q and %q", tt.given, resolved, named, tt.resolved, tt.named)
		}
	}
}
