package engine

import (
	"maps"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
)

// uses is what a node's expressions refer to.
type uses struct {
	// values are read. ordering only has to come first.
	values, ordering []*config.Ref
	// passed are the references of the argument or provider key that the caller gives a module. They
	// name things in the caller.
	passed    []*config.Ref
	functions []string
}

func exprRefs(exprs ...*config.Expr) []*config.Ref {
	var refs []*config.Ref
	for _, expr := range exprs {
		if expr != nil {
			refs = append(refs, expr.Refs...)
		}
	}
	return refs
}

func conditionRefs(lists ...[]*config.Condition) []*config.Ref {
	var refs []*config.Ref
	for _, c := range slices.Concat(lists...) {
		refs = append(refs, exprRefs(c.Test, c.Message)...)
	}
	return refs
}

// instanceRefs lists what each instance of a resource reads.
func instanceRefs(r *config.Resource) []*config.Ref {
	return slices.Concat(r.Refs, exprRefs(r.Provider.Key), conditionRefs(r.Preconditions, r.Postconditions))
}

// passed returns the expression that a module's caller gives for a variable or a provider's key.
func (n *node) passed() *config.Expr {
	switch {
	case n.home.parent == nil:
	case n.kind == providerKeyNode:
		return n.home.declaration().Providers[n.name].Key
	case n.kind == variableNode:
		return n.home.declaration().Passed(n.label())
	}
	return nil
}

// member returns the name under which the text of a local value, or of what is passed to a variable, is kept.
func (n *node) member() string {
	if n.kind == variableNode {
		return n.home.declaration().Member(n.label())
	}
	return n.label()
}

func (n *node) uses() uses {
	var u uses
	if n.decl != nil {
		u.functions = n.decl.Common().Functions
	}
	if passed := n.passed(); passed != nil {
		u.passed = passed.Refs
	}
	if n.kind == variableNode && n.home.parent != nil && n.home.declaration().Stack != nil { // it waits for all the inputs
		u.passed = exprRefs(n.home.declaration().Stack.Inputs)
	}
	switch decl := n.decl.(type) {
	case *config.Variable:
		u.values = slices.DeleteFunc(conditionRefs(decl.Validations), func(ref *config.Ref) bool { return ref.Name == decl.Name })
	case *config.Local:
		u.values = decl.Value.Refs
	case *config.Output:
		u.values = append(exprRefs(decl.Value), conditionRefs(decl.Preconditions)...)
		u.ordering = decl.DependsOn
	case *config.Resource:
		u.values = append(instanceRefs(decl), exprRefs(decl.Repetition.Value)...)
		u.values = append(u.values, exprRefs(decl.PreventDestroyIf)...)
		u.ordering = slices.Concat(decl.DependsOn, exprRefs(decl.Provisioning...))
		for _, trigger := range decl.Triggers {
			u.ordering = append(u.ordering, trigger.Target)
		}
	case *config.Call:
		u.values = exprRefs(decl.Repetition.Value)
		u.ordering = decl.DependsOn
		if decl.Stack != nil {
			u.values = append(u.values, componentRefs(decl)...)
		}
	case *config.Provider:
		u.values = append(exprRefs(decl.Repetition.Value), decl.Refs...)
	case *config.Check:
		u.values = conditionRefs(decl.Asserts)
	case *config.Import:
		u.values = exprRefs(decl.ForEach, decl.To, decl.ID, decl.Identity)
	}
	return u
}

// targets returns the nodes that a reference made in the module waits for. It is empty if the
// reference is to nothing that is declared.
func (m *module) targets(ref *config.Ref) []*node {
	n := m.named[ref.Name]
	switch {
	case n == nil || !ref.Kind.IsDeclared():
		return nil
	case n.kind != callNode:
		return []*node{n}
	}
	if _, output := n.child.namedOutput(ref); output != nil {
		return []*node{n, output}
	}
	return []*node{n.child.result}
}

// namedOutput returns the one output of the module that a reference spells out, with the key of
// the instance. Such a reference waits for nothing else in the module.
func (m *module) namedOutput(ref *config.Ref) (addr.Key, *node) {
	var key addr.Key
	rest := ref.Rest
	if len(rest) > 0 && addr.StepName(rest[0]) == "" {
		key, _ = repeat{}.keyOf(config.Step{Fixed: rest[0]})
		rest = rest[1:]
	}
	if m.declaration().Stack != nil { // whatever reads an embedded stack waits for all of it
		return key, nil
	}
	if len(rest) == 0 || key.Kind != m.declaration().Repetition.Kind || key.Kind == addr.Single && len(rest) < len(ref.Rest) {
		return key, nil
	}
	return key, m.named["output."+addr.StepName(rest[0])]
}

func (n *node) dependOn(targets ...*node) {
	for _, target := range targets {
		if target != nil && target != n {
			n.deps = append(n.deps, target)
		}
	}
}

