package hint

import (
	"maps"
	"strings"
	"sync"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A Cache carries work over from one plan of a root to the next, so that only the instances that an
// edit changed are compared again. The zero Cache is ready, and it is safe for concurrent use.
type Cache struct {
	mu   sync.Mutex
	last *View
	// blocks has an entry only for blocks that showed something in the last plan viewed.
	blocks map[addr.Block]*blockNotes
	// hover is for the hovers of the root alone, and groupHover for those of a Group in which it holds the file.
	hover, groupHover render.HoverCache
}

// blockNotes is the notes of a block's instances, which hold while the block's text and the plan's
// secrets stay the same. It is immutable.
type blockNotes struct {
	text     string
	secrets  *secret.Set
	resource *plan.Resource
	changes  map[*plan.Change][]note
}

// View returns the view of a plan, which is the same for as long as the plan is.
func (c *Cache) View(p *plan.Plan) *View {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last == nil || c.last.plan != p {
		c.last = &View{plan: p, cache: c}
		c.last.impacts = sync.OnceValue(c.last.listImpacts)
		maps.DeleteFunc(c.blocks, func(block addr.Block, _ *blockNotes) bool {
			r := p.Resource(block)
			return r == nil || !shows(r)
		})
	}
	return c.last
}

// notes returns the notes of each instance of r that is updated or replaced.
func (c *Cache) notes(d source.Declaration, r *plan.Resource, secrets *secret.Set) map[*plan.Change][]note {
	text := d.Whole.File.Text[d.Whole.Start:d.Whole.End]
	c.mu.Lock()
	old := c.blocks[r.Block]
	c.mu.Unlock()
	if old == nil || old.text != text || old.secrets != secrets {
		old = &blockNotes{}
	}
	if old.resource == r {
		return old.changes
	}

	// The text is copied, or each entry would keep another version of the whole file alive.
	next := &blockNotes{strings.Clone(text), secrets, r, map[*plan.Change][]note{}}
	outline := sync.OnceValue(d.Outline)
	if len(d.Blocks) > 0 && d.Blocks[0] != r.Block {
		outline = func() []source.Part { return nil }
	}
	for _, change := range r.Changes {
		if notes, known := old.changes[change]; known {
			next.changes[change] = notes
		} else if change.Action == plan.Update || change.Action.IsReplace() {
			next.changes[change] = notesOf(d, outline(), change, secrets)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.blocks == nil {
		c.blocks = map[addr.Block]*blockNotes{}
	}
	c.blocks[r.Block] = next
	return next.changes
}
