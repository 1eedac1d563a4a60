//go:build unix

package plugin

import (
	"os/exec"
	"syscall"
)

// isolate gives the process a group of its own, so that killing it also kills whatever it started
// and would hold its pipes open.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
