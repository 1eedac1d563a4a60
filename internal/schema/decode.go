package schema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
)

// Decode evaluates a body that has no meta-arguments. The result is a known object that conforms to
// b.Type() even when there are errors: what could not be evaluated is unknown.
//
// The sensitive mark of a dynamic block's for_each lands where Terraform puts it. Every other mark
// reaches all that depends on the for_each, even if that makes no block at all.
//
// A value for an attribute that is only computed is passed on, since the provider reports those.
func (b *Block) Decode(body hcl.Body, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return b.DecodeNoting(body, ctx, func(hcl.Range) {})
}

// DecodeNoting is Decode that calls expanded with the for_each of a dynamic block whose content it is about to evaluate.
func (b *Block) DecodeNoting(body hcl.Body, ctx *hcl.EvalContext, expanded func(forEach hcl.Range)) (cty.Value, hcl.Diagnostics) {
	d := &decoder{ctx: ctx, expanded: expanded}
	value := d.object(b, dynblock.Expand(body, ctx, dynblock.OptCheckForEach(d.noteForEach)), !b.has(modernType))
	if d.secret {
		bounded.Withhold(d.diags)
	}
	return value, d.diags
}

// DecodeCountable is Decode without the dynamic blocks at the top of the body whose for_each is unknown. It reports no errors.
func (b *Block) DecodeCountable(body hcl.Body, ctx *hcl.EvalContext) cty.Value {
	d := &decoder{ctx: ctx, expanded: func(hcl.Range) {}, countableIn: b}
	return d.object(b, dynblock.Expand(body, ctx, dynblock.OptCheckForEach(d.noteForEach)), !b.has(modernType))
}

// A decoder does the work of hcldec, whose cost follows the schema: it derives a type, all the way
// down, for each kind of block that is absent.
type decoder struct {
	ctx      *hcl.EvalContext
	diags    hcl.Diagnostics
	expanded func(forEach hcl.Range)
	// vanished has the marks of each empty for_each since it was last reset.
	vanished cty.ValueMarks
	// made counts the blocks that dynamic blocks have made.
	made int
	// secret says that a dynamic block has iterated over a secret.
	secret bool
	// countableIn is the block in which an unknown for_each makes nothing, or nil.
	countableIn *Block
}

// maxMade bounds dynamic blocks, which multiply when they nest.
const maxMade = 100_000

var errManyBlocks = fmt.Errorf("%w: dynamic blocks would make more than %d blocks", bounded.ErrLimit, maxMade)

func (d *decoder) report(diags hcl.Diagnostics) { d.diags = append(d.diags, diags...) }

func (d *decoder) noteForEach(forEach cty.Value, expr hcl.Expression, _ *hcl.EvalContext) hcl.Diagnostics {
	v, found := forEach.Unmark()
	if !present(v) || !v.CanIterateElements() {
		return nil
	}
	d.secret = d.secret || bounded.IsSecret(forEach)
	d.made += v.LengthInt()
	if d.made > maxMade {
		return hcl.Diagnostics{bounded.Refusal(errManyBlocks, expr.Range().Ptr())}
	}
	if v.LengthInt() > 0 {
		d.expanded(expr.Range())
	} else if len(found) > 0 {
		d.vanished = cty.NewValueMarks(d.vanished, insensitive(found))
	}
	return nil
}

// vanishedMarks finds which kinds of block had an empty, marked for_each. The expansion does not
// say, so each kind is expanded again by itself.
func (d *decoder) vanishedMarks(body hcl.Body, allowed *hcl.BodySchema) map[string]cty.ValueMarks {
	found := map[string]cty.ValueMarks{}
	for i, header := range allowed.Blocks {
		d.vanished = nil
		_, _, _ = body.PartialContent(&hcl.BodySchema{Blocks: allowed.Blocks[i : i+1]}) // its errors are reported already
		found[header.Type] = d.vanished
	}
	return found
}

