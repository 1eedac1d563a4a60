// Package hint lays a plan over its source: a short label for each line that causes a change, the
// text of hovers, and findings. The language server and the annotated format both show these.
//
// It knows no protocol: places are byte offsets in the plan's own version of each file. Values reach
// it only through diff.Clear, which has masked them. A change is put on a line only if it certainly
// comes from that line, and otherwise on the line that encloses it.
package hint

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A Hint is a label for the end of one line.
type Hint struct {
	// At is the name on the line that the label is about. It is empty where a block was deleted.
	At        source.Range
	Action    Action
	Certainty plan.Certainty
	// Impact says that the label counts what an edited input does to other blocks.
	Impact bool
	// Pending says that the base's plan has all that it is about.
	Pending bool
	// Saved says that it comes from a saved plan, and edited that its block has changed since.
	Saved, edited bool
	label         string
	// lacking is the end of the label, if that says which units it does not cover.
	lacking string
	// basis is what a Group needs to sum the hint up with those of other units. It may be nil.
	basis *basis
}

// A basis is what the label of a hint was made from.
type basis struct {
	kind hintKind
	// declaration names the block whose header has the hint, if one does.
	declaration string
	// tally and detail are those of a block, or of the deleted ones. An argument's detail is its label
	// without the share of instances.
	tally  tally
	detail string
	impact *impact
	// deleted are the blocks that are gone from the place.
	deleted []*plan.Resource
	// outputs are the root's, and may be deleted ones.
	outputs []*plan.Output
}

// A hintKind says what a hint is about. One place has at most one hint of each kind.
type hintKind int

const (
	argumentHint hintKind = iota
	blockHint
	outputHint
	componentHint
	deploymentHint
	deletedHint
	impactHint
)

func (h Hint) kind() hintKind {
	if h.basis == nil {
		return argumentHint
	}
	return h.basis.kind
}

// Label returns the hint's text, which is one short printable line with the verdict first.
func (h Hint) Label() string {
	if h.Saved {
		return h.savedLabel()
	}
	switch stale := h.Certainty == plan.Stale; {
	case stale && h.Pending:
		return h.label + " (pending, stale)"
	case stale:
		return h.label + " (stale)"
	case h.Pending:
		return h.label + " (pending)"
	}
	return h.label
}

// Short returns Label with only its verdict, for where the whole would not fit. It is empty if that is no shorter.
func (h Hint) Short() string {
	verdict, rest, _ := strings.Cut(h.label, " · ")
	if rest == h.lacking || rest == "" || h.edited {
		return ""
	}
	h.label = join(verdict+" …", h.lacking)
	return h.Label()
}

// An Action is what an editor colours a hint by.
type Action string

// The actions.
const (
	Destroy Action = "destroy"
	Replace Action = "replace"
	Forget  Action = "forget"
	Update  Action = "update"
	Create  Action = "create"
	Import  Action = "import"
	Move    Action = "move"
	Read    Action = "read"
	Defer   Action = "defer"
	Keep    Action = "" // a component or a deployment in which nothing changes
)

// byWeight lists the actions, the most severe first.
var byWeight = []Action{Destroy, Replace, Forget, Update, Create, Import, Move, Read, Defer}

// weight orders actions, the most severe first and Keep last.
func weight(action Action) int {
	if action == Keep {
		return len(byWeight)
	}
	return slices.Index(byWeight, action)
}

// A View answers questions about one plan. It is safe for concurrent use.
type View struct {
	plan  *plan.Plan
	cache *Cache

	index sync.Once
	// inModule lists the blocks that have something to show, under each module that leads to them.
	inModule map[addr.Module][]*plan.Resource
	// deleted is what has a change but no declaration, by the file in which it is anchored.
	deleted map[string][]*deletedBlock
	// impacts lists the cascades that reach beyond the blocks of their sources, on first use.
	impacts func() []*impact
	// found is the last answer of Findings.
	found atomic.Pointer[foundFindings]
	// hinted is the last answer of Hints to a Group.
	hinted atomic.Pointer[foundHints]
	// hovered is the last hover that a Group asked for.
	hovered atomic.Pointer[foundHover]
}

