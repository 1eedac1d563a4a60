package plan

import "slices"

// WithPending returns a plan in which each change that the base's plan has too is marked as pending.
func (p *Plan) WithPending(base *Plan) *Plan {
	own := map[*Change]bool{}
	for _, c := range p.ChangesBeyond(base) {
		own[c] = true
	}
	marked := *p
	marked.Resources = slices.Clone(p.Resources)
	for i, r := range p.Resources {
		copied := *r
		copied.Changes = slices.Clone(r.Changes)
		for j, c := range r.Changes {
			// A doubt that both sides share may be about different things.
			if !own[c] && !c.idle() && !c.Maybe && !c.MayReplace {
				pending := *c
				pending.Pending = true
				copied.Changes[j] = &pending
			}
		}
		marked.Resources[i] = &copied
	}
	return &marked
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
