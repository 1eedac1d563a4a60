package vfs

import (
	"io/fs"

	"golang.org/x/sys/windows"
)

// spelling returns the name under which an existing entry is stored. The one given may differ in
// case, or be a short one such as PROGRA~1.
func spelling(path string, info fs.FileInfo) string {
	wide, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return info.Name()
	}
	var found windows.Win32finddata
	search, err := windows.FindFirstFile(wide, &found)
	if err != nil {
		return info.Name()
	}
	_ = windows.FindClose(search)
	return windows.UTF16ToString(found.FileName[:])
}
