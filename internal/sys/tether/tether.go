// Package tether ends a child process, and all that it has started, if this process is killed. It
// removes a temporary folder likewise.
package tether

import "os"

// Tie holds until release is called, which must be once the child has ended. On Unix the child must
// lead a process group. Where the system refuses, the child runs untied, as it would under a shell.
func Tie(child *os.Process) (release func()) {
	release, err := tie(child.Pid)
	if err != nil {
		return func() {}
	}
	return release
}

// RemoveAfterwards has a folder removed if this process ends before it calls release. On Windows it does nothing.
func RemoveAfterwards(dir string) (release func()) {
	release, err := removeAfterwards(dir)
	if err != nil {
		return func() {}
	}
	return release
}
