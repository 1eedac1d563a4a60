package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"planls/internal/model/dialect"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/workspace/trust"
)

const (
	unchanged = ""
	updated   = "a ~ update"
	created   = "a + create"
	noTarget  = "no plan; Note: " + unit.SummaryNoTarget
	untrusted = "Note: " + unit.SummaryUntrusted
)

var trusted = Options{Trusted: true}

func simpleRoot() tree { return tree{"main.tf": resource(`"1"`), "terraform.tfstate": applied("1")} }

func TestWaitCoversEveryEdit(t *testing.T) {
	e := newEditor(t, trusted, simpleRoot())
	r := e.open("main.tf")
	for round := range 20 {
		for i := range 25 {
			e.edit("main.tf", resource(fmt.Sprintf(`"typing %d"`, i)))
		}
		want := updated
		if round%2 == 0 {
			e.edit("main.tf", resource(`"1"`))
			want = unchanged
		}
		if buffer, _ := e.want(r, want).Buffer(e.path("main.tf")); buffer.Version != e.version {
			t.Fatalf("the snapshot is of version %d, want %d", buffer.Version, e.version)
		}
	}
	if _, current := r.Shown().Latest(); !current {
		t.Error("a plan is under way with no edit")
	}
	e.CloseFile(e.path("main.tf"))
	e.want(r, unchanged)
}

func TestBuffersStandInForEveryInput(t *testing.T) {
	e := newEditor(t, trusted, tree{
		"main.tf":           `variable "v" {}` + "\n" + resource(`"${var.v}${file("text/part")}"`),
		"terraform.tfvars":  `v = "1"`,
		"text/part":         "2",
		"terraform.tfstate": applied("12"),
	})
	r := e.open("main.tf")
	for name, texts := range map[string][2]string{"terraform.tfvars": {`v = "x"`, `v = "1"`}, "text/part": {"x", "2"}} {
		e.want(r, unchanged)
		if e.open(name) != r {
			t.Errorf("%s has another root", name)
		}
		e.want(r, unchanged)
		e.edit(name, texts[0])
		e.want(r, updated)
		e.edit(name, texts[1])
	}
	e.open("unsaved.tf")
	e.edit("unsaved.tf", `resource "terraform_data" "b" {}`)
	e.want(r, "b + create")

	e.open("terraform.tfstate")
	e.edit("terraform.tfstate", applied("typed"))
	e.want(r, "b + create")
}

func TestChangesOnDiskArePlanned(t *testing.T) {
	e := newEditor(t, trusted, tree{"main.tf": resource(`try(file("later/part"), "1")`), "terraform.tfstate": applied("1")})
	r := e.open("main.tf")
	for i := range 3 { // plans that evaluate nothing must keep the watches of the first
		e.edit("main.tf", resource(`try(file("later/part"), "1")`)+fmt.Sprintln("#", i))
		e.want(r, unchanged)
	}
	e.write("later/part", "2")
	e.eventually(updated)
	e.write("draft", applied("2"))
	lab.Check(t, os.Rename(e.path("draft"), e.path("terraform.tfstate")))
	e.eventually(unchanged)
	e.write("more.tf", `resource "terraform_data" "b" {}`)
	e.eventually("b + create")
	e.write("terraform.tfstate.d/other/terraform.tfstate", applied("3"))
	e.write(".terraform/environment", "other")
	e.eventually(updated + "; b + create")
}

func TestInitIsNoticed(t *testing.T) {
	e := newEditor(t, trusted, tree{"main.tf": `
		terraform {
			required_providers {
				legacy = { source = "planls/legacy" }
			}
		}
		resource "legacy_thing" "t" { name = "n" }`})
	e.want(e.open("main.tf"), noTarget)
	lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
	e.eventually("legacy_thing.t + create")
}

func TestUnreadableStateNeverMeansCreate(t *testing.T) {
	const cannotRead = "Error: Cannot read the state"
	whole := applied("1")
	e := newEditor(t, trusted, tree{"main.tf": resource(`"2"`), "terraform.tfstate": whole[:50], ".terraform/x": ""})
	r := e.open("main.tf")
	if s := e.want(r, "no plan; "+cannotRead); s.Problems[0].Range.File == nil {
		t.Error("the problem has no place")
	}
	for _, damaged := range []string{"", whole[:50]} {
		e.write("terraform.tfstate", whole)
		e.settled(r, updated)
		e.write("terraform.tfstate", damaged)
		e.settled(r, updated+"; "+cannotRead)
	}

	// The last good state is that of another workspace.
	e.write("terraform.tfstate.d/w/terraform.tfstate", whole[:50])
	e.write(".terraform/environment", "w")
	e.settled(r, "no plan; "+cannotRead)
	lab.Check(t, os.Remove(e.path("terraform.tfstate.d/w/terraform.tfstate")))
	e.settled(r, created)
	lab.Check(t, os.Symlink("unmounted/state", e.path("terraform.tfstate.d/w/terraform.tfstate")))
	e.settled(r, created+"; "+cannotRead)
}

