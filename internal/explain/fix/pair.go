package fix

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// maxComparisons bounds the work of one stage of pairing, which compares each with each.
const maxComparisons = 1 << 20

// A side is what one end of a moved block could name: objects that are all destroyed, or all created.
type side struct {
	// at has no keys at all if the side is whole, and all of its keys otherwise.
	at addr.Target
	// changes are by their address within the side.
	changes map[string]*plan.Change
}

// A pair is a move that would turn a destroy and a create into one object.
type pair struct {
	from, to *side
	// whole says that every instance moves and keeps its key.
	whole bool
	// distance has 2 for each attribute or object in which the sides differ, and 1 for each that may.
	distance int
	// leftOver says that the pair stood out only once better ones had been taken.
	leftOver bool
}

func (p pair) holdsAny(changes map[*plan.Change]bool) bool {
	for _, s := range []*side{p.from, p.to} {
		for _, c := range s.changes {
			if changes[c] {
				return true
			}
		}
	}
	return false
}

// A pairing is the moves that a plan suggests. Each side of a sure pair is more like the other than
// like any third. The open ones have rivals that are as good.
type pairing struct{ sure, open []pair }

// A reach is what one stage of pairing may move.
type reach int

const (
	wholeBlocks  reach = iota
	withinBlocks       // an instance to another key
	acrossBlocks       // an instance to any block
)

var reaches = []reach{wholeBlocks, withinBlocks, acrossBlocks}

// A pairer matches what a plan destroys with what it creates.
type pairer struct {
	*Fixer
	// pending holds the deletes and creates that no stage has paired yet, and staying the module
	// instances that have any other change.
	pending []*plan.Change
	staying map[addr.Module]bool
	prints  map[*plan.Change]map[string]int
	texts   map[string]int
	pairing
}

// pair takes the largest moves first: modules before resources, and whole blocks before instances.
func (f *Fixer) pair(p *plan.Plan) pairing {
	if p.Counts.Create == 0 || p.Counts.Delete == 0 {
		return pairing{}
	}
	m := &pairer{Fixer: f, staying: map[addr.Module]bool{}, prints: map[*plan.Change]map[string]int{}, texts: map[string]int{}}
	depth := 0
	for _, c := range p.Changes() {
		switch {
		case c.Addr.Resource.Mode != addr.Managed || c.Deposed != "":
		case (c.Action == plan.Create || c.Action == plan.Delete) && isSettled(c):
			m.pending, depth = append(m.pending, c), max(depth, c.Addr.Module.Depth())
		default:
			m.stay(c.Addr.Module)
		}
	}
	for limit := 1; limit <= depth; limit++ {
		for _, by := range reaches {
			m.stage(by, func(c *plan.Change) (all []addr.Target) {
				for module := c.Addr.Module.Ancestor(limit); !module.IsRoot() && !m.staying[module]; module = module.Parent() {
					all = append(all, addr.Target{Module: module})
				}
				return all
			})
		}
	}
	for _, by := range reaches {
		m.stage(by, func(c *plan.Change) []addr.Target { return []addr.Target{addr.Target(c.Addr)} })
	}
	return m.pairing
}

func (m *pairer) stay(module addr.Module) {
	for ; !module.IsRoot(); module = module.Parent() {
		m.staying[module] = true
	}
}

// stage pairs the sides that hold the pending changes, and takes the changes of those that it pairs.
func (m *pairer) stage(by reach, holders func(*plan.Change) []addr.Target) {
	gone, fresh := m.sides(plan.Delete, by, holders), m.sides(plan.Create, by, holders)
	var candidates []pair
	for _, kind := range slices.Sorted(maps.Keys(gone)) {
		if len(gone[kind])*len(fresh[kind]) > maxComparisons {
			continue
		}
		for _, from := range gone[kind] {
			for _, to := range fresh[kind] {
				if p := (pair{from: from, to: to, whole: by == wholeBlocks}); m.canMove(p) && m.measure(&p) {
					candidates = append(candidates, p)
				}
			}
		}
	}
	taken := map[*plan.Change]bool{}
	isTaken := func(p pair) bool { return p.holdsAny(taken) }
	take := func(p pair) {
		for name, c := range p.from.changes {
			// What is created without a twin may still come from elsewhere.
			taken[c] = true
			if p.to.changes[name] != nil {
				taken[p.to.changes[name]] = true
			}
		}
	}
	for round := 0; ; round++ {
		best := standOut(candidates)
		if len(best) == 0 {
			break
		}
		for _, p := range best {
			p.leftOver = round > 0
			if !isTaken(p) {
				m.sure = append(m.sure, p)
				take(p)
			}
		}
		candidates = slices.DeleteFunc(candidates, isTaken)
	}
	slices.SortStableFunc(candidates, func(a, b pair) int { return cmp.Compare(a.distance, b.distance) })
	for _, p := range candidates {
		take(p)
	}
	m.open = append(m.open, candidates...)
	m.pending = slices.DeleteFunc(m.pending, func(c *plan.Change) bool { return taken[c] })
}

