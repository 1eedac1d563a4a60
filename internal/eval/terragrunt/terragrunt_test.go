package terragrunt

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/tools/txtar"

	"planls/internal/model/marks"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

// The recorded cases of testdata/terragrunt hold the values to Terragrunt's. These tests are of what it has no answer to.

// repository writes an archive to a new folder. Unless it has one, the unit app gets an empty module.
func repository(t testing.TB, archive string) World {
	t.Helper()
	files := map[string]string{"app/main.tf": ""}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files[f.Name] = string(f.Data)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(dir, files))
	return World{Files: vfs.NewDisk(vfs.Options{}), Repository: dir}
}

func app(p *Parser, w World) *Unit { return p.Evaluate(w, filepath.Join(w.Repository, "app")) }

// edited returns the world with other text in a file.
func edited(w World, name, text string) World {
	w.Files = vfs.NewOverlay(vfs.NewDisk(vfs.Options{}), map[string]string{filepath.Join(w.Repository, name): text})
	return w
}

func place(r source.Range) string {
	if r.File == nil {
		return "nowhere"
	}
	line, _ := r.Position()
	return fmt.Sprintf("%s:%d", filepath.Base(r.File.Path), line)
}

func list(problems []source.Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, place(p.Range)+" "+p.Summary)
	}
	return strings.Join(lines, "; ")
}

// given describes an input: its text, or else what is missing from it.
func given(u *Unit, name string) string {
	input, set := u.Inputs([]string{name})[name]
	if !set {
		return "unset"
	}
	text, all := input.Text.UnmarkDeep()
	switch {
	case input.Failed:
		return "failed"
	case text.IsKnown() && len(all) == 0:
		return text.AsString()
	case text.IsKnown():
		return fmt.Sprintf("%s, assuming %s", text.AsString(), gapsIn(all))
	default:
		return fmt.Sprintf("unknown %s", gapsIn(all))
	}
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %s\nwant %s", what, got, want)
	}
}

func TestBadInputIsReportedOnItsLine(t *testing.T) {
	const generate = "generate \"x\" {\n path = \"main.tf\"\n if_exists = %q\n contents = \"\"\n}\n"
	for unit, want := range map[string]string{
		"include {\n path = \"../absent.hcl\"\n}\n":                           "terragrunt.hcl:2 File not found",
		"include {\n path = \"../root.hcl\"\n merge_strategy = \"wide\"\n}\n": "terragrunt.hcl:3 Invalid merge strategy",
		"include {\n path = \"terragrunt.hcl\"\n}\n":                          "terragrunt.hcl:1 An included file cannot include another",
		"\nterrafrom {}\n":                                     "terragrunt.hcl:2 Unsupported block type",
		"terraform {\n source = \"../absent\"\n}\n":            "terragrunt.hcl:2 Source not found",
		"terraform {\n source = \"..//../..\"\n}\n":            "terragrunt.hcl:2 Invalid source",
		"terraform {\n source = get_working_dir()\n}\n":        "terragrunt.hcl:2 Cycle",
		"remote_state {\n backend = \"s3\"\n config = []\n}\n": "terragrunt.hcl:3 Unsuitable value",
		fmt.Sprintf(generate, "overwrite_terragrunt"):          "terragrunt.hcl:1 The generated file exists",
		fmt.Sprintf(generate, "sometimes"):                     "terragrunt.hcl:1 Invalid if_exists",
	} {
		u := app(&Parser{}, repository(t, "-- root.hcl --\n-- app/terragrunt.hcl --\n"+unit))
		expect(t, unit, list(u.Problems), want)
		if u.Module != nil {
			t.Errorf("%s: there is a module to plan", unit)
		}
	}
}

func TestASourceWithNoModuleIsNotPlanned(t *testing.T) {
	w := repository(t, `
-- modules/app/main.tf --
-- web/terragrunt.hcl --
terraform {
  source = "../modules"
}
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "skip" }
  config   = {}
}
`)
	u := new(Parser).Evaluate(w, filepath.Join(w.Repository, "web"))
	expect(t, "half a path", list(u.Problems), "terragrunt.hcl:2 No module")
}

