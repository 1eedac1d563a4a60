package engine

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/funcs"
	"planls/internal/model/addr"
)

// maxRecent is how many entries a record copies from the one before it, in place of all.
const maxRecent = 256

// A Record is what the declarations evaluated to in one plan. It is immutable, so it can be read
// while the engine makes the next. Declarations are named as in source.Map.
type Record struct {
	// recent lies over settled, so that making a record costs what its pass visited.
	settled, recent map[recordID]*entry
	graph           *graph // only to tell when it has been built anew
	config          *config.Config
	host            funcs.Host
}

// A recordID tells a module call's instances from its outputs, which have the same name.
type recordID struct {
	module addr.Module
	name   string
	isCall bool
}

// An entry is the part of a node's outcome that a record keeps.
type entry struct {
	results, expansions map[addr.Module]*result
	waits               []addr.Block
	provider            nodeID
	// deps are only to be asked for their recordID, which never changes.
	deps []*node
}

// Record returns the values behind the last plan that was finished.
func (e *Engine) Record() *Record { return e.record }

// noteVisits remembers the nodes whose entries are out of date, even if the pass is cancelled.
func (e *Engine) noteVisits(nodes []*node) {
	if e.unrecorded == nil {
		e.unrecorded = map[*node]bool{}
	}
	for _, n := range nodes {
		e.unrecorded[n] = true
	}
}

func (p *pass) keepRecord() {
	o, last := p.Config.Options, p.engine.record
	next := &Record{
		graph: p.engine.graph, config: p.Config, recent: map[recordID]*entry{},
		host: funcs.Host{Dialect: o.Dialect, Dir: o.Dir, Home: p.Home, Files: p.Files, PlanTime: p.planTime},
	}
	if last == nil || last.graph != p.engine.graph {
		next.settled = make(map[recordID]*entry, len(p.engine.graph.all))
		for _, n := range p.engine.graph.all {
			if last == nil || p.engine.unrecorded[n] {
				next.settled[n.recordID()] = n.entry()
			} else {
				next.settled[n.recordID()] = last.entry(n.recordID())
			}
		}
	} else {
		next.settled = last.settled
		maps.Copy(next.recent, last.recent)
		for n := range p.engine.unrecorded {
			next.recent[n.recordID()] = n.entry()
		}
	}
	if len(next.recent) > maxRecent {
		next.settled = maps.Clone(next.settled)
		maps.Copy(next.settled, next.recent)
		next.recent = nil
	}
	p.engine.record, p.engine.unrecorded = next, nil
}

func (n *node) recordID() recordID { return recordID{n.module, n.name, n.kind == callNode} }

func (n *node) entry() *entry {
	e := &entry{results: n.results, expansions: n.expansions, deps: n.deps}
	if n.kind == callNode {
		e.expansions = n.results
	}
	for _, target := range n.waits {
		e.waits = append(e.waits, target.block)
	}
	if n.provider != nil {
		e.provider = n.provider.nodeID
		if passed := n.provider.resultAt(addr.Root).provider; passed != nil {
			e.provider = passed.block // in a component, that is the stack's
		}
	}
	return e
}

var noEntry = &entry{}

func (r *Record) entry(id recordID) *entry {
	if e := r.recent[id]; e != nil {
		return e
	}
	if e := r.settled[id]; e != nil {
		return e
	}
	return noEntry
}

// declaration returns the entry that has a declaration's own evaluation.
func (r *Record) declaration(module addr.Module, name string) *entry {
	if call := r.entry(recordID{module, name, true}); call != noEntry {
		return call
	}
	return r.entry(recordID{module, name, false})
}

// Version returns a value that is equal in two records only if nothing that the declaration reads
// has changed between them.
func (r *Record) Version(module addr.Module, name string) any { return r.declaration(module, name) }

// Value returns what a reference to a declaration gives in an instance of its module.
func (r *Record) Value(in addr.Module, name string) (cty.Value, bool) {
	result := r.entry(recordID{in.Static(), name, false}).results[in]
	if result == nil || result.status != ready {
		return cty.NilVal, false
	}
	value := result.whole()
	return value, value != cty.NilVal && (!r.config.Options.Stack || !holdsProvider(value.Type()))
}

// Member returns an object with only one attribute of a value, or with none if it lacks that one. It
// reports false unless the value is an object that is kept in parts, which Value would have to join.
func (r *Record) Member(in addr.Module, name string, key addr.Key) (cty.Value, bool) {
	result := r.entry(recordID{in.Static(), name, false}).results[in]
	if result == nil || result.status != ready || result.members == nil || result.kind != addr.Named || len(result.keyGaps) > 0 {
		return cty.NilVal, false
	}
	if i, found := slices.BinarySearchFunc(result.keys, key, addr.Key.Compare); found {
		return cty.ObjectVal(map[string]cty.Value{key.Name: result.members[i].whole()}), true
	}
	return cty.EmptyObjectVal, true
}

func (r *Record) expansion(in addr.Module, name string) *expansion {
	if result := r.declaration(in.Static(), name).expansions[in]; result != nil {
		return result.expansion
	}
	return nil
}

// Keys returns the keys, in order, of a resource or a module call in an instance of its module.
func (r *Record) Keys(in addr.Module, name string) ([]addr.Key, bool) {
	if x := r.expansion(in, name); x != nil {
		return x.keys, true
	}
	return nil, false
}

// Waits lists the resources whose pending changes put off the reading of a data source.
func (r *Record) Waits(block addr.Block) []addr.Block {
	return r.declaration(block.Module, block.Resource.String()).waits
}

// Provider names the provider block of a resource, which may be one that is only implied.
func (r *Record) Provider(block addr.Block) (module addr.Module, name string) {
	id := r.declaration(block.Module, block.Resource.String()).provider
	return id.module, id.name
}

// Evaluate returns the value of an expression in one instance of a declaration, with the names that
// for expressions and dynamic blocks around it have bound. It calls no provider, so it has no value
// for a provider's function.
func (r *Record) Evaluate(in addr.Module, name string, key addr.Key, expr hcl.Expression, bound map[string]cty.Value) (cty.Value, bool) {
	at := repeat{key: key}
	if x := r.expansion(in, name); x != nil {
		if i, found := slices.BinarySearchFunc(x.keys, key, addr.Key.Compare); found {
			at = x.repeats[i]
		}
	}
	var variables scopeTree
	for _, ref := range config.RefsOf(expr, slices.Collect(maps.Keys(bound))) {
		value, ok := r.config.Options.Builtin(ref, r.config.Root.Find(in))
		if ref.Kind.IsDeclared() {
			value, ok = r.Value(in, ref.Name)
		}
		if ok {
			variables.along(ref.Words).value = value
		}
	}
	outer := at.context()
	outer.Functions = funcs.Pure(r.host.Dialect)
	ctx := outer.NewChild()
	ctx.Variables = variables.values()
	ctx.Functions = r.host.Functions()
	maps.Copy(ctx.Variables, bound)
	value, diags := expr.Value(ctx)
	return value, !diags.HasErrors()
}
