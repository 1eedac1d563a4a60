package engine

import (
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
)

// State stands in for an expression that rests on a gap only while the user has changed neither the
// expression nor anything that it is computed from.

// An argumentRef is one argument of the declaration that a node evaluates.
type argumentRef struct {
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
	v.recordRead(readRequest{kind: readBaseline})
	if v.Baseline.Edited(declared, v.declaration(), argument) {
		return true
	}
	return argument != "" && len(v.reading.gaps) > 0 && v.hasEditedInput(argument)
}

// hasEditedInput reports whether anything that an argument is computed from differs from the baseline.
// It is recorded, since an edit upstream can change its answer and no value.
func (v *eval) hasEditedInput(argument string) bool {
	return v.recordRead(readRequest{kind: readEditedInputs, argument: argumentRef{v.node, argument}}).edited
}

// inputsEdited reports whether an input of an argument was edited, however far upstream.
func (e *env) inputsEdited(w argumentRef) bool {
	if answer, known := e.editedInputs.Load(w); known {
		edited, _ := answer.(bool)
		return edited
	}
	edited := !w.node.cyclic && slices.ContainsFunc(w.inputs(), func(input argumentRef) bool {
		if n := input.node; e.Component != nil && n.kind == variableNode && n.home.parent == nil {
			return e.Component.edited != nil && e.Component.edited(n.label())
		} else if n.kind == componentNode {
			return n.isOutputEdited(input.argument)
		}
		m, decl := input.place()
		return e.Baseline.Edited(m.tree.Module, decl.Common(), input.argument) || e.inputsEdited(input)
	})
	e.editedInputs.Store(w, edited)
	return edited
}

// place returns the declaration that holds the argument, and its module. For a variable that is
// passed, that is the call.
func (w argumentRef) place() (*module, config.Declaration) {
	if w.node.passed() != nil {
		return w.node.home.parent, w.node.home.declaration()
	}
	return w.node.home, w.node.decl
}

// inputs lists the arguments that give what this one refers to.
func (w argumentRef) inputs() (all []argumentRef) {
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
				all = append(all, argumentRef{n, n.member()})
			case n.kind == componentNode:
				all = append(all, argumentRef{n, outputRead(n, ref)})
			case n.kind == variableNode:
				all = append(all, argumentRef{n, "default"})
			case n.kind == outputNode:
				all = append(all, argumentRef{n, "value"})
			case n.kind == resultNode:
				for _, output := range n.child.outputs {
					all = append(all, argumentRef{output, "value"})
				}
			case n.kind == resourceNode:
				if i := slices.IndexFunc(ref.Steps, func(s config.Step) bool { return addr.StepName(s.Fixed) != "" }); i >= 0 {
					all = append(all, argumentRef{n, addr.StepName(ref.Steps[i].Fixed)})
				}
			}
		}
	}
	return all
}
