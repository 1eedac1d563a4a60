package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project/index"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// A Delta is how the saved files differ from the base. It is immutable.
type Delta struct {
	Base *git.Revision
	// Paths are the files that differ, each as git names it and free of links.
	Paths []string
	// deleted are those that only the base has.
	deleted []string
	// unchosenHead says that the base is HEAD, though nobody asked for that. The reason may be noDefaultBranch.
	unchosenHead, noDefaultBranch bool
}

// DeltaOf compares the repository that holds a folder with its base.
func (p *Project) DeltaOf(dir string) (*Delta, error) {
	c := p.checkoutOf(dir)
	if c == nil {
		return nil, ErrNoRepository
	}
	base, err := c.base()
	if err != nil {
		return nil, err
	}
	c.deltaMu.Lock()
	defer c.deltaMu.Unlock()
	if version := p.diskVersion.Load(); c.delta == nil || c.delta.Base != base || c.deltaAt != version {
		c.delta, err = c.deltaFrom(base)
		c.deltaAt = version
	}
	return c.delta, err
}

func (c *checkout) deltaFrom(base *git.Revision) (*Delta, error) {
	suspects, err := c.repository.Changed(base.Commit())
	if err != nil {
		return nil, err
	}
	d, disk := &Delta{Base: base}, vfs.NewDisk(vfs.Options{})
	if info := c.info(); !info.Chosen && base.Commit() == c.repository.Head().Commit {
		d.unchosenHead, d.noDefaultBranch = true, info.Name == "HEAD"
	}
	committed := base.Over(disk)
	for _, path := range suspects {
		before, errBefore := committed.ReadFile(path)
		after, errAfter := disk.ReadFile(path)
		// What git keeps in another form, as an encrypted file, reads the same on both sides whether or not it has changed.
		if before != after || errBefore != nil || errAfter != nil || !base.IsReadable(path) {
			d.Paths = append(d.Paths, vfs.Real(path), path)
		}
		if errBefore == nil && errors.Is(errAfter, fs.ErrNotExist) {
			d.deleted = append(d.deleted, path)
		}
	}
	slices.Sort(d.Paths)
	d.Paths = slices.Compact(d.Paths)
	return d, nil
}

// With returns a delta in which the files of some buffers differ too.
func (d *Delta) With(buffers *vfs.Buffers) *Delta {
	wider := new(*d)
	wider.Paths = slices.Clone(d.Paths)
	for _, buffer := range buffers.All() {
		wider.Paths = append(wider.Paths, buffer.Real)
	}
	return wider
}

// Unreached lists the folders that have an edited source file which no unit is known to read.
func (d *Delta) Unreached(x *index.Index) (dirs []string) {
	for _, path := range d.Paths {
		if file := x.File(path); file.IsSource() && len(x.Reaching(file)) == 0 && !slices.Contains(d.deleted, path) {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// Touches reports whether a unit may read any of the files.
func (d *Delta) Touches(x *index.Index, u *index.Unit) bool {
	return slices.ContainsFunc(d.Paths, func(path string) bool {
		file := x.File(path)
		// A var file that has been deleted is no longer on any unit's list.
		isOwn := (u.Opaque || file.IsVarFile() && slices.Contains(d.deleted, path)) && source.Within(path, vfs.Real(u.ID.Dir))
		return isOwn || u.CouldRead(file) || u.ReadsBelow(path)
	})
}

// MayHideCommits reports whether HEAD is the base where the user more likely meant its commits to be reviewed: no
// branch says where the work began, or nothing that is not committed reaches a unit.
func (d *Delta) MayHideCommits(x *index.Index) bool {
	isTouched := func(u *index.Unit) bool { return d.Touches(x, u) }
	return d.unchosenHead && (d.noDefaultBranch || !slices.ContainsFunc(x.Units, isTouched))
}

// RemovedRoots lists the folders that had a state at the base, and are no unit now.
func (d *Delta) RemovedRoots(x *index.Index) (dirs []string) {
	past, asked := d.past(x), map[string]bool{}
	for _, path := range slices.Concat(d.deleted, d.Paths) {
		dir := filepath.Dir(path)
		if !x.File(path).IsSource() || asked[dir] || len(x.In(dir)) > 0 {
			continue
		}
		asked[dir] = true
		for _, was := range past.StatefulUnits(dir) {
			// An edit is enough to remove a unit that the folder generated.
			if len(x.In(was)) == 0 && (was != dir || slices.Contains(d.deleted, path)) {
				dirs = append(dirs, was)
			}
		}
	}
	return dirs
}

func (d *Delta) past(x *index.Index) *index.Past {
	return x.At(d.Base.Over(vfs.NewDisk(vfs.Options{})))
}

// escapesComparison reports whether a unit reads a changed file that the base's plan cannot have as it was:
// its settings, its lock file, a submodule, or a file that only a provider opens.
func (d *Delta) escapesComparison(x *index.Index, u *index.Unit) bool {
	return slices.ContainsFunc(d.Paths, func(path string) bool {
		file := x.File(path)
		return u.HasSetting(file) || u.ReadsBelow(path) || u.MayRead(file) && (!u.MayEvaluate(file) || !d.Base.IsReadable(path))
	})
}

// Deleted lists the files that only the base has.
func (d *Delta) Deleted() []string { return d.deleted }
