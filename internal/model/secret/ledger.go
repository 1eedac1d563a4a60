package secret

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
)

// A Ledger finds the secrets of a finished plan or a state. It notes which block holds each sensitive text, and
// which blocks read which. A text is no secret where a resource upstream has it in the clear, as a network has
// the id that is then stored as a parameter. If that is only a copy, the block that it came from still holds it.
//
// The zero Ledger is ready.
type Ledger struct {
	blocks    map[string]*entry
	rotations []Rotation
}

type entry struct {
	held    []string
	objects []cty.Value
	reads   []*entry
	// printed is what objects have in the clear. It is made when it is first needed.
	printed map[string]bool
}

func (l *Ledger) entry(block string) *entry {
	if l.blocks == nil {
		l.blocks = map[string]*entry{}
	}
	if l.blocks[block] == nil {
		l.blocks[block] = &entry{}
	}
	return l.blocks[block]
}

// Hold notes the sensitive parts of one of a block's values.
func (l *Ledger) Hold(block string, v cty.Value) {
	e := l.entry(block)
	e.held = Append(e.held, v)
}

// Print notes objects of a resource, which are known to have a mark on all that is sensitive.
func (l *Ledger) Print(block string, objects ...cty.Value) {
	e := l.entry(block)
	e.objects = append(e.objects, objects...)
}

// Read notes what a block depends on.
func (l *Ledger) Read(block string, others ...string) {
	e := l.entry(block)
	for _, other := range others {
		e.reads = append(e.reads, l.entry(other))
	}
}

// Rotate notes the two sides of a change, in which a secret may have been rotated.
func (l *Ledger) Rotate(before, after cty.Value) {
	l.rotations = append(l.rotations, Rotations(before, after)...)
}

// Set returns the secrets.
func (l *Ledger) Set() *Set {
	var all []string
	for _, e := range l.blocks {
		if len(e.held) == 0 {
			continue
		}
		printers := e.upstream()
		isPublic := func(text string) bool {
			// An old dependency may run against a new one, and then does not tell which is the copy.
			return slices.ContainsFunc(printers, func(other *entry) bool {
				return other.prints(text) && !slices.Contains(other.upstream(), e)
			})
		}
		slices.Sort(e.held)
		all = append(all, slices.DeleteFunc(slices.Compact(slices.Clone(e.held)), isPublic)...)
	}
	return NewRotatedSet(all, l.rotations)
}

// upstream lists what the entry reads, directly or not.
func (e *entry) upstream() (found []*entry) {
	seen := map[*entry]bool{}
	for queue := slices.Clone(e.reads); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			found, queue = append(found, next), append(queue, next.reads...)
		}
	}
	return found
}

func (e *entry) prints(text string) bool {
	if e.printed == nil {
		e.printed = map[string]bool{}
		for _, object := range e.objects {
			for _, found := range AppendPrinted(nil, object) {
				e.printed[found] = true
			}
		}
	}
	return e.printed[text]
}

// AppendPrinted adds to texts all that the CLI's plan prints of an object in the clear, in the form of secrets.
func AppendPrinted(texts []string, object cty.Value) []string {
	printed, _ := cty.Transform(object, func(_ cty.Path, v cty.Value) (cty.Value, error) {
		if v.IsMarked() {
			return cty.NullVal(v.Type()), nil
		}
		return v, nil
	})
	return Append(texts, printed.Mark(marks.Sensitive))
}
