//go:build unix

package tether

import (
	"errors"
	"os/exec"
	"strconv"
	"syscall"
)

// tie starts a shell that reads a pipe, which closes when this process ends in whatever way. Linux's
// own signal on a parent's death would reach the child, but not the child's children.
func tie(group int) (release func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", `read -r line; kill -s KILL -- "-$1"`, "planls-tether", strconv.Itoa(group))
	watcher.Dir, watcher.Env = "/", []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a signal to our group must spare it
	if _, err := watcher.StdinPipe(); err != nil {
		return nil, err
	}
	if err := watcher.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = watcher.Process.Kill() // before Wait closes the pipe
		_ = watcher.Wait()
	}, nil
}

func alive(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