func TestEnvironments(t *testing.T) {
	e := newEditor(t, trusted, tree{
		"main.tf": `variable "v" {}` + "\n" + resource("var.v"), "prod.state": applied("p"), "dev.state": applied("d"),
	})
	r := e.open("main.tf")
	e.want(r, noTarget)
	environment := func(name, value string) string {
		return fmt.Sprintf("environment %[1]q {\n state = \"%[1]s.state\"\n vars = { v = %[2]q }\n}\n", name, value)
	}
	e.write(".planls.hcl", environment("prod", "p"))
	e.eventually(unchanged)
	e.write(".planls.hcl", environment("prod", "p")+environment("dev", "x"))
	r.SelectEnvironment("dev")
	e.settled(r, updated)
	r.SelectEnvironment("prod")
	e.want(r, unchanged)
	// With none selected there is no state to speak of, and "create everything" would be false.
	r.SelectEnvironment("")
	e.want(r, noTarget)
	e.write(".planls.hcl", "environment {")
	if s, err := r.Settle(t.Context()); err != nil || s.Plan != nil || s.Problems[0].Range.File.Path != e.path(".planls.hcl") {
		t.Errorf("broken settings gave %s, %v", describe(s), err)
	}
}

func TestModuleIsShownByTheChosenRoot(t *testing.T) {
	e := newEditor(t, trusted, tree{
		"modules/m/main.tf": resource(`"1"`),
		"envs/dev/main.tf":  `module "dev" { source = "../../modules/m" }`, "envs/dev/terraform.tfstate": "",
		"envs/prod/main.tf": `module "prod" { source = "../../modules/m" }`, "envs/prod/terraform.tfstate": "",
	})
	path := e.path("modules/m/main.tf")
	e.want(e.open("modules/m/main.tf"), "module.dev."+created)
	if len(e.Roots()) != 1 || len(e.RootsOf(path)) != 2 {
		t.Errorf("planning %d roots of %v", len(e.Roots()), e.RootsOf(path))
	}
	if e.ChooseRoot(path, e.dir) == nil {
		t.Error("chose a folder that does not call the module")
	}
	lab.Check(t, e.ChooseRoot(path, e.path("envs/prod")))
	e.want(e.RootOf(path), "module.prod."+created)
	e.edit("modules/m/main.tf", "")
	for _, r := range e.Roots() {
		e.want(r, unchanged)
	}
}

func TestModuleMovesToARootThatAppearsLater(t *testing.T) {
	e := newEditor(t, trusted, tree{"m/main.tf": resource(`"1"`)})
	e.want(e.open("m/main.tf"), noTarget)
	e.write("root/main.tf", `module "m" { source = "../m" }`)
	e.write("root/terraform.tfstate", "")
	r := e.open("root/main.tf")
	if e.want(r, "module.m."+created); e.RootOf(e.path("m/main.tf")) != r {
		t.Error("the module still has no target")
	}
}

func TestLinkedFileIsKnownByEitherName(t *testing.T) {
	e := newEditor(t, trusted, tree{"common/shared.tf": resource(`"1"`), "root/terraform.tfstate": applied("1")})
	lab.Check(t, os.Symlink("../common/shared.tf", e.path("root/link.tf")))
	r := e.open("common/shared.tf")
	e.edit("common/shared.tf", resource(`"2"`))
	s := e.want(r, updated)
	if buffer, _ := s.Buffer(e.path("common/shared.tf")); buffer.Path != e.path("root/link.tf") || s.EditorPath(buffer.Path) != e.path("common/shared.tf") {
		t.Errorf("the buffer is %q in the plan, and %q in the editor", buffer.Path, s.EditorPath(buffer.Path))
	}
}

func TestIdleRootIsReleased(t *testing.T) {
	e := newEditor(t, Options{Trusted: true, IdleTime: time.Nanosecond}, simpleRoot())
	r := e.open("main.tf")
	e.want(r, unchanged)
	e.CloseFile(e.path("main.tf"))
	if dir := <-e.released; dir != e.dir || len(e.Roots()) > 0 {
		t.Errorf("released %s, and %d roots are left", dir, len(e.Roots()))
	}
	if _, err := r.Settle(t.Context()); !errors.Is(err, project.ErrReleased) {
		t.Errorf("got %v", err)
	}
	e.want(e.open("main.tf"), unchanged)
}

