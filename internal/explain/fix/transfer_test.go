package fix_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/explain/fix"
	"planls/internal/model/dialect"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
)

// An import of AWS's is assumed, so no trial shows what the block would do to the object.
func TestAnAssumedImportIsOfferedOnlyForTheSameObject(t *testing.T) {
	t.Parallel()
	lab.Provider(t, "hashicorp/aws")
	archive, err := txtar.ParseFile("../../../testdata/conformance/aws/count-middle-element-removed.txtar")
	lab.Check(t, err)
	recorded := map[string]string{}
	for _, f := range archive.Files {
		recorded[f.Name] = string(f.Data)
	}
	const (
		provider = "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n"
		vpc      = "resource \"aws_vpc\" \"main\" {\n  cidr_block = \"10.42.0.0/16\"\n}\n"
		table    = "resource \"aws_route_table\" \"teams\" {\n  vpc_id = aws_vpc.main.id\n}\n"
	)
	env := lab.Env(t, "XDG_CACHE_HOME="+t.TempDir())
	open := func(name string, files map[string]string) fix.Unit {
		dir := lab.Folder(t, dialect.Terraform, files)
		folder := project.New(project.Options{Env: env})
		t.Cleanup(folder.Close)
		snapshot, err := folder.Plan(t.Context(), unit.ID{Dir: dir})
		lab.Check(t, err)
		reads := func(path string) bool { return filepath.Dir(path) == dir }
		return fix.Unit{Name: name, Fixer: snapshot.Fixer, Path: filepath.Join(dir, "main.tf"), Reads: reads}
	}
	old := open("old", map[string]string{"main.tf": provider, "terraform.tfstate": recorded["want/state.json"]})
	old.Path = ""
	for text, want := range map[string]string{
		table + vpc: "Move aws_route_table.teams and 1 more from old to new",
		// The table would be replaced, to be in a VPC that is yet to be created.
		table + strings.Replace(vpc, "10.42", "10.43", 1): "",
	} {
		fixes, err := fix.Across([]fix.Unit{open("new", map[string]string{"main.tf": text + provider}), old}).At(t.Context(), 0, 0)
		lab.Check(t, err)
		got := ""
		if i := slices.IndexFunc(fixes, func(f fix.Fix) bool { return strings.HasSuffix(f.Title, "(assumed)") }); i >= 0 {
			got, _, _ = strings.Cut(fixes[i].Title, ",")
		}
		if got != want || want == "" && len(fixes) > 0 {
			t.Errorf("want %q, got %+v for:\n%s", want, fixes, text)
		}
	}
}
