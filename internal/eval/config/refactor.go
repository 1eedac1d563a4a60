package config

import (
	"encoding/hex"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/sys/sum"
)

// unnamed makes up a name for a block without labels. Equal blocks get equal names.
func (d *decoder) unnamed() string {
	var in sum.Input
	for _, m := range d.members {
		in = in.Text(m.name).Text(m.text)
	}
	s := in.Sum()
	return d.Type + "." + hex.EncodeToString(s[:8])
}

func (d *decoder) target(attr *hcl.Attribute) (addr.Target, bool) {
	if attr == nil {
		return addr.Target{}, false
	}
	traversal, diags := hcl.AbsTraversalForExpr(attr.Expr)
	d.report(diags...)
	if diags.HasErrors() {
		return addr.Target{}, false
	}
	target, err := addr.TargetOf(traversal)
	if err != nil {
		d.fail(attr.Expr.Range(), "Invalid address", "This is not the address of a resource or a module: %s.", err)
	}
	return target, err == nil
}

func (d *decoder) moved() *Moved {
	m := &Moved{}
	d.begin(&m.Decl, d.unnamed())
	attrs := d.content(d.Body, "from!", "to!").Attributes
	from, fromOK := d.target(attrs["from"])
	to, toOK := d.target(attrs["to"])
	m.From, m.To = from, to
	if !fromOK || !toOK {
		return m
	}
	if from.IsModule() == to.IsModule() && from.Resource.Type != to.Resource.Type {
		d.require(dialect.MovesAcrossTypes, d.DefRange, "Resource type mismatch", "moves from one type of resource to another")
	}
	if from.IsModule() != to.IsModule() || from.Resource.Mode != to.Resource.Mode {
		d.fail(d.DefRange, `Invalid "moved" addresses`, "Both addresses must be modules, or both resources of the same mode.")
	}
	return m
}

func (d *decoder) removed() *Removed {
	r := &Removed{Destroy: d.dialect.IsTerraform()}
	d.begin(&r.Decl, d.unnamed())
	content := d.content(d.Body, "from!", d.since(dialect.RemovedLifecycle, "lifecycle{}"),
		d.since(dialect.RemovedConnection, "connection{}"), d.since(dialect.RemovedProvisioners, "provisioner{type}"))
	d.provisioning(content, reach{anyKeys: true, self: true})
	d.constant(d.lifecycleOf(content, "destroy"), "destroy", &r.Destroy)
	from, ok := d.target(content.Attributes["from"])
	r.From = from
	if !ok {
		return r
	}
	switch at := content.Attributes["from"].Expr.Range(); {
	case from.Key != addr.Key{}:
		d.fail(at, "Resource instance keys not allowed", "A removed block names a whole resource.")
	case from.Module != from.Module.Static():
		d.fail(at, "Module instance keys not allowed", "A removed block applies to every instance of a module.")
	case from.Resource.Mode != addr.Managed:
		d.fail(at, "Data source address not allowed", "Only managed resources are destroyed, so only they need a removed block.")
	}
	return r
}

func (d *decoder) importBlock() *Import {
	i := &Import{}
	d.begin(&i.Decl, d.unnamed())
	attrs := d.content(d.Body, "to!", "id", "provider",
		d.since(dialect.ImportIdentity, "identity"), d.since(dialect.ImportForEach, "for_each")).Attributes
	var inside reach
	i.ForEach = d.expr(attrs["for_each"], reach{})
	if i.ForEach != nil {
		inside.keys = addr.Named
	}
	i.ID = d.expr(attrs["id"], inside)
	i.Identity = d.expr(attrs["identity"], inside)
	if (i.ID == nil) == (i.Identity == nil) {
		d.fail(d.DefRange, "Invalid import block", "An import block sets either id or identity.")
	}
	if i.ID != nil && len(i.ID.Refs) > 0 {
		d.require(dialect.ImportIDExpressions, i.ID.Range(), "Invalid import id argument", "references in the id of an import")
	}
	if attr, ok := attrs["provider"]; ok {
		i.Provider = d.providerRef(attr.Expr, inside)
	}
	if attr, ok := attrs["to"]; ok {
		d.importTarget(i, address(attr.Expr), inside)
	}
	for name, expr := range map[string]*Expr{"id": i.ID, "identity": i.Identity, "for_each": i.ForEach} {
		if expr != nil && i.Block.Module.IsRoot() {
			d.refuseTarget(i.Block.Resource, name, expr)
		}
	}
	return i
}

// refuseTarget takes the references to the imported resource, which would make a cycle, out of an
// argument of an import.
func (d *decoder) refuseTarget(target addr.Resource, name string, expr *Expr) {
	expr.Refs = slices.DeleteFunc(expr.Refs, func(ref *Ref) bool {
		isTarget := ref.Kind == ToResource && ref.Resource == target
		if isTarget {
			d.fail(expr.Range(), "Invalid import "+name+" argument",
				"The %s of an import cannot refer to the resource that it imports to.", name)
		}
		return isTarget
	})
}

// checkImportKey holds a computed key of an import's address to what Terraform evaluates there.
func (d *decoder) checkImportKey(key hcl.Expression, r reach) {
	usesOther := slices.ContainsFunc(key.Variables(), func(t hcl.Traversal) bool { return t.RootName() != "each" })
	if r.keys != addr.Named || usesOther || len(functionsOf([]member{{exprs: []scopedExpr{{expr: key}}}})) > 0 {
		d.fail(key.Range(), "Invalid import address",
			"A key here is a literal or, with for_each, an expression that uses only each and calls no function.")
	}
}

func (d *decoder) importTarget(i *Import, expr hcl.Expression, r reach) {
	base, steps := chain(expr)
	i.To = &Expr{Expression: expr}
	i.Path = append(fixedSteps(base), steps...)
	var fixed hcl.Traversal
	for _, step := range i.Path {
		if step.Key == nil {
			fixed = append(fixed, step.Fixed)
			continue
		}
		i.To.Refs = append(i.To.Refs, d.refs(scopedExpr{expr: step.Key}, r)...)
		if d.dialect.IsTerraform() {
			d.checkImportKey(step.Key, r)
		}
	}
	target, err := addr.TargetOf(fixed)
	if base == nil || err != nil || target.IsModule() || target.Resource.Mode != addr.Managed {
		d.fail(expr.Range(), "Invalid import address", "An import goes to an instance of a managed resource.")
		return
	}
	i.Block = addr.Instance(target).Block()
}
