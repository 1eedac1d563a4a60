package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
)

func (d *decoder) resource(mode addr.Mode) *Resource {
	r := &Resource{Addr: addr.Resource{Mode: mode, Type: d.Labels[0], Name: d.Labels[1]}, TypeRange: d.LabelRanges[0]}
	d.begin(&r.Decl, r.Addr.String())

	meta := []string{"count", "for_each", "provider", "depends_on", "lifecycle{}", "locals{}"}
	settings := []string{"precondition{}", "postcondition{}", d.since(dialect.Enabled, "enabled")}
	if mode == addr.Managed {
		meta = append(meta, "connection{}", "provisioner{type}")
		settings = append(settings, "create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by",
			d.since(dialect.Actions, "action_trigger{}"), d.since(dialect.LifecycleDestroy, "destroy"))
	}
	if mode == addr.Ephemeral && d.dialect.IsTofu() { // it refuses these before it has a schema
		meta = append(meta, "connection{}", "provisioner{type}")
	}
	content, body, members := d.partial(meta...)
	for _, b := range content.Blocks {
		if mode == addr.Ephemeral && (b.Type == "connection" || b.Type == "provisioner") {
			d.fail(b.DefRange, "Invalid block in an ephemeral resource", "Only a managed resource can have a %s block.", b.Type)
		}
	}
	lifecycle := d.lifecycleOf(content, settings...)
	for _, reserved := range content.Blocks.OfType("locals") {
		d.fail(reserved.TypeRange, "Reserved block type name in "+d.Type+" block", "The name locals is reserved here.")
	}

	r.Repetition = d.repetition(content, lifecycle.Attributes["enabled"])
	inside, after := reach{keys: r.Repetition.Kind}, reach{keys: r.Repetition.Kind, self: true}
	r.Body = body
	d.bodyRefs(r, members, inside)
	r.DependsOn = d.dependsOn(content)
	r.Provider = ProviderRef{Range: d.DefRange}
	r.Provider.Name, _, _ = strings.Cut(r.Addr.Type, "_")
	if attr, ok := content.Attributes["provider"]; ok {
		r.Provider = d.providerRef(attr.Expr, inside)
	} else if hclsyntax.ValidIdentifier(r.Addr.Type) {
		d.localName(strings.ToLower(r.Provider.Name), d.DefRange)
	}
	r.Preconditions = d.conditions(lifecycle, "precondition", inside)
	r.Postconditions = d.conditions(lifecycle, "postcondition", after)
	d.shape = d.shape.Int(len(r.Preconditions) + len(r.Postconditions))
	if mode == addr.Managed {
		d.managedLifecycle(r, lifecycle)
		r.Provisioning, r.Provisioners = d.provisioning(content, after)
	}
	return r
}

func (d *decoder) managedLifecycle(r *Resource, lifecycle *hcl.BodyContent) {
	d.constant(lifecycle, "create_before_destroy", &r.CreateBeforeDestroy)
	if attr, ok := lifecycle.Attributes["prevent_destroy"]; ok && d.dialect.Accepts(dialect.ComputedPreventDestroy) {
		r.PreventDestroyIf = d.expr(attr, reach{})
	} else {
		d.constant(lifecycle, "prevent_destroy", &r.PreventDestroy)
	}
	destroy := true
	d.constant(lifecycle, "destroy", &destroy)
	r.SkipDestroy = !destroy
	d.shape = d.shape.Bool(r.CreateBeforeDestroy)
	if attr, ok := lifecycle.Attributes["ignore_changes"]; ok {
		r.IgnoreAll = hcl.ExprAsKeyword(attr.Expr) == "all"
		if !r.IgnoreAll {
			r.Ignore = d.traversals(attr.Expr, hcl.RelTraversalForExpr)
		}
	}
	if attr, ok := lifecycle.Attributes["replace_triggered_by"]; ok {
		items, diags := hcl.ExprList(attr.Expr)
		d.report(diags...)
		d.shape = d.shape.Text(attr.Name)
		for _, item := range items {
			if trigger := d.trigger(address(item), reach{keys: r.Repetition.Kind}); trigger != nil {
				r.Triggers = append(r.Triggers, trigger)
			}
		}
	}
	for _, b := range lifecycle.Blocks.OfType("action_trigger") {
		r.Unplanned = append(r.Unplanned, Feature{Name: "action_trigger blocks", Range: b.DefRange})
	}
}