func TestAnErrorSpoilsOnlyItsOwnInput(t *testing.T) {
	u := app(&Parser{}, repository(t, `
-- loop.hcl --
locals {
  again = read_terragrunt_config("loop.hcl")
}
-- app/terragrunt.hcl --
dependency "net" {
  config_path = "../absent"
}
inputs = merge({ good = 1, bad = local.absent }, {
  net    = dependency.net.outputs.id
  caught = try(read_terragrunt_config("../loop.hcl").locals.again, "default")
})
`))
	expect(t, "problems", list(u.Problems), "terragrunt.hcl:2 Dependency not found; terragrunt.hcl:4 Unsupported attribute")
	for name, want := range map[string]string{"good": "1", "bad": "failed", "net": "failed", "caught": "default", "other": "unset"} {
		expect(t, name, given(u, name), want)
	}
}

func TestWhatIsMissingIsNeverGuessed(t *testing.T) {
	u := app(&Parser{}, repository(t, `
-- net/terragrunt.hcl --
-- app/secrets.yaml --
-- app/terragrunt.hcl --
dependency "net" {
  config_path  = "../net"
  mock_outputs = { id = "mock" }
}
inputs = {
  env     = upper(get_env("STAGE"))
  tried   = try(jsondecode(run_cmd("./settings")).size, 1)
  account = get_aws_account_id() == "1" ? "a" : "b"
  secret  = [for line in split("\n", sops_decrypt_file("secrets.yaml")) : line]
  net     = dependency.net.outputs.id
  known   = "plain"
}
`))
	expect(t, "problems", list(u.Problems)+list(u.Obstacles), "")
	for name, want := range map[string]string{
		"env":     "unknown [the environment variable STAGE is not set]",
		"tried":   "unknown [the command settings has not been run]",
		"account": "unknown [get_aws_account_id() has not been run]",
		"secret":  "unknown [the decryption of secrets.yaml has not been run]",
		"net":     "unknown [the state of ../net has not been read]",
		"known":   "plain",
	} {
		expect(t, name, given(u, name), want)
	}
}

func TestWhatDecidesTheModuleMustBeKnown(t *testing.T) {
	for unit, want := range map[string]string{
		"terraform {\n source = get_env(\"SOURCE\")\n}\n":                          "terragrunt.hcl:2 Cannot work out the source",
		"terraform {\n source = \"git::https://example.com/m.git?ref=v1\"\n}\n":    "terragrunt.hcl:2 The source is not downloaded",
		"include {\n path = get_env(\"ROOT\")\n}\n":                                "terragrunt.hcl:2 Cannot work out the included file",
		"remote_state {\n backend = \"s3\"\n config = { key = run_cmd(\"k\") }\n}": "terragrunt.hcl:3 Cannot work out the backend's config",
		"exclude {\n if = true\n actions = [\"all\"]\n no_run = true\n}\n":         "terragrunt.hcl:1 The unit is excluded",
	} {
		u := app(&Parser{}, repository(t, "-- app/terragrunt.hcl --\n"+unit))
		expect(t, unit, list(u.Problems)+list(u.Obstacles), want)
		if u.Module != nil {
			t.Errorf("%s: there is a module to plan", unit)
		}
	}
}

func TestOutputsKeepWhatIsKnownOfThem(t *testing.T) {
	w := repository(t, `
-- net/terragrunt.hcl --
-- app/terragrunt.hcl --
dependency "net" {
  config_path                            = "../net"
  mock_outputs                           = { name = "mock", added = "mock" }
  mock_outputs_merge_strategy_with_state = "shallow"
}
inputs = {
  name  = dependency.net.outputs.name
  added = dependency.net.outputs.added
  login = "admin:${dependency.net.outputs.password}"
  mixed = merge({ id = dependency.net.outputs.id, stage = get_env("STAGE") }, { size = 1 })
}
`)
	w.Outputs = func(string) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{
			"name": cty.StringVal("net"), "id": cty.UnknownVal(cty.String), "password": cty.StringVal("hunter2").Mark(marks.Sensitive),
		})
	}
	u := app(&Parser{}, w)
	expect(t, "name", given(u, "name"), "net")
	expect(t, "added", given(u, "added"), "mock, assuming [dependency.net lacks an output, so mock_outputs stand in]")
	expect(t, "login", given(u, "login"), "admin:hunter2")
	if !slices.Contains(u.Secrets, "hunter2") || !slices.Contains(u.Secrets, "admin:hunter2") {
		t.Errorf("the secrets are %q", u.Secrets)
	}
	mixed := u.Inputs([]string{"mixed"})["mixed"].Value
	if id := mixed.GetAttr("id"); id.IsKnown() || id.IsMarked() {
		t.Errorf("what is known after apply is %#v", id)
	}
	stage := mixed.GetAttr("stage")
	if stage.IsKnown() || len(gapsIn(stage.Marks())) != 1 || !mixed.GetAttr("size").RawEquals(cty.NumberIntVal(1)) {
		t.Errorf("mixed is %#v", mixed)
	}
}