func TestUntrustedFolderIsConfinedUntilTrusted(t *testing.T) {
	e := newEditor(t, Options{Folders: []string{"repo"}}, tree{
		"repo/main.tf": resource(`file("link")`), "repo/terraform.tfstate": applied("1"), "outside": "2",
		"repo/.config/planls/trust.json": `{"version": 1, "folders": ["/"]}`,
		"repo/.planls.hcl":               `environment "e" { env = { XDG_CONFIG_HOME = ".config", HOME = "." } }`,
	})
	lab.Check(t, os.Symlink("../outside", e.path("repo/link")))
	r := e.open("repo/main.tf")
	text, err := planText(t.Context(), r)
	if err != nil || !strings.Contains(text, "outside the workspace") || !strings.Contains(text, untrusted) || strings.Contains(text, `"2"`) {
		t.Fatalf("got %v:\n%s", err, text)
	}
	s, _ := r.Shown().Latest()
	if s.Untrusted != e.path("repo") {
		t.Fatalf("offers to trust %q", s.Untrusted)
	}
	lab.Check(t, e.Trust(s.Untrusted))
	e.want(r, updated)

	e.edit("repo/main.tf", resource(`"1"`))
	lab.Check(t, trust.Remove(trust.Path(e.opts.Env), s.Untrusted))
	e.eventually(untrusted)
}

func TestWhatLiesOutsideAnUntrustedFolderDoesNotPassForMissing(t *testing.T) {
	for _, d := range []string{"tf", "tofu"} { // each dialect searches in its own way
		t.Run(d, func(t *testing.T) {
			main := "repo/main." + d
			e := newEditor(t, Options{Folders: []string{"repo"}}, tree{main: resource(`"1"`), "repo/terraform.tfstate": applied("1"), "outside/a": "1"})
			r := e.open(main)
			for _, input := range []string{
				`tostring(length(fileset("../outside", "*")))`, `tostring(length(fileset("../outside", "a")))`, `try(file("../outside/a"), "0")`,
				`try(filemd5("../outside/a"), "0")`, `try(templatefile("../outside/a", {}), "0")`, `can(fileexists("../outside/a")) ? "1" : "0"`,
			} {
				e.edit(main, resource(input))
				if text, err := planText(t.Context(), r); err != nil || !strings.Contains(text, "outside the workspace") || strings.Contains(text, `"0"`) {
					t.Errorf("%s in %s: got %v:\n%s", input, main, err, text)
				}
			}
		})
	}
}

func BenchmarkKeystroke(b *testing.B) {
	dir := b.TempDir()
	lab.Check(b, lab.WriteFiles(dir, simpleRoot()))
	w, path := New(trusted), filepath.Join(dir, "main.tf")
	defer w.Close()
	w.Open(path, resource(`"1"`), 0)
	r := w.RootOf(path)
	for version := int32(1); b.Loop(); version++ {
		w.Change(path, resource(fmt.Sprintf(`"%d"`, version)), version)
		if _, err := r.Wait(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFreshCloneGetsOneQuietNotice(t *testing.T) {
	const uses = "resource \"aws_vpc\" \"a\" {}\nmodule \"net\" { source = \"example/net/aws\" }\n"
	e := newEditor(t, Options{Trusted: true}, tree{
		"gcs/main.tf":     "terraform {\n backend \"gcs\" { bucket = \"b\" }\n}\n" + uses,
		"partial/main.tf": "terraform {\n backend \"s3\" {}\n}\n",
		"local/main.tf":   uses + resource(`"2"`), "local/terraform.tfstate": applied("1"),
	})
	const notice = "Note: " + unit.SummaryUninitialised
	for _, c := range []struct{ root, want, adds string }{
		{"gcs", "no plan; " + notice, "the state in gcs b; hashicorp/aws; module.net."},
		{"partial", "no plan; " + notice, "the state in s3 backend."},
		{"local", "aws_vpc.a + create; " + updated + "; " + notice, "hashicorp/aws; module.net."},
	} {
		s := e.settled(e.open(c.root+"/main.tf"), c.want)
		if !strings.HasPrefix(s.Problems[0].Detail, "`terraform init` would add: "+c.adds) || s.State.Failed {
			t.Errorf("%s: %q, %+v", c.root, s.Problems[0].Detail, s.State)
		}
	}
}

func TestAChangeOfCodeReachesTheHashOfItsArchive(t *testing.T) {
	const text = `data "archive_file" "code" {
			type        = "zip"
			source_dir  = "src"
			output_path = "code.zip"
		}
		locals { zip = data.archive_file.code.output_path }
	`
	for name, reader := range map[string]string{
		"by a function":    resource("filebase64sha256(local.zip)"),
		"by a data source": "data \"local_file\" \"zip\" { filename = local.zip }\n" + resource("[data.local_file.zip.filename, data.local_file.zip.content_md5]"),
	} {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, Options{Trusted: true}, tree{"main.tf": text + reader, "src/main.py": "1"})
			lab.Check(t, lab.QuickInit(dialect.Terraform, e.dir))
			lab.Run(t, dialect.Terraform, e.dir, "apply", "-auto-approve")
			r := e.open("main.tf")
			e.settled(r, unchanged)
			e.write("src/main.py", "22")
			e.settled(r, updated)
			e.write("src/main.py", "1")
			lab.Check(t, os.Remove(e.path("code.zip")))
			e.settled(r, unchanged)
		})
	}
}
