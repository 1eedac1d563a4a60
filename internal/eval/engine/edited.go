package engine

import (
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

// State stands in for an expression that rests on a gap only while the user has changed neither the
// expression nor anything that it is computed from.

// A written is one argument of the declaration that a node evaluates.
type written struct {
	node     *node
	argument string
}

// isEdited reports whether an argument, or with no name the whole block, differs from the baseline.
// An argument that meets a gap also counts as edited if one of its inputs is.
func (v *eval) isEdited(argument string) bool {
	if v.Baseline == nil {
		return false
	}
	declared := v.in.module.tree.Module
	v.record(askListing, declared.Dir())
	for _, path := range declared.Paths() {
		v.record(askBaseline, path)
	}
	if v.baselineOf(declared).Edited(v.writtenIn(), argument) {
		return true
	}
	return argument != "" && len(v.reading.gaps) > 0 && v.hasEditedInput(argument)
}

// hasEditedInput reports whether anything that an argument is computed from differs from the baseline.
func (v *eval) hasEditedInput(argument string) bool {
	read := v.askInputs(written{v.node, argument})
	v.cell.reads = append(v.cell.reads, read)
	return read.failed
}

func (p *pass) baselineOf(declared *config.Module) *config.Baseline {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.baselines[declared] == nil {
		texts := map[string]string{}
		for _, path := range declared.Paths() {
			if text, ok := p.Baseline(path); ok {
				texts[path] = text
			}
		}
		p.baselines[declared] = declared.Baseline(texts)
	}
	return p.baselines[declared]
}

// askInputs is recorded like a question to the files, since an edit upstream can change its answer
// and no value. It fails if an input of the argument was edited.
func (p *pass) askInputs(w written) fileRead {
	read := fileRead{question: askInputs, path: w.argument, of: w.node}
	if answer, known := p.editedInputs.Load(w); known {
		read.failed, _ = answer.(bool)
		return read
	}
	read.failed = !w.node.cyclic && slices.ContainsFunc(w.inputs(), func(input written) bool {
		if n := input.node; p.Component != nil && n.kind == variableNode && n.home.parent == nil {
			return p.Component.edited != nil && p.Component.edited(n.label())
		} else if n.kind == componentNode {
			return n.isOutputEdited(input.argument)
		}
		m, decl := input.place()
		return p.baselineOf(m.tree.Module).Edited(decl.Common(), input.argument) || p.askInputs(input).failed
	})
	p.editedInputs.Store(w, read.failed)
	return read
}

// place returns the declaration that holds the argument, and its module. For a variable that is
// passed, that is the call.
func (w written) place() (*module, config.Declaration) {
	if w.node.passed() != nil {
		return w.node.home.parent, w.node.home.declaration()
	}
	return w.node.home, w.node.decl
}

// inputs lists the arguments that give what this one refers to.
func (w written) inputs() (all []written) {
	m, decl := w.place()
	if decl == nil {
		return nil
	}
	refs := decl.Common().RefsIn(w.argument)
	if local, ok := decl.(*config.Local); ok {
		refs = local.Value.Refs
	}
	for _, ref := range refs {
		for _, n := range m.targets(ref) {
			switch {
			case n == w.node:
			case n.kind == localNode || n.kind == variableNode && n.passed() != nil:
				all = append(all, written{n, n.member()})
			case n.kind == componentNode:
				all = append(all, written{n, outputRead(n, ref)})
			case n.kind == variableNode:
				all = append(all, written{n, "default"})
			case n.kind == outputNode:
				all = append(all, written{n, "value"})
			case n.kind == resultNode:
				for _, output := range n.child.outputs {
					all = append(all, written{output, "value"})
				}
			case n.kind == resourceNode:
				if i := slices.IndexFunc(ref.Steps, func(s config.Step) bool { return addr.StepName(s.Fixed) != "" }); i >= 0 {
					all = append(all, written{n, addr.StepName(ref.Steps[i].Fixed)})
				}
			}
		}
	}
	return all
}
