package mcp_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/mcp"
	"planls/internal/mcp/mcptest"
	"planls/internal/testing/lab"
	"planls/internal/workspace/trust"
)

var update = flag.Bool("update", false, "rewrite the answers in the guide")

type arguments = mcptest.Arguments

// A repository is a copy of examples/repository as it was applied, with an agent in it.
type repository struct {
	*mcptest.Agent
	t   *testing.T
	dir string
	env []string
}

func newRepository(t *testing.T) repository {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	r := repository{t: t, dir: dir, env: lab.Env(t, "XDG_CONFIG_HOME="+t.TempDir())}
	lab.Check(t, os.CopyFS(dir, os.DirFS("../../examples/repository")))
	r.write("live/network/prod.tfvars", `cidr = "10.2.0.0/16"`+"\n")
	lab.Commit(t, dir)
	lab.Git(t, dir, "switch", "-qc", "work")
	lab.Check(t, trust.Add(trust.Path(r.env), dir))
	r.Agent = mcptest.Start(t, func(in io.Reader, out io.Writer) {
		if err := mcp.Serve(t.Context(), in, out, mcp.Options{Dir: dir, Env: r.env}); err != nil {
			t.Error(err)
		}
	})
	return r
}

func (r repository) write(name, text string) {
	lab.Check(r.t, lab.WriteFiles(r.dir, map[string]string{name: text}))
}

func (r repository) read(name string) string {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	lab.Check(r.t, err)
	return string(text)
}

// want checks that an answer holds each of some texts. A refusal begins with "refused: ".
func (r repository) want(tool string, given arguments, texts ...string) string {
	r.t.Helper()
	got, refused := r.Call(tool, given)
	if refused {
		got = "refused: " + got
	}
	for _, text := range texts {
		if !strings.Contains(got, text) {
			r.t.Errorf("%s %v lacks %s:\n%s", tool, given, text, got)
		}
	}
	return got
}

const (
	calm   = `"summary":"The work since the base reaches no unit"`
	module = "modules/network/main.tf"
)

// TestTheGuideHasRealAnswers makes each call of the guide, which is a line of its own before its answer.
func TestTheGuideHasRealAnswers(t *testing.T) {
	r := newRepository(t)
	const path = "../../docs/guides/agents.md"
	guide, err := os.ReadFile(path)
	lab.Check(t, err)
	r.write(module, strings.ReplaceAll(strings.Replace(r.read(module), `"subnet" {`, `"private" {`, 1), "data.subnet", "data.private"))
	calls := regexp.MustCompile("(?ms)^```jsonc\n// (\\w+) (\\{[^\n]*\\})\n(.*?)```")
	if len(calls.FindAll(guide, -1)) < 3 {
		t.Fatal("the guide has too few calls")
	}
	updated := calls.ReplaceAllStringFunc(string(guide), func(block string) string {
		call := calls.FindStringSubmatch(block)
		var given arguments
		var got, want any
		lab.Check(t, json.Unmarshal([]byte(call[2]), &given))
		answer := r.want(call[1], given)
		lab.Check(t, json.Unmarshal([]byte(answer), &got))
		_ = json.Unmarshal([]byte(call[3]), &want) // it then differs
		d := cmp.Diff(want, got)
		if d == "" {
			return block
		}
		if !*update {
			t.Errorf("%s %s: -guide +got:\n%s", call[1], call[2], d)
		}
		return fmt.Sprintf("```jsonc\n// %s %s\n%s\n```", call[1], call[2], answer)
	})
	if *update {
		lab.Check(t, os.WriteFile(path, []byte(updated), 0o644))
	}
}

func TestPlanSeesEachWriteAndEachCommitAtOnce(t *testing.T) {
	r := newRepository(t)
	r.want("plan", nil, calm, `"base":"main"`)
	for i := range 5 { // a file of the same size, and within one tick of the clock
		r.write("live/network/prod.tfvars", fmt.Sprintf(`cidr = "10.%d.0.0/16"`+"\n", i+3))
		r.want("plan", nil, fmt.Sprintf(`\"10.%d.0.0/16\" # forces replacement`, i+3), "3 to replace", "once live/network@prod is applied")
	}
	r.want("units", arguments{"affected": true}, `"id":"live/app"`, `"reads":["live/network@prod"]`)
	lab.Git(t, r.dir, "commit", "-qam", "work")
	r.want("plan", nil, `"summary":"3 to replace`)
	r.want("plan", arguments{"base": "HEAD"}, calm)
	r.want("plan", arguments{"base": "HEAD", "units": []string{"live/app"}}, `"summary":"Pending: 1 to replace"`)
	r.want("plan", nil, `"summary":"3 to replace`)
	lab.Git(t, r.dir, "branch", "-f", "main", "work")
	r.want("plan", nil, calm)
	r.want("plan", arguments{"all": true}, `"summary":"Pending: 3 to replace`)
	r.want("why", arguments{"address": "module.network.terraform_data.vpc", "units": []string{"live/network"}}, "is replaced")
}

