package fix

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// A renaming is a resource, a data source or a module call that is to get another name.
type renaming struct {
	// module is one of the places at which its module is called.
	module addr.Module
	name   string
	// at is the last word of the name, where the user pointed to it.
	at source.Range
}

// Renamable returns the name at an offset, if it is one that Rename takes.
func (s *Shared) Renamable(offset int) (source.Range, bool) {
	_, r, ok := s.renaming(offset)
	return r.at, ok
}

// renaming returns what the name at an offset is to the first unit that reads the file.
func (s *Shared) renaming(offset int) (*Unit, renaming, bool) {
	for _, u := range s.units {
		if u.isLoaded() && u.Path != "" {
			r, ok := u.Fixer.renaming(u.Path, offset)
			return u, r, ok
		}
	}
	return nil, renaming{}, false
}

func (f *Fixer) renaming(path string, offset int) (r renaming, found bool) {
	s := f.parse(f.Config.Source.File(path))
	if s == nil {
		return r, false
	}
	f.Config.Root.Walk(func(t *config.Tree) {
		if slices.Contains(t.Module.Paths(), path) {
			r.module = t.Path
		}
	})
	note := func(name string, whole, word hcl.Range) {
		if whole.Start.Byte <= offset && offset <= whole.End.Byte && f.declares(r.module, name) {
			r.name, r.at, found = name, s.word(word), true
		}
	}
	if b := s.blockAt(offset); b != nil && nameOf(b) != "" {
		note(nameOf(b), b.DefRange(), b.LabelRanges[len(b.Labels)-1])
	}
	for _, u := range s.uses() {
		if u.Kind == config.ToResource || u.Kind == config.ToModule {
			note(u.Name, u.Range, u.lastWord())
		}
	}
	return r, found
}

func (u use) lastWord() hcl.Range { return u.expr.Traversal[len(u.Words)-1].SourceRange() }

// word returns the name within a label or a step, without the quotes, dot or brackets around it.
func (s *syntax) word(r hcl.Range) source.Range {
	const punctuation = "\".[] \t\r\n"
	text := strings.TrimLeft(s.text(r), punctuation)
	start := r.End.Byte - len(text)
	return source.Range{File: s.File, Start: start, End: start + len(strings.TrimRight(text, punctuation))}
}

// Rename gives the block that is named at an offset another name, in its header and in every unit's
// references, and adds the moved block that keeps its objects. Its errors are masked, and meant for the user.
func (s *Shared) Rename(ctx context.Context, offset int, label string) ([]Edit, error) {
	edits, err := s.rename(ctx, offset, label)
	if err != nil && ctx.Err() == nil {
		return nil, errors.New(s.secrets().Mask(err.Error()))
	}
	return edits, err
}

func (s *Shared) rename(ctx context.Context, offset int, label string) ([]Edit, error) {
	first, r, ok := s.renaming(offset)
	switch {
	case !ok:
		return nil, errors.New("planls renames resources, data sources and module calls, in files that parse and that init did not install")
	case r.renamed(label) == r.name:
		return nil, nil
	case !hclsyntax.ValidIdentifier(label):
		const rule = "one starts with a letter or an underscore, and holds only letters, digits, underscores and dashes"
		return nil, fmt.Errorf("%q is not a name: %s", label, rule)
	}
	holders := s.holders(first, r)
	d := first.Fixer.draft()
	var was, now addr.Key
	for _, u := range s.units {
		r, declared := holders[u]
		if !declared {
			continue
		}
		if err := u.Fixer.checkName(r, label); err != nil {
			return nil, s.naming(u, err)
		}
		part := u.Fixer.draft()
		part.renameUses(r, label)
		part.renameImports(r, label)
		if r.isManaged() {
			part.dropMovesFrom(r.module, r.renamed(label))
		}
		s.merge(d, part)
		if was == now {
			was, now = u.Fixer.impliedMove(r)
		}
	}
	if r.isManaged() {
		from, _ := addr.ParseTarget(r.name)
		to, _ := addr.ParseTarget(r.renamed(label)) // it differs only in a valid name
		blocks := []string{movedBlock(from, to)}
		if was != now {
			blocks = append(blocks, movedBlock(withKey(to, was), withKey(to, now)))
		}
		part := first.Fixer.draft()
		part.addBlocks(r.module, r.name, blocks...)
		s.merge(d, part)
	}
	edits := d.finish()
	if len(edits) == 0 {
		return nil, errors.New("the edits cannot be written: the module has only override files, or its files have just changed")
	}
	for _, u := range append([]*Unit{first}, s.sharers(first, edits)...) {
		if !u.isPlanned() {
			continue
		}
		texts := Apply(edits)
		if old, isCall := strings.CutPrefix(holders[u].name, "module."); isCall {
			maps.Copy(texts, u.Fixer.Config.InstalledAs(u.Fixer.Config.ModuleAt(holders[u].module), old, label))
		}
		if err := u.Fixer.tryName(ctx, texts); err != nil {
			return nil, s.naming(u, err)
		}
	}
	return edits, nil
}

