package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/sys/delay"
	"planls/internal/unit"
)

// A Root is a folder as the editor shows it: one of its units, or a saved plan in place of that. It is safe for concurrent use.
type Root struct {
	w   *Workspace
	key rootKey

	// The rest is guarded by w.mu.

	// live plans the environment that is selected. saved is shown in its place, if it is set.
	live, saved *project.Member
	// idle releases the root. It runs while no open file belongs to it.
	idle delay.Timer
}

// newRoot needs w.mu held.
func (w *Workspace) newRoot(key rootKey) *Root {
	id := unit.ID{Dir: key.dir, Environment: cmp.Or(key.pinned, w.environments[key.dir])}
	return &Root{w: w, key: key, live: w.project.View(id, nil)}
}

// Dir returns the root's folder.
func (r *Root) Dir() string { return r.key.dir }

// Pinned returns the environment that the root shows whichever is selected, since it is there for that one's var file.
func (r *Root) Pinned() string { return r.key.pinned }

// Shown returns the unit that the root shows now.
func (r *Root) Shown() *project.Member {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return cmp.Or(r.saved, r.live)
}

// Live is Shown, even while a saved plan stands in for it.
func (r *Root) Live() *project.Member {
	r.w.mu.Lock()
	defer r.w.mu.Unlock()
	return r.live
}

// Files lists the open files that the root shows.
func (r *Root) Files() []string {
	w := r.w
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.files)), func(path string) bool { return w.rootOf(path) != r })
}

// Wait is project.Member.Wait for the unit that is shown.
func (r *Root) Wait(ctx context.Context) (*project.Snapshot, error) { return r.Shown().Wait(ctx) }

// Settle is project.Member.Settle for the unit that is shown.
func (r *Root) Settle(ctx context.Context) (*project.Snapshot, error) { return r.Shown().Settle(ctx) }

// RefreshState reads or fetches the states again, and connects providers anew. It does so for each unit that the
// root's files reach.
func (r *Root) RefreshState() {
	for _, part := range r.Live().Around(nil, false, r.Files()...).Parts {
		part.Member.Reload(part.Viewed)
	}
}

// SelectEnvironment switches the root's folder to one of its environments, or with "" back to the automatic choice.
func (r *Root) SelectEnvironment(name string) { r.w.selectEnvironment(r.key.dir, name) }

func (w *Workspace) selectEnvironment(dir, name string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.environments[dir] = name
	if r := w.roots[rootKey{dir: dir}]; r != nil {
		last := r.live
		r.live = w.project.View(unit.ID{Dir: dir, Environment: name}, nil)
		last.Leave(false)
	}
	w.reconsider()
}

// LoadPlan shows a saved plan in place of the live one, or with "" goes back to that. A relative path
// starts at the root. It returns once the change is published, and changes nothing if it fails.
func (r *Root) LoadPlan(ctx context.Context, path string) error {
	var kind unit.Kind
	live := r.Live()
	snapshot, err := live.Wait(ctx)
	if err != nil {
		return err
	}
	if path != "" {
		kind, err = snapshot.Details.Load(ctx, source.Resolve(r.key.dir, path))
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", filepath.Base(path), err)
		}
	}
	r.w.mu.Lock()
	if r.w.roots[r.key] == r {
		r.show(kind)
	}
	r.w.mu.Unlock()
	live.Tell(0)
	_, err = r.Wait(ctx)
	return err
}

// Run carries out a command that takes long, while the root goes on planning edits. It returns once a
// snapshot rests on what was found, and that is shown in place of any saved plan.
func (r *Root) Run(ctx context.Context, command unit.Command, dialog unit.Dialog) (*unit.Outcome, error) {
	shown, live := r.Shown(), r.Live()
	var task unit.Task
	for _, m := range []*project.Member{shown, live} { // either may refuse
		m.Tell(0) // so that trust which has just been withdrawn is noticed
		snapshot, err := m.Wait(ctx)
		if err != nil {
			return nil, err
		}
		if task, err = snapshot.Details.Task(command); err != nil {
			return nil, err
		}
	}
	outcome, failure := live.Run(ctx, task, dialog)
	if failure == nil {
		r.w.mu.Lock()
		r.show(nil)
		r.w.mu.Unlock()
	}
	if _, err := live.Settle(ctx); err != nil && failure == nil {
		return nil, err
	}
	return outcome, failure
}

// The methods below need w.mu held.

// show puts a saved plan of a kind in place of any other, or with nil goes back to the live one.
func (r *Root) show(kind unit.Kind) {
	last := r.saved
	r.saved = nil
	if kind != nil {
		r.saved = r.w.project.View(r.live.ID(), kind)
	}
	if last != nil {
		last.Leave(true)
	}
}

// latest returns nil before the first snapshot.
func (r *Root) latest() *project.Snapshot {
	snapshot, _ := cmp.Or(r.saved, r.live).Latest()
	return snapshot
}

// reads reports whether the latest snapshot read an open file.
func (r *Root) reads(path string) bool {
	_, read := r.latest().Buffer(path)
	return read
}
