package index

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/vfs"
)

type tree = map[string]string

func s3(key string) string {
	return fmt.Sprintf("terraform {\n backend \"s3\" {\n bucket = \"b\"\n key = %q\n }\n}\n", key)
}

func newBuilder(t *testing.T, content tree) (b *Builder, top string) {
	t.Parallel()
	top = vfs.Real(t.TempDir())
	content[".git/HEAD"] = ""
	lab.Check(t, lab.WriteFiles(top, content))
	return NewBuilder(Area{Tops: []string{top}}, lab.Env(t), vfs.Options{}), top
}

func build(t *testing.T, b *Builder, workspaces map[string][]string) *Index {
	b.Disk().Recheck()
	x, err := b.Build(t.Context(), workspaces)
	lab.Check(t, err)
	return x
}

func ids(x *Index, units []*Unit) string {
	var all []string
	for _, u := range units {
		all = append(all, x.Label(u.ID).ID)
	}
	return strings.Join(all, " ")
}

func TestWhichFoldersAreUnits(t *testing.T) {
	const bound = "environment \"a\" { state = \"a.json\" }\nenvironment \"b\" { state = \"b.json\" }\n"
	for name, c := range map[string]struct {
		files      tree
		workspaces []string
		want       string
	}{
		"a library":            {files: tree{"r/main.tf": `variable "v" {}`}},
		"a backend":            {files: tree{"r/main.tf": s3("k")}, want: "r"},
		"a fresh root":         {files: tree{"r/main.tf": `provider "aws" {}`}, want: "r"},
		"a module, all called": {files: tree{"r/main.tf": `module "m" { source = "../m" }`, "m/main.tf": `provider "aws" {}`}, want: "r"},
		"declared":             {files: tree{"r/main.tf": "", "r/.planls.hcl": bound}, want: "r@a r@b"},
		"var files, one state": {files: tree{"r/main.tf": "", "r/a.tfvars": "", "r/b.tfvars": "", "r/terraform.tfstate": ""}, want: "r"},
		"local workspaces": {
			files: tree{"r/main.tf": "", "r/a.tfvars": "", "r/b.tfvars": "", "r/terraform.tfstate.d/a/x": "", "r/terraform.tfstate.d/c/x": ""},
			want:  "r@a r@c",
		},
		"the default workspace too": {
			files: tree{"r/main.tf": "", "r/terraform.tfstate": "", "r/terraform.tfstate.d/a/x": ""}, want: "r r@a",
		},
		"the default, not selected": {
			files: tree{"r/main.tf": "", "r/terraform.tfstate": "", "r/terraform.tfstate.d/a/x": "", "r/.terraform/environment": "a"}, want: "r@a r@default",
		},
		"backend files":   {files: tree{"r/main.tf": "terraform {\nbackend \"s3\" {}\n}", "r/a.tfbackend": `key = "a"`, "r/b.tfbackend": `key = "b"`}, want: "r@a r@b"},
		"remote, unasked": {files: tree{"r/main.tf": s3("k"), "r/a.tfvars": "", "r/z.tfvars": ""}, want: "r r@a r@z"},
		"remote, listed": {
			files: tree{"r/main.tf": s3("k"), "r/a.tfvars": "", "r/z.tfvars": ""}, workspaces: []string{"default", "r-a", "c"}, want: "r r@a r@c",
		},
		"a library with settings": {
			files: tree{"main.tf": "", ".planls.hcl": `connect = ["helm"]`, "examples/x/main.tf": `module "m" { source = "../.." }`}, want: "examples/x",
		},
		"a stack": {files: tree{"r/a.tfcomponent.hcl": "", "r/a.tfdeploy.hcl": "deployment \"x\" {}\ndeployment \"y\" {}"}, want: "r@x r@y"},
		"Pulumi":  {files: tree{"r/Pulumi.yaml": "name: p", "r/Pulumi.dev.yaml": ""}, want: "r@dev"},
		"hidden":  {files: tree{"r/.terraform/modules/m/main.tf": s3("k"), "node_modules/p/main.tf": s3("k")}},
		"hidden by the user": {
			files: tree{
				".infra/r/main.tf": s3("k"), ".terraform-prod/modules/m/main.tf": s3("k"),
				".agent/trees/a/.git": "gitdir: elsewhere", ".agent/trees/a/r/main.tf": s3("k"),
			},
			want: ".infra/r",
		},
	} {
		t.Run(name, func(t *testing.T) {
			b, top := newBuilder(t, c.files)
			x := build(t, b, map[string][]string{filepath.Join(top, "r"): c.workspaces})
			if got := ids(x, x.Units); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhichUnitsAFileReaches(t *testing.T) {
	b, top := newBuilder(t, tree{
		"live/dev/main.tf":    s3("dev") + `module "a" { source = "../../modules/app" }`,
		"live/prod/main.tf":   "module \"n\" {\n source = \"../../modules/net\"\n # source = \"../../modules/app\"\n}",
		"live/prod/eu.tfvars": "", "live/prod/terraform.tfstate.d/eu/x": "",
		"live/prod/us.tfvars": "", "live/prod/terraform.tfstate.d/us/x": "",
		"modules/app/main.tf": "module \"n\" { source = \"../net\" }\nlocals { p = file(\"${path.module}/../../policies/${var.p}.json\") }",
		"modules/net/main.tf": "", "common/providers.tf": "", "common/other.tf": "",
	})
	lab.Check(t, os.Symlink("../../common/providers.tf", filepath.Join(top, "live/dev/providers.tf")))
	x := build(t, b, nil)
	const everywhere = "live/dev live/prod@eu live/prod@us"
	for name, want := range map[string]string{
		"modules/net/main.tf": everywhere, "modules/net/unsaved.tf": everywhere, "modules/net/templates/init.sh": everywhere,
		"modules/app/main.tf": "live/dev", "common/providers.tf": "live/dev", "policies/read.json": "live/dev",
		"live/prod/us.tfvars": "live/prod@us", ".planls.hcl": everywhere,
		"common/other.tf": "", "modules/net/README.md": "", "live/prod/unused.tfvars": "", "scripts/x.sh": "",
	} {
		if got := ids(x, x.Reaching(x.File(filepath.Join(top, name)))); got != want {
			t.Errorf("%s reaches %q, want %q", name, got, want)
		}
	}
}

func TestEdgesBetweenUnits(t *testing.T) {
	cloud := func(workspaces string) string {
		return "terraform {\n cloud {\n organization = \"o\"\n workspaces { " + workspaces + " }\n }\n}\n"
	}
	b, _ := newBuilder(t, tree{
		"net/main.tf": s3("net"), "net/dev.tfvars": "", "net/prod.tfvars": "",
		"dns/main.tf": cloud(`name = "dns"`), "disk/main.tf": "", "disk/terraform.tfstate": "",
		"vpc/main.tf": cloud(`tags = ["vpc"]`), "vpc/a.tfvars": "", "vpc/b.tfvars": "",
		"app/main.tf": s3("app") + `
			variable "role" {}
			locals { bucket = "b" }
			data "terraform_remote_state" "net" {
				for_each = toset(["prod"])
				backend  = "s3"
				config   = { bucket = local.bucket, key = "env:/${each.key}/net", role_arn = var.role }
			}
			data "terraform_remote_state" "unknown" {
				backend   = "s3"
				workspace = var.role
				config    = { bucket = "b", key = "net" }
			}
			data "tfe_outputs" "vpc" {
				organization = "o"
				workspace    = "vpc-b"
			}
			module "m" { source = "../reader" }
			output "o" { value = [data.terraform_remote_state.net["prod"].outputs.subnet, data.tfe_outputs.vpc.nonsensitive_values] }`,
		"reader/main.tf": `
			data "terraform_remote_state" "disk" {
				backend = "local"
				config  = { path = "${path.module}/../disk/terraform.tfstate" }
			}
			data "terraform_remote_state" "dns" {
				backend = "remote"
				config  = { organization = "o", workspaces = { name = "dns" } }
			}
			locals { zone = data.terraform_remote_state.dns.outputs["zone"] }`,
	})
	x := build(t, b, nil)
	got := map[string][]string{}
	for _, link := range x.Units[0].Links {
		upstream := ids(x, x.keepers[link.State])
		if link.State == unit.AnyState {
			upstream = "any"
		}
		got[upstream] = []string{}
		for _, use := range link.Uses {
			got[upstream] = append(got[upstream], use.Output+" in "+filepath.Base(filepath.Dir(use.At.File.Path)))
		}
	}
	want := map[string][]string{"net@prod": {"subnet in app"}, "vpc@b": {" in app"}, "disk": {}, "dns": {"zone in reader"}, "any": {}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNamesAreTheShortestUniqueTails(t *testing.T) {
	b, _ := newBuilder(t, tree{
		"eu/prod/main.tf": s3("1"), "us/prod/main.tf": s3("2"), "live/eu/db/main.tf": s3("3"),
		"live/app/main.tf": "", "live/app/terraform.tfstate.d/prod/x": "", "main.tf": "", "terraform.tfstate.d/prod/x": "", "terraform.tfstate.d/qa/x": "",
	})
	x, got := build(t, b, nil), map[string]string{}
	for _, u := range x.Units {
		got[x.Label(u.ID).ID] = x.Label(u.ID).Name
	}
	want := map[string]string{"eu/prod": "eu/prod", "us/prod": "us/prod", "live/eu/db": "db", "live/app@prod": "app@prod", ".@prod": ".@prod", ".@qa": "qa"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheIndexFollowsTheDiskAndSaysWhereItStops(t *testing.T) {
	b, top := newBuilder(t, tree{"a/main.tf": s3("a"), "b/main.tf": `variable "v" {}`})
	before := build(t, b, nil)
	lab.Check(t, lab.WriteFiles(top, tree{"b/main.tf": s3("b"), "c/d/main.tf": s3("d")}))
	x := build(t, b, nil)
	if got := ids(x, x.Units); got != "a b c/d" || x.Cut != "" {
		t.Errorf("got %q, cut at %q", got, x.Cut)
	}
	if &x.Units[0].Files[0] != &before.Units[0].Files[0] {
		t.Error("an unchanged root was discovered again")
	}
	b.limit = 4
	if x = build(t, b, nil); ids(x, x.Units) != "a b" || x.Cut != filepath.Join(top, "c/d") {
		t.Errorf("got %q, cut at %q", ids(x, x.Units), x.Cut)
	}
}

// A faultyKind claims every folder named "odd", and then panics.
type faultyKind struct{ unit.FolderKind }

func (faultyKind) Claims(_ source.FS, dir string) bool { return filepath.Base(dir) == "odd" }
func (faultyKind) Survey(unit.Site) unit.Folder        { panic("hunter2") }
func (faultyKind) Discover(unit.Site) []unit.Found     { panic("hunter2") }

// This replaces the list of kinds, so no other test may run beside it.
func TestAFolderThatCannotBeSurveyedIsStillAUnit(t *testing.T) {
	all, top := kinds.All, vfs.Real(t.TempDir())
	t.Cleanup(func() { kinds.All = all })
	kinds.All = append([]unit.FolderKind{faultyKind{all[0]}}, all...)
	lab.Check(t, lab.WriteFiles(top, tree{"odd/main.tf": "", "r/main.tf": s3("k")}))
	x := build(t, NewBuilder(Area{Tops: []string{top}}, lab.Env(t), vfs.Options{}), nil)
	if got := ids(x, x.Units); got != "odd r" {
		t.Errorf("got %q", got)
	}
}
