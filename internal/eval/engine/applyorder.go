package engine

// A plan can be sound in every change and still have no order in which to apply it. Objects are created
// in the order of the configuration, and destroyed in the reverse of the order that state recorded.
// create_before_destroy turns some of those constraints round. Where they then form a cycle, the CLIs
// refuse the plan. So they do if an object waits for a module with a check, whose data source waits for every object.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/digraph"
)

// A step is something that an apply does: it evaluates a node, or writes or destroys an object.
type step struct {
	node *node
	// change is nil for the evaluation of the node.
	change   *plan.Change
	destroys bool
	// last says that a destroy comes after the writes that it would otherwise come before.
	last bool
	// recorded lists the blocks that the object depends on according to state, and isNew says that state has no such object.
	recorded []string
	isNew    bool
	// after lists the steps that must come first.
	after []*step
}

// An applyOrder is the steps of a plan, but for those that another step stands for.
type applyOrder struct {
	dialect     dialect.Dialect
	evaluations map[*node]*step
	writes      map[*node][]*step
	// blocks holds the steps on objects by the address of their block, as state spells it, and all has them in order.
	blocks map[string][]*step
	all    []*step
}

// orderMemo is the last verdict on the order of applying, which holds while the graph and every report are the same.
type orderMemo struct {
	graph   *graph
	reports []*plan.Resource
	cycle   []*step
}

// applyCycle returns the error for a plan that cannot be put in order. It is for a plan with no other error.
func (p *pass) applyCycle(counts plan.Counts) []source.Problem {
	g, memo := p.engine.graph, &p.engine.order
	mayAwaitCheck := counts.Read > 0 && slices.ContainsFunc(g.reporting, func(n *node) bool {
		return n.isCheckRead() && !n.module.IsRoot()
	})
	if p.isStack() || counts.Delete+counts.Replace+counts.Forget == 0 && !mayAwaitCheck {
		return nil
	}
	if memo.graph != g || !slices.EqualFunc(g.reporting, memo.reports, func(n *node, r *plan.Resource) bool { return n.report == r }) {
		*memo = orderMemo{graph: g, cycle: newApplyOrder(g, p.Config.Options.Dialect).cycle()}
		for _, n := range g.reporting {
			memo.reports = append(memo.reports, n.report)
		}
	}
	if memo.cycle == nil {
		return nil
	}
	return []source.Problem{p.describeCycle(memo.cycle)}
}

// isCheckRead reports whether the node is the data source of a check block.
func (n *node) isCheckRead() bool { return n.resource() != nil && n.resource().Check != "" }

func (p *pass) describeCycle(cycle []*step) source.Problem {
	advice := "Apply the edit in two parts, with the destroys first, or do without create_before_destroy."
	if slices.ContainsFunc(cycle, func(s *step) bool { return s.change != nil && s.node.isCheckRead() }) {
		advice = "The data source of a check is read after all other changes. " +
			"Refer to an output of its module, and not to the whole module."
	}
	problem := source.Problem{Detail: "Each of these changes has to be applied after the next, and the last after the first. " + advice}
	var names []string
	for _, s := range cycle {
		switch {
		case s.change == nil:
			continue
		case s.destroys:
			names = append(names, s.change.Addr.String()+" (destroy)")
		default:
			names = append(names, s.change.Addr.String())
		}
		if s.change.Certainty != plan.Planned { // its action is a guess
			problem.Severity = source.Warning
		}
		if problem.Range.File == nil && s.node.decl != nil {
			problem.Range = p.Config.Source.Anchor(s.node.module, s.node.name)
		}
	}
	problem.Summary = "Cycle in the order of applying: " + strings.Join(names, ", ")
	return problem
}

func newApplyOrder(g *graph, d dialect.Dialect) *applyOrder {
	o := &applyOrder{dialect: d, evaluations: map[*node]*step{}, writes: map[*node][]*step{}, blocks: map[string][]*step{}}
	type moduleSteps struct {
		steps []*step
		kinds strings.Builder
	}
	modules := map[addr.Module]*moduleSteps{}
	var instances []addr.Module
	for _, n := range g.reporting {
		o.eachKind(n, func(at addr.Module, kind string, steps []*step) {
			if modules[at] == nil {
				modules[at] = &moduleSteps{}
				instances = append(instances, at)
			}
			modules[at].steps = append(modules[at].steps, steps...)
			modules[at].kinds.WriteString(n.block.String() + kind)
		})
	}
	// Module instances in which the same things happen are as interchangeable as the instances of a block.
	seen := map[string]bool{}
	for _, at := range instances {
		if m := modules[at]; !seen[m.kinds.String()] {
			seen[m.kinds.String()] = true
			o.add(m.steps)
		}
	}
	return o
}

func (o *applyOrder) add(steps []*step) {
	o.all = append(o.all, steps...)
	for _, s := range steps {
		block := s.node.block.String()
		o.blocks[block] = append(o.blocks[block], s)
		if !s.destroys {
			o.writes[s.node] = append(o.writes[s.node], s)
		}
	}
}

