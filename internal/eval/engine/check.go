package engine

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/sys/sum"
)

// check finds what is wrong with a declaration whatever its instances, so that one mistake is one
// error, and is found even in a block that has no instance.
func (r *run) check() {
	n := r.node
	common := sum.Input{}.Bool(r.status.newerCLI)
	r.faulty = n.cyclic
	if n.cyclic {
		return // the nodes that it refers to may not have run
	}
	if n.decl != nil {
		decl := n.decl.Common()
		r.report(decl.Diags...)
		r.features(decl.Unplanned)
	}
	if n.home.tree.Module != nil && n.home.tree.Module.Unreadable {
		r.faulty = true
	}
	if n.decl != nil && n.home.tree.Module.Duplicated[n.name] { // the configuration has the error
		r.faulty = true
	}
	u := n.uses()
	if n.kind != providerNode || n.used { // the CLIs never read a provider block that nothing uses
		r.checkRefs(n.home, slices.Concat(u.values, u.ordering))
	}
	r.checkRefs(n.home.parent, u.passed)
	for _, local := range slices.Sorted(maps.Keys(n.functions)) {
		common = common.Add(n.functions[local].resultAt(addr.Root).sum)
	}
	if n.plugin != nil {
		common = common.Add(n.plugin.resultAt(addr.Root).sum)
	}
	if r.Component != nil {
		common = r.findDeferrals(common)
	}
	r.hasLatentFaults = len(r.latent) > 0
	for _, fault := range r.latent {
		common = common.Text(fault.Error())
	}
	r.sumDryRun(u)
	r.written = n.writtenUpstream()
	r.commonSum = appendGaps(r.written.addTo(common), r.gaps).Sum()
}

func unplannedGap(name string) plan.Gap {
	return plan.Gap{Subject: name, Reason: "cannot be previewed by planls", Remedy: "Run a real plan to see the effect."}
}

// features reports what a declaration uses and planls does not preview.
func (r *run) features(features []config.Feature) {
	for _, f := range features {
		if f.Unknown && !r.status.newerCLI {
			r.report(f.Error)
			continue
		}
		note := newDiagnostic(warningAt(f.Range, "Not previewed", "planls does not preview %s. What depends on it is assumed.", f.Name),
			r.node.String())
		note.assumed = true
		r.addDiags([]diagnostic{note})
		r.gaps = plan.JoinGaps(r.gaps, unplannedGap(f.Name))
	}
}

func (r *run) checkRefs(m *module, refs []*config.Ref) {
	for _, ref := range refs {
		if r.Component != nil && ref.Name == "terraform.workspace" {
			r.report(errorAt(ref.Range, "Invalid reference",
				"A stack has no workspaces. Pass the module an input that each deployment sets."))
		}
		if !ref.Kind.IsDeclared() {
			continue
		}
		switch target := m.named[ref.Name]; {
		case target == nil:
			r.undeclared(m, ref)
		case target == r.node:
			r.selfReference(ref)
		case target.kind == resourceNode && !r.node.isTrigger(ref):
			r.checkResourceRef(target, ref)
		case target.kind == callNode:
			r.checkOutputRef(target.child, ref)
		}
	}
}

// reportRef reports what is wrong with a reference. In a dynamic block, that waits until the block expands.
func (r *run) reportRef(ref *config.Ref, diags ...*hcl.Diagnostic) {
	if ref.Dynamic == (hcl.Range{}) {
		r.report(diags...)
		return
	}
	for _, diag := range diags {
		r.latent = append(r.latent, config.LatentFault{ForEach: ref.Dynamic, Diagnostic: diag})
	}
}

// isTrigger reports whether a reference is one of replace_triggered_by, which is checked only against a change.
func (n *node) isTrigger(ref *config.Ref) bool {
	decl := n.resource()
	return decl != nil && slices.ContainsFunc(decl.Triggers, func(t *config.Trigger) bool { return t.Target == ref })
}

