package vfs

import (
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
	"golang.org/x/text/unicode/norm"
)

// spelling returns the name under which an existing entry is stored. The one given may differ in
// case, or in how its accents are composed.
func spelling(path string, info fs.FileInfo) string {
	given := info.Name()
	if !info.IsDir() && !info.Mode().IsRegular() {
		return given
	}
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return given
	}
	defer func() { _ = unix.Close(fd) }()
	var found [unix.PathMax]byte
	if _, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETPATH, uintptr(unsafe.Pointer(&found[0]))); errno != 0 {
		return given
	}
	// A file with several hard links may answer with another of its names.
	if stored := filepath.Base(unix.ByteSliceToString(found[:])); strings.EqualFold(norm.NFC.String(stored), norm.NFC.String(given)) {
		return stored
	}
	return given
}