func (d *decoder) trigger(expr hcl.Expression, r reach) *Trigger {
	const summary = "Invalid replace_triggered_by expression"
	t := &Trigger{Expr: Expr{expr, d.refs(scopedExpr{expr: expr}, r)}}
	base, steps := chain(expr)
	if base == nil || len(t.Refs) == 0 || t.Refs[0].Kind != ToResource || t.Refs[0].Resource.Mode != addr.Managed {
		d.fail(expr.Range(), summary, "A trigger is a reference to a managed resource, or to one of its instances or attributes.")
		return nil
	}
	for _, ref := range t.Refs[1:] {
		if ref.Name != "count.index" && ref.Name != "each.key" {
			d.fail(expr.Range(), summary, "Only count.index and each.key may be used in a trigger's keys.")
			return nil
		}
	}
	t.Target = t.Refs[0]
	t.Path = append(fixedSteps(t.Target.Rest), steps...)
	return t
}

// providerRef reads a reference such as aws, aws.east or, in OpenTofu, aws.by_region[each.key].
func (d *decoder) providerRef(expr hcl.Expression, r reach) ProviderRef {
	ref := ProviderRef{Range: expr.Range(), Explicit: true}
	base, steps := chain(address(d.unquoted(expr)))
	steps = append(fixedSteps(base), steps...)
	if len(steps) == 3 && d.dialect.Accepts(dialect.ProviderForEach) {
		key := steps[2].Key
		if index, ok := steps[2].Fixed.(hcl.TraverseIndex); ok {
			key = hcl.StaticExpr(index.Key, index.SrcRange)
		}
		if key != nil {
			ref.Key = &Expr{key, d.refs(scopedExpr{expr: key}, r)}
			steps = steps[:2]
		}
	}
	if base == nil || len(steps) > 2 || addr.StepName(steps[len(steps)-1].Fixed) == "" {
		d.fail(expr.Range(), "Invalid provider configuration reference", "Write a provider's name, or its name, a dot and an alias.")
		return ref
	}
	ref.Name = base.RootName()
	d.localName(ref.Name, expr.Range())
	if len(steps) == 2 {
		ref.Alias = addr.StepName(steps[1].Fixed)
	}
	d.shape = d.shape.Text(ref.String()).Bool(ref.Key != nil)
	return ref
}

func (d *decoder) provider() *Provider {
	p := &Provider{Local: ProviderRef{Name: d.Labels[0], Range: d.DefRange}}
	d.begin(&p.Decl, "")
	content, body, members := d.partial("alias", "version", "for_each", "count", "depends_on", "source", "lifecycle{}", "locals{}")
	d.constant(content, "alias", &p.Local.Alias)
	d.localName(p.Local.Name, d.DefRange)
	if attr, ok := content.Attributes["version"]; ok {
		p.Version = d.providerConstraint(attr.Expr)
	}
	if attr, ok := content.Attributes["alias"]; ok && !hclsyntax.ValidIdentifier(p.Local.Alias) {
		d.fail(attr.Range, "Invalid provider configuration alias", "An alias is a name: letters, digits, underscores and dashes.")
	}
	for name, attr := range content.Attributes {
		if name != "alias" && name != "version" && (name != "for_each" || !d.dialect.Accepts(dialect.ProviderForEach)) {
			d.fail(attr.NameRange, "This argument is reserved in a provider block", "A provider block cannot set %s.", name)
			delete(content.Attributes, name)
		}
	}
	for _, b := range content.Blocks {
		if b.Type != "_" {
			d.fail(b.TypeRange, "This block type is reserved in a provider block", "A provider block cannot hold a %s block.", b.Type)
		}
	}
	p.Name = "provider." + p.Local.String()
	p.Repetition = d.repetition(content, nil)
	if p.Repetition.Value != nil && p.Local.Alias == "" {
		d.fail(p.Repetition.Value.Range(), `A provider block with "for_each" needs an alias`,
			"Only a provider block with an alias can have for_each.")
	}
	p.Body = body
	p.Refs = d.memberRefs(members, reach{keys: p.Repetition.Kind})
	p.Empty = len(members) == 0
	d.shape = d.shape.Bool(p.Empty)
	return p
}

