package target

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

type tree = map[string]string

const (
	s3Backend    = "terraform {\n backend \"s3\" {\n bucket = \"b\"\n }\n}"
	environments = `
		environment "prod" {
			workspace = "live"
			vars      = { n = 2, s = "x y", l = ["a"] }
			var_files = ["prod.tfvars"]
		}
		environment "staging" { var_files = ["staging.tfvars"] }
		environment "dev" { var_files = ["dev.tfvars"] }`
	keyedEnvironments = `
		environment "prod" { backend_config = { key = "prod/${root.name}" } }
		environment "dev" { backend_config = ["dev.tfbackend", "bucket=other"] }`
)

func recorded(key string) string {
	return `{"backend": {"type": "s3", "config": {"bucket": "b", "key": "` + key + `", "profile": null}}}`
}

// describe gives the target, its variables and its problems, with paths relative to the root.
func describe(t *Target) string {
	var parts []string
	if !t.Failed() {
		parts = append(parts, t.String())
		for _, v := range t.Vars {
			parts = append(parts, cmp.Or(v.Name+strings.Repeat("=", min(len(v.Name), 1))+v.Value, t.Relative(v.File)))
		}
	}
	if t.Absent != "" {
		parts = append(parts, "absent")
	}
	for _, p := range t.Problems {
		if parts = append(parts, p.Severity.String()+": "+p.Summary); p.Range.File != nil {
			line, _ := p.Range.Position()
			parts = append(parts, fmt.Sprint("line ", line))
		}
	}
	return strings.Join(parts, "; ")
}

