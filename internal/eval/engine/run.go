package engine

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/sys/bug"
	"planls/internal/sys/sum"
)

// A cellID names a cell within its node.
type cellID struct {
	module addr.Module
	key    addr.Key
	part   part
	// deposed tells the orphans of one instance apart.
	deposed string
}

// A part is a piece of a node's work.
type part int

const (
	valuePart     part = iota // an instance, or a value
	expansionPart             // count or for_each
	orphanPart                // an object that is to go
	validatePart              // a variable's validation
	rowPart                   // an item of a long map
	dryPart                   // the check of a declaration that has no instance to evaluate
)

// A cell is one piece of evaluation, memoised. It is immutable once its evaluation has ended.
type cell struct {
	id cellID
	// key covers every input apart from files, which are in reads.
	key   sum.Sum
	reads []inputRead

	result  *result
	change  *plan.Change
	diags   []diagnostic
	secrets []string
	// rotations are those of the change. printed, which may be nil, gives its printedTexts.
	rotations []secret.Rotation
	printed   func() []string
	// stored says that the result of a data source came from state.
	stored bool
	// read is what the provider said of a data source that was read live.
	read *liveRead
	// upgraded is the object in state as the provider decoded it, if it did so without a word.
	upgraded upgrade
	// volatile says that a provider failed in a way that may pass.
	volatile bool
	// deferral is the reason for which, in a stack, the change is put off.
	deferral string
}

// A run is one visit of a dirty node. It builds the node's next outcome.
type run struct {
	*env
	// graph and prior are only read.
	graph *graph
	prior *prior
	node  *node
	outcome
	// queue holds the tasks that the memo could not answer, until settle.
	queue []*task
	used  []*task
	// kept holds the cells that a keyCache took over from the last run.
	kept []*cell
	// commonSum covers what all of the node's cells depend on besides their text and their reads.
	commonSum sum.Sum
	// dryInputs covers what a dry run of the node would read.
	dryInputs sum.Sum
	// latent are the faults of references that count only where their dynamic block expands.
	latent []config.LatentFault
	// blocked says that some cell was not evaluated, for want of a value.
	blocked bool
	// afterDeferred says why the changes of a resource have to wait for a later plan.
	afterDeferred string
	// evaluated lists the addresses for Work.Evaluated.
	evaluated []string
}

// A task is the need for a cell.
type task struct {
	id cellID
	site
	reading  reading
	key      sum.Sum
	evaluate func(*eval) *result
	*cell
}

func (p *pass) newRun(n *node) *run {
	return &run{env: p.env, graph: p.engine.graph, prior: &p.engine.prior, node: n}
}

// visit runs a dirty node, and reports whether its results changed. If the pass is cancelled, the
// node stays dirty and keeps the cells that were finished.
func (r *run) visit() (changed bool) {
	n := r.node
	r.results = make(map[addr.Module]*result, len(n.home.instances))
	r.guard(func(diag diagnostic) {
		r.outcome = outcome{diags: []diagnostic{diag}, faulty: true, lacksChanges: true}
		r.used, r.kept = nil, nil
	}, r.dispatch)
	if r.ctx.Err() != nil {
		return false
	}
	r.collect()
	changed = !maps.EqualFunc(n.results, r.results, func(a, b *result) bool { return a.sum == b.sum }) ||
		n.extraSum != r.extraSum || n.dryRunSum != r.dryRunSum || !n.written.equal(r.written) || n.deferred != r.deferred
	n.outcome, n.dirty = r.outcome, false
	return changed
}

func (r *run) dispatch() {
	r.check()
	switch r.node.kind {
	case variableNode:
		r.variable()
	case localNode:
		r.local()
	case outputNode:
		r.output()
	case resourceNode:
		r.resource()
	case orphanNode:
		r.orphan()
	case callNode:
		r.call()
	case resultNode:
		r.callResult()
	case pluginNode:
		r.loadPlugin()
	case providerNode:
		r.providerBlock()
	case providerKeyNode:
		r.providerKey()
	case checkNode:
		r.checkBlock()
	case importNode:
		r.importBlock()
	case componentNode:
		r.component()
	case inertNode:
	}
}

// guard turns a panic into an error of the node. cty panics by design when it is misused, and one
// block is all that such a bug may cost.
func (r *run) guard(report func(diagnostic), work func()) {
	switch err := bug.Catch(work); {
	case errors.Is(err, bounded.ErrLimit):
		report(diagnostic{Diagnostic: *bounded.Refusal(errors.Unwrap(err), r.node.header())})
	case err != nil:
		report(diagnostic{Diagnostic: hcl.Diagnostic{
			Severity: hcl.DiagError, Summary: "planls failed on " + r.node.String(), Subject: r.node.header(),
			Detail: "The configuration is not at fault. This is " + err.Error() + ".",
		}})
	}
}

