package plan

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/secret"
)

// WithPending returns a plan in which each change says how it stands to the base's plan, against the same state.
func (p *Plan) WithPending(base *Plan) *Plan { return NewMarker(base).Mark(p) }

// A Marker is WithPending for one plan after another. A Resource that two of them share is compared once,
// and is shared by the marked plans too. It is safe for concurrent use.
type Marker struct {
	base *Plan

	// mu guards the rest, which is of the last call.
	mu           sync.Mutex
	last, marked *Plan
	resources    map[*Resource]markedResource
	changes      map[*Change]*Change
}

type markedResource struct {
	*Resource
	pending Counts
}

// NewMarker returns one that compares with the plan of the base.
func NewMarker(base *Plan) *Marker { return &Marker{base: base} }

// Mark is WithPending. It leaves a plan that is marked already as it is.
func (m *Marker) Mark(p *Plan) *Plan {
	m.mu.Lock()
	defer m.mu.Unlock()
	if p == m.last {
		return m.marked
	}
	// Most bases have been applied, and then a keystroke pays nothing here.
	isApplied := !m.base.Counts.Any() && !slices.ContainsFunc(m.base.Outputs, func(o *Output) bool { return o.Action != NoOp })
	if isApplied || p.HasPending() {
		return p
	}
	marked := *p
	marked.Resources, marked.Pending = slices.Clone(p.Resources), Counts{}
	resources := make(map[*Resource]markedResource, len(m.resources))
	for i, r := range p.Resources {
		known, found := m.resources[r]
		if !found {
			known = m.markResource(r)
		}
		resources[r], marked.Resources[i] = known, known.Resource
		marked.Pending.Add(known.pending)
	}
	marked.Outputs = m.markOutputs(p)
	marked.Secrets = m.secretsWith(p)
	if p.Causes != nil {
		marked.Causes = unmarkedCauses{p.Causes, p}
	}
	m.last, m.marked, m.resources = p, &marked, resources
	return &marked
}

// unmarkedCauses traces a marked change as the one that it is a copy of, by which its causes are remembered.
type unmarkedCauses struct {
	Causes
	unmarked *Plan
}

func (u unmarkedCauses) Of(c *Change) *Cause {
	if c.Pending || c.AtBase != nil {
		c = u.unmarked.Resource(c.Addr.Block()).change(c)
	}
	return u.Causes.Of(c)
}

// secretsWith adds the base's secrets to a plan's, since an Alteration shows the base's values.
func (m *Marker) secretsWith(p *Plan) *secret.Set {
	switch {
	case m.base.Secrets.Empty():
		return p.Secrets
	case m.last != nil && m.last.Secrets == p.Secrets:
		return m.marked.Secrets
	}
	return secret.Join(p.Secrets, m.base.Secrets)
}

func (m *Marker) markResource(r *Resource) markedResource {
	theirs := m.base.Resource(r.Block)
	// What the base has only as a last good result is none of its own.
	if theirs == nil || theirs.Stale || !theirs.Counts.Any() {
		return markedResource{Resource: r}
	}
	marked := markedResource{Resource: new(*r)}
	marked.Changes = slices.Clone(r.Changes)
	for i, c := range r.Changes {
		marked.Changes[i] = m.markChange(c, theirs.change(c))
		if marked.Changes[i].Pending {
			marked.pending.Count(c)
		}
	}
	return marked
}

func (m *Marker) markChange(c, twin *Change) *Change {
	// A doubt that both sides share may be about different things.
	if twin.idle() || twin.Maybe || c.Maybe || c.MayReplace {
		return c
	}
	if known := m.changes[c]; known != nil {
		return known
	}
	marked := *c
	if sameChange(c, twin) {
		marked.Pending = true
	} else {
		marked.AtBase = twin
	}
	// Typing leaves old changes behind, so the memory is dropped once it is mostly those.
	if m.changes == nil || len(m.changes) > 2*m.base.Counts.total()+64 {
		m.changes = map[*Change]*Change{}
	}
	m.changes[c] = &marked
	return &marked
}

