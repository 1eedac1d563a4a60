package bench

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// applied returns a folder with the configuration of a recorded AWS case and the state that Terraform
// left after applying it: a VPC and three security groups. It has no data source, so the CLI needs
// no network to plan it.
func applied(t testing.TB) (dir, mainTF string) {
	t.Helper()
	lab.Provider(t, "hashicorp/aws")
	archive, err := txtar.ParseFile("../../../testdata/conformance/aws/sg-inline-rule-port-changed.txtar")
	lab.Check(t, err)
	files := map[string]string{}
	for _, f := range archive.Files {
		if name, ok := map[string]string{"before/main.tf": "main.tf", "want/state.json": "terraform.tfstate"}[f.Name]; ok {
			files[name] = string(f.Data)
		}
	}
	return lab.Folder(t, dialect.Terraform, files), files["main.tf"]
}

// open starts a server with no credentials and no CLI on its PATH, and waits for its first plan.
func open(t testing.TB, env []string, dir, text string) (editor *lsptest.Editor, path string) {
	t.Helper()
	conn := lsptest.Launch(t, lab.Planls(t), env)
	editor, path = lsptest.Initialize(conn, lsptest.Settings{Folder: dir, Trusted: true}), filepath.Join(dir, "main.tf")
	editor.Open(path, text)
	editor.PlanText(path)
	return editor, path
}

func TestRealProviderForcesReplacementWithoutCredentials(t *testing.T) {
	dir, text := applied(t)
	env := newEnv(t)
	earlier, _ := open(t, env, dir, text)
	earlier.Quit()
	editor, path := open(t, env, dir, text)
	if started := providersOf(editor.Process); len(started) > 0 {
		t.Errorf("an unchanged root has started the processes %v", started)
	}
	if hints, shown := editor.Hints(path), editor.Diagnostics(); len(hints)+len(shown) > 0 {
		t.Fatalf("a freshly applied folder shows %+v and %+v", hints, shown)
	}

	editor.Replace(path, `"Database"`, `"Orders"`)
	editor.Replace(path, "from_port   = 443", "from_port   = 442")
	editor.PlanText(path)
	text, _ = editor.Text(path)
	var got []string
	for _, h := range editor.Hints(path) {
		line := strings.Fields(strings.Split(text, "\n")[h.Position.Line])
		got = append(got, strings.Join(line, " ")+" | "+h.Label+" | "+h.Data.Certainty)
	}
	want := []string{
		`resource "aws_security_group" "edge" { | ~ update | planned`,
		`from_port = 442 | 443 → 442 | planned`,
		`resource "aws_security_group" "db" { | +/- replace | planned`,
		`description = "Orders" | forces replacement · was "Database" | planned`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("hints:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	if hover := editor.Hover(path, `"db"`); !strings.Contains(hover, `"Database" -> "Orders" # forces replacement`) {
		t.Errorf("hover:\n%s", hover)
	}
	shown := editor.Diagnostics()[lsptest.URI(path)]
	if len(shown) != 1 || shown[0].Severity != 2 || !strings.HasPrefix(shown[0].Message, "aws_security_group.db will be replaced") {
		t.Errorf("diagnostics: %+v", shown)
	}
}
