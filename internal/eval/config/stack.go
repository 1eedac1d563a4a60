package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/addr"
)

// A stack's files are decoded into the declarations that a module has. An embedded stack, a component
// and a removed block are each a Call, so that a stack with all its modules is one Tree.

// IsStackFile reports whether a file of this name is part of the stack in its folder.
func IsStackFile(name string) bool {
	return !strings.HasPrefix(name, ".") && hasStackSuffix(name)
}

func hasStackSuffix(path string) bool {
	return strings.HasSuffix(path, ".tfcomponent.hcl") || strings.HasSuffix(path, ".tfcomponent.json") || hasOldStackSuffix(path)
}

func hasOldStackSuffix(path string) bool {
	return strings.HasSuffix(path, ".tfstack.hcl") || strings.HasSuffix(path, ".tfstack.json")
}

// stackLevel lists what a stack's file may hold.
var stackLevel = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "language"}},
	Blocks: []hcl.BlockHeaderSchema{
		{Type: "required_providers"}, {Type: "locals"}, {Type: "removed"},
		{Type: "component", LabelNames: []string{"name"}},
		{Type: "stack", LabelNames: []string{"name"}},
		{Type: "variable", LabelNames: []string{"name"}},
		{Type: "output", LabelNames: []string{"name"}},
		{Type: "provider", LabelNames: []string{"type", "name"}},
	},
}

// A StackCall is what a call has only in a stack.
type StackCall struct {
	// Component says that it calls a module, and not another stack.
	Component bool
	// Inputs is nil if the block sets none. If they are written out as an object, the call has its
	// items as Arguments as well, and Itemised is set.
	Inputs   *Expr
	Itemised bool
	// Configurations maps a module's names for its providers, such as "aws.east", to what is passed.
	Configurations map[string]*Expr
	// Removal is set for a removed block.
	Removal *Removal
}

// A Removal is what a removed block of a stack says.
type Removal struct {
	// Target is the component or embedded stack without keys, relative to the stack of the block.
	Target addr.Module
	// From spells the instance, in the steps of Path, some of which may have keys to evaluate.
	From    *Expr
	Path    []Step
	Destroy bool
}

// Passed returns the expression that gives a variable of the called module its value, or nil. In a
// stack that may be the whole of the inputs.
func (c *Call) Passed(variable string) *Expr {
	if arg := c.Arguments[variable]; arg != nil {
		return arg.Expr
	}
	if c.Stack != nil && !c.Stack.Itemised {
		return c.Stack.Inputs
	}
	return nil
}

// Member returns the name under which SumOf, RefsIn and Edited know that expression.
func (c *Call) Member(variable string) string {
	switch {
	case c.Stack == nil:
		return variable
	case c.Stack.Itemised:
		return "inputs." + variable
	default:
		return "inputs"
	}
}

// IsComponent reports whether the call leads from a stack to a module.
func (c *Call) IsComponent() bool { return c.Stack != nil && c.Stack.Component }

// InStack returns the reference as it reads in a stack, where it may be to a component, an embedded
// stack or a provider. It returns nil for one that means nothing there.
func (r *Ref) InStack() *Ref {
	ref := *r
	switch root := r.Words[0]; {
	case root == "component" || root == "stack":
		ref.Kind, ref.Resource = ToModule, addr.Resource{}
	case root == "provider" && len(r.Rest) > 0 && addr.StepName(r.Rest[0]) != "":
		name := addr.StepName(r.Rest[0])
		ref.Kind = ToProvider
		ref.Resource = addr.Resource{}
		ref.Name = r.Name + "." + name
		ref.Words = append(slices.Clip(r.Words), name)
		ref.Rest = r.Rest[1:]
		ref.Steps = r.Steps[1:]
		ref.Range = hcl.RangeBetween(r.Range, r.Rest[0].SourceRange())
	case r.Kind != ToVariable && r.Kind != ToLocal && r.Kind != ToEach && r.Name != "terraform.applying":
		return nil
	}
	return &ref
}

// inStack converts references, and reports those that mean nothing in a stack.
func (d *decoder) inStack(refs []*Ref) (valid []*Ref) {
	for _, ref := range refs {
		if converted := ref.InStack(); converted != nil {
			valid = append(valid, converted)
		} else {
			d.fail(ref.Range, "Invalid reference",
				"A stack has var.NAME, local.NAME, component.NAME, stack.NAME, provider.TYPE.NAME, each and terraform.applying, but no %s.",
				ref.Name)
		}
	}
	return valid
}

// decodeStack is decode for a block of a stack's file.
func (d *decoder) decodeStack() {
	switch d.Type {
	case "required_providers":
		d.settings = d.stackRequirements()
		return
	case "variable":
		d.block.decl = d.stackVariable()
	case "local":
		d.block.decl = d.localValue()
	case "output":
		d.block.decl = d.stackOutput()
	case "provider":
		d.block.decl = d.stackProvider()
	case "component":
		d.block.decl = d.stackCall(addr.ComponentStep(d.Labels[0]), true, "providers")
	case "stack":
		d.block.decl = d.stackCall(addr.StackStep(d.Labels[0]), false)
	case "removed":
		d.block.decl = d.stackRemoved()
	}
	d.finish()
}

