package config

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
)

// provisioners has the arguments of each built-in provisioner, in the notation of grammar.
var provisioners = map[string][]string{
	"local-exec":  {"command!", "working_dir", "interpreter", "environment", "quiet"},
	"remote-exec": {"inline", "script", "scripts"},
	"file":        {"destination!", "source", "content"},
}

// connectionArguments has those of every type of connection, apart from the required host.
var connectionArguments = []string{
	"type", "user", "password", "port", "timeout", "script_path", "target_platform",
	"private_key", "certificate", "host_key", "agent", "agent_identity",
	"proxy_scheme", "proxy_host", "proxy_port", "proxy_user_name", "proxy_user_password",
	"bastion_host", "bastion_host_key", "bastion_port", "bastion_user", "bastion_password", "bastion_private_key", "bastion_certificate",
	"https", "insecure", "cacert", "use_ntlm",
}

// provisioning reads a resource's connection and provisioner blocks, and returns their arguments.
func (d *decoder) provisioning(content *hcl.BodyContent, r reach) []*Expr {
	shared := d.connection(content, r)
	exprs := shared
	for _, b := range content.Blocks.OfType("provisioner") {
		arguments, builtin := provisioners[b.Labels[0]]
		if slices.Contains([]string{"chef", "habitat", "puppet", "salt-masterless"}, b.Labels[0]) {
			d.fail(b.DefRange, `The "`+b.Labels[0]+`" provisioner has been removed`, "No current CLI has it.")
		}
		if !builtin { // a plugin, whose arguments only it knows
			continue
		}
		inner := d.content(b.Body, append([]string{"when", "on_failure", "connection{}", "_{}"}, arguments...)...)
		when := d.keyword(inner, "when", "create", "destroy")
		if d.Type == "removed" && when != "destroy" {
			d.fail(b.DefRange, "Invalid provisioner block", "A provisioner of a removed block must have when = destroy.")
		}
		d.keyword(inner, "on_failure", "continue", "fail")
		own := d.connection(inner, r)
		if d.Type != "removed" {
			d.checkConnection(slices.Concat(content.Blocks.OfType("connection"), inner.Blocks.OfType("connection")))
		}
		for _, attr := range inSourceOrder(inner.Attributes) {
			if attr.Name != "when" && attr.Name != "on_failure" {
				own = append(own, d.expr(attr, r))
			}
		}
		exprs = append(exprs, own...)
		if when == "destroy" {
			d.onlySelf(slices.Concat(shared, own))
		}
	}
	return exprs
}

func (d *decoder) connection(content *hcl.BodyContent, r reach) []*Expr {
	b := d.atMostOne(content, "connection")
	if b == nil {
		return nil
	}
	attrs, diags := b.Body.JustAttributes()
	d.report(diags...)
	var exprs []*Expr
	for _, attr := range inSourceOrder(attrs) {
		exprs = append(exprs, d.expr(attr, r))
	}
	return exprs
}

// checkConnection checks the blocks that together make a provisioner's connection. The CLIs look at no others.
func (d *decoder) checkConnection(blocks hcl.Blocks) {
	hasHost := false
	for _, b := range blocks {
		_, given := d.content(b.Body, append([]string{"host"}, connectionArguments...)...).Attributes["host"]
		hasHost = hasHost || given
	}
	if len(blocks) > 0 && !hasHost {
		d.fail(blocks[0].DefRange, "Missing required argument", "A connection needs a host.")
	}
}

// keyword reads an optional argument that is one of two words.
func (d *decoder) keyword(content *hcl.BodyContent, name, one, other string) string {
	attr, ok := content.Attributes[name]
	if !ok {
		return ""
	}
	word := hcl.ExprAsKeyword(d.unquoted(attr.Expr))
	if word != one && word != other {
		d.fail(attr.Expr.Range(), `Invalid "`+name+`" keyword`, "%s is either %s or %s.", name, one, other)
	}
	return word
}

// onlySelf checks the arguments of a provisioner that runs when all else may be gone already.
func (d *decoder) onlySelf(exprs []*Expr) {
	for _, expr := range exprs {
		for _, ref := range expr.Refs {
			if ref.Kind.IsDeclared() || ref.Name == "each.value" {
				d.fail(ref.Range, "A destroy provisioner cannot refer to this", "It can refer only to self, count.index and each.key.")
			}
		}
	}
}
