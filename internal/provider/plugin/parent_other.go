//go:build unix && !linux

package plugin

import "syscall"

// dieWithParent does nothing: this system needs a tether for that.
func dieWithParent(*syscall.SysProcAttr) {}
