package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/sys/sum"
)

// A decoder reads one block into a declaration, and collects its faults and its shape on the way.
type decoder struct {
	*block
	dialect dialect.Dialect
	decl    *Decl
	shape   sum.Input
	// withheld holds the names that the grammar lacks for the release's sake, each in quotes.
	withheld map[string]dialect.Feature
}

// A reach says which of the names that only some places have may be used.
type reach struct {
	keys addr.KeyKind
	self bool
	// anyKeys allows both count and each, for a block that is gone and may have had either.
	anyKeys bool
}

// decode sets the block's declaration or settings.
func (b *block) decode(d dialect.Dialect) {
	dec := &decoder{block: b, dialect: d}
	if b.piece.inStack {
		dec.decodeStack()
		return
	}
	switch b.Type {
	case "terraform":
		b.settings = dec.settingsBlock()
		return
	case "language":
		b.settings = dec.languageBlock()
		return
	case "variable":
		b.decl = dec.variable()
	case "local":
		b.decl = dec.localValue()
	case "output":
		b.decl = dec.output()
	case "resource":
		b.decl = dec.resource(addr.Managed)
	case "data":
		b.decl = dec.resource(addr.Data)
	case "ephemeral":
		b.decl = dec.resource(addr.Ephemeral)
	case "module":
		b.decl = dec.call()
	case "provider":
		b.decl = dec.provider()
	case "check":
		b.decl = dec.check()
	case "import":
		b.decl = dec.importBlock()
	case "moved":
		b.decl = dec.moved()
	case "removed":
		b.decl = dec.removed()
	default:
		b.decl = unplanned(b, Feature{Name: b.Type + " blocks", Range: b.DefRange})
		return
	}
	if b.override != nil {
		dec.finishOverride(b.decl)
	}
	dec.finish()
}

func unplanned(b *block, feature Feature) *Unplanned {
	u := &Unplanned{Type: b.Type}
	dec := &decoder{block: b}
	dec.begin(&u.Decl, strings.Join(append([]string{b.Type}, b.Labels...), ".")+b.piece.id)
	u.Diags, u.Unplanned = nil, []Feature{feature}
	dec.finish()
	return u
}

// begin starts on a declaration, and checks the block's labels.
func (d *decoder) begin(decl *Decl, name string) {
	d.decl = decl
	*decl = Decl{Name: name, Header: d.DefRange, members: d.members, Functions: functionsOf(d.members), inStack: d.piece.inStack}
	for i, at := range d.LabelRanges {
		if !hclsyntax.ValidIdentifier(d.Labels[i]) {
			d.fail(at, "Invalid "+d.Type+" name",
				"A name starts with a letter or an underscore, and holds only letters, digits, underscores and dashes.")
		}
	}
}

func (d *decoder) finish() {
	d.checkNamespaces()
	in := sum.Input{}.Text(d.decl.Name)
	for _, m := range d.members {
		in = in.Text(m.name).Text(m.text)
	}
	d.decl.Sum = in.Sum()
	for _, name := range d.decl.Functions {
		if MayCallProvider(name) {
			d.shape = d.shape.Text(name)
		}
	}
	d.decl.Shape = d.shape.Text(d.decl.Name).Bool(d.decl.Diags.HasErrors()).Sum()
}

// MayCallProvider reports whether a function is a provider's, or runs a template that may call one.
func MayCallProvider(function string) bool {
	return strings.HasPrefix(function, "provider::") || strings.HasPrefix(strings.TrimPrefix(function, "core::"), "template")
}

func (d *decoder) report(diags ...*hcl.Diagnostic) { d.decl.Diags = append(d.decl.Diags, diags...) }

func (d *decoder) fail(at hcl.Range, summary, format string, args ...any) {
	d.report(errorAt(at, summary, format, args...))
}

