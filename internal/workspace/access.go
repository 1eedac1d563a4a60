package workspace

import (
	"fmt"

	"planls/internal/project"
	"planls/internal/vfs"
	"planls/internal/workspace/trust"
)

// Trust adds a folder to the user's trust list.
func (w *Workspace) Trust(dir string) error {
	if err := trust.Add(trust.Path(w.opts.Env), dir); err != nil {
		return fmt.Errorf("cannot trust %s: %w", dir, err)
	}
	w.reopen()
	return nil
}

func (w *Workspace) trusts(disk *vfs.Disk, dir string) bool {
	if w.opts.Trusted {
		return true
	}
	list, err := trust.Read(disk, trust.Path(w.opts.Env))
	if err != nil {
		w.opts.Log.Warn("cannot read the trust list", "error", err)
	}
	return list.Covering(dir) != ""
}

// access implements project.Options.Access.
func (w *Workspace) access(disk *vfs.Disk, dir string) project.Access {
	return trust.AccessTo(dir, w.Folders(), func(dir string) bool { return w.trusts(disk, dir) })
}
