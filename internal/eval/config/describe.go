package config

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/planjson"
	"planls/internal/provider"
	"planls/internal/schema"
)

// Describe returns the configuration as a JSON plan has it. Schemas gives nil for a provider that is not to be had.
func (c *Config) Describe(schemas func(addr.Provider) provider.Schema) planjson.Configuration {
	d := &describer{config: c, schemas: schemas, providers: map[string]planjson.ProviderBlock{}}
	root := d.module(c.Root, nil, nil)
	return planjson.Configuration{Providers: d.providers, Root: root}
}

type describer struct {
	config    *Config
	schemas   func(addr.Provider) provider.Schema
	providers map[string]planjson.ProviderBlock
}

// module takes the call that leads to a module and the keys of the caller's providers, which are nil for the root.
func (d *describer) module(t *Tree, call *Call, callers providerKeys) planjson.ModuleSource {
	m := t.Module
	if m == nil {
		return planjson.ModuleSource{}
	}
	keys := d.addProviders(t, call, callers)
	out := planjson.ModuleSource{
		Outputs: map[string]planjson.OutputBlock{}, Calls: map[string]planjson.CallBlock{}, Variables: map[string]planjson.VariableBlock{},
	}
	var resources []*Resource
	for _, decl := range m.Decls {
		switch decl := decl.(type) {
		case *Variable:
			out.Variables[decl.Label] = d.variable(m, decl)
		case *Output:
			out.Outputs[decl.Label] = d.output(m, decl)
		case *Call:
			out.Calls[decl.Label] = d.call(t.Children[decl.Label], decl, keys)
		case *Resource:
			if decl.Addr.Mode != addr.Ephemeral || d.config.Options.Dialect.IsTofu() {
				resources = append(resources, decl)
			}
		}
	}
	slices.SortFunc(resources, func(a, b *Resource) int {
		return cmp.Or(cmp.Compare(a.Addr.Mode, b.Addr.Mode), strings.Compare(a.Name, b.Name))
	})
	for _, r := range resources {
		out.Resources = append(out.Resources, d.resource(m, r, keys))
	}
	for _, a := range m.actions() {
		out.Actions = append(out.Actions, planjson.ActionBlock{
			Address: "action." + a.Addr.String(), Type: a.Addr.Type, Name: a.Addr.Name, Provider: keys[a.Provider.String()].key,
			Repetition: d.repetition(a.Repetition),
		})
	}
	return out
}

func (d *describer) variable(m *Module, v *Variable) planjson.VariableBlock {
	out := planjson.VariableBlock{Default: plainJSON(v.Default), Description: m.description(v.Name), Sensitive: v.Sensitive}
	release := d.config.Options.Dialect
	if release.Has(dialect.VariableTypesInJSON) {
		out.Required = v.Required()
		if v.Type != cty.DynamicPseudoType && v.Type != cty.NilType {
			out.Type, _ = v.Type.MarshalJSON() // only a capsule fails, and no constraint spells one
		}
	}
	if release.IsTofu() {
		out.Ephemeral, out.Deprecated = v.Ephemeral, v.Deprecated
	}
	return out
}

func (d *describer) output(m *Module, o *Output) planjson.OutputBlock {
	out := planjson.OutputBlock{
		Sensitive: o.Sensitive, Expression: d.value(o.Value), DependsOn: subjects(o.DependsOn), Description: m.description(o.Name),
	}
	if d.config.Options.Dialect.IsTofu() {
		out.Ephemeral, out.Deprecated = o.Ephemeral, o.Deprecated
	}
	return out
}

func (d *describer) call(child *Tree, c *Call, keys providerKeys) planjson.CallBlock {
	out := planjson.CallBlock{
		Source: child.source, Constraint: child.constraint, Expressions: planjson.Expressions{}, Repetition: d.repetition(c.Repetition),
		Module: d.module(child, c, keys), DependsOn: subjects(c.DependsOn),
	}
	for name, argument := range c.Arguments {
		out.Expressions[name] = d.value(argument.Expr)
	}
	return out
}

func (d *describer) resource(m *Module, r *Resource, keys providerKeys) planjson.ResourceBlock {
	out := planjson.ResourceBlock{
		Address: r.Name, Mode: r.Addr.Mode.String(), Type: r.Addr.Type, Name: r.Addr.Name, Provider: keys[r.Provider.String()].key,
		Repetition: d.repetition(r.Repetition), DependsOn: subjects(r.DependsOn),
	}
	var block *schema.Block
	if schemas := d.schemas(m.Provider(r.Provider.Name)); schemas != nil {
		if s := schemas.Resource(r.Addr.Mode, r.Addr.Type); s != nil {
			block, out.SchemaVersion = s.Block, s.Version
		}
	}
	out.Expressions = d.body(r.Body, block)
	if r.Addr.Mode == addr.Managed {
		out.Provisioners = d.provisioners(m.entry(r.Name).block.Body)
	}
	return out
}