// renamed returns the whole name that a label gives the block.
func (r renaming) renamed(label string) string {
	return r.name[:strings.LastIndexByte(r.name, '.')+1] + label
}

// isManaged reports whether the block has objects to move.
func (r renaming) isManaged() bool {
	t, err := addr.ParseTarget(r.name)
	return err == nil && t.Resource.Mode == addr.Managed
}

// holders returns the renaming as each unit that has the block sees it.
func (s *Shared) holders(first *Unit, r renaming) map[*Unit]renaming {
	all := map[*Unit]renaming{first: r}
	decl, ok := first.Fixer.Config.Source.Find(r.module, r.name)
	for _, u := range s.others(first) {
		if !ok || !u.isLoaded() {
			continue
		}
		if modules := s.modulesWith(u, decl.Header.File); len(modules) > 0 {
			all[u] = renaming{module: modules[0], name: r.name}
		}
	}
	return all
}

// naming says which unit an error is about, if there are several.
func (s *Shared) naming(u *Unit, err error) error {
	if len(s.units) == 1 {
		return err
	}
	return fmt.Errorf("in %s, %w", u.Name, err)
}

// checkName returns what speaks against a label before anything is planned.
func (f *Fixer) checkName(r renaming, label string) error {
	name := r.renamed(label)
	if f.declares(r.module, name) {
		return fmt.Errorf("%s is already declared", name)
	}
	for _, path := range f.Config.ModuleAt(r.module).Paths() {
		file := f.Config.Source.File(path)
		switch {
		case f.parse(file) != nil:
		case f.isInstalled(path) && strings.Contains(file.Text, r.name):
			return fmt.Errorf("%s refers to %s, but is generated or downloaded", filepath.Base(path), r.name)
		case !f.isInstalled(path) && strings.Contains(file.Text, strings.TrimPrefix(r.name, r.renamed(""))):
			return fmt.Errorf("%s may refer to %s, but is JSON or has a syntax error", filepath.Base(path), r.name)
		}
	}
	if other := f.movedAway(r, name); other != "" && r.isManaged() {
		return fmt.Errorf("a moved block says that %s is now %s; delete it first, if it has been applied everywhere", name, other)
	}
	return nil
}

// tryName returns the harm that the texts of a rename would do.
func (f *Fixer) tryName(ctx context.Context, texts map[string]string) error {
	trial, err := f.Try(ctx, texts)
	if err != nil {
		return err
	}
	if problem := newError(f.Plan, trial); problem != nil {
		return fmt.Errorf("the new name would bring an error: %s. %s", problem.Summary, problem.Detail)
	}
	if c := f.victim(trial); c != nil {
		return fmt.Errorf("with the new name, the plan would destroy %s, which it now keeps", c.Addr)
	}
	return nil
}

// movedAway returns where the moves from a name end, unless there are none or they lead to the block
// that is renamed. Any other is the history of another object, which some state may still need.
func (f *Fixer) movedAway(r renaming, name string) (end string) {
	next := map[string]string{}
	for _, decl := range f.Config.ModuleAt(r.module).Decls {
		if moved, ok := decl.(*config.Moved); ok {
			next[moved.From.String()] = withKey(moved.To, addr.Key{}).String()
		}
	}
	for range len(next) { // they may form a cycle
		if next[name] == "" {
			break
		}
		name, end = next[name], next[name]
	}
	if end == r.name {
		return ""
	}
	return end
}