func (m *Marker) markOutputs(p *Plan) []*Output {
	outputs, own := slices.Clone(p.Outputs), p.OutputsBeyond(m.base)
	for i, o := range outputs {
		// As with a change, a doubt that both sides share may be about different things.
		inDoubt := len(o.Gaps) > 0 && o.After != cty.NilVal && !o.After.IsWhollyKnown()
		if o.Action != NoOp && !inDoubt && !slices.Contains(own, o) {
			outputs[i] = new(*o)
			outputs[i].Pending = true
		}
	}
	return outputs
}

// Alteration returns what the work does to an object that the base would change too, as an update from what the
// base would leave to what this change leaves. Only here may Before hold unknown values. It is nil unless AtBase
// is set, and both changes leave an object.
func (c *Change) Alteration() *Change {
	leavesObject := func(c *Change) bool { return c.After != cty.NilVal && !c.After.IsNull() && c.Report == nil }
	if c.AtBase == nil || !leavesObject(c) || !leavesObject(c.AtBase) || sameValue(c.After, c.AtBase.After) {
		return nil
	}
	altered := *c
	altered.Action, altered.Reason, altered.Before = Update, NoReason, c.AtBase.After
	altered.AtBase, altered.MovedFrom, altered.Importing = nil, nil, nil
	altered.ReplacePaths = slices.DeleteFunc(slices.Clone(c.ReplacePaths), func(path cty.Path) bool {
		return slices.ContainsFunc(c.AtBase.ReplacePaths, path.Equals)
	})
	if c.Action.IsReplace() && !c.AtBase.Action.IsReplace() {
		altered.Action, altered.Reason = c.Action, c.Reason
	}
	return &altered
}

// HasPending reports whether any change or output is marked as pending.
func (p *Plan) HasPending() bool {
	return p.Pending.Any() || slices.ContainsFunc(p.Outputs, func(o *Output) bool { return o.Pending })
}

// IsPending reports whether the plan has marked a change as pending. Causes and effects hold changes as they were before that.
func (p *Plan) IsPending(c *Change) bool {
	if !p.Pending.Any() {
		return false
	}
	marked := p.Resource(c.Addr.Block()).change(c)
	return marked != nil && marked.Pending
}

// OwnCounts returns Counts without the changes that are pending. What is in doubt is still counted whole.
func (p *Plan) OwnCounts() Counts {
	own := p.Counts
	own.Create -= p.Pending.Create
	own.Update -= p.Pending.Update
	own.Replace -= p.Pending.Replace
	own.Delete -= p.Pending.Delete
	own.Read -= p.Pending.Read
	own.Forget -= p.Pending.Forget
	own.Import -= p.Pending.Import
	own.Move -= p.Pending.Move
	return own
}

// Split returns a plan that lacks the pending changes and outputs, and one that has nothing else. Problems and
// all that is in doubt stay with the first.
func (p *Plan) Split() (own, pending *Plan) {
	pending = &Plan{Dialect: p.Dialect, Dir: p.Dir, Secrets: p.Secrets, Source: p.Source, Variables: p.Variables}
	if !p.HasPending() {
		return p, pending
	}
	own = new(*p)
	own.Counts, own.Pending, own.Resources, own.Outputs = p.OwnCounts(), Counts{}, slices.Clone(p.Resources), nil
	pending.Counts, pending.Pending = p.Pending, p.Pending
	for i, r := range p.Resources {
		if slices.ContainsFunc(r.Changes, func(c *Change) bool { return c.Pending }) {
			ours, theirs := r.split()
			own.Resources[i], pending.Resources = ours, append(pending.Resources, theirs)
		}
	}
	for _, o := range p.Outputs {
		if o.Pending {
			pending.Outputs = append(pending.Outputs, o)
		} else {
			own.Outputs = append(own.Outputs, o)
		}
	}
	return own, pending
}

func (r *Resource) split() (own, pending *Resource) {
	own, pending = new(*r), &Resource{Block: r.Block, Stale: r.Stale}
	own.Changes = nil
	own.Counts = r.Counts.ApartFrom(r.Changes)
	for _, c := range r.Changes {
		side := own
		if c.Pending {
			side = pending
		}
		side.Changes = append(side.Changes, c)
		side.Counts.Count(c)
	}
	return own, pending
}

// PendingChanges lists the changes that are marked as pending.
func (p *Plan) PendingChanges() (pending []*Change) {
	for _, r := range p.Resources {
		for _, c := range r.Changes {
			if c.Pending {
				pending = append(pending, c)
			}
		}
	}
	return pending
}
