package lsp_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp"
	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A served is a server that runs in the test's own process.
type served struct {
	in     io.WriteCloser
	out    io.Reader
	log    string // the path of its log
	result func() error
}

// serve starts a server. The test fails if the server logs a panic.
func serve(t *testing.T) *served { return serveIn(t, lab.Env) }

func serveIn(t *testing.T, environment func(testing.TB, ...string) []string) *served {
	t.Helper()
	home := t.TempDir()
	env := environment(t, "XDG_CACHE_HOME="+filepath.Join(home, "cache"), "XDG_CONFIG_HOME="+filepath.Join(home, "config"))
	log, err := os.Create(filepath.Join(home, "log"))
	lab.Check(t, err)
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	var result error
	go func() {
		defer close(done)
		result = lsp.Serve(ctx, serverIn, serverOut, lsp.Options{Env: env, Log: log, Version: "test"})
	}()
	s := &served{in: in, out: out, log: log.Name(), result: func() error { <-done; return result }}
	t.Cleanup(func() {
		cancel()
		<-done
		in.Close()
		out.Close()
		log.Close()
		if text := read(t, s.log); strings.Contains(text, "panic") {
			t.Errorf("the server's log:\n%s", text)
		}
	})
	return s
}

func (s *served) connect(t *testing.T) *lsptest.Conn { return lsptest.Connect(t, s.in, s.out) }

// folder returns an initialised folder whose name clients and libraries spell differently in a URI.
func folder(t *testing.T, files map[string]string, roots ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	dir = filepath.Join(dir, "é @infra+1")
	lab.Check(t, lab.WriteFiles(dir, files))
	for _, root := range roots {
		lab.Check(t, lab.QuickInit(dialect.Terraform, filepath.Join(dir, root)))
	}
	return dir
}

// newRoot returns a root with no state. Without .terraform it would be taken for a library module.
func newRoot(t *testing.T, main string) string {
	t.Helper()
	dir := folder(t, map[string]string{"main.tf": main}, ".")
	lab.Check(t, os.MkdirAll(filepath.Join(dir, ".terraform"), 0o755))
	return dir
}

// editing opens a main.tf in a trusted folder that has no state.
func editing(t *testing.T, text string) (editor *lsptest.Editor, path string) {
	t.Helper()
	dir := newRoot(t, text)
	editor = lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true})
	path = filepath.Join(dir, "main.tf")
	editor.Open(path, text)
	return editor, path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	lab.Check(t, err)
	return string(data)
}
