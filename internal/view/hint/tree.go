package hint

import (
	"cmp"
	"fmt"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// An Entry is one row of the tree of a plan's changes. Its texts are printable and masked.
type Entry struct {
	// ID is unique in the tree, and is the same in the next plan if the entry is still there.
	ID            string
	Label, Detail string
	Action        Action
	Certainty     plan.Certainty
	// Pending says that the base's plan has all that is at or below the entry.
	Pending bool
	// At is where the block stands, or stood. It is the zero Range for a heading.
	At source.Range
	// Change or Output is set for a leaf, unless that is a block whose instances are not known.
	Change   *plan.Change
	Output   *plan.Output
	Children []*Entry
	// Unit is set on every entry of a tree that has a level for units, and on none of any other.
	Unit *plan.Unit
}

// headings name the top level of the tree.
var headings = map[Action]string{
	Destroy: "Destroy", Replace: "Replace", Forget: "Forget", Update: "Update", Create: "Create",
	Import: "Import", Move: "Move", Read: "Read", Defer: "Deferred",
}

// Tree returns the changes by action, the most severe first, and within each by module. Outputs come last.
// Those that are pending follow under one heading, in the same order.
func (v *View) Tree() []*Entry {
	own, pending := v.plan.Split()
	t := treeBuilder{View: v, seen: map[string]int{}}
	top := t.headings(own)
	if !v.plan.HasPending() {
		return top
	}
	t.prefix = "pending "
	folded := &Entry{ID: "pending", Label: "Pending", Children: t.headings(pending)}
	folded.Action, folded.Detail = folded.Children[0].Action, strings.TrimPrefix(render.PendingBrief(pending), "pending ")
	markPending(folded)
	return append(top, folded)
}

func markPending(e *Entry) {
	e.Pending = true
	for _, child := range e.Children {
		markPending(child)
	}
}

type treeBuilder struct {
	*View
	prefix   string            // of the ID of each branch
	branches map[string]*Entry // by ID
	seen     map[string]int    // how often each leaf's name has occurred, since masked ones are alike
}

// headings returns the tree of a part of the plan.
func (t treeBuilder) headings(part *plan.Plan) []*Entry {
	t.branches = map[string]*Entry{}
	for _, r := range part.Resources {
		if shows(r) {
			t.addResource(r)
		}
	}
	var top []*Entry
	for _, action := range byWeight {
		if heading := t.branches[t.prefix+string(action)]; heading != nil {
			top = append(top, heading)
		}
	}
	if outputs := t.outputEntries(part.Outputs); len(outputs) > 0 {
		top = append(top, &Entry{ID: t.prefix + "outputs", Label: "Outputs", Children: outputs})
	}
	for _, heading := range top {
		countLeaves(heading)
	}
	return top
}

func (t treeBuilder) addResource(r *plan.Resource) {
	at := t.anchor(r.Block.Module, r.Block.Resource.String())
	add := func(name string, leaf *Entry) {
		t.seen[name]++
		if t.seen[name] > 1 {
			name += fmt.Sprint(" ", t.seen[name])
		}
		leaf.ID, leaf.At = name, at
		parent := t.branch(leaf.Action, r.Block.Module)
		parent.Children = append(parent.Children, leaf)
	}
	for _, c := range r.Changes {
		if render.Verdict(c) == "" {
			continue
		}
		name := render.Printable(t.address(c.Addr))
		leaf := &Entry{Label: name, Detail: t.detail(c), Action: actionOf(c), Certainty: certainty(assumed(c), r.Stale), Change: c}
		if module := r.Block.Module; !module.IsRoot() && strings.HasPrefix(name, module.String()+".") {
			leaf.Label = name[len(module.String())+1:] // a key of the module's keeps the whole address
		}
		if resource := c.Addr.Resource; resource.Mode == addr.Pulumi { // whose types would push the name out of sight
			leaf.Label = render.Printable(resource.Name)
			leaf.Detail = join(leaf.Detail, render.Printable(resource.Type))
		}
		add(name, leaf)
	}
	if hasUnknownInstances(r) {
		add(r.Block.String()+" incomplete", &Entry{
			Label: r.Block.Resource.String(), Detail: "? its instances are not known", Action: Create, Certainty: plan.Assumed,
		})
	}
	if r.Deferred != "" {
		add(r.Block.String()+" deferred", &Entry{
			Label: r.Block.Resource.String(), Detail: render.Printable(t.plan.Secrets.Mask(deferral(r))), Action: Defer,
			Certainty: plan.Deferred,
		})
	}
}

// branch returns the entry for a module under an action's heading, making it if need be.
func (t treeBuilder) branch(action Action, module addr.Module) *Entry {
	id := strings.TrimSpace(t.prefix + string(action) + " " + module.String())
	if t.branches[id] != nil {
		return t.branches[id]
	}
	e := &Entry{ID: id, Label: headings[action], Action: action}
	t.branches[id] = e
	if !module.IsRoot() {
		e.Label = module.Last().Call()
		e.At = t.anchor(module.Parent(), e.Label)
		parent := t.branch(action, module.Parent())
		parent.Children = append(parent.Children, e)
	}
	return e
}

func (v *View) anchor(module addr.Module, name string) source.Range {
	if v.plan.Source == nil {
		return source.Range{}
	}
	return v.plan.Source.Anchor(module, name)
}

// detail says what a change's heading does not: any doubt first, then the reason.
func (v *View) detail(c *plan.Change) string {
	var doubt, warning string
	switch verdict := render.Verdict(c); {
	case strings.HasPrefix(verdict, "?"):
		doubt = verdict
	case assumed(c):
		doubt = "? assumed"
	}
	if c.Certainty == plan.Stale {
		doubt = join(doubt, "stale")
	}
	if c.Action.Destroys() && render.HoldsData(c.Addr.Resource.Type) {
		warning = "holds data"
	}
	reason := strings.Replace(because([]*plan.Change{c}), "forced by ", "by ", 1) // a side bar is narrow
	return render.Printable(join(doubt, v.identity(c), warning, cmp.Or(reason, v.circumstance(c)), onceApplied(c.Awaits)))
}

func (v *View) outputEntries(outputs []*plan.Output) []*Entry {
	var entries []*Entry
	for _, o := range outputs {
		if o.Action == plan.NoOp {
			continue
		}
		name := "output." + o.Name
		e := &Entry{ID: name, Label: render.Printable(o.Name), Action: Update, Certainty: o.Certainty, Output: o}
		e.At = v.anchor(addr.Root, name)
		switch o.Action {
		case plan.Create:
			e.Action = Create
		case plan.Delete:
			e.Detail = "removed"
		default:
		}
		if o.Certainty != plan.Planned {
			e.Detail = join(withDoubt(o.Certainty.String(), o.Certainty == plan.Assumed), e.Detail)
		}
		e.Detail = join(e.Detail, onceApplied(o.Awaits))
		entries = append(entries, e)
	}
	return entries
}

// countLeaves gives each branch the number of leaves below it as its detail.
func countLeaves(e *Entry) (total, doubtful int) {
	if len(e.Children) == 0 {
		if e.Certainty == plan.Assumed {
			return 1, 1
		}
		return 1, 0
	}
	for _, child := range e.Children {
		n, d := countLeaves(child)
		total += n
		doubtful += d
	}
	e.Detail = fmt.Sprint(total)
	if doubtful > 0 {
		e.Detail += fmt.Sprintf(" · %d assumed", doubtful)
	}
	return total, doubtful
}

// CompareHarm orders leaves by the harm that overlooking one can do, the worst first. Outputs come last.
func CompareHarm(a, b *Entry) int {
	rank := func(e *Entry) int {
		if e.Output != nil {
			return weight(Keep)
		}
		return weight(e.Action)
	}
	return cmp.Compare(rank(a), rank(b))
}

// Leaves returns the entries of a tree that have no children, in order.
func Leaves(tree []*Entry) []*Entry {
	var leaves []*Entry
	for _, e := range tree {
		if len(e.Children) == 0 {
			leaves = append(leaves, e)
		}
		leaves = append(leaves, Leaves(e.Children)...)
	}
	return leaves
}
