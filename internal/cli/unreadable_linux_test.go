package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"planls/internal/testing/lab"
)

func TestAFolderThatCannotBeReadMayHoldUnits(t *testing.T) {
	s := newShell(t, chain())
	lab.Commit(t, s.dir)
	closed := filepath.Join(s.dir, "volumes", "data")
	lab.Check(t, os.MkdirAll(closed, 0o700))
	lab.Check(t, os.Chmod(closed, 0))
	t.Cleanup(func() { lab.Check(t, os.Chmod(closed, 0o700)) })
	want := func(line string, code int, text string) {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), lab.Planls(t), strings.Fields(line)...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, s.env, withoutPrivilege()
		said, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			t.Skipf("root can read any folder, and cannot become another user here: %v", err)
		}
		if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(said), text) {
			t.Errorf("planls %s: want exit %d and %q, got %v and:\n%s", line, code, text, err, said)
		}
	}
	want("units", 1, "The folder volumes/data cannot be read")
	want("plan -all -fail-on=destroy", 1, "There may be more units")
	want("plan -all apart", 0, "No changes")
	lab.Check(t, lab.WriteFiles(s.dir, map[string]string{"volumes/.gitignore": "data/\n"}))
	want("plan -all -fail-on=destroy", 0, "No changes")
}

// withoutPrivilege makes root, who can read any folder, an ordinary user in a namespace of its own.
func withoutPrivilege() *syscall.SysProcAttr {
	if os.Getuid() != 0 {
		return nil
	}
	ordinary := []syscall.SysProcIDMap{{ContainerID: 1000, Size: 1}}
	return &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ordinary, GidMappings: ordinary}
}
