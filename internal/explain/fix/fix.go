// Package fix proposes edits that spare objects from being destroyed, and renames blocks.
//
// A proposal is only a guess until it has been planned. Each is tried on a copy of the files, is
// offered only if it brings no new error and does what it is for, and has its outcome in its title.
// Nothing is written: the result is a list of edits to the plan's own version of each file.
package fix

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"planls/internal/eval/config"
	"planls/internal/explain/cause"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Inputs are a plan with what it was made from.
type Inputs struct {
	Config *config.Config
	// Plan is nil where there is nothing to plan against. The rest is then unset, and only Rename works.
	Plan   *plan.Plan
	Values cause.Values
	// Try plans with other texts for some files, by path.
	Try func(ctx context.Context, texts map[string]string) (*plan.Plan, error)
}

// A Fix is a set of edits with a known outcome.
type Fix struct {
	// Title is plain text, and not masked.
	Title string
	Edits []Edit
	// Preferred says that the fix leaves the user's intent as it is, and has no rival.
	Preferred bool
}

// A Fixer proposes fixes for one plan. It is safe for concurrent use.
type Fixer struct {
	Inputs
	pairs func() pairing

	mu sync.Mutex
	// trials holds the plan of each set of edits that has been tried, since an editor asks again at
	// every move of the cursor.
	trials map[string]*plan.Plan
	parsed map[*source.File]*syntax
}

// New returns a fixer that has done no work yet.
func New(in Inputs) *Fixer {
	f := &Fixer{Inputs: in}
	f.pairs = sync.OnceValue(func() pairing { return f.pair(f.Plan) })
	return f
}

// At returns the fixes for the changes that a stretch of a file declares or causes. Its only error is
// that of Try.
func (f *Fixer) At(ctx context.Context, path string, from, to int) ([]Fix, error) {
	if f.Plan == nil || f.Plan.Counts.Delete+f.Plan.Counts.Replace+f.Plan.Counts.Update == 0 {
		return nil, nil
	}
	o := &offer{Fixer: f, ctx: ctx}
	own, caused := f.changesAt(path, from, to)
	all := slices.Concat(own, caused)
	o.moves(all)
	o.conversion(all)
	o.removal(own)
	o.restoration(all)
	o.lifecycle(own)
	return o.fixes, o.err
}

// changesAt returns the changes of the blocks that stand or stood in a stretch, and those that an
// edit there causes.
func (f *Fixer) changesAt(path string, from, to int) (own, caused []*plan.Change) {
	touches := func(r source.Range) bool {
		if r.File == nil || r.File.Path != path {
			return false
		}
		_, start := r.File.Line(r.Start)
		return start <= to && from <= r.File.LineEnd(r.End)
	}
	names := map[addr.Module][]string{}
	file := f.Config.Source.File(path)
	if file == nil {
		return nil, nil
	}
	_, lineStart := file.Line(from)
	for _, d := range f.Config.Source.DeclarationsIn(path, lineStart, file.LineEnd(to)) {
		for _, module := range d.Modules {
			names[module] = append(names[module], d.Name)
		}
	}
	for _, r := range f.Plan.Resources {
		if !r.Counts.Any() || r.Stale {
			continue
		}
		module, name := r.Block.Module, r.Block.Resource.String()
		here := slices.Contains(names[module], name) || !f.declares(module, name) && touches(f.Config.Source.Anchor(module, name))
		for ; !here && !module.IsRoot(); module = module.Parent() {
			here = slices.Contains(names[module.Parent()], callName(module))
		}
		if here {
			own = append(own, r.Changes...)
		}
	}
	for _, cascade := range f.Plan.Causes.Cascades() {
		if cascade.Value && touches(f.Plan.Causes.Locate(cascade.At)) {
			for _, reach := range cascade.Reached {
				caused = append(caused, reach.Changes...)
			}
		}
	}
	unsure := func(c *plan.Change) bool {
		return c.Action == plan.NoOp || c.Maybe || c.Deposed != "" || c.Certainty == plan.Stale
	}
	return slices.DeleteFunc(own, unsure), slices.DeleteFunc(caused, unsure)
}

// module returns the module at a path, or nil if none is loaded there.
func (f *Fixer) module(path addr.Module) *config.Module {
	if t := f.Config.Root.Find(path); t != nil {
		return t.Module
	}
	return nil
}

func (f *Fixer) declares(module addr.Module, name string) bool {
	m := f.module(module)
	return m != nil && m.Decl(name) != nil
}

