package vfs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks bounds the links followed for one path, as the kernel does.
const maxLinks = 40

// A route is how a path was reached. All its paths are free of links, but for their last element.
type route struct {
	// real is where the path leads, whether or not anything is there.
	real string
	// steps is each name that was looked up on the way.
	steps []string
	// listed is each folder whose every entry matters.
	listed []string
	// watched is each folder that was named to the watcher.
	watched []string
}

// Real returns where a path leads once its links are followed, spelled as it is stored. Unlike
// filepath.EvalSymlinks, it also serves for a path at which nothing exists yet.
func Real(path string) string {
	return new(Disk).follow(path).real
}

// follow walks a path one name at a time, since a change to any link or folder on the way changes
// what the path means.
func (d *Disk) follow(path string) route {
	var r route
	at, rest := split(path)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(at, rest[0])
		rest = rest[1:]
		r.steps = append(r.steps, next)
		info, err := d.step(&r, at, next)
		if err != nil || links > maxLinks {
			at = filepath.Join(next, filepath.Join(rest...))
			break
		}
		// Editors and events use the stored spelling, so a buffer or a change would be missed under another.
		if stored := spelling(next, info); stored != info.Name() {
			next = filepath.Join(at, stored)
			r.steps = append(r.steps, next)
		}
		if info.Mode()&os.ModeSymlink == 0 {
			at = next
			continue
		}
		links++
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		top, names := split(target)
		if filepath.IsAbs(target) {
			at = top
		}
		rest = append(names, rest...)
	}
	r.real = at
	return r
}

// step looks at a name in a folder, which it watches first unless the name is taken to stay.
func (d *Disk) step(r *route, dir, path string) (os.FileInfo, error) {
	if d.fixed[path] {
		if info, err := os.Lstat(path); err == nil {
			return info, nil
		}
	}
	d.watch(r, dir)
	return os.Lstat(path)
}

// split returns the top of a path's volume and the names below it.
func split(path string) (top string, names []string) {
	volume := filepath.VolumeName(path)
	if len(volume) == len("c:") {
		volume = strings.ToUpper(volume)
	}
	names = strings.FieldsFunc(path[len(volume):], func(c rune) bool { return c == '/' || c == filepath.Separator })
	return volume + string(filepath.Separator), names
}

func (d *Disk) watch(r *route, dir string) {
	if d.opts.Watch != nil && d.allows(dir) {
		d.opts.Watch(dir)
		r.watched = append(r.watched, dir)
	}
}

func (d *Disk) allows(path string) bool {
	return d.opts.Allow == nil || d.opts.Allow(path)
}

func (r *route) dependsOn(changed map[string]bool) bool {
	if slices.ContainsFunc(r.steps, func(path string) bool { return changed[path] }) {
		return true
	}
	if len(r.listed) > 0 {
		for path := range changed {
			if slices.Contains(r.listed, path) || slices.Contains(r.listed, filepath.Dir(path)) {
				return true
			}
		}
	}
	return false
}

// include makes r depend on all that another route depends on.
func (r *route) include(other route) {
	r.steps = append(r.steps, other.steps...)
	r.watched = append(r.watched, other.watched...)
}
