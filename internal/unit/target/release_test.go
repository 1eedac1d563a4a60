package target

import (
	"path/filepath"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

func writtenBy(release string) string {
	return `{"version": 4, "terraform_version": "` + release + `"}`
}

func requiring(constraint string) string {
	return `terraform { required_version = "` + constraint + `" }`
}

func describeRelease(t *Target) string {
	text := t.Dialect.Version() + " " + t.Release.Origin
	if t.Dialect.Confirmed() {
		text += "!"
	}
	for _, p := range t.Problems {
		text += "; " + p.Severity.String()
	}
	return text
}

func TestRelease(t *testing.T) {
	const state = "app/terraform.tfstate"
	for name, c := range map[string]struct {
		files tree
		env   []string
		want  string
	}{
		"nothing": {want: "1.15.5 "},
		"version file": {
			files: tree{".terraform-version": "\ufeffv1.5.7\r\n", state: writtenBy("1.9.8")}, want: "1.5.7 ../.terraform-version!",
		},
		"the nearest": {files: tree{".terraform-version": "1.5.7", "app/.tfswitchrc": "1.6.6"}, want: "1.6.6 .tfswitchrc!"},
		"variable": {
			files: tree{".terraform-version": "1.5.7"}, env: []string{"TFENV_TERRAFORM_VERSION=1.7.5"}, want: "1.7.5 TFENV_TERRAFORM_VERSION!",
		},
		"list of tools": {
			files: tree{"app/" + toolVersions: "# terraform 1.4.0\ngo 1.2.3\nterraform 1.8.5 1.9.0\n"}, want: "1.8.5 .tool-versions!",
		},
		"list, other tool": {
			files: tree{"app/" + toolVersions: "opentofu 1.9.1", ".terraform-version": "1.5.7"}, want: "1.5.7 ../.terraform-version!",
		},
		"list, OpenTofu": {
			files: tree{"app/a.tofu": "", "app/" + toolVersions: "terraform 1.5.7\nopentofu 1.9.1"}, want: "1.9.1 .tool-versions!",
		},
		"no one release": {files: tree{"app/.terraform-version": "latest", ".terraform-version": "1.5.7"}, want: "1.15.5 "},
		"too old":        {files: tree{"app/.terraform-version": "1.3.9"}, want: "1.3.9 .terraform-version!; Warning"},
		"too new":        {files: tree{"app/.terraform-version": "1.20.0"}, want: "1.20.0 .terraform-version!; Note"},

		"writer":              {files: tree{state: writtenBy("1.5.7"), "app/a.tf": requiring(">= 1.0")}, want: "1.5.7 the state's writer"},
		"writer before 1.0":   {files: tree{state: writtenBy("0.14.11")}, want: "1.15.5 "},
		"writer is Terraform": {files: tree{state: writtenBy("1.5.7"), "app/a.tofu": ""}, want: "1.11.5 "},
		"writer is outgrown":  {files: tree{state: writtenBy("1.5.7"), "app/a.tf": requiring("~> 1.9.2")}, want: "1.9.3 required_version"},

		"lower bound": {files: tree{"app/a.tf": requiring(">= 1.3")}, want: "1.15.5 "},
		"exact":       {files: tree{"app/a.tf": requiring("1.5.7")}, want: "1.5.7 required_version"},
		"upper bound": {files: tree{"app/a.tf": requiring(">= 1.3"), "app/b.tf": requiring("< 1.6")}, want: "1.5.0 required_version"},
		"later":       {files: tree{"app/a.tf": requiring(">= 1.16")}, want: "1.16.0 required_version"},
		"overridden": {
			files: tree{"app/a.tf": requiring("1.5.7"), "app/override.tf": requiring("1.9.8")}, want: "1.9.8 required_version",
		},
		"met by no 1.x": {files: tree{"app/a.tf": requiring("~> 0.12")}, want: "1.15.5 "},
	} {
		top := t.TempDir()
		dir := filepath.Join(top, "app")
		lab.Check(t, lab.WriteFiles(top, c.files))
		if got := describeRelease(Resolve(vfs.NewDisk(vfs.Options{}), dir, []string{dir, top}, c.env, Choices{})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLaterEvidenceReplacesAGuess(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, tree{"a.tf": s3Backend, "b.tf": requiring(">= 1.20")}))
	guessed := Resolve(vfs.NewDisk(vfs.Options{}), dir, []string{dir}, nil, Choices{})
	installed := guessed.WithInstalled(dialect.Release{Major: 1, Minor: 9, Patch: 8})
	for want, got := range map[string]*Target{
		"1.20.0 required_version; Note":   guessed,
		"1.21.1 the state's writer; Note": guessed.WithWriter("1.21.1"),
		"1.9.8 the terraform on PATH!":    installed.WithWriter("1.21.1"),
	} {
		if describeRelease(got) != want {
			t.Errorf("got %q, want %q", describeRelease(got), want)
		}
	}
	if want := "terraform 1.9.8 · s3 b"; installed.String() != want {
		t.Errorf("got %q, want %q", installed, want)
	}
}