// object decodes one body. legacy says that attributes may be written as blocks.
func (d *decoder) object(b *Block, body hcl.Body, legacy bool) cty.Value {
	s := b.syntax()
	d.vanished = nil
	content, diags := body.Content(s.body(legacy))
	d.report(diags)
	var vanished map[string]cty.ValueMarks
	if len(d.vanished) > 0 {
		vanished = d.vanishedMarks(body, s.body(legacy))
	}
	if b == d.countableIn {
		content.Blocks = slices.DeleteFunc(content.Blocks, hasUnknownForEach)
	}
	written := content.Blocks.ByType()
	members := b.layout().members
	values := make(map[string]cty.Value, len(members))
	for i := range members {
		m := &members[i]
		blocks := written[m.name]
		if legacy && s.asBlocks[m.name] != nil {
			d.report(checkSpelling(m, content, blocks))
		}
		var v cty.Value
		switch argument := content.Attributes[m.name]; {
		case argument != nil:
			v = d.argument(m, argument)
		case m.attr == nil:
			v = d.blocks(m, b.Blocks[m.name], blocks, body.MissingItemRange(), legacy)
		case len(blocks) > 0:
			v = d.attributeAsBlocks(m, s.asBlocks[m.name], blocks)
		default:
			v = m.empty()
		}
		if found := vanished[m.name]; len(found) > 0 {
			v = v.WithMarks(found)
		}
		values[m.name] = v
	}
	return cty.ObjectVal(values)
}

func (d *decoder) argument(m *member, argument *hcl.Attribute) cty.Value {
	v, diags := argument.Expr.Value(d.ctx)
	d.report(diags)
	converted, err := convert.Convert(v, m.accepts)
	if err != nil {
		if hasSecretKeys(v) {
			err = fmt.Errorf("%s required", m.accepts.FriendlyNameForConstraint())
		}
		d.report(problem(argument.Expr.Range(), "Incorrect attribute value type", "This value does not suit %q: %s.", m.name, err))
		return cty.UnknownVal(m.typ)
	}
	if err := bounded.Check(converted); err != nil {
		d.report(hcl.Diagnostics{bounded.Refusal(err, argument.Expr.Range().Ptr())})
		return cty.UnknownVal(m.typ)
	}
	return converted
}

// hasSecretKeys reports whether an error that names a part of v could give away a secret.
func hasSecretKeys(v cty.Value) bool {
	for _, part := range cty.DeepValues(v) {
		if bounded.IsSecret(part) && !part.Type().IsPrimitiveType() {
			return true
		}
	}
	return false
}

// attributeAsBlocks decodes a list or set of objects that is written as blocks. Unlike with real
// blocks, an unknown for_each makes one element whose written attributes are unknown.
func (d *decoder) attributeAsBlocks(m *member, content *Block, blocks hcl.Blocks) cty.Value {
	elements := make([]cty.Value, len(blocks))
	var spread []cty.ValueMarks
	for i, block := range blocks {
		elements[i] = d.object(content, block.Body, !content.has(modernType))
		spread = append(spread, insensitive(forEachMarks(block)))
	}
	// The CLI would know a for_each that is only missing here, and might make any number of elements.
	if slices.ContainsFunc(blocks, hasMissingForEach) {
		return unknownOf(m, elements, spread)
	}
	return d.collect(m, content, blocks, elements).WithMarks(spread...)
}

