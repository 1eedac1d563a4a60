//go:build !darwin && !windows

package vfs

import "io/fs"

// spelling returns the name under which an existing entry is stored, which here is the one given.
func spelling(_ string, info fs.FileInfo) string { return info.Name() }
