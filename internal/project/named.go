package project

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project/index"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// Reached lists the units that may read any of some files, which need not exist, with all that are downstream.
func Reached(x *index.Index, files []string) []*index.Unit {
	var named Delta
	for _, path := range files {
		named.Paths = append(named.Paths, slices.Compact([]string{vfs.Real(path), path})...)
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			named.deleted = append(named.deleted, vfs.Real(path))
		}
	}
	return Downstream(x, Where(x, func(u *index.Unit) bool { return named.Touches(x, u) }))
}

// Deleted lists the files that only the base has.
func (d *Delta) Deleted() []string { return d.deleted }

// HadFile reports whether HEAD or the base has a file, in the repository that holds a folder.
func (p *Project) HadFile(dir, path string) bool {
	c := p.checkoutOf(dir)
	if c == nil {
		return false
	}
	has := func(revision *git.Revision) bool {
		kind, err := revision.Over(vfs.NewDisk(vfs.Options{})).Stat(path)
		return err == nil && kind == source.Regular
	}
	base, _ := c.base() // with an error it is HEAD, or nil
	return base != nil && (has(base) || has(c.repository.Revision(c.repository.Head().Commit)))
}