// blocks decodes all the nested blocks of one kind. missing is where an absent one is reported.
func (d *decoder) blocks(m *member, kind *NestedBlock, blocks hcl.Blocks, missing hcl.Range, legacy bool) cty.Value {
	if !m.nesting.plural() {
		return d.singleBlock(m, kind, blocks, missing, legacy)
	}
	elements := make([]cty.Value, len(blocks))
	var spread []cty.ValueMarks
	for i, block := range blocks {
		found := forEachMarks(block)
		spread = append(spread, insensitive(found))
		elements[i] = d.object(m.inner, block.Body, legacy)
		if !legacy {
			elements[i] = elements[i].WithMarks(found)
		}
	}
	if slices.ContainsFunc(blocks, hasUnknownForEach) {
		return unknownOf(m, elements, spread)
	}
	switch {
	case m.nesting == Map:
	case len(blocks) < kind.MinItems:
		d.report(problem(missing, "Insufficient "+m.name+" blocks", "There must be %d or more %q blocks.", kind.MinItems, m.name))
	case kind.MaxItems > 0 && len(blocks) > kind.MaxItems:
		d.report(problem(blocks[kind.MaxItems].Body.MissingItemRange(), "Too many "+m.name+" blocks",
			"There may be at most %d %q blocks.", kind.MaxItems, m.name))
	}
	if len(blocks) == 0 {
		return m.empty()
	}
	return d.collect(m, m.inner, blocks, elements).WithMarks(spread...)
}

func (d *decoder) singleBlock(m *member, kind *NestedBlock, blocks hcl.Blocks, missing hcl.Range, legacy bool) cty.Value {
	if len(blocks) == 0 {
		if kind.MinItems == 1 {
			d.report(problem(missing, "Missing "+m.name+" block", "Add a %q block.", m.name))
		}
		return m.empty()
	}
	if len(blocks) > 1 {
		d.report(problem(blocks[1].DefRange, "Duplicate "+m.name+" block", "There may be only one %q block.", m.name))
	}
	return d.object(m.inner, blocks[0].Body, legacy).WithMarks(insensitive(forEachMarks(blocks[0])))
}

// collect gathers the values of one or more blocks into a value of the member's type.
func (d *decoder) collect(m *member, content *Block, blocks hcl.Blocks, elements []cty.Value) cty.Value {
	varied := content.has(dynamicType)
	if m.nesting == Map {
		byKey := make(map[string]cty.Value, len(blocks))
		for i, block := range blocks {
			if _, taken := byKey[block.Labels[0]]; taken {
				d.report(problem(block.DefRange, "Duplicate "+m.name+" block",
					"Another %q block has the label %q.", m.name, block.Labels[0]))
				continue
			}
			byKey[block.Labels[0]] = elements[i]
		}
		if varied {
			return cty.ObjectVal(byKey)
		}
		return cty.MapVal(byKey)
	}
	switch {
	case varied:
		v, err := convert.Convert(cty.TupleVal(elements), m.typ)
		if err != nil {
			d.report(problem(blocks[0].DefRange, "Inconsistent argument types in "+m.name+" blocks",
				"Each argument must have the same type in all of these blocks."))
			return cty.UnknownVal(m.typ)
		}
		return v
	case m.typ.IsSetType():
		return cty.SetVal(elements)
	default:
		return cty.ListVal(elements)
	}
}

// unknownOf returns the value of blocks whose number is not known. The elements are lost in it, but it still rests on them.
func unknownOf(m *member, elements []cty.Value, spread []cty.ValueMarks) cty.Value {
	for _, element := range elements {
		_, found := element.UnmarkDeep()
		spread = append(spread, insensitive(found))
	}
	return cty.UnknownVal(m.typ).WithMarks(spread...)
}

func hasUnknownForEach(block *hcl.Block) bool {
	body, ok := block.Body.(hcldec.UnknownBody)
	return ok && body.Unknown()
}

// hasMissingForEach goes by the marks that are not the language's, which only what rests on a missing input has.
func hasMissingForEach(block *hcl.Block) bool {
	for mark := range forEachMarks(block) {
		if _, ofLanguage := mark.(marks.Mark); !ofLanguage {
			return hasUnknownForEach(block)
		}
	}
	return false
}

// forEachMarks returns the marks of the for_each that made block, if one did.
func forEachMarks(block *hcl.Block) cty.ValueMarks {
	if body, ok := block.Body.(hcldec.MarkedBody); ok {
		return body.BodyValueMarks()
	}
	return nil
}

func insensitive(found cty.ValueMarks) cty.ValueMarks {
	rest := maps.Clone(found)
	delete(rest, marks.Sensitive)
	return rest
}
