package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/addr"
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
		ref.Kind, ref.Resource, ref.Name, ref.Words = ToProvider, addr.Resource{}, r.Name+"."+name, append(slices.Clip(r.Words), name)
		ref.Rest, ref.Steps, ref.Range = r.Rest[1:], r.Steps[1:], hcl.RangeBetween(r.Range, r.Rest[0].SourceRange())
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
			d.fail(ref.Range, "Invalid reference", "A stack has var.NAME, local.NAME, component.NAME, stack.NAME, provider.TYPE.NAME, each and terraform.applying, but no %s.", ref.Name)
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
	s := &Settings{Required: map[string]addr.Provider{}}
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
		d.fail(b.DefRange, "Preconditions not yet supported", "The output of a stack cannot have a precondition.")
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
				return &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: "any", SrcRange: e.Range()}}, SrcRange: e.Range()}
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
		p.Body, p.Refs = b.Body, d.memberRefs([]member{findMember(d.members, "config")}, reach{keys: p.Repetition.Kind})
	}
	return p
}

func (d *decoder) stackCall(name string, component bool, more ...string) *Call {
	c := &Call{Label: name, Stack: &StackCall{Component: component}}
	d.begin(&c.Decl, name)
	content := d.content(d.Body, append(more, "source!", "version", "for_each", "inputs", "depends_on")...)
	d.callContent(c, content)
	if attr, ok := content.Attributes["depends_on"]; ok {
		d.shape = d.shape.Text(attr.Name)
		for _, traversal := range d.traversals(attr.Expr, hcl.AbsTraversalForExpr) {
			ref := RefOf(traversal)
			if ref != nil {
				ref = ref.InStack()
			}
			if ref == nil || ref.Kind != ToModule {
				d.fail(traversal.SourceRange(), "Invalid depends_on target", "In a stack, depends_on names components and embedded stacks.")
				continue
			}
			d.use(ref, reach{})
			c.DependsOn = append(c.DependsOn, ref)
		}
	}
	return c
}

// callContent reads what component, stack and removed blocks have in common.
func (d *decoder) callContent(c *Call, content *hcl.BodyContent) {
	literal := func(name string) *Expr {
		var text string
		faults := len(d.decl.Diags)
		if d.constant(content, name, &text); content.Attributes[name] == nil || len(d.decl.Diags) > faults {
			return nil
		}
		return &Expr{Expression: content.Attributes[name].Expr}
	}
	c.Source, c.Version = literal("source"), literal("version")
	c.Repetition = d.repetition(content, nil)
	inside := reach{keys: c.Repetition.Kind}
	if d.inputs(c, content.Attributes["inputs"], inside); c.Stack.Inputs != nil && !c.Stack.Component {
		for _, ref := range c.Stack.Inputs.Refs {
			if ref.Kind == ToProvider {
				d.fail(ref.Range, "Invalid reference", "The inputs of an embedded stack cannot refer to a provider block.")
			}
		}
	}

	attr, ok := content.Attributes["providers"]
	if !ok {
		return
	}
	c.Stack.Configurations = map[string]*Expr{}
	pairs, diags := hcl.ExprMap(attr.Expr)
	d.report(diags...)
	for _, pair := range pairs {
		key, diags := hcl.AbsTraversalForExpr(pair.Key)
		if d.report(diags...); diags.HasErrors() {
			continue
		}
		slot := ProviderRef{Name: key.RootName(), Alias: addr.StepName(key[len(key)-1])}
		if len(key) == 1 {
			slot.Alias = ""
		}
		switch {
		case len(key) > 2 || len(key) == 2 && slot.Alias == "":
			d.fail(pair.Key.Range(), "Invalid provider configuration reference", "Write a provider's name, or its name, a dot and an alias.")
		case c.Stack.Configurations[slot.String()] != nil:
			d.fail(pair.Key.Range(), "Duplicate provider configuration assignment", "%s is given a configuration twice.", slot)
		default:
			c.Stack.Configurations[slot.String()] = d.expr(&hcl.Attribute{Expr: pair.Value}, inside)
		}
	}
}

