package lsp_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

// The CLI runs as the child of a wrapper, and waits on a backend that sees its connection close.
func TestNoCLIOutlivesAKilledServer(t *testing.T) {
	t.Parallel()
	asked, hungUp := make(chan error, 1), make(chan error, 1)
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- nil
		select {
		case <-r.Context().Done():
			hungUp <- nil
		case <-time.After(time.Minute):
			hungUp <- errors.New("the CLI outlived the server")
		}
	}))
	t.Cleanup(stuck.Close)
	text := fmt.Sprintf("terraform {\n  backend \"http\" { address = %q }\n}\n", stuck.URL)
	dir := folder(t, map[string]string{
		"main.tf":                      text,
		".terraform/terraform.tfstate": fmt.Sprintf(`{"version": 3, "backend": {"type": "http", "config": {"address": %q}}}`, stuck.URL),
		".planls.hcl":                  `environment "a" { command = ["/bin/sh", "-c", "\"$@\"; exit", "wrapper"] }`,
	})

	server := exec.Command(lab.Planls(t), "serve")
	server.Env = lab.EnvWithCLIs(t, "TMPDIR="+t.TempDir())
	in, err := server.StdinPipe()
	lab.Check(t, err)
	out, err := server.StdoutPipe()
	lab.Check(t, err)
	lab.Check(t, server.Start())
	lsptest.Initialize(lsptest.Connect(t, in, out), lsptest.Settings{Folder: dir, Trusted: true}).Open(filepath.Join(dir, "main.tf"), text)
	select {
	case <-asked:
	case <-time.After(time.Minute):
		hungUp <- errors.New("the state was never asked for")
	}
	lab.Check(t, server.Process.Kill())
	_ = server.Wait() // it reports the kill
	lab.Check(t, <-hungUp)
}