func (d *decoder) stackRequirements() *Settings {
	s := newSettings()
	d.begin(&s.Decl, "required_providers")
	d.requiredProviders(s, d.Block)
	attrs, _ := d.Body.JustAttributes()
	for _, attr := range inSourceOrder(attrs) {
		pairs, _ := hcl.ExprMap(attr.Expr)
		for _, needed := range []string{"source", "version"} {
			has := slices.ContainsFunc(pairs, func(pair hcl.KeyValuePair) bool { return literalKey(pair) == needed })
			if !has && (needed == "source" || s.Required[attr.Name] != addr.Builtin) {
				d.fail(attr.Expr.StartRange(), "Missing required attribute", "A stack's requirement for a provider must have a %s.", needed)
			}
		}
	}
	d.finish()
	return s
}

func (d *decoder) stackVariable() *Variable {
	v := &Variable{Label: d.Labels[0], Nullable: true}
	d.begin(&v.Decl, "var."+v.Label)
	content := d.content(d.Body, "type!", "description", "default", "sensitive", "ephemeral", "validation{}")
	d.constant(content, "description", new(string))
	d.constant(content, "sensitive", &v.Sensitive)
	d.constant(content, "ephemeral", &v.Ephemeral)
	v.Type, v.Defaults = d.typeConstraint(d.stackType(content))
	v.literal = v.Type.IsPrimitiveType()
	if attr, ok := content.Attributes["default"]; ok {
		d.variableDefault(v, attr.Expr)
	}
	d.shape = d.shape.Bool(v.Required())
	v.Validations = d.conditions(content, "validation", reach{})
	return v
}

func (d *decoder) stackOutput() *Output {
	o := &Output{Label: d.Labels[0]}
	d.begin(&o.Decl, "output."+o.Label)
	content := d.content(d.Body, "type!", "value!", "description", "sensitive", "ephemeral", "precondition{}")
	d.constant(content, "description", new(string))
	d.constant(content, "sensitive", &o.Sensitive)
	d.constant(content, "ephemeral", &o.Ephemeral)
	o.Type, o.Defaults = d.typeConstraint(d.stackType(content))
	o.Value = d.expr(content.Attributes["value"], reach{})
	for _, b := range content.Blocks {
		d.fail(b.DefRange, "A precondition cannot go here", "The output of a stack cannot have a precondition.")
	}
	return o
}

// stackType checks that a block's type is exact, and returns it with any in place of each
// providerconfig(NAME). That a provider is the right one is checked where a component takes it.
func (d *decoder) stackType(content *hcl.BodyContent) *hcl.BodyContent {
	attr, ok := content.Attributes["type"]
	if !ok {
		return content
	}
	var replace func(hclsyntax.Expression) hclsyntax.Expression
	each := func(exprs []hclsyntax.Expression) (replaced []hclsyntax.Expression) {
		for _, expr := range exprs {
			replaced = append(replaced, replace(expr))
		}
		return replaced
	}
	replace = func(expr hclsyntax.Expression) hclsyntax.Expression {
		switch e := expr.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			if slices.Contains([]string{"any", "list", "map"}, hcl.ExprAsKeyword(e)) {
				d.fail(e.Range(), "Invalid type specification", "A stack infers no type, so spell this one out in full.")
			}
		case *hclsyntax.FunctionCallExpr:
			if e.Name == "providerconfig" {
				return &hclsyntax.ScopeTraversalExpr{
					Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "any", SrcRange: e.Range()}}, SrcRange: e.Range(),
				}
			}
			call := *e
			call.Args = each(e.Args)
			return &call
		case *hclsyntax.TupleConsExpr:
			return &hclsyntax.TupleConsExpr{Exprs: each(e.Exprs), SrcRange: e.SrcRange, OpenRange: e.OpenRange}
		case *hclsyntax.ObjectConsExpr:
			object := &hclsyntax.ObjectConsExpr{SrcRange: e.SrcRange, OpenRange: e.OpenRange}
			for _, item := range e.Items {
				object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: item.KeyExpr, ValueExpr: replace(item.ValueExpr)})
			}
			return object
		}
		return expr
	}
	native, ok := address(attr.Expr).(hclsyntax.Expression)
	if !ok {
		return content
	}
	return &hcl.BodyContent{Attributes: hcl.Attributes{"type": {Name: "type", Expr: replace(native)}}}
}

func (d *decoder) stackProvider() *Provider {
	p := &Provider{Local: ProviderRef{Name: d.Labels[0], Alias: d.Labels[1], Range: d.DefRange}, Body: hcl.EmptyBody()}
	d.begin(&p.Decl, "provider."+p.Local.String())
	content := d.content(d.Body, "for_each", "config{}")
	p.Repetition = d.repetition(content, nil)
	if b := d.atMostOne(content, "config"); b != nil {
		p.Body = b.Body
		p.Refs = d.memberRefs([]member{findMember(d.members, "config")}, reach{keys: p.Repetition.Kind})
	}
	return p
}