// actions reads the action blocks, in order of address. They are not planned, but have a resource's labels and meta-arguments.
func (m *Module) actions() (all []*Resource) {
	for _, e := range m.entries {
		if e.block.Type == "action" && len(e.block.Labels) == 2 {
			all = append(all, (&decoder{block: e.block, dialect: m.dialect}).resource(addr.Managed))
		}
	}
	slices.SortFunc(all, func(a, b *Resource) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func (d *describer) provisioners(resource hcl.Body) (all []planjson.Provisioner) {
	for _, b := range partOf(resource, "provisioner{type}").Blocks {
		described := planjson.Provisioner{Type: b.Labels[0], Expressions: planjson.Expressions{}}
		for name, attr := range partOf(b.Body, provisioners[described.Type].arguments...).Attributes {
			described.Expressions[name] = d.expression(attr.Expr)
		}
		all = append(all, described)
	}
	return all
}

// partOf reads some names of a body, in the notation of grammar. Decoding has reported its errors.
func partOf(body hcl.Body, names ...string) *hcl.BodyContent {
	content, _, _ := body.PartialContent(new(decoder).grammar(names...))
	return content
}

func (m *Module) description(name string) (text string) {
	if attr := partOf(m.entry(name).block.Body, "description").Attributes["description"]; attr != nil {
		_ = gohcl.DecodeExpression(attr.Expr, nil, &text) // decoding has reported it
	}
	return text
}

// body has only the arguments if there is no schema, which alone tells how blocks are gathered.
func (d *describer) body(body hcl.Body, block *schema.Block) planjson.Expressions {
	if block != nil {
		return block.Written(body, func(expr hcl.Expression) any { return d.expression(expr) })
	}
	described := planjson.Expressions{}
	attrs, _ := body.JustAttributes()
	for name, attr := range attrs {
		described[name] = d.expression(attr.Expr)
	}
	return described
}

func (d *describer) repetition(r Repetition) planjson.Repetition {
	if r.Kind == addr.Counted {
		return planjson.Repetition{Count: d.value(r.Value)}
	}
	if r.Kind == addr.Named {
		return planjson.Repetition{ForEach: d.value(r.Value)}
	}
	return planjson.Repetition{}
}

func (d *describer) value(e *Expr) planjson.Expression {
	if e == nil {
		return planjson.Expression{}
	}
	return d.expression(e.Expression)
}

func (d *describer) expression(expr hcl.Expression) (described planjson.Expression) {
	if value, diags := bounded.Evaluate(expr, nil); !diags.HasErrors() {
		described.Constant = plainJSON(value)
	}
	for _, traversal := range expr.Variables() {
		if ref, diag := parseRef(traversal); diag == nil {
			described.References = append(described.References, ref.prefixes()...)
		}
	}
	if native, ok := expr.(hclsyntax.Expression); ok && d.config.Options.Dialect.IsTofu() { // which lists each call of a provider too
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.HasPrefix(call.Name, "provider::") {
				described.References = append(described.References, call.Name)
			}
			return nil
		})
	}
	return described
}

// plainJSON returns a value without its type, or nothing if JSON cannot hold it.
func plainJSON(v cty.Value) json.RawMessage {
	if v == cty.NilVal {
		return nil
	}
	text, _ := ctyjson.Marshal(v, v.Type())
	return text
}

// prefixes spells the reference, and then each shorter one down to what is declared. One that leads into an
// instance of a module ends with that instance.
func (r *Ref) prefixes() []string {
	all := []string{r.Name}
	for _, step := range r.Rest {
		all = append(all, all[len(all)-1]+stepText(step))
	}
	if r.Kind == ToModule && len(r.Rest) > 1 && isIndex(r.Rest[0]) {
		all = all[1:]
	}
	slices.Reverse(all)
	return all
}

// subjects spells the references of a depends_on.
func subjects(refs []*Ref) (all []string) {
	for _, ref := range refs {
		all = append(all, ref.prefixes()[0])
	}
	return all
}

func isIndex(step hcl.Traverser) bool {
	_, ok := step.(hcl.TraverseIndex)
	return ok
}

func stepText(step hcl.Traverser) string {
	if index, ok := step.(hcl.TraverseIndex); ok {
		return addr.PathString(cty.IndexPath(index.Key))
	}
	return "." + addr.StepName(step)
}