func (r *run) undeclared(m *module, ref *config.Ref) {
	isUnplanned := func(n *node) bool {
		decl, ok := n.decl.(*config.Unplanned)
		return ok && n.home == m && decl.Type == ref.Words[0]
	}
	switch {
	case r.status.newerCLI && slices.ContainsFunc(r.graph.inert, isUnplanned):
		// It reads as missing.
	case m.tree.Module.Broken: // it may be declared in the text that does not parse
		r.faulty = true
	default:
		what := [...]string{"input variable", "local value", "resource", "module", "provider configuration"}[ref.Kind]
		where := describe(m.path)
		if r.isStack() {
			where = "this stack"
			if ref.Kind == config.ToModule {
				what = ref.Words[0]
			}
		}
		r.reportRef(ref, errorAt(ref.Range, "Reference to undeclared "+what, "%s is not declared in %s.", ref.Name, where))
	}
}

func describe(module addr.Module) string {
	if module.IsRoot() {
		return "the root module"
	}
	return module.String()
}

func (r *run) selfReference(ref *config.Ref) {
	if decl, ok := r.node.decl.(*config.Resource); ok && slices.Contains(exprRefs(decl.Provisioning...), ref) {
		return
	}
	summary := "Self-referential block"
	if r.node.kind == localNode {
		summary = "Self-referencing local value"
	}
	r.report(errorAt(ref.Range, summary, "%s cannot refer to itself.", ref.Name))
}

func (r *run) checkResourceRef(target *node, ref *config.Ref) {
	decl, _ := target.decl.(*config.Resource)
	if decl.Check != "" && decl.Check != r.node.name {
		r.reportRef(ref, errorAt(ref.Range, "Reference to scoped resource",
			"%s belongs to %s, and can be used only there.", ref.Name, decl.Check))
		return
	}
	rest := ref.Rest
	if len(rest) > 0 {
		_, indexed := rest[0].(hcl.TraverseIndex)
		switch kind := decl.Repetition.Kind; {
		case indexed && kind == addr.Single:
			r.reportRef(ref, errorAt(rest[0].SourceRange(), "Unexpected resource instance key",
				"%s has neither count nor for_each, so it takes no key.", ref.Name))
			return
		case indexed:
			rest = rest[1:]
		case kind == addr.Counted:
			r.reportRef(ref, errorAt(ref.Range, "Missing resource instance key",
				"%s has count, so pick an instance first, as in %[1]s[count.index].", ref.Name))
			return
		case kind == addr.Named:
			if s := target.schema(); s == nil || !s.Block.Type().HasAttribute(addr.StepName(rest[0])) {
				return // it may be a key
			}
			r.reportRef(ref, errorAt(ref.Range, "Missing resource instance key",
				"%s has for_each, so pick an instance first, as in %[1]s[each.key].", ref.Name))
			return
		}
	}
	if s := target.schema(); s != nil {
		r.reportRef(ref, s.Block.CheckTraversal(rest)...)
	}
}

func (r *run) checkOutputRef(child *module, ref *config.Ref) {
	if _, output := child.namedOutput(ref); output != nil {
		if decl, _ := output.decl.(*config.Output); decl.Deprecated != "" {
			r.report(warningAt(ref.Range, deprecatedOutput, "%s", decl.Deprecated))
		}
	}
}

const (
	deprecatedOutput   = "Deprecated value used"
	deprecatedVariable = "This variable is deprecated"
)

// silences reports whether a call around the place of a deprecation sets ignore_nested_deprecations.
func (n *node) silences(diag diagnostic) bool {
	m := n.home
	switch {
	case diag.Summary != deprecatedOutput && diag.Summary != deprecatedVariable:
		return false
	case n.passed() != nil: // it is about the caller's text
		m = m.parent
	}
	for ; m.parent != nil; m = m.parent {
		if m.declaration().IgnoreNestedDeprecations {
			return true
		}
	}
	return false
}