func TestProposedFilesArePlannedAndNeverWritten(t *testing.T) {
	r := newRepository(t)
	files := map[string]string{
		"live/app/cache.tf":     `module "cache" { source = "../../modules/cache" }`,
		"modules/cache/main.tf": `resource "terraform_data" "a" {}`,
		"live/app/.planls.hcl":  "# settings are read only from the disk",
	}
	r.want("plan", arguments{"files": files}, `"summary":"1 to add"`, `"at":"modules/cache/main.tf:1"`,
		"No plan read the proposed text of live/app/.planls.hcl")
	r.want("plan", nil, calm)

	files = map[string]string{"live/app/main.tf": strings.Replace(r.read("live/app/main.tf"), `"database"`, `"db"`, 1)}
	r.want("fixes", arguments{"files": files}, "Add a moved block: 0 to destroy", `"file":"live/app/main.tf"`)
	r.want("plan", arguments{"files": arguments{"live/app/main.tf": "resource {"}}, `"severity":"error"`, "has errors")
	r.want("plan", arguments{"all": true}, `"summary":"No changes in 3 units"`)
	if status := lab.Git(t, r.dir, "status", "--porcelain"); status != "" {
		t.Errorf("the work tree has changed:\n%s", status)
	}
}

func TestAnAnswerIsShortAndSaysWhatItLeavesOut(t *testing.T) {
	r := newRepository(t)
	r.write("live/app/main.tf", `resource "terraform_data" "a" { count = 100 }`)
	r.write("live/new/main.tf", `resource "terraform_data" "a" {}`)
	short := r.want("plan", nil, `"changes":[{"action":"destroy"`, "Only 20 of 10", "edited files in live/new")
	if full := r.want("plan", arguments{"full": true}, "terraform_data.a[99]"); len(short) > 3000 {
		t.Errorf("the short answer has %d bytes, and the full one %d", len(short), len(full))
	}
}

func TestAUnitWithNoStateIsPlannedAsIfTheBaseIsApplied(t *testing.T) {
	r := newRepository(t)
	const text = "terraform {\n  backend \"s3\" {}\n}\nresource \"terraform_data\" \"db\" { triggers_replace = 16 }\n"
	r.write("live/remote/main.tf", text)
	lab.Git(t, r.dir, "add", "-A")
	lab.Git(t, r.dir, "commit", "-qm", "remote")
	lab.Git(t, r.dir, "branch", "-f", "main", "work")
	r.write("live/remote/main.tf", text+"# a comment\n")
	r.want("plan", nil, `"summary":"No known changes · if main is applied`)
	r.write("live/remote/main.tf", strings.Replace(text, "16", "17", 1))
	r.want("plan", nil, `"summary":"1 to replace · if main is applied`, `"certainty":"assumed"`, "16 -", `"problems":[{`)
	r.want("why", arguments{"address": "terraform_data.db"}, "16 → 17", "if main is applied")
	r.write("live/remote/main.tf", strings.Replace(text, `"db"`, `"orders"`, 1))
	r.want("fixes", nil, "Add a moved block")
}

func TestAFolderMayBecomeARepository(t *testing.T) {
	r := newRepository(t)
	lab.Check(t, os.RemoveAll(filepath.Join(r.dir, ".git")))
	r.write("live/network/dev.tfvars", `cidr = "10.7.0.0/16"`)
	r.want("plan", nil, `"summary":"2 to replace`, "There is no commit to compare with")
	lab.Commit(t, r.dir)
	r.want("plan", nil, calm, "The base is HEAD")
	r.want("plan", arguments{"all": true}, `"summary":"Pending: 2 to replace`)
}

func TestBadQuestionsAreRefusedWithTheirCause(t *testing.T) {
	r := newRepository(t)
	r.want("plan", arguments{"units": []string{"live/ap"}}, "refused: ", `no unit "live/ap"`, "live/app")
	r.want("plan", arguments{"base": "nowhere"}, "refused: ", `no revision "nowhere"`)
	r.want("plan", arguments{"files": arguments{"../main.tf": ""}}, "refused: ", "is outside")
	r.want("why", arguments{"address": "a b"}, "refused: ", "is not the address")
	r.want("why", arguments{"address": "terraform_data.database"}, "refused: ", "reaches no unit")
	r.want("why", arguments{"address": "terraform_data.database", "all": true}, "live/app: terraform_data.database does not change")
	r.want("why", arguments{"address": "terraform_data.nothing", "all": true}, "refused: ", "there is no terraform_data.nothing")

	lab.Check(t, trust.Remove(trust.Path(r.env), r.dir))
	for tool, given := range map[string]arguments{"plan": nil, "fixes": nil, "why": {"address": "a.b"}, "units": {"affected": true}} {
		r.want(tool, given, "refused: ", "is not trusted")
	}
	r.want("units", nil, `"id":"live/network@dev"`)
}

func TestANamedUnitsAnswerSaysThatItsUpstreamIsBroken(t *testing.T) {
	r := newRepository(t)
	r.write("live/network/broken.tf", "locals { a = var.nope }\n")
	r.want("plan", arguments{"units": []string{"live/app"}}, "Outputs are read from live/network@prod, which has errors")
}

func TestNoFixesComeWithTheirReason(t *testing.T) {
	r := newRepository(t)
	r.write("live/app/main.tf", strings.Replace(r.read("live/app/main.tf"), `"database"`, `"db"`, 1))
	r.want("fixes", arguments{"address": "terraform_data.databas"}, `"fixes":[]`, "No plan has a change at terraform_data.databas.")
	r.want("fixes", arguments{"address": "a b"}, "refused: ", "is not the address")
}