// grammar builds a body's schema from names. "name!" is a required argument, "name{}" a block, and
// "name{a b}" a block with those labels. An empty name is left out.
func (d *decoder) grammar(names ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range names {
		if name == "" {
			continue
		}
		if blockType, labels, ok := strings.Cut(strings.TrimSuffix(name, "}"), "{"); ok {
			schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: blockType, LabelNames: strings.Fields(labels)})
			continue
		}
		name, required := strings.CutSuffix(name, "!")
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name, Required: required})
	}
	return schema
}

// quotedName finds the name in HCL's complaint about an argument or a block.
var quotedName = regexp.MustCompile(`"[^"]*"`)

// content reads a body that holds nothing but the given names.
func (d *decoder) content(body hcl.Body, names ...string) *hcl.BodyContent {
	content, diags := body.Content(d.grammar(names...))
	for _, diag := range diags {
		if isUnknownName(diag) {
			d.explainWithheld(diag)
			name := "the setting " + quotedName.FindString(diag.Detail)
			d.decl.Unplanned = append(d.decl.Unplanned, Feature{Name: name, Range: *diag.Subject, Unknown: true, Error: diag})
		} else {
			d.report(diag)
		}
	}
	return content
}

// partial reads the given names from the block, and returns the rest of its body and members. What
// a block of type _ holds belongs to the rest, whatever its name.
func (d *decoder) partial(names ...string) (*hcl.BodyContent, hcl.Body, []member) {
	schema := d.grammar(append(names, "_{}")...)
	content, rest, diags := d.Body.PartialContent(schema)
	d.report(diags...)
	taken := map[string]bool{}
	for name := range content.Attributes {
		taken[name] = true
	}
	for _, nested := range content.Blocks {
		taken[nested.Type] = true
	}
	if native, ok := d.Body.(*hclsyntax.Body); ok {
		rest = without(native, taken)
	}
	d.atMostOne(content, "_")
	for _, escaped := range content.Blocks.OfType("_") {
		rest = hcl.MergeBodies([]hcl.Body{rest, escaped.Body})
	}
	return content, rest, slices.DeleteFunc(slices.Clone(d.members), func(m member) bool { return taken[m.name] && m.name != "_" })
}

// without returns a copy of body that lacks the given names altogether.
func without(body *hclsyntax.Body, names map[string]bool) *hclsyntax.Body {
	rest := &hclsyntax.Body{Attributes: maps.Clone(body.Attributes), SrcRange: body.SrcRange, EndRange: body.EndRange}
	maps.DeleteFunc(rest.Attributes, func(name string, _ *hclsyntax.Attribute) bool { return names[name] })
	rest.Blocks = slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return names[b.Type] })
	return rest
}

// constant decodes an optional argument that takes no references into target.
func (d *decoder) constant(content *hcl.BodyContent, name string, target any) {
	if attr, ok := content.Attributes[name]; ok {
		d.report(gohcl.DecodeExpression(attr.Expr, nil, target)...)
	}
}

// expr reads an optional argument.
func (d *decoder) expr(attr *hcl.Attribute, r reach) *Expr {
	if attr == nil {
		return nil
	}
	return &Expr{attr.Expr, d.refs(scopedExpr{expr: attr.Expr}, r)}
}

func (d *decoder) memberRefs(members []member, r reach) []*Ref {
	var refs []*Ref
	for _, m := range members {
		for _, s := range m.exprs {
			refs = append(refs, d.refs(s, r)...)
		}
	}
	return refs
}

// bodyRefs is memberRefs for a resource. What is wrong with a reference in the content of a dynamic
// block is a fault only once that block expands to something.
func (d *decoder) bodyRefs(resource *Resource, members []member, r reach) {
	for _, m := range members {
		for _, s := range m.exprs {
			before := len(d.decl.Diags)
			refs := d.refs(s, r)
			if s.dynamic == (hcl.Range{}) {
				resource.Refs = append(resource.Refs, refs...)
				continue
			}
			faults := slices.Clone(d.decl.Diags[before:])
			d.decl.Diags = d.decl.Diags[:before]
			for _, fault := range faults {
				resource.Latent = append(resource.Latent, LatentFault{s.dynamic, fault})
			}
			for _, ref := range refs {
				if !slices.ContainsFunc(faults, func(fault *hcl.Diagnostic) bool { return *fault.Subject == ref.Range }) {
					ref.Dynamic = s.dynamic
					resource.Refs = append(resource.Refs, ref)
				}
			}
		}
	}
}