func TestEachCallIsMadeOnce(t *testing.T) {
	w := repository(t, `
-- app/secrets.yaml --
-- app/terragrunt.hcl --
inputs = {
  a      = run_cmd("--terragrunt-quiet", "name", "x")
  b      = run_cmd("name", "x")
  broken = try(run_cmd("broken"), "fallback")
  token  = yamldecode(sops_decrypt_file("secrets.yaml")).token
}
`)
	var calls []string
	w.Call = func(c Call) Answer {
		calls = append(calls, filepath.Base(c.Args[0]))
		return map[string]Answer{
			"name": {Text: "first\n"}, "broken": {Err: errors.New("it failed")}, "secrets.yaml": {Text: "token: hunter2"},
		}[filepath.Base(c.Args[0])]
	}
	u := app(&Parser{}, w)
	expect(t, "inputs", given(u, "a")+given(u, "b")+given(u, "broken")+given(u, "token"), "firstfirstfallbackhunter2")
	if !slices.Contains(u.Secrets, "hunter2") {
		t.Errorf("the secrets are %q", u.Secrets)
	}
	path, text := u.Top.File.Path, u.Top.File.Text
	for _, name := range []string{"a ", "token "} {
		if v, _, ok := u.ValueAt(path, strings.Index(text, name)); !ok || !v.HasMark(marks.Sensitive) {
			t.Errorf("a hover on %sshows %#v", name, v)
		}
	}
	expect(t, "calls", strings.Join(calls, " "), "name broken secrets.yaml")
}

func TestTheLastGoodTextStandsIn(t *testing.T) {
	p := &Parser{}
	w := repository(t, "-- app/terragrunt.hcl --\n\uFEFFinputs = {\r\n  size = 1\r\n}\r\n")
	expect(t, "with a byte order mark", given(app(p, w), "size"), "1")

	broken := edited(w, "app/terragrunt.hcl", "\uFEFFlocals {\r\ninputs = {\r\n  size = 1\r\n}\r\n")
	u := app(p, broken)
	set, _ := u.Trace("size")
	if !u.Stale || u.Module == nil || given(u, "size") != "1" || place(set) != "terragrunt.hcl:3" || u.Problems == nil {
		t.Errorf("stale is %v, size is %s at %s, and the problems are %q", u.Stale, given(u, "size"), place(set), list(u.Problems))
	}
	if app(&Parser{}, broken).Module != nil {
		t.Error("there is a module with no good text at all")
	}
}

func TestTrace(t *testing.T) {
	u := app(&Parser{}, repository(t, `
-- env.hcl --
locals {
  region = "north"
  stage  = "prod"
}
-- root.hcl --
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl"))
}
inputs = merge(local.env.locals, {
  size = 1
  tags = { team = "core" }
})
-- app/terragrunt.hcl --
include "root" {
  path           = "../root.hcl"
  merge_strategy = "deep"
  expose         = true
}
inputs = {
  name = "web-${include.root.locals.env.locals.stage}"
  tags = { tier = "web" }
}
`))
	for name, want := range map[string]string{
		"region": "env.hcl:2 = local.region",
		"size":   "root.hcl:5 = inputs.size",
		"name":   "terragrunt.hcl:7 = inputs.name local.stage",
		"tags":   "terragrunt.hcl:8 = inputs.tags inputs.tags.tier inputs.tags inputs.tags.team",
		"absent": "nowhere =",
	} {
		set, from := u.Trace(name)
		got := place(set) + " ="
		for _, d := range from {
			got += " " + d.Name
		}
		expect(t, name, got, want)
	}
	expect(t, "unused", list(u.Unused([]string{"tags"})), "terragrunt.hcl:7 Unused input")
}