func (d *decoder) check() *Check {
	c := &Check{}
	d.begin(&c.Decl, "check."+d.Labels[0])
	content := d.content(d.Body, "data{type name}", "assert{}")
	c.Asserts = d.conditions(content, "assert", reach{})
	if len(c.Asserts) == 0 {
		d.fail(d.DefRange, "Zero assert blocks", "A check block needs at least one assert block.")
	}
	for _, raw := range content.Blocks.OfType("data") {
		if c.Data != nil {
			d.fail(raw.DefRange, "Multiple data resource blocks", "A check block can hold only one data block.")
			continue
		}
		c.nested = newBlock(d.piece, raw)
		c.nested.decode(d.dialect)
		c.Data, _ = c.nested.decl.(*Resource)
		c.Data.Check = c.Name
		if repeat := c.Data.Repetition; repeat.Value != nil {
			d.fail(repeat.Value.Range(), `Invalid "`+repeat.Argument()+`" attribute`,
				"A data block inside a check block cannot be repeated.")
		}
		if nested, _, _ := raw.Body.PartialContent(d.grammar("lifecycle{}")); len(nested.Blocks) > 0 {
			d.fail(nested.Blocks[0].DefRange, "Invalid lifecycle block", "A data block inside a check block cannot have one.")
		}
		d.shape = d.shape.Add(c.Data.Shape)
	}
	return c
}

// bareKey returns the expression of an object's key, which HCL does not unwrap if it is a string.
func bareKey(key hcl.Expression) hcl.Expression {
	if native, ok := key.(*hclsyntax.ObjectConsKeyExpr); ok {
		return native.Wrapped
	}
	return key
}

func (d *decoder) call() *Call {
	c := &Call{Label: d.Labels[0], Providers: map[string]ProviderRef{}, Arguments: map[string]*Argument{}}
	d.begin(&c.Decl, "module."+c.Label)
	content, body, _ := d.partial("source!", "version", "count", "for_each", "depends_on", "providers",
		d.since(dialect.Enabled, "lifecycle{}"), d.since(dialect.IgnoreNestedDeprecations, "ignore_nested_deprecations"))
	d.constant(content, "ignore_nested_deprecations", &c.IgnoreNestedDeprecations)
	c.Source = d.expr(content.Attributes["source"], reach{})
	c.Version = d.expr(content.Attributes["version"], reach{})
	for _, expr := range []*Expr{c.Source, c.Version} {
		if expr != nil && len(expr.Refs) > 0 {
			d.require(dialect.ComputedSources, expr.Refs[0].Range, "Variables not allowed", "references in a module's source or version")
		}
	}
	c.Repetition = d.repetition(content, d.lifecycleOf(content, "enabled").Attributes["enabled"])
	inside := reach{keys: c.Repetition.Kind}
	c.DependsOn = d.dependsOn(content)
	if attr, ok := content.Attributes["providers"]; ok {
		pairs, diags := hcl.ExprMap(attr.Expr)
		d.report(diags...)
		for _, pair := range pairs {
			key, diags := hcl.AbsTraversalForExpr(d.unquoted(bareKey(pair.Key)))
			d.report(diags...)
			if diags.HasErrors() {
				continue
			}
			inner := ProviderRef{Name: key.RootName()}
			if len(key) > 1 {
				inner.Alias = addr.StepName(key[1])
			}
			d.shape = d.shape.Text(inner.String())
			c.Providers[inner.String()] = d.providerRef(pair.Value, inside)
		}
	}
	attrs, diags := body.JustAttributes()
	d.report(diags...)
	for _, attr := range inSourceOrder(attrs) {
		d.shape = d.shape.Text(attr.Name)
		c.Arguments[attr.Name] = &Argument{d.expr(attr, inside), attr.NameRange}
	}
	return c
}
