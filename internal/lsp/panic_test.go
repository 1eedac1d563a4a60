package lsp_test

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/lsp"
	"planls/internal/lsp/lsptest"
	"planls/internal/query"
	"planls/internal/testing/lab"
)

func TestAPanicCostsOneRequestAndIsLoggedWithoutItsText(t *testing.T) {
	t.Parallel()
	const text = `resource "terraform_data" "a" {}`
	var log strings.Builder
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	opts := lsp.Options{Env: lab.Env(t), Log: &log, Doctor: func(context.Context, query.DoctorOptions) (*query.Report, error) { panic("hunter2") }}
	ended := make(chan error)
	go func() { ended <- lsp.Serve(t.Context(), serverIn, serverOut, opts) }()
	dir := newRoot(t, text)
	editor, path := lsptest.Initialize(lsptest.Connect(t, in, out), lsptest.Settings{Folder: dir}), filepath.Join(dir, "main.tf")
	editor.Open(path, text)
	planHolds(t, editor, path, "1 to add")

	const internalError = -32603
	if failure := editor.Start("planls/doctor", lsptest.Object{"uri": lsptest.URI(path)}).Response().Error; failure == nil || failure.Code != internalError {
		t.Errorf("got %+v", failure)
	}
	planHolds(t, editor, path, "1 to add")
	editor.Quit()
	lab.Check(t, <-ended)
	if !strings.Contains(log.String(), t.Name()) || strings.Contains(log.String(), "hunter2") {
		t.Errorf("the log:\n%s", &log)
	}
}