// The hashes are those of get_working_dir() in Terragrunt 1.0.6.
func TestCacheFolders(t *testing.T) {
	const github = "Y4U5sreFqF0gQzh17O1fKyePA8Y/db"
	for text, want := range map[string]string{
		"../..//modules//a":                                         "Fj3TzYXGe4ZFFfGoaP3YdFXb894/modules/a",
		"../../modules///a":                                         "MERc5KjwTlMzAq0KHhCWSI5DipI/a",
		"../../my modules//a/":                                      "uRfl-b8JxeH8yUfXdaPda2MgL7A/a",
		"git::../..//modules/app?ref=v1":                            "ieyVa9wW7RZ8UU0b_Wq5fv7D6Ek/modules/app",
		"git::git@github.com:acme/infra.git//modules/db?ref=v1":     "eRwE1MD8A5L8AdFdxqVnerSkKuY/modules/db",
		"git@github.com:acme/infra.git//db?ref=v1":                  "eRwE1MD8A5L8AdFdxqVnerSkKuY/db",
		"git::ssh://git@example.com/acme/infra.git?ref=v1":          "jFK3r91E6__cWiE7_I0nDPjc6-c",
		"git::github.com/acme/infra.git//db":                        github,
		"git::https://github.com/acme/infra.git//db?ref=v1&depth=1": github,
		"github.com/acme/infra//db?ref=v1":                          github,
		"https://github.com/acme/infra.git//db":                     github,
		"gitlab.com/acme/infra//db":                                 "XUuDrK53tae-_BNglDoTIU-sblE/db",
		"s3::https://s3.amazonaws.com/bucket/m.zip":                 "-cQbEoO7T1kFQDArocCZSANNwao",
		"tfr:///acme/vpc/aws?version=1.0.0":                         "PPzHwfDNHh4BY7TvpYe3GJvLSSk",
		"tfr://example.com/acme/vpc/aws//modules/x?version=1.0.0":   "Ttj5D9dH8aM6R9XbacNKqjbwul4/modules/x",
	} {
		const unit = "/tmp/tg/x/live/s1"
		a, err := parseAddress(text, unit)
		lab.Check(t, err)
		expect(t, text, filepath.ToSlash(filepath.Join(a.cacheRoot("", unit), a.subdir)), "afaRKN_B1vM0_dF4G55VphbSfvA/"+want)
	}
}

func TestADownloadCountsOnlyIfItIsCurrent(t *testing.T) {
	const unit = "terraform {\n source = \"git::https://example.com/m.git//db?ref=%s\"\n}\n"
	w := repository(t, "-- app/terragrunt.hcl --\n"+fmt.Sprintf(unit, "v1"))
	dir := app(&Parser{}, w).WorkDir
	lab.Check(t, lab.WriteFiles(filepath.Dir(dir), map[string]string{"db/db.tf": "", versionFile: digest("ref=v1")}))

	file := filepath.Join(dir, "db.tf")
	if u := app(&Parser{}, edited(w, "other", "")); u.Module == nil || u.Module.Origin(file) != file {
		t.Errorf("the download is not used: %s", list(u.Obstacles))
	}
	u := app(&Parser{}, edited(w, "app/terragrunt.hcl", fmt.Sprintf(unit, "v2")))
	expect(t, "another ref", list(u.Obstacles), "terragrunt.hcl:2 The source is not downloaded")
}

func TestCycle(t *testing.T) {
	dependency := func(unit, on string) string {
		return fmt.Sprintf("-- %s/terragrunt.hcl --\ndependency \"on\" {\n config_path = \"../%s\"\n}\n", unit, on)
	}
	p := &Parser{}
	w := repository(t, dependency("app", "a")+dependency("a", "b")+dependency("b", "a"))
	cycle := p.Cycle(w, app(p, w))
	if list(cycle) != "terragrunt.hcl:1 Cycle of dependencies" || cycle[0].Detail != ". → ../a → ../b → ../a." {
		t.Errorf("the cycle is %+v", cycle)
	}
	w = edited(w, "b/terragrunt.hcl", "")
	expect(t, "without it", list(p.Cycle(w, app(p, w))), "")
}

