package cause

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/schema"
)

// A term is an expression or a nested block, in either syntax, reduced to how its value depends on
// its parts.
type term struct {
	form form
	// expr is nil for blocks.
	expr hcl.Expression
	at   hcl.Range
	// text is what the term says apart from its parts: a literal, an operator, a name.
	text  string
	parts []*term
	// keys go with the parts of a collection, and indexes finds them. A constructor may have thousands,
	// of which a trace needs few, so part converts each of its items on first use, within bound.
	keys    []addr.Key
	indexes map[addr.Key]int
	items   []hcl.Expression
	bound   []string
	// rows stands for all of those in a long map, whose rows are sorted and compared already.
	rows []*config.Row
	// path is the steps that a reference or an access takes.
	path path
	// ref is nil for a reference to a name that a loop binds, which is then in name.
	ref *config.Ref
	// name and keyName are those that a loop binds.
	name, keyName string

	// The rest is set by compare. edited says that the baseline has something else here, and added
	// that it has nothing. removedKeys holds the keys that only the baseline's collection has.
	edited, added bool
	removedKeys   map[addr.Key]bool

	// roots and fixed are the names that the term refers to and its constant value, once asked for.
	roots map[string]bool
	fixed *cty.Value
}

type form int

const (
	opaque     form = iota // depends on all of each part
	reference              // has no parts
	collection             // an object, a tuple or the body of a block
	blocks                 // the nested blocks of one type
	access                 // a part of parts[0], at path or else at the key parts[1]
	choice                 // a condition and two results
	call                   // text is the function
	loop                   // a collection and a result; then perhaps a key and a condition, which may be nil
	splat                  // a loop that binds anonymous
	dynamic                // a loop that makes blocks, and binds an object with a key and a value
)

// anonymous is what a splat binds.
const anonymous = "*"

// termOf converts an expression within loops that bind the given names.
func termOf(expr hcl.Expression, bound []string) *term {
	t := &term{expr: expr, at: expr.Range()}
	add := func(bound []string, parts ...hclsyntax.Expression) {
		for _, part := range parts {
			if part == nil {
				t.parts = append(t.parts, nil)
			} else {
				t.parts = append(t.parts, termOf(part, bound))
			}
		}
	}
	switch expr := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return termOf(expr.Expression, bound)
	case *bounded.Loop:
		return termOf(expr.Expression, bound)
	case *bounded.Dated:
		return termOf(expr.Expression, bound)
	case *hclsyntax.TemplateWrapExpr:
		return termOf(expr.Wrapped, bound)
	case *hclsyntax.LiteralValueExpr:
		t.text = expr.Val.GoString()
	case *hclsyntax.ScopeTraversalExpr:
		t.refer(expr.Traversal, bound)
	case *hclsyntax.AnonSymbolExpr:
		t.form, t.name, t.at = reference, anonymous, hcl.Range{}
	case *hclsyntax.RelativeTraversalExpr:
		t.form = access
		t.path = pathOf(expr.Traversal)
		t.text = t.path.String()
		add(bound, expr.Source)
	case *hclsyntax.IndexExpr:
		t.form = access
		add(bound, expr.Collection, expr.Key)
	case *hclsyntax.ConditionalExpr:
		t.form = choice
		add(bound, expr.Condition, expr.TrueResult, expr.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		t.form = call
		t.text = strings.TrimPrefix(expr.Name, "core::")
		if expr.ExpandFinal {
			t.text += "..."
		}
		add(bound, expr.Args...)
	case *hclsyntax.SplatExpr:
		t.form, t.name = splat, anonymous
		add(bound, expr.Source, expr.Each)
	case *hclsyntax.ForExpr:
		t.form = loop
		t.name = expr.ValVar
		t.keyName = expr.KeyVar
		t.text = fmt.Sprint(expr.KeyVar, ",", expr.ValVar, expr.Group)
		add(bound, expr.CollExpr)
		add(append(slices.Clip(bound), expr.ValVar, expr.KeyVar), expr.ValExpr, expr.KeyExpr, expr.CondExpr)
	case *hclsyntax.BinaryOpExpr:
		t.text = fmt.Sprintf("%p", expr.Op)
		add(bound, expr.LHS, expr.RHS)
	case *hclsyntax.UnaryOpExpr:
		t.text = fmt.Sprintf("%p", expr.Op)
		add(bound, expr.Val)
	case *hclsyntax.TemplateExpr:
		t.text = "template"
		add(bound, expr.Parts...)
	case *hclsyntax.TemplateJoinExpr:
		t.text = "join"
		add(bound, expr.Tuple)
	case *hclsyntax.ObjectConsKeyExpr:
		t.text = hcl.ExprAsKeyword(expr)
		if t.text == "" || expr.ForceNonLiteral {
			return termOf(expr.Wrapped, bound)
		}
	default:
		t.collect(bound)
	}
	return t
}

func (t *term) refer(traversal hcl.Traversal, bound []string) {
	t.form = reference
	t.text = traversal.RootName() + pathOf(traversal[1:]).String()
	if slices.Contains(bound, traversal.RootName()) {
		t.name = traversal.RootName()
		t.path = pathOf(traversal[1:])
	} else {
		t.ref = config.RefOf(traversal)
		if t.ref != nil {
			t.path = pathOf(t.ref.Rest)
		}
	}
}

