package dialect

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseRelease(t *testing.T) {
	for text, want := range map[string]Release{
		"1.5.7": {1, 5, 7}, "v1.16.0-rc2": {1, 16, 0}, "1.17.0-dev+abc": {1, 17, 0}, "0.13.7": {0, 13, 7},
		"": {}, "1.5": {}, "latest": {}, "1.5.7x": {}, "0.0.0": {}, "1.99999999999999999999.0": {},
	} {
		if got, ok := ParseRelease(text); got != want || ok != (want != Release{}) {
			t.Errorf("%q: got %v, %t, want %v", text, got, ok, want)
		}
	}
}

func FuzzParseRelease(f *testing.F) {
	f.Add("v1.16.0-rc2")
	f.Fuzz(func(t *testing.T, text string) {
		if r, ok := ParseRelease(text); ok {
			if again, _ := ParseRelease(r.String()); again != r {
				t.Errorf("%q is %v, which reads back as %v", text, r, again)
			}
		}
	})
}

func TestOnlyAConfirmedReleaseRefusesWhatThePinnedOneHas(t *testing.T) {
	old := Release{1, 5, 7}
	for _, c := range []struct {
		d            Dialect
		f            Feature
		has, accepts bool
	}{
		{Terraform, RemovedBlocks, true, true},
		{Terraform.At(old), RemovedBlocks, false, false},
		{Terraform.Presumably(old), RemovedBlocks, false, true},
		{Terraform.Presumably(old), Enabled, false, false},
		{OpenTofu, ImportIdentity, false, false},
		{OpenTofu.Presumably(Release{1, 12, 0}), ImportIdentity, true, true},
	} {
		if has, accepts := c.d.Has(c.f), c.d.Accepts(c.f); has != c.has || accepts != c.accepts {
			t.Errorf("%#v, %v: has %t and accepts %t", c.d, c.f, has, accepts)
		}
	}
}

func TestSupportedReleases(t *testing.T) {
	for release, want := range map[Release][2]bool{
		{1, 4, 9}: {true, false}, {1, 5, 0}: {}, {1, 16, 99}: {}, {1, 17, 0}: {false, true}, {2, 0, 0}: {false, true},
	} {
		if d := Terraform.At(release); [2]bool{d.TooOld(), d.TooNew()} != want {
			t.Errorf("%s: too old %t, too new %t", release, d.TooOld(), d.TooNew())
		}
	}
}

// Such a comparison compiles, and is false for every release but the pinned one.
func TestNoCodeComparesWithAPinnedDialect(t *testing.T) {
	files := token.NewFileSet()
	check := func(exprs ...ast.Expr) {
		for _, expr := range exprs {
			if s, ok := expr.(*ast.SelectorExpr); ok && (s.Sel.Name == "Terraform" || s.Sel.Name == "OpenTofu") {
				if pkg, ok := s.X.(*ast.Ident); ok && pkg.Name == "dialect" {
					t.Errorf("%s: use IsTerraform or IsTofu", files.Position(s.Pos()))
				}
			}
		}
	}
	inspect := func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BinaryExpr:
			check(node.X, node.Y)
		case *ast.CaseClause:
			check(node.List...)
		case *ast.KeyValueExpr:
			check(node.Key)
		}
		return true
	}
	read := 0
	err := filepath.WalkDir(filepath.FromSlash("../.."), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, inspect)
			read++
		}
		return err
	})
	if err != nil || read < 100 {
		t.Fatalf("read %d files: %v", read, err)
	}
}
