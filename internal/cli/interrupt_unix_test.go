//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"planls/internal/testing/lab"
)

func TestInterruptLeavesNothingBehind(t *testing.T) {
	scratch := t.TempDir()
	s := newShell(t, map[string]string{
		"main.tf":     "terraform {\n backend \"http\" {}\n}",
		".planls.hcl": `environment "hangs" { command = ["sh", "-c", "sleep 3600 > pipe & wait"] }`,
	}, "TMPDIR="+scratch)
	lab.Check(t, syscall.Mkfifo(filepath.Join(s.dir, "pipe"), 0o600))
	var stderr strings.Builder
	cmd := exec.Command(lab.Planls(t), "plan")
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	lab.Check(t, cmd.Start())

	pipe, err := os.Open(filepath.Join(s.dir, "pipe")) // returns once the fetch is under way
	lab.Check(t, err)
	defer pipe.Close()
	lab.Check(t, cmd.Process.Signal(os.Interrupt))
	_, err = io.ReadAll(pipe) // returns once its processes are gone
	lab.Check(t, err)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.HasSuffix(stderr.String(), "planls: interrupted\n") {
		t.Errorf("got %v:\n%s", err, &stderr)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