// sides groups the pending changes of one action into sides, and those by what they could be paired
// with. A module instance that has both actions in it stays where it is.
func (m *pairer) sides(action plan.Action, by reach, holders func(*plan.Change) []addr.Target) map[string][]*side {
	mixed := map[addr.Target]bool{}
	for _, c := range m.pending {
		for _, at := range holders(c) {
			mixed[at] = mixed[at] || c.Action != action
		}
	}
	byKind, byAddress := map[string][]*side{}, map[addr.Target]*side{}
	for _, c := range m.pending {
		for _, at := range holders(c) {
			if c.Action != action || mixed[at] {
				continue
			}
			within := strings.TrimPrefix(c.Addr.String(), at.String())
			kind := at.Resource.Type
			switch by {
			case withinBlocks:
				kind = withKey(at, addr.Key{}).String()
			case wholeBlocks:
				within, at = keysOf(at)+within, addr.Target{Module: at.Module.Static(), Resource: at.Resource}
			}
			if byAddress[at] == nil {
				byAddress[at] = &side{at, map[string]*plan.Change{}}
				byKind[kind] = append(byKind[kind], byAddress[at])
			}
			byAddress[at].changes[within] = c
		}
	}
	return byKind
}

// commonModule returns the deepest module that holds both ends, whatever their keys.
func commonModule(p pair) addr.Module {
	common, other := holderOf(p.from.at).Static(), holderOf(p.to.at).Static()
	for !common.Contains(other) {
		common = common.Parent()
	}
	return common
}

// canMove reports whether a moved block could say a pair.
func (m *pairer) canMove(p pair) bool {
	common, from, to := commonModule(p), p.from.at, p.to.at
	if !p.whole {
		nested := from.IsModule() && (from.Module.Contains(to.Module) || to.Module.Contains(from.Module))
		return !nested && holderOf(from).Ancestor(common.Depth()) == holderOf(to).Ancestor(common.Depth())
	}
	if m.declares(holderOf(from), declarationOf(from)) || !m.isOwn(common) {
		return false
	}
	// The calls on the way from the common module are written without keys.
	for _, s := range []*side{p.from, p.to} {
		for _, c := range s.changes {
			steps := c.Addr.Module.Steps()[common.Depth():holderOf(s.at).Depth()]
			if slices.ContainsFunc(steps, func(step addr.Step) bool { return step.Key != addr.Key{} }) {
				return false
			}
		}
	}
	return true
}

// measure sets a pair's distance, and reports whether its sides have an object in common.
func (m *pairer) measure(p *pair) bool {
	shared := 0
	for name, gone := range p.from.changes {
		fresh := p.to.changes[name]
		if fresh == nil {
			continue
		}
		shared++
		was := m.print(gone, gone.Before)
		for attribute, now := range m.print(fresh, fresh.After) {
			switch {
			case now == unknown && was[attribute] != 0:
				p.distance++
			case now != was[attribute]:
				p.distance += 2
			}
		}
	}
	p.distance += 2 * (len(p.from.changes) + len(p.to.changes) - 2*shared)
	return shared > 0
}

// unknown is the number of an argument that is known after apply.
const unknown = -1

// print numbers the attributes of an object so that equal values have equal numbers. One that is not
// set has zero. What the provider has yet to choose is left out.
func (m *pairer) print(c *plan.Change, object cty.Value) map[string]int {
	if known := m.prints[c]; known != nil {
		return known
	}
	numbers := map[string]int{}
	object, _ = object.UnmarkDeep()
	for name, value := range object.AsValueMap() {
		switch {
		case !value.IsWhollyKnown():
			if attribute := c.Schema.Attributes[name]; attribute != nil && !attribute.Computed {
				numbers[name] = unknown
			}
		case value.IsNull() || value.CanIterateElements() && value.LengthInt() == 0 || value.RawEquals(cty.StringVal("")):
			numbers[name] = 0
		default:
			text := value.GoString()
			numbers[name] = cmp.Or(m.texts[text], len(m.texts)+1)
			m.texts[text] = numbers[name]
		}
	}
	m.prints[c] = numbers
	return numbers
}

// standOut returns the pairs that are closer than any other of either of their sides.
func standOut(candidates []pair) []pair {
	type rank struct{ distance, ties int }
	best := map[*side]rank{}
	for _, p := range candidates {
		for _, s := range []*side{p.from, p.to} {
			if r, seen := best[s]; !seen || p.distance < r.distance {
				best[s] = rank{p.distance, 1}
			} else if p.distance == r.distance {
				best[s] = rank{r.distance, r.ties + 1}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(p pair) bool {
		return best[p.from] != rank{p.distance, 1} || best[p.to] != rank{p.distance, 1}
	})
}