// inputs reads a call's inputs. Each item of a plain object becomes a member of its own, so that an
// edit to one is not taken for an edit to all.
func (d *decoder) inputs(c *Call, attr *hcl.Attribute, r reach) {
	if c.Stack.Itemised = attr == nil; attr == nil {
		return
	}
	c.Stack.Inputs = d.expr(attr, r)
	pairs, diags := hcl.ExprMap(attr.Expr)
	arguments := map[string]*Argument{}
	for _, pair := range pairs {
		name := literalKey(pair)
		if name == "" || len(pair.Key.Variables()) > 0 || arguments[name] != nil {
			return
		}
		refs, _ := refsOf(pair.Value, nil) // their faults have been reported with the whole
		arguments[name] = &Argument{&Expr{pair.Value, stackRefs(refs)}, pair.Key.Range()}
	}
	if diags.HasErrors() {
		return
	}
	c.Arguments, c.Stack.Itemised = arguments, true
	for i, pair := range pairs {
		// An expression's own range may leave out a heredoc's marker or a bracket.
		end := attr.Expr.Range().End.Byte - len("}")
		if i+1 < len(pairs) {
			end = pairs[i+1].Key.Range().Start.Byte
		}
		text := strings.TrimRight(strings.TrimLeft(d.piece.text[pair.Key.Range().End.Byte:end], " \t=:"), " \t\r\n,")
		c.members = append(slices.Clip(c.members), member{c.Member(literalKey(pair)), text, []scoped{{expr: pair.Value}}})
		d.shape = d.shape.Text(literalKey(pair))
	}
	slices.SortFunc(c.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// stackRefs converts references to a stack's, leaving out those that mean nothing there.
func stackRefs(refs []*Ref) (valid []*Ref) {
	for _, ref := range refs {
		if ref = ref.InStack(); ref != nil {
			valid = append(valid, ref)
		}
	}
	return valid
}

func (d *decoder) stackRemoved() *Call {
	removal := &Removal{Destroy: true}
	c := &Call{Label: d.unnamed(), Stack: &StackCall{Component: true, Removal: removal}}
	d.begin(&c.Decl, c.Label)
	content := d.content(d.Body, "from!", "source!", "version", "for_each", "providers", "inputs", "lifecycle{}")
	d.constant(d.lifecycleOf(content, "destroy"), "destroy", &removal.Destroy)
	d.callContent(c, content)
	attr, ok := content.Attributes["from"]
	if !ok {
		return c
	}
	from := address(attr.Expr)
	base, steps := chain(from)
	removal.From, removal.Path = &Expr{Expression: from}, append(fixedSteps(base), steps...)
	var fixed hcl.Traversal
	for _, step := range removal.Path {
		if step.Key == nil {
			fixed = append(fixed, step.Fixed)
		} else {
			removal.From.Refs = append(removal.From.Refs, d.refs(scoped{expr: step.Key}, reach{keys: c.Repetition.Kind})...)
		}
	}
	target, err := addr.StackTargetOf(fixed)
	if base == nil || err != nil || !target.IsModule() || !target.Module.Last().IsComponent() && !target.Module.Last().IsStack() {
		d.fail(from.Range(), "Invalid 'from' attribute", "It must be the address of a component or of an embedded stack.")
		return c
	}
	removal.Target, c.Stack.Component = target.Module.Static(), target.Module.Last().IsComponent()
	if wrong := content.Attributes["inputs"]; wrong != nil && c.Stack.Component {
		d.fail(wrong.NameRange, "Invalid inputs attribute", "A removed component keeps the inputs that it was last applied with.")
	}
	if wrong := content.Attributes["providers"]; wrong != nil && !c.Stack.Component {
		d.fail(wrong.NameRange, "Invalid providers attribute", "An embedded stack takes no providers.")
	}
	if !removal.Destroy && !c.Stack.Component {
		d.report(warningAt(content.Blocks[0].DefRange, "The stack is destroyed all the same",
			"Terraform accepts destroy = false for an embedded stack, but plans to destroy its objects. To keep them, remove each of its components instead."))
	}
	usesEach := slices.ContainsFunc(removal.From.Refs, func(ref *Ref) bool { return ref.Kind == ToEach })
	if c.Repetition.Value != nil && !usesEach {
		d.fail(c.Repetition.Value.Range(), "Invalid for_each expression", "With for_each, from must use each.key or each.value.")
	}
	return c
}