// impliedMove returns the keys of the move that adding or removing count implies for a block, or else
// equal ones. It is implied only while no moved block names the block, so a rename has to spell it out.
func (f *Fixer) impliedMove(r renaming) (was, now addr.Key) {
	if f.Plan == nil || slices.ContainsFunc(f.Config.ModuleAt(r.module).Decls, func(decl config.Declaration) bool {
		moved, ok := decl.(*config.Moved)
		return ok && holderOf(moved.From).IsRoot() && declarationOf(moved.From) == r.name
	}) {
		return was, now
	}
	for _, c := range f.Plan.Changes() {
		if c.MovedFrom == nil {
			continue
		}
		before := holdersOf(*c.MovedFrom)
		for _, to := range holdersOf(c.Addr) {
			if declarationOf(to) != r.name || f.Config.ModuleAt(holderOf(to)) != f.Config.ModuleAt(r.module) {
				continue
			}
			for _, key := range []addr.Key{{}, addr.IndexKey(0)} {
				if key != keyOf(to) && slices.Contains(before, withKey(to, key)) {
					return key, keyOf(to)
				}
			}
		}
	}
	return was, now
}

func (d *draft) renameWord(s *syntax, r hcl.Range, label string) {
	word := s.word(r)
	d.splice(s, word.Start, word.End, label)
}

// renameUses leaves the addresses in moved blocks as they are, so that the new one continues them.
func (d *draft) renameUses(r renaming, label string) {
	for _, s := range d.files(r.module) {
		for _, top := range s.body.Blocks {
			blocks := hclsyntax.Blocks{top}
			if top.Type == "check" {
				blocks = top.Body.Blocks
			}
			for _, b := range blocks {
				if nameOf(b) == r.name {
					d.renameWord(s, b.LabelRanges[len(b.Labels)-1], label)
				}
			}
		}
		for _, u := range s.uses() {
			if u.Name == r.name && !u.isHistory() {
				d.renameWord(s, u.lastWord(), label)
			}
		}
	}
}

// renameImports follows the block into the import blocks of the root, which name it from outside.
func (d *draft) renameImports(r renaming, label string) {
	if r.module.IsRoot() {
		return
	}
	for _, s := range d.files(addr.Root) {
		for _, b := range s.body.Blocks {
			to := b.Body.Attributes["to"]
			if b.Type != "import" || to == nil {
				continue
			}
			steps, in := namedSteps(to.Expr), addr.Root
			for ; len(steps) >= 2; steps = steps[2:] {
				kind, name := addr.StepName(steps[0]), addr.StepName(steps[1])
				if kind+"."+name == r.name && d.Config.ModuleAt(in) == d.Config.ModuleAt(r.module) {
					d.renameWord(s, steps[1].SourceRange(), label)
				}
				in = in.Child(name, addr.Key{})
			}
		}
	}
}

// namedSteps returns the steps of an address without its keys, which may be computed.
func namedSteps(expr hclsyntax.Expression) (steps hcl.Traversal) {
	var own hcl.Traversal
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		own = expr.Traversal
	case *hclsyntax.RelativeTraversalExpr:
		steps, own = namedSteps(expr.Source), expr.Traversal
	case *hclsyntax.IndexExpr:
		steps = namedSteps(expr.Collection)
	}
	for _, step := range own {
		if addr.StepName(step) != "" {
			steps = append(steps, step)
		}
	}
	return steps
}

// dropMovesFrom removes the moves away from a name that is coming back, which would be a cycle.
func (d *draft) dropMovesFrom(module addr.Module, name string) {
	for _, s := range d.files(module) {
		for _, b := range s.body.Blocks {
			if from := b.Body.Attributes["from"]; b.Type == "moved" && from != nil && s.text(from.Expr.Range()) == name {
				start := b.Range().Start.Byte
				d.splice(s, len(strings.TrimRight(s.Text[:start], " \t\r\n")), b.Range().End.Byte, "")
			}
		}
	}
}