// link finds what a node depends on.
func (b *builder) link(n *node) {
	n.dependOn(n.home.call)
	u := n.uses()
	for _, ref := range slices.Concat(u.values, u.ordering) {
		n.dependOn(n.home.targets(ref)...)
	}
	for _, ref := range u.passed {
		n.dependOn(n.home.parent.targets(ref)...)
	}
	b.linkFunctions(n, n.home, u.functions)
	if n.passed() != nil {
		b.linkFunctions(n, n.home.parent, n.home.declaration().Functions)
	}
	switch decl := n.decl.(type) {
	case *config.Resource:
		n.source = n.home.tree.Module.Provider(decl.Provider.Name)
		n.provider, n.providerKey = b.findProvider(n.home, decl.Provider)
		b.linkProvider(n)
		for _, trigger := range decl.Triggers {
			for _, target := range n.home.targets(trigger.Target) {
				target.watchers = append(target.watchers, n)
			}
		}
	case *config.Provider:
		n.source = n.home.tree.Module.Provider(decl.Local.Name)
		n.used = n.used || b.isStack()
	case *config.Import:
		heeded := n.home == b.root || b.Config.Options.Dialect.Has(dialect.ImportsInModules)
		if target := b.resource(n.importTarget()); target != nil && heeded {
			target.imports = append(target.imports, n)
			n.used = true
			target.dependOn(n)
		}
	}
	switch n.kind {
	case providerNode:
		n.plugin = b.plugin(n.source)
		n.dependOn(n.plugin)
	case orphanNode:
		stored := b.prior.layout.Groups[n.block].Objects[0].Provider
		n.source, n.provider = b.storedProvider(stored)
		b.linkProvider(n)
	case resultNode:
		n.dependOn(n.child.call)
		for _, inner := range n.child.nodes {
			if inner.kind != providerKeyNode { // it may not be made yet, and its users are all here
				n.dependOn(inner)
			}
		}
	}
}

func (b *builder) linkProvider(n *node) {
	n.plugin = b.plugin(n.source)
	n.dependOn(n.plugin, n.provider, n.providerKey)
	if n.provider != nil {
		n.provider.used = true
	}
}

// linkFunctions links the providers whose functions may be called from expressions of module m.
func (b *builder) linkFunctions(n *node, m *module, called []string) {
	if !slices.ContainsFunc(called, config.MayCallProvider) {
		return
	}
	inTemplate := slices.ContainsFunc(called, func(name string) bool {
		return config.MayCallProvider(name) && !strings.HasPrefix(name, "provider::")
	})
	required := m.tree.Module.Settings.Required
	for _, local := range slices.Sorted(maps.Keys(required)) {
		if inTemplate || slices.ContainsFunc(called, func(name string) bool { return strings.HasPrefix(name, "provider::"+local+"::") }) {
			if n.functions == nil {
				n.functions = map[string]*node{}
			}
			n.functions[m.path.Qualify(local)] = b.plugin(required[local])
			n.dependOn(b.plugin(required[local]))
		}
	}
}

func (b *builder) plugin(source addr.Provider) *node {
	n := b.add(b.root, "provider "+source.String(), pluginNode)
	n.source = source
	return n
}

// findProvider returns the provider block that a name means in a module, or nil if there is none,
// and the node that picks its instance if a caller passed one by key.
func (b *builder) findProvider(m *module, ref config.ProviderRef) (block, key *node) {
	own := m.named["provider."+ref.String()]
	if m.parent != nil {
		passed, ok := m.declaration().Providers[ref.String()]
		if ok && (own == nil || isEmptyProvider(own)) {
			block, key = b.findProvider(m.parent, passed)
			if passed.Key != nil {
				key = b.add(m, ref.String(), providerKeyNode)
			}
			return block, key
		}
	}
	if own != nil || ref.Alias != "" && (b.Component == nil || m.parent != nil) {
		return own, nil
	}
	source := m.tree.Module.Provider(ref.Name)
	if m.parent == nil {
		implied := b.add(m, strings.TrimSpace("provider "+source.String()+" "+ref.Alias), providerNode)
		implied.source, implied.alias = source, ref.Alias
		return implied, nil
	}
	return b.findProvider(m.parent, config.ProviderRef{Name: localName(m.parent, source), Range: ref.Range})
}

func isEmptyProvider(n *node) bool {
	decl, ok := n.decl.(*config.Provider)
	return ok && decl.Empty
}

// localName returns the name under which a module knows a provider. A provider that the module does
// not mention goes by its full address, which Module.Provider reads back.
func localName(m *module, source addr.Provider) string {
	declared := m.tree.Module
	if declared.Provider(source.Type) == source {
		return source.Type
	}
	for _, local := range slices.Sorted(maps.Keys(declared.Settings.Required)) {
		if declared.Settings.Required[local] == source {
			return local
		}
	}
	return source.String()
}

// storedProvider returns the provider block that manages an object according to state, or nil if
// the configuration no longer has it.
func (b *builder) storedProvider(stored addr.ProviderConfig) (addr.Provider, *node) {
	source := stored.Provider.In(b.Config.Options.Dialect)
	m := b.modules[stored.Module]
	if m == nil || m.tree.Module == nil {
		return source, nil
	}
	block, _ := b.findProvider(m, config.ProviderRef{Name: localName(m, source), Alias: stored.Alias})
	return source, block
}
