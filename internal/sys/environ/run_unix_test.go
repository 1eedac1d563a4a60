//go:build unix

package environ

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

var system = Env{"PATH=/usr/bin:/bin"}

func TestRunHasOnlyItsOwnVariablesAndNoInput(t *testing.T) {
	t.Setenv("B", "inherited")
	out, err := system.With(map[string]string{"A": "1"}).Run(t.Context(), t.TempDir(), "sh", "-c", `cat; echo "$A,$B"`)
	if out != "1,\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
	if _, err := system.Run(t.Context(), t.TempDir(), "sh", "-c", "echo why >&2; exit 3"); err == nil || err.Error() != "why" {
		t.Errorf("got %v", err)
	}
}

func TestCancelEndsChildrenToo(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error)
	go func() {
		_, err := system.Run(ctx, dir, "sh", "-c", "sleep 3600 > pipe & wait")
		result <- err
	}()
	pipe, err := os.Open(filepath.Join(dir, "pipe")) // returns once the child holds the other end
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	cancel()
	if _, err := io.ReadAll(pipe); err != nil { // returns once the child is gone
		t.Error(err)
	}
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLookPathSkipsRelativeEntries(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.Mkdir("bin", 0o700), os.WriteFile("bin/terraform", nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	if path, err := (Env{"PATH=bin:./bin:"}).LookPath("terraform"); err == nil {
		t.Errorf("found %s", path)
	}
}