func TestResolve(t *testing.T) {
	const unknown = "Error: Cannot tell which state to plan against"
	for name, c := range map[string]struct {
		files   tree
		env     []string
		choices Choices
		want    string
	}{
		"library module": {want: "terraform · terraform.tfstate; absent"},
		"initialised":    {files: tree{".terraform/x": ""}, want: "terraform · terraform.tfstate"},

		"tofu file":            {files: tree{"a.tofu.json": "{}", "terraform.tfstate": ""}, want: "tofu · terraform.tfstate"},
		"lock beats the file":  {files: tree{"a.tofu": "", "terraform.tfstate": "", lockfile.Name: `provider "registry.terraform.io/a/b" {}`}, want: "terraform · terraform.tfstate"},
		"lock header":          {files: tree{"terraform.tfstate": "", lockfile.Name: "# by \"tofu init\".\n" + `provider "registry.terraform.io/a/b" {}`}, want: "tofu · terraform.tfstate"},
		"state's hosts":        {files: tree{"terraform.tfstate": `"provider[\"registry.opentofu.org/a/b\"]"`}, want: "tofu · terraform.tfstate"},
		"state beats the file": {files: tree{"a.tofu": "", "terraform.tfstate": `{"terraform_version": "1.15.5"`}, want: "terraform · terraform.tfstate"},
		"flag beats all":       {files: tree{"a.tofu": "", "terraform.tfstate": ""}, choices: Choices{Dialect: new(dialect.Terraform)}, want: "terraform · terraform.tfstate"},
		"shadowed backend":     {files: tree{"b.tf": s3Backend, "b.tofu": "", "terraform.tfstate": ""}, want: "tofu · terraform.tfstate"},

		"selected workspace": {files: tree{"data/environment": "a\n", "terraform.tfstate.d/a/x": ""}, env: []string{"TF_DATA_DIR=data"}, want: "terraform · workspace a · terraform.tfstate.d/a/terraform.tfstate"},
		"unknown workspace":  {files: tree{".terraform/environment": "a"}, env: []string{"TF_WORKSPACE=b"}, want: "terraform · workspace b · terraform.tfstate.d/b/terraform.tfstate; Warning: The workspace does not exist"},
		"invalid workspace":  {env: []string{"TF_WORKSPACE=../x"}, want: unknown},
		"local path":         {files: tree{"b.tf.json": `{"terraform": {"backend": {"local": {"path": "../s"}}}}`}, want: "terraform · ../s"},
		"workspace_dir":      {files: tree{"b.tf": "terraform {\nbackend local { workspace_dir = \"w\" }\n}", "w/a/x": ""}, env: []string{"TF_WORKSPACE=a"}, want: "terraform · workspace a · w/a/terraform.tfstate"},
		"override":           {files: tree{"a_override.tf": "terraform {\nbackend \"local\" {}\n}", "b.tf": s3Backend}, want: "terraform · terraform.tfstate"},
		"state flag":         {files: tree{"b.tf": s3Backend}, choices: Choices{State: "typo"}, want: "terraform · typo; Warning: The state file does not exist"},

		"recorded key":      {files: tree{"b.tf": s3Backend, ".terraform/terraform.tfstate": recorded("k")}, want: "terraform · s3 b/k"},
		"backend removed":   {files: tree{".terraform/terraform.tfstate": recorded("k")}, want: "Error: The backend has changed since init"},
		"backend edited":    {files: tree{"b.tf": strings.Replace(s3Backend, `"b"`, `"c"`, 1), ".terraform/terraform.tfstate": recorded("k")}, want: "terraform · s3 b/k; Warning: The backend differs from what init recorded"},
		"backend broken":    {files: tree{"b.tf": "x = (\n" + s3Backend}, want: unknown + "; line 2"},
		"broken, recorded":  {files: tree{"b.tf": "x = (\n" + s3Backend, ".terraform/terraform.tfstate": recorded("k")}, want: "terraform · s3 b/k"},
		"broken further on": {files: tree{"b.tf": s3Backend + "\nx = (\n"}, want: "terraform · s3 b"},
		"half-saved":        {files: tree{"b.tf": "terraform {\nbackend \"s3\" {\nbucket = \"b\"\nkey = \"pro\n}\n}"}, want: unknown + "; line 4"},
		"record damaged":    {files: tree{".terraform/terraform.tfstate": "{"}, want: unknown},
		"variable, no init": {files: tree{"b.tofu": strings.Replace(s3Backend, `"b"`, "var.b", 1)}, want: unknown},

		"named environment": {
			files: tree{".planls.hcl": environments, "terraform.tfstate.d/live/x": ""}, choices: Choices{Environment: "prod", Vars: []config.VarArg{{Name: "n", Value: "3"}}},
			want: `terraform · environment prod · workspace live · terraform.tfstate.d/live/terraform.tfstate; prod.tfvars; l=["a"]; n=2; s=x y; n=3`,
		},
		"follows the workspace": {
			files: tree{".planls.hcl": environments, ".terraform/environment": "dev", "terraform.tfstate.d/dev/x": ""},
			want:  "terraform · environment dev · workspace dev · terraform.tfstate.d/dev/terraform.tfstate; dev.tfvars",
		},
		"none fits":           {files: tree{".planls.hcl": environments, "terraform.tfstate": ""}, want: "terraform · terraform.tfstate; Note: No environment is selected"},
		"none fits, no state": {files: tree{".planls.hcl": environments}, want: "absent; " + unknown},
		"mismatch": {
			files: tree{".planls.hcl": environments, ".terraform/environment": "live", "terraform.tfstate.d/live/x": ""}, choices: Choices{Environment: "dev"},
			want: "terraform · environment dev · workspace live · terraform.tfstate.d/live/terraform.tfstate; dev.tfvars; Warning: The variables and the state may be of different environments",
		},
		"unknown environment": {files: tree{".planls.hcl": environments}, choices: Choices{Environment: "nope"}, want: unknown},
		"follows the key":     {files: tree{".planls.hcl": keyedEnvironments, "b.tf": s3Backend, "dev.tfbackend": `key = "d"`, ".terraform/terraform.tfstate": recorded("prod/app")}, want: "terraform · environment prod · s3 b/prod/app"},
		"another key":         {files: tree{".planls.hcl": keyedEnvironments, "b.tf": s3Backend, "dev.tfbackend": `key = "d"`, ".terraform/terraform.tfstate": recorded("prod/app")}, choices: Choices{Environment: "dev"}, want: "terraform · environment dev · s3 other/d"},
		"settings above": {
			files: tree{"../.planls.hcl": `environment "e" { var_files = ["common.tfvars", "own.tfvars"] }`, "../common.tfvars": "", "own.tfvars": "", "../own.tfvars": ""},
			want:  "terraform · environment e · terraform.tfstate; ../common.tfvars; own.tfvars; absent",
		},
		"settings beyond the repository": {files: tree{"../../.planls.hcl": "{"}, want: "terraform · terraform.tfstate; absent"},
		"bad settings": {
			files: tree{".planls.hcl": "environment \"e\" {\ntrusted = true\ncli = \"x\"\nvar_files = [null]\nvars = 1\n}\nenvironment \"e\" {}"},
			want:  "Error: Unsupported argument; line 2; Error: Invalid value for cli; line 3; Error: Invalid value for var_files; line 4; Error: Invalid value for vars; line 5; Error: Invalid environment name; line 7",
		},

		"var file as environment":   {files: tree{"env/prod/a.tfvars": "", "env/prod/b.tfvars.json": "", "terraform.tfstate": ""}, choices: Choices{Environment: "prod"}, want: "terraform · environment prod · terraform.tfstate; env/prod/a.tfvars; env/prod/b.tfvars.json"},
		"var files above":           {files: tree{"../environments/prod/prod.tfvars": "", "terraform.tfstate": ""}, choices: Choices{Environment: "prod"}, want: "terraform · environment prod · terraform.tfstate; ../environments/prod/prod.tfvars"},
		"var files of another root": {files: tree{"../envs/prod/terraform.tfvars": "", "../envs/prod/main.tf": ""}, choices: Choices{Environment: "prod"}, want: unknown},
		"var files in any folder":   {files: tree{"projects/leap.tfvars": "", "terraform.tfstate": ""}, choices: Choices{Environment: "leap"}, want: "terraform · environment leap · terraform.tfstate; projects/leap.tfvars"},
		"var files of tests":        {files: tree{"tests/leap.tfvars": "", "terraform.tfstate": ""}, choices: Choices{Environment: "leap"}, want: unknown},
		"a workspace for each var file": {
			files:   tree{"env/prod.tfvars": "", "env/dev.tfvars": "", ".terraform/environment": "dev", "terraform.tfstate.d/prod/x": ""},
			choices: Choices{Environment: "prod"}, want: "terraform · environment prod · workspace prod · terraform.tfstate.d/prod/terraform.tfstate; env/prod.tfvars",
		},
		"var files that roots share": {
			files: tree{
				"../variables/linked.tf": "", "../db/main.tf": "", "terraform.tfstate": "",
				"../variables/prod/app.tfvars": "", "../variables/prod/common.tfvars": "", "../variables/prod/db.tfvars": "",
			},
			choices: Choices{Environment: "prod"}, want: "terraform · environment prod · terraform.tfstate; ../variables/prod/common.tfvars; ../variables/prod/app.tfvars",
		},
		"backend file as environment": {
			files:   tree{"b.tf": s3Backend, "prod.s3.tfbackend": `key = "p"`, "vars/prod.tfvars": "", ".terraform/terraform.tfstate": recorded("d")},
			choices: Choices{Environment: "prod"}, want: "terraform · environment prod · s3 b/p; vars/prod.tfvars",
		},
		"backend file alone": {files: tree{"b.tf": s3Backend, "prod.s3.tfbackend": `key = "prod"`, ".terraform/terraform.tfstate": recorded("prod")}, want: "terraform · environment prod · s3 b/prod"},
		"cloud": {
			files: tree{"b.tf": "terraform {\ncloud { organization = \"o\" }\n}", ".terraform/terraform.tfstate": `{"backend": {"type": "cloud", "config": {"organization": "o"}}}`},
			want:  "terraform · cloud o; Note: Variables kept on the server are not used",
		},
		"bad extras": {
			files: tree{".planls.hcl": "connect = 1\nstand_in \"aws_ami.a\" {}\nstand_in \"data.a.b\" { id = var.x }\nstand_in \"data.a.b\" {\nblock {}\n}"},
			want:  "Error: Invalid value for connect; line 1; Error: Invalid stand-in; line 2; Error: Unknown variable; line 3; Error: Unexpected \"block\" block; line 5",
		},
		"var file of the workspace": {files: tree{"vars/prod.tfvars": "", "b.tf": s3Backend, ".terraform/terraform.tfstate": recorded("k")}, env: []string{"TF_WORKSPACE=prod"}, want: "terraform · environment prod · workspace prod · s3 b/k; vars/prod.tfvars"},
		"var file is noticed": {
			files: tree{"prod.tfvars": "", "b.tf": s3Backend, ".terraform/terraform.tfstate": recorded("prod")},
			want:  `terraform · s3 b/prod; Note: The variables of "prod" are not in use`,
		},
		"workspace that is not selected": {
			files:   tree{"prod.tfvars": "", "terraform.tfstate": "", "terraform.tfstate.d/prod/terraform.tfstate": ""},
			choices: Choices{Environment: "prod"}, want: "terraform · environment prod · workspace prod · terraform.tfstate.d/prod/terraform.tfstate; prod.tfvars",
		},
		"remote workspace that is not selected": {
			files:   tree{"prod.tfvars": "", "b.tf": s3Backend, ".terraform/terraform.tfstate": recorded("k")},
			choices: Choices{Environment: "prod", Workspaces: []string{"default", "prod"}}, want: "terraform · environment prod · workspace prod · s3 b/k; prod.tfvars",
		},
		"var file named by a flag": {
			files:   tree{"prod.tfvars": "", "big.tfvars": "", ".terraform/environment": "prod", "terraform.tfstate.d/prod/x": ""},
			choices: Choices{Vars: []config.VarArg{{File: "big.tfvars"}}},
			want:    "terraform · workspace prod · terraform.tfstate.d/prod/terraform.tfstate; big.tfvars; Warning: The variables and the state may be of different environments",
		},
		"var file against a key": {
			files: tree{"prod.tfvars": "", "dev.tfvars": "", "b.tf": s3Backend, ".terraform/terraform.tfstate": recorded("app-dev.tfstate")}, choices: Choices{Vars: []config.VarArg{{File: "prod.tfvars"}}},
			want: "terraform · s3 b/app-dev.tfstate; prod.tfvars; Warning: The variables and the state may be of different environments",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "repo", "app")
			lab.Check(t, lab.WriteFiles(dir, tree{"main.tf": ""}))
			lab.Check(t, os.Mkdir(filepath.Join(dir, "../.git"), 0o700))
			for name, text := range c.files {
				path := filepath.Join(dir, name)
				lab.Check(t, lab.WriteFiles(filepath.Dir(path), tree{filepath.Base(path): text}))
			}
			if c.choices.State != "" {
				c.choices.State = filepath.Join(dir, c.choices.State)
			}
			c.choices.Vars = slices.Clone(c.choices.Vars)
			for i, v := range c.choices.Vars {
				if v.File != "" {
					c.choices.Vars[i].File = filepath.Join(dir, v.File)
				}
			}
			got := Resolve(vfs.NewDisk(vfs.Options{}), dir, Scope(dir, nil), c.env, c.choices)
			if describe(got) != c.want {
				t.Errorf("\n got %s\nwant %s\n%v", describe(got), c.want, got.Problems)
			}
		})
	}
}

func TestRootDirKeepsOnlyLinksAboveTheRepository(t *testing.T) {
	top := vfs.Real(t.TempDir())
	at := func(name string) string { return filepath.Join(top, name) }
	lab.Check(t, lab.WriteFiles(top, tree{"disk/repo/.git/HEAD": "", "disk/repo/envs/prod/main.tf": ""}))
	lab.Check(t, os.Symlink("disk", at("home")))
	lab.Check(t, os.Symlink("envs/prod", at("disk/repo/prod")))
	for given, want := range map[string]string{"home/repo/envs/prod": "home/repo/envs/prod", "home/repo/prod": "disk/repo/envs/prod"} {
		if got := RootDir(at(given)); got != at(want) {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}