// Hints returns the hints of the declarations that touch a stretch of a file, in order. Its cost
// follows the changes in that stretch.
func (v *View) Hints(path string, from, to int) []Hint {
	if v.plan.Source == nil {
		return nil
	}
	var hints []Hint
	for _, d := range v.declarations(path, from, to) {
		hints = append(hints, v.declarationHints(d)...)
	}
	for _, g := range v.deletedBlocks(path) {
		if from <= g.at.End && g.at.Start <= to && !g.atCall {
			hints = append(hints, v.deletedBlockHint(g))
		}
	}
	hints = slices.Concat(hints, v.impactHints(path, from, to), v.deploymentHints(path, from, to))
	hints = v.asSaved(hints, path, from, to)
	slices.SortStableFunc(hints, func(a, b Hint) int { return cmp.Compare(a.At.Start, b.At.Start) })
	return hints
}

func (v *View) declarations(path string, from, to int) []source.Declaration {
	return v.plan.Source.DeclarationsIn(path, from, to)
}

func (v *View) declarationHints(d source.Declaration) []Hint {
	if output := v.output(d); output != nil {
		return v.outputHints(d, output)
	}
	if v.inStack(d) {
		return v.componentHints(d)
	}
	resources := v.resources(d)
	if !slices.ContainsFunc(resources, shows) {
		return nil
	}
	if strings.HasPrefix(d.Name, "module.") {
		return v.tally(resources).hints(d, "")
	}
	return v.blockHints(d, resources)
}

// resources returns the plan's entries for a resource block in each module that uses its file, or
// those with something to show inside a module call or a component.
func (v *View) resources(d source.Declaration) []*plan.Resource {
	if v.inStack(d) {
		return v.componentResources(d)
	}
	var found []*plan.Resource
	if d.Blocks != nil {
		for _, block := range d.Blocks {
			found = append(found, v.plan.Resource(block))
		}
		return found
	}
	steps := strings.Split(d.Name, ".")
	for _, module := range d.Modules {
		block := addr.Block{Module: module}
		switch {
		case len(steps) == 2 && steps[0] == "module":
			v.index.Do(v.buildIndex)
			found = append(found, v.inModule[module.Child(steps[1], addr.Key{})]...)
			continue
		case len(steps) == 2:
			block.Resource = addr.Resource{Mode: addr.Managed, Type: steps[0], Name: steps[1]}
		case len(steps) == 3 && steps[0] == "data":
			block.Resource = addr.Resource{Mode: addr.Data, Type: steps[1], Name: steps[2]}
		default:
			continue
		}
		if r := v.plan.Resource(block); r != nil {
			found = append(found, r)
		}
	}
	return found
}

// output returns the change of the root's output that d declares, or nil.
func (v *View) output(d source.Declaration) *plan.Output {
	name, isOutput := strings.CutPrefix(d.Name, "output.")
	if !isOutput || !slices.Contains(d.Modules, addr.Root) {
		return nil
	}
	i, found := slices.BinarySearchFunc(v.plan.Outputs, name, func(o *plan.Output, name string) int { return cmp.Compare(o.Name, name) })
	if !found {
		return nil
	}
	return v.plan.Outputs[i]
}

// shows reports whether a block has a hint.
func shows(r *plan.Resource) bool {
	return r.Counts.Any() || r.Deferred != "" || r.Incomplete ||
		r.Counts.Assumed > 0 && slices.ContainsFunc(r.Changes, func(c *plan.Change) bool { return c.Maybe })
}

func (v *View) buildIndex() {
	v.inModule, v.deleted = map[addr.Module][]*plan.Resource{}, map[string][]*deletedBlock{}
	for _, r := range v.plan.Resources {
		if !shows(r) {
			continue
		}
		for module := r.Block.Module; !module.IsRoot(); module = module.Parent() {
			v.inModule[module] = append(v.inModule[module], r)
		}
		if r.Counts.Create+r.Counts.Update+r.Counts.Replace+r.Counts.Read > 0 && v.plan.Preview == nil {
			continue // only a declared block can have these, but a program may not say where
		}
		if g := v.deletedBlockOf(r.Block.Module, r.Block.Resource.String()); g != nil {
			g.resources = append(g.resources, r)
		}
	}
	for _, o := range v.plan.Outputs {
		if o.Action != plan.Delete {
			continue
		}
		if g := v.deletedBlockOf(addr.Root, "output."+o.Name); g != nil {
			g.outputs = append(g.outputs, o)
		}
	}
}
