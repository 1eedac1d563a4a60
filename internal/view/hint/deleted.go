package hint

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// A deletedBlock is the place at which deleted blocks are reported.
type deletedBlock struct {
	at source.Range
	// atCall says that the place is a call of their module, whose own hint counts them.
	atCall    bool
	resources []*plan.Resource
	outputs   []*plan.Output
}

func (v *View) deletedBlocks(path string) []*deletedBlock {
	v.index.Do(v.buildIndex)
	return v.deleted[path]
}

// deletedBlockOf returns where a deleted declaration is reported, or nil if it is still there or has no place.
func (v *View) deletedBlockOf(module addr.Module, name string) *deletedBlock {
	if _, declared := v.plan.Source.Find(module, name); declared {
		return nil
	}
	at := v.plan.Source.Anchor(module, name)
	if at.File == nil {
		return nil
	}
	atCall := false
	for m := module; !m.IsRoot() && !atCall; m = m.Parent() {
		call, found := v.call(m)
		atCall = found && call.Header == at
	}
	blocks := v.deleted[at.File.Path]
	if i := slices.IndexFunc(blocks, func(block *deletedBlock) bool { return block.at == at && block.atCall == atCall }); i >= 0 {
		return blocks[i]
	}
	block := &deletedBlock{at: at, atCall: atCall}
	v.deleted[at.File.Path] = append(blocks, block)
	return block
}

// call returns the block that calls a module other than the root.
func (v *View) call(m addr.Module) (source.Declaration, bool) {
	return v.plan.Source.Find(m.Parent(), m.Last().Call())
}

func (v *View) isCalled(m addr.Module) bool {
	if m.IsRoot() {
		return true
	}
	_, called := v.call(m)
	return called
}

// deletedLike returns the blocks that are gone from the module of a file, and have the names of some in another plan.
func (v *View) deletedLike(path string, others []*plan.Resource) []*plan.Resource {
	var found []*plan.Resource
	declared := v.declarations(path, 0, len(v.plan.Source.File(path).Text))
	if len(declared) == 0 {
		return nil
	}
	for _, module := range declared[0].Modules {
		for _, other := range others {
			r := v.plan.Resource(addr.Block{Module: module, Resource: other.Block.Resource})
			if _, kept := v.plan.Source.Find(module, other.Block.Resource.String()); r != nil && shows(r) && !kept {
				found = appendNew(found, r)
			}
		}
	}
	return found
}

// deletedBlockHint names what was deleted, since the line that it stands on belongs to something else.
func (v *View) deletedBlockHint(block *deletedBlock) Hint {
	var names []string
	for _, r := range block.resources {
		name := r.Block.String()
		if r.Block.Resource.Mode == addr.Pulumi && len(block.resources) > 1 {
			name = r.Block.Resource.Name // their types leave no room for a second
		}
		for m := r.Block.Module; !m.IsRoot(); m = m.Parent() {
			if _, called := v.call(m); !called {
				name = m.String()
			}
		}
		if !slices.Contains(names, name) && len(names) < maxLength {
			names = append(names, name)
		}
	}
	for _, o := range block.outputs {
		names = append(names, "output."+o.Name)
	}
	t := v.tally(block.resources)
	h := deletedLabel(block, t, strings.Join(names, ", "))
	h.basis = &basis{kind: deletedHint, tally: t, detail: strings.Join(names, ", "), deleted: block.resources, outputs: block.outputs}
	return h
}

func deletedLabel(block *deletedBlock, t tally, names string) Hint {
	switch {
	case len(block.resources) == 0:
		own := slices.ContainsFunc(block.outputs, func(o *plan.Output) bool { return !o.Pending })
		return Hint{At: block.at, Action: Update, Certainty: block.outputs[0].Certainty, Pending: !own, label: fit("- remove " + names)}
	case len(t.groups) == 0:
		return t.hint(block.at, join("deferred", names))
	case t.instances == 1:
		return t.hint(block.at, withDoubt(t.groups[0].verdict, t.groups[0].assumed)+" "+names)
	}
	var parts []string
	for _, group := range t.groups {
		parts = append(parts, fmt.Sprintf("%s %d", withDoubt(group.verdict, group.assumed), group.count)+group.qualifier(t.isPending()))
	}
	return t.hint(block.at, join(append(parts, names)...))
}