// eachKind visits the steps of one instance for each kind that a block has in a module instance. Instances
// of one kind are under the same constraints, so one of them is in a cycle only if all are.
func (o *applyOrder) eachKind(n *node, visit func(at addr.Module, kind string, steps []*step)) {
	if n.report == nil {
		return
	}
	type placedKind struct {
		at   addr.Module
		kind string
	}
	var named map[addr.Key]bool
	seen := map[placedKind]bool{}
	for changes := n.report.Changes; len(changes) > 0; {
		at, count := changes[0].Addr, 1
		for count < len(changes) && changes[count].Addr == at { // its deposed objects
			count++
		}
		steps := o.stepsOf(n, changes[:count])
		changes = changes[count:]
		if len(steps) == 0 {
			continue
		}
		if named == nil {
			named = keysNamed(n)
		}
		kind := kindOfSteps(steps)
		if named[at.Key] {
			kind += at.Key.String()
		}
		if !seen[placedKind{at.Module, kind}] {
			seen[placedKind{at.Module, kind}] = true
			visit(at.Module, kind, steps)
		}
	}
}

func kindOfSteps(steps []*step) string {
	var kind strings.Builder
	for _, s := range steps {
		fmt.Fprint(&kind, s.destroys, s.last, s.isNew, s.change.Action == plan.NoOp, s.recorded)
	}
	return kind.String()
}

// stepsOf returns the steps for the changes of one instance. A change that may not happen has none.
func (o *applyOrder) stepsOf(n *node, changes []*plan.Change) (steps []*step) {
	for _, c := range changes {
		decl := n.resource()
		idle := c.Action == plan.NoOp && (decl == nil || len(decl.Preconditions)+len(decl.Postconditions) == 0)
		if idle || c.Maybe || c.Certainty == plan.Deferred {
			continue
		}
		current := n.objects.Current(c.Addr)
		s := step{node: n, change: c, isNew: current == nil || !n.isManaged()}
		if !s.isNew {
			s.recorded = current.Dependencies
		}
		if c.Action != plan.Delete && c.Action != plan.Forget {
			steps = append(steps, new(s))
		}
		forgets := c.Action == plan.Forget || c.Action == plan.CreateThenForget
		if c.Action.Destroys() || forgets && o.dialect.Has(dialect.ForgetsInOrder) {
			s.destroys, s.last = true, o.destroysLast(c, current)
			steps = append(steps, &s)
		}
	}
	return steps
}

func (o *applyOrder) destroysLast(c *plan.Change, current *moves.Object) bool {
	switch {
	case !c.Action.Destroys():
		return false
	case c.Deposed != "" || c.Action == plan.CreateThenDelete:
		return true
	case c.Action == plan.DeleteThenCreate && o.dialect.Has(dialect.FreshCreateFirst):
		return false
	default:
		return current != nil && current.CreateBeforeDestroy
	}
}

// keysNamed returns the instances of a block that some reference spells out.
func keysNamed(n *node) map[addr.Key]bool {
	named := map[addr.Key]bool{}
	if config.RepetitionOf(n.decl).Value != nil {
		for _, user := range n.users {
			keys, _ := user.keysOf(n)
			for _, key := range keys {
				named[key] = true
			}
		}
	}
	return named
}

// keysOf returns the keys with which the node refers to a block, and whether it has no other reference to it.
func (n *node) keysOf(block *node) (keys []addr.Key, only bool) {
	u, only := n.uses(), true
	refs := slices.Concat(u.values, u.ordering)
	if n.home != block.home {
		refs = u.passed
	}
	for _, ref := range refs {
		if ref.Name != block.name {
			continue
		}
		if len(ref.Rest) == 0 || addr.StepName(ref.Rest[0]) != "" {
			only = false
		} else if key, ok := (repeat{}).keyOf(config.Step{Fixed: ref.Rest[0]}); ok {
			keys = append(keys, key)
		}
	}
	return keys, only && len(keys) > 0
}

// evaluation returns the step that evaluates a node, which follows the writes of what the node refers to.
func (o *applyOrder) evaluation(n *node) *step {
	if s := o.evaluations[n]; s != nil {
		return s
	}
	s := &step{node: n}
	o.evaluations[n] = s
	for _, dep := range n.deps {
		if dep.kind != importNode { // an import is over before the apply starts
			s.after = append(append(s.after, o.evaluation(dep)), o.writesRead(n, dep)...)
		}
	}
	return s
}

// writesRead returns the writes of a block that a node waits for. Naming an instance narrows them only if that instance is written.
func (o *applyOrder) writesRead(n, block *node) []*step {
	all := o.writes[block]
	if len(all) < 2 {
		return all
	}
	keys, only := n.keysOf(block)
	var named []*step
	for _, key := range keys {
		count := len(named)
		for _, s := range all {
			if s.change.Addr.Key == key {
				named = append(named, s)
			}
		}
		only = only && len(named) > count
	}
	if only {
		return named
	}
	return all
}