// isInstalled reports whether a path is among those that init writes, where an edit would be lost.
func (f *Fixer) isInstalled(path string) bool {
	return strings.HasPrefix(path, f.Config.Options.DataDir+string(filepath.Separator))
}

// isOwn reports whether a module is loaded and is the user's to edit.
func (f *Fixer) isOwn(module addr.Module) bool {
	m := f.module(module)
	return m != nil && !f.isInstalled(m.Dir())
}

// An offer is the fixes for one request.
type offer struct {
	*Fixer
	ctx   context.Context
	fixes []Fix
	err   error
}

// try plans a draft. It returns nil if the draft cannot be written or brings a new error.
func (o *offer) try(d *draft) *plan.Plan {
	edits := d.finish()
	if len(edits) == 0 || o.err != nil {
		return nil
	}
	var key strings.Builder
	for _, e := range edits {
		fmt.Fprintf(&key, "%q %d %d %q ", e.File.Path, e.Start, e.End, e.Text)
	}
	o.mu.Lock()
	trial := o.trials[key.String()]
	o.mu.Unlock()
	if trial == nil {
		if trial, o.err = o.Try(o.ctx, Apply(edits)); o.err != nil {
			return nil
		}
		o.mu.Lock()
		if o.trials == nil {
			o.trials = map[string]*plan.Plan{}
		}
		o.trials[key.String()] = trial
		o.mu.Unlock()
	}
	if newError(o.Plan, trial) != nil {
		return nil
	}
	return trial
}

// add offers a draft under a title, which the outcome of its trial completes.
func (o *offer) add(title string, d *draft, trial *plan.Plan, preferred bool) {
	title += ": " + outcome(trial)
	edits := d.finish()
	if !slices.ContainsFunc(o.fixes, func(other Fix) bool { return slices.Equal(other.Edits, edits) }) {
		o.fixes = append(o.fixes, Fix{title, edits, preferred})
	}
}

// newError returns an error of a kind that the trial has more of than the plan, or nil.
func newError(before, trial *plan.Plan) *source.Problem {
	known := map[string]int{}
	for _, p := range before.Problems {
		known[p.Summary]++
	}
	for _, p := range trial.Problems {
		if known[p.Summary]--; p.Severity == source.Error && known[p.Summary] < 0 {
			return &p
		}
	}
	return nil
}

// counts leaves out last good results, which a trial does not share with the plan.
func counts(p *plan.Plan) plan.Counts {
	var c plan.Counts
	for _, r := range p.Resources {
		if !r.Stale {
			c.Add(r.Counts)
		}
	}
	return c
}

// destroyed counts as the CLI does: a replacement destroys an object too.
func destroyed(p *plan.Plan) int {
	c := counts(p)
	return c.Delete + c.Replace
}

// spares reports whether a trial, which may be nil, destroys less than the plan, and nothing else.
func (f *Fixer) spares(trial *plan.Plan) bool {
	return trial != nil && destroyed(trial) < destroyed(f.Plan) && f.victim(trial) == nil
}

// victim returns the change by which a trial destroys an object that the plan keeps, or nil. Counts
// do not show that, since the trial may spare another object.
func (f *Fixer) victim(trial *plan.Plan) *plan.Change {
	type object struct {
		stored  addr.Instance
		deposed string
	}
	objectOf := func(c *plan.Change) object { return object{*cmp.Or(c.MovedFrom, &c.Addr), c.Deposed} }
	doomed := map[object]bool{}
	for _, c := range f.Plan.Changes() {
		if c.Action.Destroys() {
			doomed[objectOf(c)] = true
		}
	}
	for _, c := range trial.Changes() {
		if c.Action.Destroys() && c.Certainty != plan.Stale && !doomed[objectOf(c)] {
			return c
		}
	}
	return nil
}

// outcome sums a whole plan up with the CLI's numbers.
func outcome(p *plan.Plan) string {
	c := counts(p)
	text := fmt.Sprintf("%d to destroy", c.Delete+c.Replace)
	for _, part := range []struct {
		n    int
		verb string
	}{{c.Create + c.Replace, "add"}, {c.Update, "change"}, {c.Forget, "forget"}} {
		if part.n > 0 {
			text += fmt.Sprintf(", %d to %s", part.n, part.verb)
		}
	}
	switch {
	case p.Failed():
		text += " (errors remain)"
	case c.Assumed+c.Deferred > 0:
		text += " (assumed)"
	}
	return text
}
