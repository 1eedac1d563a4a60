package config

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// A Provisioner is one such block of a resource.
type Provisioner struct {
	Type     string
	Header   hcl.Range
	IsPlugin bool
	// Arguments are its own and those of its connection.
	Arguments []ProvisionerArgument
	// OneOf names the arguments of which exactly one must be set.
	OneOf []string
}

// A ProvisionerArgument is one with the type that it must have.
type ProvisionerArgument struct {
	*Expr
	Name string
	Type cty.Type
}

// provisioners has the arguments of each built-in provisioner, in the notation of grammar. Of those in oneOf, it needs exactly one.
var provisioners = map[string]struct{ arguments, oneOf []string }{
	"local-exec":  {arguments: []string{"command!", "working_dir", "interpreter", "environment", "quiet"}},
	"remote-exec": {[]string{"inline", "script", "scripts"}, []string{"inline", "script", "scripts"}},
	"file":        {[]string{"destination!", "source", "content"}, []string{"source", "content"}},
}

// connectionArguments has those of every type of connection, apart from the required host.
var connectionArguments = []string{
	"type", "user", "password", "port", "timeout", "script_path", "target_platform",
	"private_key", "certificate", "host_key", "agent", "agent_identity",
	"proxy_scheme", "proxy_host", "proxy_port", "proxy_user_name", "proxy_user_password",
	"bastion_host", "bastion_host_key", "bastion_port", "bastion_user", "bastion_password", "bastion_private_key", "bastion_certificate",
	"https", "insecure", "cacert", "use_ntlm",
}

// provisionerType returns that of an argument of a built-in provisioner or a connection.
func provisionerType(name string) cty.Type {
	switch name {
	case "interpreter", "inline", "scripts":
		return cty.List(cty.String)
	case "environment":
		return cty.Map(cty.String)
	case "port", "proxy_port", "bastion_port":
		return cty.Number
	case "quiet", "agent", "https", "insecure", "use_ntlm":
		return cty.Bool
	default:
		return cty.String
	}
}

// provisioning reads a resource's connection and provisioner blocks. It returns all their arguments, and the provisioners.
func (d *decoder) provisioning(content *hcl.BodyContent, r reach) (exprs []*Expr, all []Provisioner) {
	shared := d.connection(content, r)
	exprs = exprsOf(shared)
	for _, b := range content.Blocks.OfType("provisioner") {
		grammar, builtin := provisioners[b.Labels[0]]
		p := Provisioner{Type: b.Labels[0], Header: b.DefRange, IsPlugin: !builtin, OneOf: grammar.oneOf}
		if slices.Contains([]string{"chef", "habitat", "puppet", "salt-masterless"}, p.Type) {
			d.fail(b.DefRange, `The "`+p.Type+`" provisioner has been removed`, "No current CLI has it.")
		}
		if p.IsPlugin { // only it knows its arguments
			all = append(all, p)
			continue
		}
		inner := d.content(b.Body, append([]string{"when", "on_failure", "connection{}", "_{}"}, grammar.arguments...)...)
		when := d.keyword(inner, "when", "create", "destroy")
		if d.Type == "removed" && when != "destroy" {
			d.fail(b.DefRange, "Invalid provisioner block", "A provisioner of a removed block must have when = destroy.")
		}
		d.keyword(inner, "on_failure", "continue", "fail")
		own := d.connection(inner, r)
		if d.Type != "removed" {
			d.checkConnection(slices.Concat(content.Blocks.OfType("connection"), inner.Blocks.OfType("connection")))
		}
		if len(inner.Blocks.OfType("_")) > 0 { // which may hold any argument
			p.OneOf = nil
		}
		attrs := maps.Clone(inner.Attributes)
		delete(attrs, "when")
		delete(attrs, "on_failure")
		own = append(own, d.provisionerArguments(attrs, r)...)
		exprs = append(exprs, exprsOf(own)...)
		if when == "destroy" {
			d.onlySelf(exprsOf(slices.Concat(shared, own)))
		}
		inherited := slices.DeleteFunc(slices.Clone(shared), func(a ProvisionerArgument) bool {
			return slices.ContainsFunc(own, func(other ProvisionerArgument) bool { return other.Name == a.Name })
		})
		p.Arguments = slices.Concat(inherited, own)
		all = append(all, p)
	}
	return exprs, all
}

func (d *decoder) connection(content *hcl.BodyContent, r reach) []ProvisionerArgument {
	b := d.atMostOne(content, "connection")
	if b == nil {
		return nil
	}
	attrs, diags := b.Body.JustAttributes()
	d.report(diags...)
	return d.provisionerArguments(attrs, r)
}

func (d *decoder) provisionerArguments(attrs hcl.Attributes, r reach) (arguments []ProvisionerArgument) {
	for _, attr := range inSourceOrder(attrs) {
		arguments = append(arguments, ProvisionerArgument{d.expr(attr, r), attr.Name, provisionerType(attr.Name)})
	}
	return arguments
}

func exprsOf(arguments []ProvisionerArgument) (exprs []*Expr) {
	for _, argument := range arguments {
		exprs = append(exprs, argument.Expr)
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
