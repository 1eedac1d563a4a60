package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/testing/rpcapi"
)

func TestNoSecretOfAStackIsShown(t *testing.T) {
	t.Parallel()
	sources := []string{"main.tfcomponent.hcl", "all.tfdeploy.hcl", "vault/main.tf", "reader/main.tf"}
	c := newStackCanaryRun(t, sources)
	// Against a commit, the deployment's inputs are edited, which gives their file a hint.
	for _, args := range []string{"init -q", "add -A", "-c user.name=t -c user.email=t@localhost commit -qm old"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir, git.Env = c.dir, c.env
		lab.Check(t, git.Run())
	}
	sources = append(sources, "removed.tfcomponent.hcl")
	c.write("new", sources...)
	c.want("trust", 0, c.dir, "")
	for _, line := range []string{
		"plan", "plan -format=clear", "plan -format=markdown", "plan -format=annotated", "plan -format=clear -destroy", "doctor",
		"why component.vault", "why component.reader", "why component.keyed", "why var.password",
	} {
		c.command(line, 0)
	}
	c.command("plan -format=clear -env=broken", 1)
	lab.Check(t, os.Remove(filepath.Join(c.dir, "removed.tfcomponent.hcl")))
	c.command("plan -format=clear", 1) // the instance whose key is the old secret is unclaimed
	c.write("new", "removed.tfcomponent.hcl")

	var log bytes.Buffer
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	ended := make(chan int, 1)
	go func() {
		ended <- Run(t.Context(), []string{"serve"}, Process{Dir: c.dir, Env: c.env, Stdin: serverIn, Stdout: serverOut, Stderr: &log})
	}()
	e := lsptest.Initialize(lsptest.Connect(t, in, out), lsptest.Settings{Folder: c.dir, Trusted: true, Status: true})
	c.open(e, sources...)
	e.Replace(filepath.Join(c.dir, "all.tfdeploy.hcl"), "zq7-token-new", "zq7-token-newer")
	e.Replace(filepath.Join(c.dir, "main.tfcomponent.hcl"), "zq7-default-new", "zq7-default-newer")
	c.askAll(e, sources...)
	e.Quit()
	<-ended

	masked := 0
	for _, m := range e.Received() {
		text := string(m.Params) + string(m.Result)
		if m.Error != nil {
			text = m.Error.Message
		}
		c.search("the message "+m.Method+string(m.ID), text)
		masked += strings.Count(text, "(sensitive value)")
	}
	if masked < 30 {
		t.Errorf("only %d values were masked, so the questions cannot have reached the secrets", masked)
	}
	c.search("the log", log.String())
}

// newStackCanaryRun has the real Terraform apply two deployments.
func newStackCanaryRun(t *testing.T, sources []string) *canaryRun {
	archive, err := txtar.ParseFile("testdata/canary_stack.txtar")
	lab.Check(t, err)
	env := lab.Env(t, "XDG_CONFIG_HOME="+t.TempDir(), "XDG_CACHE_HOME="+t.TempDir())
	c := &canaryRun{shell: shell{t, lab.Folder(t, dialect.Terraform, nil), env}, files: map[string]string{}, seen: map[string]bool{}}
	for _, file := range archive.Files {
		c.files[file.Name] = string(file.Data)
	}
	c.write("old", append(sources, ".planls.hcl")...)
	lab.Check(t, lab.QuickInit(dialect.Terraform, c.dir))

	server, err := rpcapi.Start(t.Context())
	lab.Check(t, err)
	defer func() { lab.Check(t, server.Close()) }()
	stack, err := server.Open(t.Context(), c.dir)
	lab.Check(t, err)
	for _, name := range []string{"dev", "prod"} {
		state, err := stack.Converge(t.Context(), rpcapi.Options{Vars: map[string]string{"password": "zq7-" + name + "-old-zq7", "token": "zq7-token-old-zq7"}})
		lab.Check(t, err)
		text, err := json.Marshal(state)
		lab.Check(t, err)
		lab.Check(t, lab.WriteFiles(c.dir, map[string]string{name + ".json": string(text)}))
	}
	return c
}
