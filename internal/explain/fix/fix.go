// Package fix proposes edits that spare objects from being destroyed, renames blocks, and drafts stand-ins.
//
// A proposal is only a guess until it has been planned. Each is tried on a copy of the files, in every
// unit that reads them. It is offered only if it does what it is for, and brings no unit a new error or
// the loss of an object. Its outcome is in its title.
// Nothing is written: the result is a list of edits to the plan's own version of each file.
package fix

import (
	"context"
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
	// Plan is nil where there is nothing to plan against. The rest is then unset, and only a rename works.
	Plan   *plan.Plan
	Values cause.Values
	// Base, if set, is the files as they were before the user's edits.
	Base source.FS
	// Settings, if set, returns the file for stand-ins.
	Settings func() Settings
	// IsCopy, if set, reports whether a file is one that the program which runs the CLI fetches or generates.
	IsCopy func(path string) bool
	// Try plans with other texts for some files, by path.
	Try func(ctx context.Context, texts map[string]string) (*plan.Plan, error)
}

// A Fix is a set of edits with a known outcome.
type Fix struct {
	// Title is plain text, with secrets masked.
	Title string
	Edits []Edit
	// Creates, if set, is an edited file that has to be made first.
	Creates *source.File
	// Preferred says that the fix leaves the user's intent as it is, and has no rival.
	Preferred bool
}

// A Fixer holds one unit's plan, and what has been tried on it. It is safe for concurrent use.
type Fixer struct {
	Inputs
	pairs func() pairing

	mu sync.Mutex // guards trials and parsed
	// trials holds the plan of each set of edits that has been tried, since an editor asks again at
	// every move of the cursor.
	trials map[string]*plan.Plan
	// parsed holds the syntax of each file that was asked for. Files are immutable, so no entry goes out of date.
	parsed map[*source.File]*syntax
}

// New returns a fixer that has done no work yet.
func New(in Inputs) *Fixer {
	f := &Fixer{Inputs: in, trials: map[string]*plan.Plan{}, parsed: map[*source.File]*syntax{}}
	f.pairs = sync.OnceValue(func() pairing { return f.pair(f.Plan) })
	return f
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
	file := f.Plan.Source.File(path)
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

func (f *Fixer) declares(module addr.Module, name string) bool {
	m := f.Config.ModuleAt(module)
	return m != nil && m.Decl(name) != nil
}

// isInstalled reports whether a path is among those that a program writes, where an edit would be lost.
func (f *Fixer) isInstalled(path string) bool {
	return strings.HasPrefix(path, f.Config.Options.DataDir+string(filepath.Separator)) || f.IsCopy != nil && f.IsCopy(path)
}

// isOwn reports whether a module is loaded and is the user's to edit.
func (f *Fixer) isOwn(module addr.Module) bool {
	m := f.Config.ModuleAt(module)
	return m != nil && (module.IsRoot() || !f.isInstalled(f.folderOf(m)))
}

// folderOf returns where a module is written, which is not where it is loaded from if it is copied first.
func (f *Fixer) folderOf(m *config.Module) string {
	if origin := f.Config.Options.Origin; origin != nil {
		return origin(m.Dir())
	}
	return m.Dir()
}

// isSettled reports whether a change is sure to happen as it is shown, with nothing applied first.
// A moved block for any other would be wrong until then.
func isSettled(c *plan.Change) bool {
	return !c.Maybe && c.Deposed == "" && c.Certainty != plan.Stale && len(c.Awaits) == 0
}
