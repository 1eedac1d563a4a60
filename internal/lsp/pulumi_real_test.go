package lsp_test

import (
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/ingest/pulumiplan/pulumitest"
	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

var realPulumi = flag.String("pulumi", "", "run TestRealPulumi with the pulumi and pulumi-language-yaml in this absolute `folder`")

// TestRealPulumi is the one test that CI may skip, since a language host takes minutes to build.
func TestRealPulumi(t *testing.T) {
	if *realPulumi == "" {
		t.Skip("it runs only with -pulumi=FOLDER; see docs/testing.md")
	}
	// The test's provider has one type.
	version := func(name string) string {
		return strings.Replace(pulumitest.Sample(t, name+"/Pulumi.yaml"), "lab:storage:Bucket", "lab:Thing", 1)
	}
	dir, home := folder(t, map[string]string{"Pulumi.yaml": version("before")}), t.TempDir()
	provider := filepath.Join(home, "plugins", "resource-lab-v1.0.0", "pulumi-resource-lab")
	build := exec.Command("go", "build", "-C", filepath.Join("..", "..", lab.ProvidersModule), "-o", provider, "./pulumi")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	environment := func(t testing.TB, extra ...string) []string {
		return lab.Env(t, append(extra, "PATH="+*realPulumi+":/usr/bin:/bin", "PULUMI_HOME="+home, "PULUMI_BACKEND_URL=file://"+home,
			"PULUMI_CONFIG_PASSPHRASE=none", "PULUMI_SKIP_UPDATE_CHECK=true", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true")...)
	}
	pulumi := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), filepath.Join(*realPulumi, "pulumi"), append(args, "--non-interactive")...)
		cmd.Dir, cmd.Env = dir, environment(t)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("pulumi %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	t.Log("Pulumi", pulumi("version"))

	path := filepath.Join(dir, "Pulumi.yaml")
	editor := lsptest.Initialize(serveIn(t, environment).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	editor.Open(path, version("before"))
	preview := func(text, want string) {
		t.Helper()
		old, _ := editor.Text(path)
		editor.Replace(path, old, text)
		lab.Check(t, lab.WriteFiles(dir, map[string]string{"Pulumi.yaml": text}))
		response := editor.Start("workspace/executeCommand", lsptest.Command{Command: "planls.preview", Arguments: []any{lsptest.URI(path)}}).Response()
		if got := fmt.Sprintf("%s %+v", response.Result, response.Error); !strings.Contains(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	preview(version("before"), "pulumi preview failed: no stack selected")
	pulumi("stack", "init", "dev")
	preview(version("before"), `"8 to add"`)
	pulumi("up", "--yes")
	state := pulumi("stack", "export")
	preview(version("before"), `"No changes"`)

	preview(version("after"), `"1 to destroy, 2 to replace, 3 to change, 1 to add"`)
	wantShown(t, editor, path, "1 to destroy, 2 to replace, 3 to change, 1 to add", "stack dev · previewed under 1 min ago · run again",
		"3 - destroy lab:index:Thing::old", "4 ~ update · removes note", "8 sensitive value changes", `11 "web" → "site"`, `12 + "core"`,
		"14 1 → 3", `15 removes {name = "admin", port = 81}`, "16 port: 80 → 8080",
		"17 +/- replace", `21 forces replacement · was "a"`, "22 -/+ replace", `25 forces replacement · was "a"`,
		"28 ~ update", "32 known after apply", "33 ~ update", `37 keep: "30" → "90"`, "44 + create",
		"22 ! lab:index:Thing::cache will be replaced: forced by zone", "17 ! lab:index:Thing::main-db will be replaced: forced by zone",
		"3 ! lab:index:Thing::old will be destroyed")

	preview(strings.Replace(version("after"), "zone: b", "zone: nowhere", 1), "no such zone")
	planHolds(t, editor, path, "Pulumi.yaml:17:3: Error:")
	preview(strings.Replace(version("after"), "password:", "pasword:", 1), "pulumi preview failed: Property pasword does not exist")
	if text := editor.PlanText(path); !strings.Contains(text, "Pulumi.yaml:8:7: Error:") || strings.Contains(text, "not-a-real") {
		t.Error(text)
	}
	if pulumi("stack", "export") != state {
		t.Error("a preview changed the state")
	}
}
