package config

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
)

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
		d.constant(content, name, &text)
		if content.Attributes[name] == nil || len(d.decl.Diags) > faults {
			return nil
		}
		return &Expr{Expression: content.Attributes[name].Expr}
	}
	c.Source = literal("source")
	c.Version = literal("version")
	c.Repetition = d.repetition(content, nil)
	inside := reach{keys: c.Repetition.Kind}
	d.inputs(c, content.Attributes["inputs"], inside)
	if c.Stack.Inputs != nil && !c.Stack.Component {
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
		d.report(diags...)
		if diags.HasErrors() {
			continue
		}
		slot := ProviderRef{Name: key.RootName(), Alias: addr.StepName(key[len(key)-1])}
		if len(key) == 1 {
			slot.Alias = ""
		}
		switch {
		case len(key) > 2 || len(key) == 2 && slot.Alias == "":
			d.fail(pair.Key.Range(), "Invalid provider configuration reference",
				"Write a provider's name, or its name, a dot and an alias.")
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
	c.Stack.Itemised = attr == nil
	if attr == nil {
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
		c.members = append(slices.Clip(c.members), member{c.Member(literalKey(pair)), text, []scopedExpr{{expr: pair.Value}}})
		d.shape = d.shape.Text(literalKey(pair))
	}
	slices.SortFunc(c.members, func(a, b member) int { return strings.Compare(a.name, b.name) })
}

// stackRefs converts references to a stack's, leaving out those that mean nothing there.
func stackRefs(refs []*Ref) (valid []*Ref) {
	for _, ref := range refs {
		ref = ref.InStack()
		if ref != nil {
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
	removal.From = &Expr{Expression: from}
	removal.Path = append(fixedSteps(base), steps...)
	var fixed hcl.Traversal
	for _, step := range removal.Path {
		if step.Key == nil {
			fixed = append(fixed, step.Fixed)
		} else {
			removal.From.Refs = append(removal.From.Refs, d.refs(scopedExpr{expr: step.Key}, reach{keys: c.Repetition.Kind})...)
		}
	}
	target, err := addr.StackTargetOf(fixed)
	if base == nil || err != nil || !target.IsModule() || !target.Module.Last().IsComponent() && !target.Module.Last().IsStack() {
		d.fail(from.Range(), "Invalid 'from' attribute", "It must be the address of a component or of an embedded stack.")
		return c
	}
	removal.Target = target.Module.Static()
	c.Stack.Component = target.Module.Last().IsComponent()
	if wrong := content.Attributes["inputs"]; wrong != nil && c.Stack.Component {
		d.fail(wrong.NameRange, "Invalid inputs attribute", "A removed component keeps the inputs that it was last applied with.")
	}
	if wrong := content.Attributes["providers"]; wrong != nil && !c.Stack.Component {
		d.fail(wrong.NameRange, "Invalid providers attribute", "An embedded stack takes no providers.")
	}
	if !removal.Destroy && !c.Stack.Component {
		d.report(warningAt(content.Blocks[0].DefRange, "The stack is destroyed all the same",
			"Terraform accepts destroy = false for an embedded stack, but plans to destroy its objects. "+
				"To keep them, remove each of its components instead."))
	}
	usesEach := slices.ContainsFunc(removal.From.Refs, func(ref *Ref) bool { return ref.Kind == ToEach })
	if c.Repetition.Value != nil && !usesEach {
		d.fail(c.Repetition.Value.Range(), "Invalid for_each expression", "With for_each, from must use each.key or each.value.")
	}
	return c
}