func TestWhichFilesAreUnits(t *testing.T) {
	w := repository(t, `
-- terragrunt.hcl --
inputs = {}
-- app/terragrunt.hcl --
-- units/web/main.tf --
-- units/web/terragrunt.hcl --
inputs = { size = values.size }
-- stacks/region/terragrunt.stack.hcl --
unit "web" {
  source = "${get_repo_root()}/units/web"
  path   = "web"
  values = { size = values.size }
}
-- live/terragrunt.stack.hcl --
stack "east" {
  source = "../stacks/region"
  path   = "east"
  values = { size = 2 }
}
unit "remote" {
  source = "github.com/acme/catalog//units/db"
  path   = "db"
}
`)
	p := &Parser{}
	in := func(dir string) string { return filepath.Join(w.Repository, dir) }
	for dir, want := range map[string]bool{".": true, "units/web": true, "app": false} {
		if got := p.Evaluate(w, in(dir)).Shared; got != want {
			t.Errorf("%s: shared is %v", dir, got)
		}
	}
	if units := p.Generated(w, in("stacks/region")); units != nil {
		t.Errorf("a template generates %q", units)
	}
	web, remote := in("live/.terragrunt-stack/east/.terragrunt-stack/web"), in("live/.terragrunt-stack/db")
	if units := p.Generated(w, in("live")); !slices.Equal(units, []string{remote, web}) {
		t.Errorf("the units are %q", units)
	}
	u := p.Evaluate(w, web)
	_, from := u.Trace("size")
	expect(t, "size", given(u, "size")+" at "+place(from[len(from)-1].At), "2 at terragrunt.stack.hcl:4")
	expect(t, "remote", list(p.Evaluate(w, remote).Obstacles), "terragrunt.stack.hcl:6 The source is not downloaded")
	expect(t, "left over", list(p.Evaluate(w, in("live/.terragrunt-stack/old")).Obstacles), "nowhere No stack generates this folder")
}

func TestAUnitInJSON(t *testing.T) {
	for _, include := range []string{`{"root": {"path": "../root.hcl"}}`, `{"path": "../root.hcl"}`} {
		u := app(&Parser{}, repository(t, "-- root.hcl --\ninputs = { name = \"web\" }\n-- app/terragrunt.hcl.json --\n"+
			`{"include": `+include+`, "locals": {"size": 2}, "inputs": {"size": "${local.size + 1}"}}`))
		expect(t, include, list(u.Problems)+given(u, "name")+given(u, "size"), "web3")
	}
}

func FuzzUnit(f *testing.F) {
	w := repository(f, "-- root.hcl --\ninputs = { a = { b = [1] } }\n-- net/terragrunt.hcl --\n-- app/terragrunt.hcl --\n")
	w.Outputs = func(string) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"a": cty.DynamicVal, "s": cty.StringVal("secret").Mark(marks.Sensitive)})
	}
	const net = "dependency \"n\" {\n config_path = \"../net\"\n mock_outputs = { m = [true] }\n mock_outputs_merge_with_state = true\n}\n"
	for _, seed := range []string{
		"include {\n path = \"../root.hcl\"\n expose = true\n merge_strategy = \"deep\"\n}\ninputs = { a = { b = include.inputs } }\n",
		net + "inputs = merge(dependency.n.outputs, { b = null })\n",
		net + "generate = { a = { path = dependency.n.outputs.s, if_exists = \"skip\", contents = get_env(\"A\") } }\n",
		net + "remote_state = { backend = \"s3\", config = dependency.n.outputs }\ndependencies {\n paths = [get_env(\"A\"), null]\n}\n",
		"feature \"a\" {\n default = sensitive(true)\n}\nexclude {\n if = feature.a.value\n actions = [\"plan\"]\n}\n",
		"terraform {\n extra_arguments \"a\" {\n commands = [\"plan\"]\n env_vars = { TF_VAR_a = run_cmd(\"a\"), B = null }\n }\n}\n",
		"locals {\n a = read_terragrunt_config(\".\")\n b = local.b\n}\ninputs = local.a.inputs\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		p, w := &Parser{}, edited(w, "app/terragrunt.hcl", text)
		u := app(p, w)
		p.Cycle(w, u)
		u.Inputs([]string{"a", "b"})
		u.Trace("a")
		u.ValueAt(filepath.Join(u.Dir, UnitFile), len(text)/2)
	})
}