// collect converts a constructor, or any expression of the JSON syntax.
func (t *term) collect(bound []string) {
	if elements, diags := hcl.ExprList(t.expr); !diags.HasErrors() {
		t.form, t.text, t.items, t.bound = collection, "tuple", elements, bound
		for i := range elements {
			t.add(addr.IndexKey(i), nil)
		}
		return
	}
	if pairs, diags := hcl.ExprMap(t.expr); !diags.HasErrors() {
		t.form = collection
		t.text = "object"
		t.bound = bound
		t.indexes = make(map[addr.Key]int, len(pairs))
		for _, pair := range pairs {
			key := literalKey(pair.Key)
			if key == anyKey {
				*t = term{expr: t.expr, at: t.at, text: t.text}
				for _, pair := range pairs {
					t.parts = append(t.parts, termOf(pair.Key, bound), termOf(pair.Value, bound))
				}
				return
			}
			t.items = append(t.items, pair.Value)
			t.add(key, nil)
		}
		return
	}
	value, _ := t.expr.Value(nil) // without a context, JSON gives a template as it is written
	t.text = value.GoString()
	for _, traversal := range t.expr.Variables() {
		part := &term{expr: &hclsyntax.ScopeTraversalExpr{Traversal: traversal}, at: t.at}
		part.refer(traversal, bound)
		t.parts = append(t.parts, part)
	}
}

// literalKey returns the key of an object's item, or anyKey if that is computed.
func literalKey(expr hcl.Expression) addr.Key {
	if key, ok := expr.(*hclsyntax.ObjectConsKeyExpr); ok {
		if text, ok := key.Wrapped.(*hclsyntax.TemplateExpr); ok && text.IsStringLiteral() {
			expr = text.Parts[0]
		}
	} else if len(expr.Variables()) > 0 { // without a context, JSON gives a template as it is written
		return anyKey
	}
	value, _ := expr.Value(nil)
	return asKind(keyOf(value), addr.Named)
}

func (t *term) add(key addr.Key, part *term) {
	if t.indexes == nil {
		t.indexes = map[addr.Key]int{}
	}
	t.indexes[key] = len(t.keys)
	t.keys = append(t.keys, key)
	t.parts = append(t.parts, part)
}

// part returns one of the parts. Only those of a loop may be nil.
func (t *term) part(i int) *term {
	if t.parts[i] == nil && t.item(i) != nil {
		t.parts[i] = termOf(t.item(i), t.bound)
	}
	return t.parts[i]
}

// item returns the expression of a constructor's part, and nil for that of any other term.
func (t *term) item(i int) hcl.Expression {
	switch {
	case t.rows != nil:
		return t.rows[i].Value.Expression
	case t.items != nil:
		return t.items[i]
	default:
		return nil
	}
}

// key returns the key of a collection's part, and index finds the part that has a key.
func (t *term) key(i int) addr.Key {
	if t.rows != nil {
		return t.rows[i].Key
	}
	return t.keys[i]
}

func (t *term) index(key addr.Key) (i int, found bool) {
	if t.rows != nil {
		return slices.BinarySearchFunc(t.rows, key, func(row *config.Row, key addr.Key) int { return row.Key.Compare(key) })
	}
	i, found = t.indexes[key]
	return i, found
}

// localTerm converts the expression of a local value.
func localTerm(l *config.Local) *term {
	if l.Rows == nil {
		return termOf(l.Value.Expression, nil)
	}
	return &term{form: collection, text: "object", expr: l.Value.Expression, at: l.Value.Range(), rows: l.Rows, parts: make([]*term,
		len(l.Rows))}
}

// A memberSyntax is all that a body says under one name.
type memberSyntax struct {
	*term
	// header is the argument's name, or the header of the first block.
	header hcl.Range
}

// syntaxIn returns the argument or the nested blocks of a name. Its term is nil if there are none.
func syntaxIn(body hcl.Body, name string, bound []string) memberSyntax {
	native, ok := body.(*hclsyntax.Body)
	if !ok {
		content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if attr := content.Attributes[name]; attr != nil {
			return memberSyntax{termOf(attr.Expr, bound), attr.NameRange}
		}
		return memberSyntax{}
	}
	if attr := native.Attributes[name]; attr != nil {
		return memberSyntax{termOf(attr.Expr, bound), attr.NameRange}
	}
	var w memberSyntax
	for _, b := range native.Blocks {
		if schema.MadeType(b.Type, b.Labels) != name {
			continue
		}
		if w.term == nil {
			w = memberSyntax{&term{form: blocks, at: b.Range()}, b.DefRange()}
		}
		w.at.End = b.Range().End
		w.parts = append(w.parts, blockTerm(b, bound))
	}
	return w
}

func blockTerm(b *hclsyntax.Block, bound []string) *term {
	forEach := b.Body.Attributes["for_each"]
	if b.Type != "dynamic" || forEach == nil || len(b.Body.Blocks) != 1 {
		t := bodyTerm(b.Body, bound)
		t.at = b.Range()
		t.text = strings.Join(b.Labels, " ")
		return t
	}
	t := &term{form: dynamic, at: b.Range(), name: schema.MadeType(b.Type, b.Labels)}
	if iterator := b.Body.Attributes["iterator"]; iterator != nil {
		t.name = hcl.ExprAsKeyword(iterator.Expr)
	}
	t.parts = []*term{termOf(forEach.Expr, bound), blockTerm(b.Body.Blocks[0], append(slices.Clip(bound), t.name))}
	return t
}

func bodyTerm(body hcl.Body, bound []string) *term {
	t := &term{form: collection, at: body.MissingItemRange()}
	for _, name := range schema.MemberNames(body) {
		if w := syntaxIn(body, name, bound); w.term != nil {
			t.add(addr.NameKey(name), w.term)
		}
	}
	return t
}