func (d *decoder) refs(s scopedExpr, r reach) []*Ref {
	refs, diags := refsOf(s.expr, s.iterators)
	d.report(diags...)
	if d.piece.inStack {
		refs = d.inStack(refs)
	}
	whole := d.triesWholeValues(s)
	for _, ref := range refs {
		d.use(ref, r)
		if whole {
			ref.Steps = ref.Steps[:len(ref.Rest)]
		}
	}
	return refs
}

// use checks a reference to something built in, and adds any other to the shape.
func (d *decoder) use(ref *Ref, r reach) {
	attributes := func(names ...string) {
		if !slices.Contains(names, ref.Label()) {
			d.fail(ref.Range, `Invalid "`+ref.Words[0]+`" attribute`, "%q has no attribute %q. It has %s.", ref.Words[0], ref.Label(),
				strings.Join(names, ", "))
		}
	}
	switch ref.Kind {
	case ToCount:
		attributes("index")
		if r.keys != addr.Counted && !r.anyKeys {
			d.fail(ref.Range, `There is no "count" here`, "count.index exists only inside a block that sets count.")
		}
	case ToEach:
		attributes("key", "value")
		if r.keys != addr.Named && !r.anyKeys {
			d.fail(ref.Range, `There is no "each" here`,
				"%s exists only inside a block that sets for_each.", ref.Name)
		}
	case ToSelf:
		if !r.self {
			d.fail(ref.Range, `Invalid "self" reference`, "self exists only in provisioner, connection and postcondition blocks.")
		}
	case ToPath:
		attributes("module", "root", "cwd")
	case ToTerraform:
		attributes("workspace", "applying")
		if ref.Words[0] == "tofu" && !d.dialect.Accepts(dialect.TofuFiles) {
			d.fail(ref.Range, "Reference to undeclared resource",
				"%s does not have %s.%s", d.dialect, ref.Name, arrival(d.dialect, dialect.TofuFiles))
		}
	default:
		d.shape = d.shape.Text(ref.Name)
		if ref.Kind == ToModule { // which output it names decides what it waits for
			for _, step := range ref.Rest[:min(2, len(ref.Rest))] {
				d.shape = d.shape.Text(addr.StepName(step))
				if index, ok := step.(hcl.TraverseIndex); ok {
					d.shape = d.shape.Text(index.Key.Type().FriendlyName())
				}
			}
		}
	}
}

func (d *decoder) conditions(content *hcl.BodyContent, blockType string, r reach) []*Condition {
	var conditions []*Condition
	for _, b := range content.Blocks.OfType(blockType) {
		attrs := d.content(b.Body, "condition!", "error_message!").Attributes
		c := &Condition{Header: b.DefRange, Test: d.expr(attrs["condition"], r), Message: d.expr(attrs["error_message"], r)}
		if c.Test == nil || c.Message == nil {
			continue
		}
		if len(c.Test.Variables()) == 0 && blockType != "validation" {
			d.fail(c.Test.Range(), "Invalid "+blockType+" expression",
				"The condition refers to nothing in the configuration, so it checks nothing.")
			continue
		}
		conditions = append(conditions, c)
	}
	return conditions
}

