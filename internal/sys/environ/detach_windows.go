package environ

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// detach keeps the program from the user's console, and from opening a window.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// interruptFirst changes nothing: a program without a console cannot be interrupted.
func interruptFirst(*exec.Cmd) (kill func()) { return func() {} }
