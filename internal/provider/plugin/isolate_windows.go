package plugin

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// isolate keeps the process from opening a console window over the editor.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}