func (d *decoder) dependsOn(content *hcl.BodyContent) []*Ref {
	attr, ok := content.Attributes["depends_on"]
	if !ok {
		return nil
	}
	d.shape = d.shape.Text("depends_on")
	var refs []*Ref
	for _, traversal := range d.traversals(attr.Expr, hcl.AbsTraversalForExpr) {
		ref, diag := parseRef(traversal)
		if diag != nil {
			d.report(diag)
			continue
		}
		rest := ref.Rest
		if len(rest) > 0 && addr.StepName(rest[0]) == "" {
			rest = rest[1:]
		}
		if ref.Kind == ToModule && len(rest) > 0 {
			rest = rest[1:]
		}
		if len(rest) > 0 {
			d.fail(rest.SourceRange(), "Invalid depends_on reference", "depends_on names a whole object, not one of its attributes.")
		}
		d.use(ref, reach{})
		refs = append(refs, ref)
	}
	d.shape = d.shape.Text("")
	return refs
}

// traversals reads a literal list of references.
func (d *decoder) traversals(list hcl.Expression, read func(hcl.Expression) (hcl.Traversal, hcl.Diagnostics)) []hcl.Traversal {
	items, diags := hcl.ExprList(list)
	d.report(diags...)
	var traversals []hcl.Traversal
	for _, item := range items {
		traversal, diags := read(d.unquoted(item))
		d.report(diags...)
		if !diags.HasErrors() {
			traversals = append(traversals, traversal)
		}
	}
	return traversals
}

// unquoted accepts a reference in quotes, as Terraform 0.11 required it.
func (d *decoder) unquoted(expr hcl.Expression) hcl.Expression {
	template, ok := expr.(*hclsyntax.TemplateExpr)
	if !ok || !template.IsStringLiteral() {
		return expr
	}
	d.report(warningAt(expr.Range(), "Quoted references are deprecated", "Remove the quotes around this reference."))
	return reparsed(expr)
}

// reparsed returns the expression that a string spells, or expr itself if it spells none. It is how
// JSON writes a reference with a computed key.
func reparsed(expr hcl.Expression) hcl.Expression {
	var text string
	if gohcl.DecodeExpression(expr, nil, &text).HasErrors() {
		return expr
	}
	start := expr.Range().Start
	start.Byte++
	start.Column++
	parsed, diags := bounded.ParseExpression([]byte(text), expr.Range().Filename, start)
	if diags.HasErrors() {
		return expr
	}
	return parsed
}

// address returns an expression that holds an address as native syntax.
func address(expr hcl.Expression) hcl.Expression {
	if _, native := expr.(hclsyntax.Expression); native {
		return expr
	}
	return reparsed(expr)
}

// repetition reads count and for_each, and OpenTofu's enabled from a lifecycle block.
func (d *decoder) repetition(content *hcl.BodyContent, enabled *hcl.Attribute) Repetition {
	var r Repetition
	for kind, attr := range []*hcl.Attribute{enabled, content.Attributes["count"], content.Attributes["for_each"]} {
		if attr == nil || r.Value != nil && r.Value.Range().Filename != attr.Range.Filename { // an override brought one of them
			continue
		}
		if at := attr.NameRange; r.Value != nil {
			if d.dialect.IsTofu() {
				at = r.Value.Range()
			}
			d.fail(at, `Invalid combination of "`+r.Argument()+`" and "`+attr.Name+`"`, "A block can set only one of them.")
		}
		r = Repetition{addr.KeyKind(kind), d.expr(attr, reach{})}
	}
	d.shape = d.shape.Int(int(r.Kind)).Bool(r.Value != nil)
	return r
}

// lifecycleOf returns the content of a block's one lifecycle block, which is empty if there is none.
func (d *decoder) lifecycleOf(content *hcl.BodyContent, names ...string) *hcl.BodyContent {
	if b := d.atMostOne(content, "lifecycle"); b != nil {
		return d.content(b.Body, names...)
	}
	return &hcl.BodyContent{}
}

// atMostOne returns the block of a type that may not be repeated, or nil.
func (d *decoder) atMostOne(content *hcl.BodyContent, blockType string) *hcl.Block {
	blocks := content.Blocks.OfType(blockType)
	if len(blocks) == 0 {
		return nil
	}
	for _, extra := range blocks[1:] {
		d.fail(extra.DefRange, "Duplicate "+blockType+" block", "There is already one at %s.", blocks[0].DefRange)
	}
	return blocks[0]
}