// need returns a task whose cell is there at once if it is remembered or blocked, and otherwise
// after settle. The key need not cover the node's text, the reading, or what is in the id.
func (r *run) need(id cellID, at site, read reading, key sum.Input, evaluate func(*eval) *result) *task {
	t := &task{id: id, site: at, reading: read, evaluate: evaluate}
	if read.blocked != nil {
		t.cell = &cell{result: read.blocked}
		r.blocked = true
		return t
	}
	text := r.node.text
	switch id.part {
	case expansionPart:
		text = r.repetitionText()
	case rowPart:
		text = sum.Of(r.node.home.tree.Dir)
	default:
	}
	t.key = key.Add(text).Add(read.sum).Add(r.commonSum).Sum()
	r.used = append(r.used, t)
	if c := r.node.cells[id]; c != nil && c.key == t.key && !c.volatile && r.unchanged(c.reads) && r.canPlace(c.diags) {
		t.cell = c
	} else {
		r.queue = append(r.queue, t)
	}
	return t
}

// settle evaluates the queued tasks. It reports false if the pass was cancelled first.
func (r *run) settle() bool {
	queue := r.queue
	r.queue = nil
	r.parallel(len(queue), func(i int) {
		t := queue[i]
		v := &eval{env: r.env, node: r.node, site: t.site, id: t.id, reading: t.reading, previous: r.node.cells[t.id]}
		v.cell = &cell{id: t.id, key: t.key}
		v.afterDeferred = r.waitsForDeferred(t.id)
		r.guard(func(diag diagnostic) {
			v.cell.diags, v.cell.result, v.cell.change = []diagnostic{diag}, failure, nil
		}, func() { v.cell.result = v.assumeIfStandIn(t.evaluate(v)) })
		if v.usesBase && r.ctx.Err() != nil { // its answers may have been cut short
			v.interrupted = true
		}
		if !v.interrupted && !r.cutShort.Load() {
			t.cell = v.cell
		}
		if r.done != nil {
			r.done.Add(1)
		}
	})
	for _, t := range queue {
		if t.cell == nil {
			continue
		}
		r.node.cells[t.id] = t.cell
		if t.id.part == valuePart || t.id.part == orphanPart || t.id.part == rowPart {
			r.evaluated = append(r.evaluated, r.node.address(t.id))
		}
	}
	return r.ctx.Err() == nil
}

// stopLoop reports whether a loop is to be abandoned. No cell that ends after that is kept, since
// instances share the values of expressions.
func (e *env) stopLoop() bool {
	select {
	case <-e.ctx.Done():
		e.cutShort.Store(true)
		return true
	default:
		return false
	}
}

// collect gathers what the cells have to say, and forgets the cells that are no longer needed. A
// blocked cell is kept, since the error that blocks it is usually a keystroke from being mended.
func (r *run) collect() {
	for _, t := range r.used {
		r.addDiags(t.diags)
		r.reads = append(r.reads, t.reads...)
		r.secrets = append(r.secrets, t.secrets...)
		r.rotations = append(r.rotations, t.rotations...)
		r.volatile = r.volatile || t.volatile
		if t.read != nil && t.read.written != nil {
			r.written = r.written.with(t.read.written)
		}
	}
	for _, c := range r.kept {
		r.secrets = append(r.secrets, c.secrets...)
		r.rotations = append(r.rotations, c.rotations...)
	}
	r.reads = uniqueReads(r.reads)
	slices.Sort(r.secrets)
	r.secrets = slices.Compact(r.secrets)
	r.dropPublic()
	if needed := len(r.used) + len(r.kept); len(r.node.cells) > needed && !r.blocked && !r.faulty && len(r.node.home.unexpanded) == 0 {
		r.node.cells = make(map[cellID]*cell, needed)
		for _, c := range r.kept {
			r.node.cells[c.id] = c
		}
		for _, t := range r.used {
			r.node.cells[t.id] = t.cell
		}
	}
}

// address returns the address of what a cell evaluates.
func (n *node) address(id cellID) string {
	if id.part == dryPart || n.kind == importNode {
		return n.String()
	}
	if n.kind == resourceNode || n.kind == orphanNode {
		return addr.Instance{Module: id.module, Resource: n.block.Resource, Key: id.key}.String()
	}
	return id.module.Qualify(n.name + id.key.String())
}

// label returns the name of a variable, a local value or an output, without its prefix.
func (n *node) label() string {
	_, label, _ := strings.Cut(n.name, ".")
	return label
}

func (n *node) header() *hcl.Range {
	if n.decl == nil {
		return nil
	}
	return &n.decl.Common().Header
}
