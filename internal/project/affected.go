package project

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project/index"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// A Delta is how the saved files differ from the base. It is immutable.
type Delta struct {
	Base *git.Revision
	// Paths are the files that differ, free of links.
	Paths []string
	// deleted are those that only the base has.
	deleted []string
	// unchosenHead says that the base is HEAD, though nobody asked for that. Lone adds that there is no default branch.
	unchosenHead, lone bool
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
	if looks := p.looks.Load(); c.delta == nil || c.delta.Base != base || c.deltaAt != looks {
		c.delta, err = c.deltaFrom(base)
		c.deltaAt = looks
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
		d.unchosenHead, d.lone = true, info.Name == "HEAD"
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
	return d.unchosenHead && (d.lone || !slices.ContainsFunc(x.Units, func(u *index.Unit) bool { return d.Touches(x, u) }))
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

// Downstream returns some units with all that read their outputs, directly or not, in the index's order.
func Downstream(x *index.Index, units []*index.Unit) []*index.Unit {
	return closure(x, units, func(u *index.Unit) (readers []*index.Unit) {
		for _, state := range u.States {
			readers = slices.Concat(readers, x.Readers(state), x.Readers(unit.AnyState))
		}
		return readers
	})
}

// Upstream returns some units with all whose outputs they read, directly or not, in the index's order.
func Upstream(x *index.Index, units []*index.Unit) []*index.Unit {
	return closure(x, units, x.Upstreams)
}

func closure(x *index.Index, start []*index.Unit, next func(*index.Unit) []*index.Unit) []*index.Unit {
	found := map[*index.Unit]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if !found[queue[0]] {
			found[queue[0]], queue = true, append(queue, next(queue[0])...)
		}
	}
	return Where(x, func(u *index.Unit) bool { return found[u] })
}

// Where lists the units of an index that meet a condition.
func Where(x *index.Index, holds func(*index.Unit) bool) []*index.Unit {
	return slices.DeleteFunc(slices.Clone(x.Units), func(u *index.Unit) bool { return !holds(u) })
}

// PlanAffected plans the wanted units whose plans differ from the base's. One that the files touch and that
// cannot be planned is among them. Progress is as for PlanUnits.
func (p *Project) PlanAffected(
	ctx context.Context, d *Delta, wanted func(*index.Unit) bool, progress func(done, total int),
) (Group, error) {
	// The readers of these states are planned too, since their outputs are to be others than at the base.
	var moved []unit.StateID
	for {
		reached := slices.Clone(moved)
		group, err := p.PlanUnits(ctx, func(x *index.Index) []*index.Unit {
			// What lies upstream of a wanted unit is planned for its outputs, even if it is not shown.
			candidates := Upstream(x, Where(x, wanted))
			if slices.ContainsFunc(candidates, (*index.Unit).ReadsAnyState) {
				candidates = slices.Clone(x.Units)
			}
			readsMoved := func(l unit.Link) bool {
				return slices.Contains(reached, l.State) || l.State == unit.AnyState && len(reached) > 0
			}
			return slices.DeleteFunc(candidates, func(u *index.Unit) bool {
				return !d.Touches(x, u) && !slices.ContainsFunc(u.Links, readsMoved)
			})
		}, progress)
		if err != nil {
			return Group{}, err
		}
		compared, err := p.compare(ctx, d, group)
		if err != nil {
			return Group{}, err
		}
		x := p.Index()
		affected := Group{Incomplete: group.Incomplete}
		for i, part := range group.Parts {
			now, base, escapes, entry := part.Unit.Plan, compared[i].base, compared[i].escapes, x.Unit(part.Member.id)
			if base != nil && (len(now.OutputsBeyond(base))+len(base.OutputsBeyond(now)) > 0 ||
				escapes && upstreamOf("", part.Snapshot, now) != nil) {
				moved = append(moved, part.Snapshot.States...)
			}
			// Without an upstream's outputs, nothing can be said of the units that read them.
			withholds := base == nil || now.Failed()
			// The work may do what neither plan shows: with no state a caveat says so, and no plan sees into what is not installed.
			unseen := part.Snapshot.IsAssumed() && len(now.Caveats) > 0 ||
				now != nil && slices.ContainsFunc(now.Gaps, func(gap plan.Gap) bool { return gap.Setup })
			isShown := entry == nil || wanted(entry) || withholds
			if isShown && (base == nil || now.Differs(base) || escapes && now.DoesAnything() || unseen) {
				affected.Parts = append(affected.Parts, part)
			}
		}
		slices.Sort(moved)
		if moved = slices.Compact(moved); len(moved) == len(reached) {
			return affected, nil
		}
	}
}

// PlanBase returns the plan that each unit of a group has with the files of a revision, against the same state,
// and with the outputs that the others have there. It is nil for one that is not planned. The group is upstream first.
func PlanBase(ctx context.Context, group Group, revision *git.Revision) ([]*plan.Plan, error) {
	bases := make([]*plan.Plan, len(group.Parts))
	offered := map[string]map[unit.StateID]*unit.Upstream{}
	for i, part := range group.Parts {
		s := part.Snapshot
		if s.Try == nil || part.Unit.NotPlanned != "" {
			continue
		}
		upstreams := map[unit.StateID]*unit.Upstream{}
		for _, id := range part.upstreams {
			maps.Copy(upstreams, offered[id])
		}
		base, err := s.Try(ctx, trialOf(revision, upstreams))
		if err != nil {
			return nil, err
		}
		bases[i], offered[part.Unit.ID] = base, map[unit.StateID]*unit.Upstream{}
		if upstream := upstreamOf(part.Unit.ID, s, base); upstream != nil {
			for _, state := range s.States {
				offered[part.Unit.ID][state] = upstream
			}
		}
	}
	return bases, nil
}
