package fix

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// A Unit is one state's worth of plan, as a request about one file sees it.
type Unit struct {
	// Name is what titles and errors call the unit.
	Name string
	// Fixer's Try resolves links, and ignores the files that the unit does not read. Fixer may be nil,
	// or have only a Config, if the unit is unchecked.
	Fixer *Fixer
	// Path is the name of the file in question in the unit's plan, or empty if it does not read it.
	Path string
	// Unchecked says why the unit has no plan, if it has none.
	Unchecked string
	// Stateless says that an unchecked unit is known to have no state. It needs no moves, and titles leave
	// it out, but it is still given no other unit's value.
	Stateless bool
	// Reads reports whether the unit may read a file, by any of its names. If it is nil, it may read any.
	Reads func(path string) bool
}

func (u *Unit) isLoaded() bool { return u.Fixer != nil && u.Fixer.Config != nil }

func (u *Unit) isPlanned() bool { return u.Unchecked == "" && u.isLoaded() && u.Fixer.Plan != nil }

// isChecked reports whether a trial shows all that an edit does to the unit. An error hides the
// blocks that follow from it.
func (u *Unit) isChecked() bool {
	return u.isPlanned() && !u.Fixer.Plan.Failed() && !u.Fixer.Plan.Stale
}

// mayLose reports whether the unit may have objects of which no trial tells.
func (u *Unit) mayLose() bool { return !u.isChecked() && !u.Stateless }

func (u *Unit) altersObjects() bool {
	return u.isPlanned() && u.Fixer.Plan.Counts.Delete+u.Fixer.Plan.Counts.Replace+u.Fixer.Plan.Counts.Update > 0
}

func (u *Unit) reads(path string) bool { return u.Reads == nil || u.Reads(path) }

// isReachedBy reports whether the unit may read a file that is edited.
func (u *Unit) isReachedBy(edits []Edit) bool {
	for file := range byFile(edits) {
		if u.reads(file.Path) {
			return true
		}
	}
	return false
}

// Shared proposes fixes for a file that any number of units read. It is safe for concurrent use.
//
// The edits of one fix may be to files of several units' plans. They name each file in one way only.
type Shared struct {
	// units starts with the one in view.
	units   []*Unit
	secrets func() *secret.Set
	// realPaths maps a path to the same with its links resolved, by which two units' names for one file are
	// matched. Entries are never dropped, since a Shared serves one request.
	realPaths sync.Map
}

// Across takes the unit in view, and then every other that reads any file which that one reads. A block
// is offered a way into another root only if that root's units, and those that share their files, are
// listed too.
func Across(units []Unit) *Shared {
	s := &Shared{}
	for _, u := range units {
		s.units = append(s.units, &u)
	}
	s.secrets = sync.OnceValue(func() *secret.Set {
		var sets []*secret.Set
		for _, u := range s.units {
			if u.Fixer != nil && u.Fixer.Plan != nil {
				sets = append(sets, u.Fixer.Plan.Secrets)
			}
		}
		if len(sets) == 1 {
			return sets[0]
		}
		return secret.Join(sets...)
	})
	return s
}

// At returns the fixes for the changes, in any unit, that a stretch of the file declares or causes.
// Their titles are masked. Its only error is that of a Try.
func (s *Shared) At(ctx context.Context, from, to int) ([]Fix, error) {
	o := &offer{Shared: s, ctx: ctx}
	if slices.ContainsFunc(s.units, (*Unit).altersObjects) {
		o.spare(from, to)
	}
	o.standIns(s.units[0], from, to)
	return o.fixes, o.err
}

// spare offers the fixes that keep objects from harm.
func (o *offer) spare(from, to int) {
	var found []finding
	for _, u := range o.units {
		if !u.isPlanned() || u.Path == "" || !u.Fixer.Plan.Counts.Any() {
			continue
		}
		if own, caused := u.Fixer.changesAt(u.Path, from, to); len(own)+len(caused) > 0 {
			found = append(found, finding{u, own, slices.Concat(own, caused)})
		}
	}
	o.moves(found)
	o.conversions(found)
	o.transfers(found)
	for _, f := range found {
		o.removal(f)
	}
	o.restorations(found)
	for _, f := range found {
		o.lifecycle(f, found)
	}
}

// Unchecked names the units that some edits may reach, and in which no trial can tell what they do. It is empty if there is none.
func (s *Shared) Unchecked(edits []Edit) string {
	var names []string
	for _, u := range s.units {
		if u.mayLose() && u.isReachedBy(edits) {
			names = append(names, u.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return listed(names)
}

// others returns every unit but one.
func (s *Shared) others(u *Unit) []*Unit {
	return slices.DeleteFunc(slices.Clone(s.units), func(other *Unit) bool { return other == u })
}

// sharers returns the units, apart from one, that may read a file which is edited.
func (s *Shared) sharers(u *Unit, edits []Edit) []*Unit {
	return slices.DeleteFunc(s.others(u), func(other *Unit) bool { return !other.isReachedBy(edits) })
}

// realPath returns the one name that all units' names for a file lead to.
func (s *Shared) realPath(path string) string {
	if len(s.units) == 1 {
		return path
	}
	if known, ok := s.realPaths.Load(path); ok {
		resolved, _ := known.(string)
		return resolved
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil { // it is not saved yet
		resolved = path
		if dir := filepath.Dir(path); dir != path {
			resolved = filepath.Join(s.realPath(dir), filepath.Base(path))
		}
	}
	s.realPaths.Store(path, resolved)
	return resolved
}

// modulesWith returns each place in a unit's tree of calls whose module has a file of any unit's plan.
func (s *Shared) modulesWith(u *Unit, file *source.File) (modules []addr.Module) {
	c := u.Fixer.Config
	isFile := func(path string) bool {
		return c.Source.File(path).Text == file.Text && s.realPath(path) == s.realPath(file.Path)
	}
	c.Root.Walk(func(t *config.Tree) {
		if slices.ContainsFunc(t.Module.Paths(), isFile) {
			modules = append(modules, t.Path)
		}
	})
	return modules
}

// merge adds a part, which may be for another unit, to a draft. A file that both edit keeps the
// draft's name for it, and an edit that both make is made once.
func (s *Shared) merge(d, part *draft) {
	files, made := map[string]*source.File{}, map[Edit]bool{}
	for _, e := range d.edits {
		files[s.realPath(e.File.Path)], made[e] = e.File, true
	}
	d.failed = d.failed || part.failed
	for _, e := range part.edits {
		if file := files[s.realPath(e.File.Path)]; file != nil {
			d.failed = d.failed || file.Text != e.File.Text // one of the plans is behind
			e.File = file
		}
		if !made[e] {
			d.edits = append(d.edits, e)
		}
	}
}

// isSecret reports whether a value has a mark, or holds a copy of any unit's secret.
func (s *Shared) isSecret(v cty.Value) bool {
	return v != cty.NilVal && (v.ContainsMarked() || s.secrets().CopiedIn(v))
}
