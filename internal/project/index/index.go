// Package index finds the units of a repository, the files that each may read, and which reads whose outputs.
//
// It reads saved files only. It starts no provider and fetches no state, and parses only the units that
// read other states.
package index

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
)

// An Index is the units at one moment. It and all that it points to are immutable.
type Index struct {
	// Units are in order of folder, then environment.
	Units []*Unit
	// Tops are the folders that were searched.
	Tops []string
	// Cut names a folder that was left out because there are over MaxFolders, or is empty if none was.
	Cut string
	// Unreadable lists the folders that could not be searched.
	Unreadable []string

	// modules holds each folder of any kind, free of links.
	modules map[string]bool
	names   names
	siteOf  func(files unit.Files, dir string) unit.Site
	// keepers and readers list the units that have, and that read, each state.
	keepers, readers map[unit.StateID][]*Unit
}

// A Unit is one entry of an index.
type Unit struct {
	unit.Found
	Kind string
	// Opaque is as in unit.Folder.
	Opaque bool
	reads  *reads
	// site is where it was discovered.
	site unit.Site
}

// reads is what the units of one folder may read, besides each one's Files. Its paths are free of links.
type reads struct {
	// modules holds the folder itself, and all that it calls, directly or not.
	modules map[string]bool
	links   map[string]bool
	// mentions are the beginnings of paths.
	mentions                  []string
	computesPaths, unresolved bool
}

// Covers reports whether a path is in a folder that was searched.
func (x *Index) Covers(path string) bool {
	return slices.ContainsFunc(x.Tops, func(top string) bool { return source.Within(path, top) })
}

// Unit returns the unit of an ID, in which no environment stands for the automatic one, or nil.
func (x *Index) Unit(id unit.ID) *Unit {
	for _, u := range x.In(id.Dir) {
		if u.ID == id || id.Environment == "" && u.Automatic {
			return u
		}
	}
	return nil
}

// In lists the units of one folder.
func (x *Index) In(dir string) []*Unit {
	from, _ := slices.BinarySearchFunc(x.Units, unit.ID{Dir: dir}, func(u *Unit, id unit.ID) int { return u.ID.Compare(id) })
	to := from
	for to < len(x.Units) && x.Units[to].ID.Dir == dir {
		to++
	}
	return x.Units[from:to]
}

// Readers lists the units that read a state.
func (x *Index) Readers(state unit.StateID) []*Unit { return x.readers[state] }

// Upstreams lists the other units whose outputs a unit reads.
func (x *Index) Upstreams(u *Unit) (found []*Unit) {
	for _, link := range u.Links {
		for _, keeper := range x.keepers[link.State] {
			if keeper != u && !slices.Contains(found, keeper) {
				found = append(found, keeper)
			}
		}
	}
	return found
}

// A File is a path as the index judges it.
type File struct {
	path, dir string
	isSource  bool
	// home is the nearest module that it lies in or below, if it may be read by a computed path.
	home string
}

// File prepares a path for Reads. It is free of links, and need not exist.
func (x *Index) File(resolved string) File {
	name := filepath.Base(resolved)
	f := File{path: resolved, dir: filepath.Dir(resolved)}
	f.isSource = slices.ContainsFunc(kinds.All, func(kind unit.FolderKind) bool { return kind.IsSource(name) })
	if f.isSource || isNoTemplate(name) {
		return f
	}
	for dir := f.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if x.modules[dir] {
			f.home = dir
			break
		}
	}
	return f
}

// IsSource reports whether every unit that has the file's folder as a module reads it.
func (f File) IsSource() bool { return f.isSource }

// IsVarFile reports whether the file sets variables.
func (f File) IsVarFile() bool { return isVarFile(f.path) }

func isVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

// isNoTemplate reports whether a file is one that a module would read only by a path that it spells out.
func isNoTemplate(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".md") || strings.Contains(name, ".tfstate") ||
		isVarFile(name) || strings.HasSuffix(name, ".tfbackend")
}

// Reads reports whether a unit surely reads a file, as its source or as a var file.
func (u *Unit) Reads(f File) bool {
	return !u.Opaque && (f.isSource && u.reads.modules[f.dir] || u.reads.links[f.path] || slices.Contains(u.Files, f.path))
}

// HasSetting reports whether a file says how the unit is planned, as its lock file does, and is no part of its configuration.
func (u *Unit) HasSetting(f File) bool {
	return u.Reads(f) && filepath.Ext(f.path) == ".hcl" && !f.isSource && !u.reads.links[f.path]
}

// MayEvaluate is Reads, and also holds for any configuration if only a plan can tell which the unit has.
func (u *Unit) MayEvaluate(f File) bool {
	return u.Reads(f) || u.reads.unresolved && (f.isSource || f.IsVarFile() || filepath.Ext(f.path) == ".hcl")
}

// MayRead is MayEvaluate, and also holds for a file that a function or a provider may be given, which only a plan can tell.
func (u *Unit) MayRead(f File) bool {
	if u.MayEvaluate(f) {
		return true
	}
	if u.Opaque || f.isSource {
		return false
	}
	return u.reads.modules[f.home] || slices.ContainsFunc(u.reads.mentions, func(start string) bool {
		begins := strings.HasPrefix(f.path, start) && (f.home != "" || filepath.Dir(start) == f.dir && !isNoTemplate(filepath.Base(f.path)))
		return f.path == start || begins || !u.reads.modules[start] && source.Within(f.path, start)
	})
}

// CouldRead is MayRead, and also holds where there is no sign that the unit reads a file but it cannot be ruled out.
func (u *Unit) CouldRead(f File) bool {
	if u.MayRead(f) {
		return true
	}
	if !u.reads.computesPaths || f.isSource {
		return false
	}
	for module := range u.reads.modules {
		if source.Within(f.path, module) {
			return true
		}
	}
	return !isNoTemplate(filepath.Base(f.path))
}

// ReadsAnyState reports whether the unit reads a state that the index cannot name.
func (u *Unit) ReadsAnyState() bool {
	return slices.ContainsFunc(u.Links, func(link unit.Link) bool { return link.State == unit.AnyState })
}

// ReadsBelow reports whether a unit has a module at or below a folder, which is free of links.
func (u *Unit) ReadsBelow(dir string) bool {
	for module := range u.reads.modules {
		if source.Within(module, dir) {
			return true
		}
	}
	return false
}

// Reaching lists the units that may read a file.
func (x *Index) Reaching(f File) (found []*Unit) {
	for _, u := range x.Units {
		if u.MayRead(f) {
			found = append(found, u)
		}
	}
	return found
}

// SharesFiles reports whether two units surely have a file in common.
func (u *Unit) SharesFiles(other *Unit) bool {
	for dir := range u.reads.modules {
		if other.reads.modules[dir] {
			return true
		}
	}
	for _, pair := range [][2]*Unit{{u, other}, {other, u}} {
		for file := range pair[0].reads.links {
			if pair[1].reads.links[file] || pair[1].reads.modules[filepath.Dir(file)] {
				return true
			}
		}
	}
	return slices.ContainsFunc(u.Files, func(file string) bool {
		return filepath.Ext(file) != ".hcl" && slices.Contains(other.Files, file)
	})
}
