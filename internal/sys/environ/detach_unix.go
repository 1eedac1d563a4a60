//go:build unix

package environ

import (
	"os/exec"
	"syscall"

	"planls/internal/sys/tether"
)

// detach gives the program a session of its own, which has no terminal and can be ended whole.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// interruptFirst has a detached program interrupted in place of killed, as by Ctrl-C. The returned
// function kills what is left of it.
func interruptFirst(cmd *exec.Cmd) (kill func()) {
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	return func() { tether.Kill(cmd.Process) }
}
