package index

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

func TestFind(t *testing.T) {
	top := vfs.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(top, name) }
	const backend = "terraform {\n  backend \"s3\" {}\n}\n"
	lab.Check(t, lab.WriteFiles(top, map[string]string{
		".git/HEAD":                      "",
		"envs/prod/main.tf":              backend + `module "app" { source = "../../modules/app" }`,
		"envs/prod/.terraform/modules/x": "",
		"envs/prod/vars/big.tfvars":      "",
		"envs/dev/main.tf.json":          `{"module": {"net": {"source": "../../modules/net"}}}`,
		"envs/dev/terraform.tfstate":     "",
		"envs/test/main.tf":              backend + "module \"net\" {\n  # source = \"../../modules/net\"\n  source = \"../../modules/network\"\n}",
		"modules/app/main.tf":            "module \"net\" {\n  source = \"../net\"\n}",
		"modules/app/example/main.tf":    `module "app" { source = "../" }`,
		"modules/net/main.tf":            `module "cycle" { source = "../app" }`,
		"modules/unused/main.tf":         "",
		"common/providers.tf":            "",
		"common/prod/prod.tfvars":        "",

		"stack/main.tfcomponent.hcl":       `stack "inner" { source = "./inner" }`,
		"stack/main.tfdeploy.hcl":          "",
		"stack/inner/main.tfcomponent.hcl": `component "db" { source = "../../modules/db" }`,
		"sketch/main.tfcomponent.hcl":      `component "db" { source = "../modules/db" }`,
		"modules/db/main.tf":               "",
	}))
	lab.Check(t, os.Symlink("../../common/providers.tf", at("envs/dev/providers.tf")))
	lab.Check(t, os.Symlink("envs/dev", at("current")))

	for _, c := range []struct {
		file   string
		search Search
		want   string
	}{
		{file: "envs/prod/main.tf", want: "envs/prod"},
		{file: "envs/prod/unsaved.tf", want: "envs/prod"},
		{file: "envs/prod/vars/big.tfvars", want: "envs/prod"},
		{file: "envs/prod/.terraform/modules/vpc/sub/main.tf", want: "envs/prod"},
		{file: "envs/prod/user_data.sh"},
		{file: "current/main.tf.json", want: "envs/dev"},
		{file: "modules/net/main.tf", want: "envs/prod envs/dev"},
		{file: "modules/net/main.tf", search: Search{Open: []string{at("envs/dev")}}, want: "envs/dev envs/prod"},
		{file: "modules/unused/main.tf", want: "modules/unused"},
		{file: "stack/main.tfdeploy.hcl", want: "stack"},
		{file: "stack/inner/main.tfcomponent.hcl", want: "stack"},
		{file: "modules/db/main.tf", want: "stack sketch"},
		{file: "common/providers.tf", want: "envs/dev"},
		{file: "common/prod/prod.tfvars", want: "envs/dev"},
		{file: "modules/net/main.tf", search: Search{Confined: true, Folders: []string{at("modules")}}, want: "modules/net"},
		{file: "modules/net/main.tf", search: Search{Confined: true, Folders: []string{at("modules"), at("envs/dev")}}, want: "envs/dev"},
	} {
		got := strings.ReplaceAll(strings.Join(c.search.Find(at(c.file)), " "), top+string(filepath.Separator), "")
		if filepath.ToSlash(got) != c.want {
			t.Errorf("%s with %+v: got %q, want %q", c.file, c.search, got, c.want)
		}
	}
}
