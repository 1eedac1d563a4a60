package lsp_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

const applied = `resource "terraform_data" "tagged" {
  input = {
    team = "old"
    size = "small"
  }
}

resource "terraform_data" "gone" {}

resource "terraform_data" "db" {
  triggers_replace = "one"
}
`

// stateOf returns a state with objects of terraform_data, given as each one's name and its attributes.
func stateOf(outputs string, objects ...string) string {
	var resources []string
	for i := 0; i < len(objects); i += 2 {
		resources = append(resources, fmt.Sprintf(`{"mode": "managed", "type": "terraform_data", "name": %q,
			"provider": "provider[\"terraform.io/builtin/terraform\"]",
			"instances": [{"attributes": {"id": "id"%s}}]}`, objects[i], objects[i+1]))
	}
	return fmt.Sprintf(`{"version": 4, "terraform_version": "1.15.5", "outputs": {%s}, "resources": [%s]}`,
		outputs, strings.Join(resources, ","))
}

// A branch is an editor in a repository whose main branch has changes that were never applied.
type branch struct {
	*lsptest.Editor
	t         *testing.T
	dir, path string
}

func openBranch(t *testing.T, files map[string]string, name string) branch {
	b := branch{t: t, dir: folder(t, files)}
	lab.Commit(t, b.dir)
	lab.Git(t, b.dir, "switch", "-qc", "work")
	b.Editor = lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: b.dir, Trusted: true, Status: true})
	b.path = filepath.Join(b.dir, name)
	b.Open(b.path, files[name])
	return b
}

func unappliedMain() map[string]string {
	const tags = `{"value": {"team": "old", "size": "small"}, "type": ["object", {"team": "string", "size": "string"}]}`
	return map[string]string{
		"main.tf": strings.NewReplacer("old", "new", `resource "terraform_data" "gone" {}`, "").Replace(applied),
		"terraform.tfstate": stateOf("", "tagged", `, "input": `+tags+`, "output": `+tags, "gone", "",
			"db", `, "triggers_replace": {"value": "one", "type": "string"}`),
		".gitignore": "*.tfstate\n",
	}
}

