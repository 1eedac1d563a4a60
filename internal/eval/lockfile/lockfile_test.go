package lockfile_test

import (
	"fmt"
	"slices"
	"testing"

	"planls/internal/eval/lockfile"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestConstraintsAreJudgedAsByTheCLI(t *testing.T) {
	const config = "terraform {\n  required_providers {\n    legacy = { source = \"planls/legacy\", version = %q }\n  }\n}\n"
	// The test providers are at 1.0.0.
	for _, constraint := range []string{"~> 1", "~> 0", "~> 0.9", "~> 1.0.1", "1", "= 1.0", "!= 1.0.0", "> 1", ">= 0.5, < 1", ">= 1.0.0-rc1"} {
		dir := lab.Folder(t, dialect.Terraform, map[string]string{"main.tf": fmt.Sprintf(config, constraint)})
		_, err := lab.Shell{Dir: dir}.Run(t.Context(), "plan")
		lab.Need(t, lab.Terraform)
		if unmet := lockfile.Unmet("1.0.0", []string{constraint}); (unmet != nil) != (err != nil) {
			t.Errorf("%s: unmet = %v, and the CLI says %v", constraint, unmet, err)
		}
	}
}

func TestOnlyTheConstraintsAtFaultAreNamed(t *testing.T) {
	for _, test := range []struct {
		version     string
		constraints []string
		want        []int
	}{
		{"5.2.0", []string{">= 4", "~> 6.0", "< 5"}, []int{1, 2}},
		{"6.0.0-beta1", []string{">= 4"}, []int{0}},
		{"6.0.0-beta1", []string{">= 4", "6.0.0-beta1"}, nil},
		{"5.2.0", []string{"latest"}, nil},
	} {
		if got := lockfile.Unmet(test.version, test.constraints); !slices.Equal(got, test.want) {
			t.Errorf("%s under %q: got %v, want %v", test.version, test.constraints, got, test.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.0.0\"\n}\n", "~> 6.0, != 6.1.0")
	f.Add(`provider "a/b" { version = "99999999999999999999.0.0" }`, "> 99999999999999999999")
	f.Fuzz(func(_ *testing.T, text, constraint string) {
		locked, _ := lockfile.Parse(text)
		for _, version := range locked {
			lockfile.Unmet(version, []string{constraint})
		}
		lockfile.Unmet("1.0.0", []string{constraint})
	})
}