// A constraint says that a step comes after a destroy. One that is optional is dropped if it would make a cycle.
type constraint struct {
	later, destroy *step
	optional       bool
}

// constraints lists what has to wait for each destroy.
func (o *applyOrder) constraints() (found []constraint) {
	for _, s := range o.all {
		if !s.destroys {
			for _, other := range o.blocks[s.node.block.String()] {
				if other.destroys && other.change.Addr == s.change.Addr {
					found = append(found, constraint{later: s, destroy: other})
				}
			}
		}
		for _, other := range o.dependenciesOf(s) {
			switch {
			case s.destroys && (other.destroys || other.change.Action != plan.NoOp):
				found = append(found, constraint{later: other, destroy: s, optional: other.node.provider != s.node.provider})
			case other.destroys && s.change.Action != plan.NoOp:
				found = append(found, constraint{later: s, destroy: other})
			}
		}
	}
	return found
}

// dependenciesOf returns the steps on what an object depends on: as state recorded it or, for a new one, as it is configured.
func (o *applyOrder) dependenciesOf(s *step) (steps []*step) {
	blocks := s.recorded
	if s.isNew && !s.destroys {
		for _, n := range reach(map[*node]bool{}, upstream, s.node.deps...) {
			if n.kind == resourceNode {
				blocks = append(blocks, n.block.String())
			}
		}
	}
	at := s.change.Addr.Module
	for _, block := range blocks {
		for _, other := range o.blocks[block] {
			elsewhere := other.node.block.Module == s.node.block.Module && other.change.Addr.Module != at
			if !elsewhere && other != s {
				steps = append(steps, other)
			}
		}
	}
	return steps
}

// cycle returns steps of which each comes after the next and the last after the first, or nil if there are none.
func (o *applyOrder) cycle() []*step {
	constraints := o.constraints()
	if len(constraints) == 0 && !slices.ContainsFunc(o.all, func(s *step) bool { return s.node.isCheckRead() }) {
		return nil
	}
	// Between two providers, the CLIs drop a constraint that closes a cycle. Which one is a matter of
	// chance, so only a cycle that needs none of them is certain.
	if slices.ContainsFunc(constraints, func(c constraint) bool { return c.optional }) {
		o.connect(constraints, false)
		group := cyclicGroups(o.all)
		constraints = slices.DeleteFunc(constraints, func(c constraint) bool { return c.optional && group[c.later] == group[c.destroy] })
	}
	o.connect(constraints, true)
	group := cyclicGroups(o.all)
	for _, s := range o.all {
		if (s.destroys || s.node.isCheckRead()) && slices.ContainsFunc(s.after, func(next *step) bool { return group[next] == group[s] }) {
			return wayBack(s)
		}
	}
	return nil
}

// connect sets what each step on an object comes after. With createFirst, it heeds create_before_destroy.
func (o *applyOrder) connect(constraints []constraint, createFirst bool) {
	for _, s := range o.all {
		s.after = nil
		if !s.destroys {
			s.after = append(s.after, o.evaluation(s.node))
		} else if s.node.provider != nil {
			s.after = append(s.after, o.evaluation(s.node.provider))
		}
		if s.node.isCheckRead() {
			s.after = append(s.after, o.managedWrites()...)
		}
	}
	for _, c := range constraints {
		if createFirst && c.destroy.last && !c.later.destroys {
			c.destroy.after = append(c.destroy.after, c.later)
		} else {
			c.later.after = append(c.later.after, c.destroy)
		}
	}
}

func (o *applyOrder) managedWrites() []*step {
	return slices.DeleteFunc(slices.Clone(o.all), func(s *step) bool { return s.destroys || !s.node.isManaged() })
}

// cyclicGroups numbers the steps that the given ones lead to. Two have one number if each leads to the other.
func cyclicGroups(from []*step) map[*step]int {
	group, count := map[*step]int{}, 0
	digraph.EachComponent(from, func(s *step) []*step { return s.after }, func(members []*step) {
		count++
		for _, s := range members {
			group[s] = count
		}
	})
	return group
}

// wayBack returns a shortest cycle through a step that is in one.
func wayBack(start *step) []*step {
	cameFrom := map[*step]*step{}
	for queue := []*step{start}; cameFrom[start] == nil; queue = queue[1:] {
		for _, next := range queue[0].after {
			if cameFrom[next] == nil {
				queue = append(queue, next)
			}
			cameFrom[next] = cmp.Or(cameFrom[next], queue[0])
		}
	}
	var cycle []*step
	for s := cameFrom[start]; s != start; s = cameFrom[s] {
		cycle = append(cycle, s)
	}
	cycle = append(cycle, start)
	slices.Reverse(cycle)
	return cycle
}