// wantHints takes each label with a star before it if the hint is to be dimmed.
func (b branch) wantHints(what string, want ...string) {
	b.t.Helper()
	b.PlanText(b.path)
	var got []string
	for _, h := range b.Hints(b.path) {
		got = append(got, map[bool]string{true: "* "}[h.Data.Pending]+h.Label)
	}
	same(b.t, what, strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func (b branch) wantTree(want string) {
	b.t.Helper()
	type item struct {
		Label, Detail string
		Pending       bool
		Children      []item
	}
	var tree []item
	b.Call("planls/changes", lsptest.Object{"uri": lsptest.URI(b.path)}, &tree)
	var got strings.Builder
	var list func(items []item, indent string)
	list = func(items []item, indent string) {
		for _, one := range items {
			got.WriteString(strings.TrimRight(indent+map[bool]string{true: "* "}[one.Pending]+one.Label+" "+one.Detail, " ") + "\n")
			list(one.Children, indent+"  ")
		}
	}
	list(tree, "")
	same(b.t, "the tree", got.String(), want)
}

func (b branch) chooseBase(revision string) lsptest.Message {
	arguments := []string{lsptest.URI(b.path), revision}
	return b.Start("workspace/executeCommand", lsptest.Object{"command": "planls.chooseBase", "arguments": arguments}).Response()
}

func TestWhatIsPendingIsToldFromTheWork(t *testing.T) {
	t.Parallel()
	b := openBranch(t, unappliedMain(), "main.tf")
	const gone = "* - destroy terraform_data.gone (pending)"
	b.wantHints("a clean tree", "* ~ update (pending)", gone, `* "old" → "new" (pending)`)
	if got := awaitSummary(b.Editor, "Pending: 1 to destroy, 1 to change"); got.Level != "warning" || got.Base != "main" {
		t.Errorf("status = %+v", got)
	}
	shown := b.Diagnostics()[lsptest.URI(b.path)]
	const warning = "terraform_data.gone will be destroyed: not in the configuration (pending)"
	if len(shown) != 1 || shown[0].Severity != 2 || shown[0].Message != warning {
		t.Errorf("diagnostics = %+v", shown)
	}

	b.Replace(b.path, `"one"`, `"two"`)
	b.wantHints("an edit", "* ~ update (pending)", gone, `* "old" → "new" (pending)`, "-/+ replace", `forces replacement · was "one"`)
	awaitSummary(b.Editor, "1 to replace · pending: 1 to destroy, 1 to change")
	b.wantTree(`Replace 1
  terraform_data.db by triggers_replace
* Pending ~1 -1
  * Destroy 1
    * terraform_data.gone not in the configuration
  * Update 1
    * terraform_data.tagged
`)
	if text := why(b.Editor, b.path, "terraform_data.tagged").Text; !strings.Contains(text, `"old" → "new"`) ||
		!strings.Contains(text, "is updated (pending)") {
		t.Errorf("why a pending change happens:\n%s", text)
	}
	if hover := b.Hover(b.path, `"tagged"`); !strings.Contains(strings.ToLower(hover), "pending") {
		t.Errorf("the hover of a pending change:\n%s", hover)
	}

	b.Replace(b.path, `"two"`, `"one"`)
	b.Replace(b.path, "small", "large")
	b.wantHints("an edit of a pending change", "~ update · alters a pending change", gone, `* "old" → "new" (pending)`, `"small" → "large"`)
	hover := b.Hover(b.path, `"tagged"`)
	if own, whole, _ := strings.Cut(hover, "```\n"); !strings.Contains(own, `"small" -> "large"`) || strings.Contains(own, `"old"`) ||
		!strings.Contains(whole, `"old" -> "new"`) {
		t.Errorf("the hover does not lead with what the work alters:\n%s", hover)
	}
}

func TestTheBaseFollowsTheChoiceTheBranchAndTheState(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"main.tf": `resource "terraform_data" "a" {}` + "\n", "terraform.tfstate": stateOf(""), ".gitignore": "*.tfstate\n",
	}
	b := openBranch(t, files, "main.tf")
	b.Replace(b.path, "\n", "\n"+`resource "terraform_data" "b" {}`)
	text, _ := b.Text(b.path)
	lab.Check(t, lab.WriteFiles(b.dir, map[string]string{"main.tf": text}))
	lab.Git(t, b.dir, "commit", "-qam", "work")
	b.wantHints("a commit on the branch", "* + create (pending)", "+ create")

	if failure := b.chooseBase("nowhere").Error; failure == nil || !strings.Contains(failure.Message, `no revision "nowhere"`) {
		t.Errorf("a base that there is not: %+v", failure)
	}
	actions := b.Actions(b.path)
	b.Call("workspace/executeCommand", actions[len(actions)-2], nil)
	b.wantHints("with the action "+actions[len(actions)-2].Title, "* + create (pending)", "* + create (pending)")
	b.chooseBase("")
	b.wantHints("the default again", "* + create (pending)", "+ create")

	lab.Git(t, b.dir, "branch", "-f", "main", "work")
	b.wantHints("a merge", "* + create (pending)", "* + create (pending)")
	lab.Check(t, lab.WriteFiles(b.dir, map[string]string{"terraform.tfstate": stateOf("", "a", "", "b", "", "c", "")}))
	b.wantHints("another state", "* - destroy terraform_data.c (pending)")
}

func TestWhatAPendingOutputDoesDownstreamIsPending(t *testing.T) {
	t.Parallel()
	const trigger = `, "triggers_replace": {"value": "one", "type": "string"}`
	b := openBranch(t, map[string]string{
		"net/main.tf":           `output "id" { value = "two" }`,
		"net/terraform.tfstate": stateOf(`"id": {"value": "one", "type": "string"}`),
		"app/terraform.tfstate": stateOf("", "a", trigger),
		"app/main.tf": `data "terraform_remote_state" "net" {
			backend = "local"
			config  = { path = "../net/terraform.tfstate" }
		}
		resource "terraform_data" "a" { triggers_replace = data.terraform_remote_state.net.outputs.id }`,
	}, "net/main.tf")
	b.wantHints("a clean tree", "* replaces 1 in app, once this is applied (pending)")
	awaitSummary(b.Editor, "Pending: 1 to replace, 1 output to change in 2 units")
	b.Replace(b.path, "two", "three")
	b.wantHints("an edit", "replaces 1 in app, once this is applied")
	same(t, "the lens", b.Lenses(b.path)[0].Command.Title, "1 to replace, 1 output to change in 2 units")
}

func TestNothingIsPendingOnceTheSettingsAreEdited(t *testing.T) {
	t.Parallel()
	b := openBranch(t, map[string]string{
		"main.tf":           "variable \"v\" {}\nresource \"terraform_data\" \"a\" { input = var.v }\n",
		".planls.hcl":       "environment \"e\" {\n  workspace = \"default\"\n  vars = { v = 1 }\n}\n",
		"terraform.tfstate": stateOf(""),
	}, "main.tf")
	b.wantHints("a clean tree", "* + create (pending)")
	settings := strings.Replace(read(t, filepath.Join(b.dir, ".planls.hcl")), "1", "2", 1)
	lab.Check(t, lab.WriteFiles(b.dir, map[string]string{".planls.hcl": settings}))
	b.wantHints("other settings, which the base's plan has too", "+ create")
}

func TestACascadeTellsWhatIsPendingFromTheWork(t *testing.T) {
	t.Parallel()
	const trigger = `, "triggers_replace": {"value": "one", "type": "string"}`
	b := openBranch(t, map[string]string{
		"main.tf": `resource "terraform_data" "root" { triggers_replace = "two" }
			resource "terraform_data" "a" { triggers_replace = terraform_data.root.triggers_replace }
			resource "terraform_data" "b" { triggers_replace = "one" }`,
		"terraform.tfstate": stateOf("", "root", trigger, "a", trigger, "b", trigger),
	}, "main.tf")
	wantCascade := func(title string, details ...string) {
		t.Helper()
		b.PlanText(b.path)
		cascade := why(b.Editor, b.path, "terraform_data.a").Cascade
		got := []string{cascade.Title}
		for _, n := range cascade.Nodes {
			got = append(got, n.Label+" "+n.Detail)
		}
		same(t, "the cascade", strings.Join(got, "\n"), strings.Join(append([]string{title}, details...), "\n"))
	}
	a, root := "terraform_data.a -/+ replace (pending)", "terraform_data.root -/+ replace (pending)"
	wantCascade("The change to terraform_data.root replaces 2 (pending)", a, root)
	b.Replace(b.path, `"b" { triggers_replace = "one"`, `"b" { triggers_replace = terraform_data.root.triggers_replace`)
	wantCascade("The change to terraform_data.root replaces 3 (2 pending)", a, root, "terraform_data.b -/+ replace")
}
