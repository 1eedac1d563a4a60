package plan

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// ChangesBeyond lists the changes of a plan that another, against the same state, lacks or has otherwise.
// One that does nothing is listed only where the other plan does something.
func (p *Plan) ChangesBeyond(other *Plan) (beyond []*Change) {
	for _, r := range p.Resources {
		theirs := other.Resource(r.Block)
		if theirs == r {
			continue
		}
		for _, c := range r.Changes {
			if twin := theirs.change(c); twin != c && !sameChange(c, twin) {
				beyond = append(beyond, c)
			}
		}
	}
	return beyond
}

// change returns the change of the same object as another, or nil. The resource may be nil.
func (r *Resource) change(like *Change) *Change {
	if r == nil {
		return nil
	}
	if i, found := slices.BinarySearchFunc(r.Changes, like, CompareChanges); found {
		return r.Changes[i]
	}
	return nil
}

// idle reports whether a change, which may be nil, does nothing.
func (c *Change) idle() bool {
	return c == nil || c.Action == NoOp && !c.Maybe && c.MovedFrom == nil && c.Importing == nil
}

func sameChange(a, b *Change) bool {
	if a.idle() || b.idle() {
		return a.idle() == b.idle()
	}
	sameOrigin := a.MovedFrom == b.MovedFrom || a.MovedFrom != nil && b.MovedFrom != nil && *a.MovedFrom == *b.MovedFrom
	sameImport := (a.Importing == nil) == (b.Importing == nil)
	return a.Action == b.Action && a.Maybe == b.Maybe && sameOrigin && sameImport && sameValue(a.After, b.After)
}

func sameValue(a, b cty.Value) bool {
	if a == cty.NilVal || b == cty.NilVal {
		return a == cty.NilVal && b == cty.NilVal
	}
	return a.RawEquals(b)
}

// OutputsBeyond is ChangesBeyond for outputs.
func (p *Plan) OutputsBeyond(other *Plan) (beyond []*Output) {
	for _, o := range p.Outputs {
		twin := &Output{}
		if i := slices.IndexFunc(other.Outputs, func(twin *Output) bool { return twin.Name == o.Name }); i >= 0 {
			twin = other.Outputs[i]
		}
		if o.Action != twin.Action || o.Action != NoOp && !sameValue(o.After, twin.After) {
			beyond = append(beyond, o)
		}
	}
	return beyond
}

// ErrorsBeyond lists the errors of a plan that another lacks.
func (p *Plan) ErrorsBeyond(other *Plan) (beyond []source.Problem) {
	for _, problem := range p.Problems {
		if problem.Severity == source.Error && !slices.ContainsFunc(other.Problems, problem.SameAs) {
			beyond = append(beyond, problem)
		}
	}
	return beyond
}

// Differs reports whether two plans against the same state would do different things, or fail differently.
func (p *Plan) Differs(other *Plan) bool {
	beyond := func(a, b *Plan) bool {
		return len(a.ChangesBeyond(b))+len(a.OutputsBeyond(b))+len(a.ErrorsBeyond(b)) > 0 || a.Counts.Deferred > b.Counts.Deferred
	}
	return beyond(p, other) || beyond(other, p)
}

// DoesAnything reports whether a plan changes an object or an output, or fails.
func (p *Plan) DoesAnything() bool { return p.Differs(&Plan{}) }
