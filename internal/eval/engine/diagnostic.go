package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/provider"
)

// A diagnostic is a problem at a place within a piece of the configuration, which stays true when
// the piece moves in its file.
type diagnostic struct {
	hcl.Diagnostic
	address string
	// assumed says that the real CLI may well not report it.
	assumed bool
}

// maxAlike is how many diagnostics of one kind at one place are kept. One mistake in a block is
// otherwise reported for each of its instances.
const maxAlike = 5

func newDiagnostic(diag *hcl.Diagnostic, address string) diagnostic {
	detail := diag.Detail
	if quotesSecretKey(diag) {
		detail = "Two items of this for expression give the same key, which is sensitive. To group them, put ... after the value."
	}
	// The rest of an hcl.Diagnostic would keep the whole scope alive.
	return diagnostic{
		Diagnostic: hcl.Diagnostic{Severity: diag.Severity, Summary: diag.Summary, Detail: detail, Subject: diag.Subject},
		address:    address,
	}
}

// quotesSecretKey reports whether a diagnostic is the one in which HCL spells out a marked value.
func quotesSecretKey(diag *hcl.Diagnostic) bool {
	if diag.Summary != "Duplicate object key" || diag.Expression == nil {
		return false
	}
	key, _ := diag.Expression.Value(diag.EvalContext)
	return isSecret(key)
}

func errorAt(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &at}
}

func warningAt(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	diag := errorAt(at, summary, format, args...)
	diag.Severity = hcl.DiagWarning
	return diag
}

// report adds diagnostics to the cell, and reports whether none is an error.
func (v *eval) report(diags hcl.Diagnostics) bool {
	for _, diag := range diags {
		v.cell.diags = append(v.cell.diags, newDiagnostic(diag, v.node.address(v.id)))
	}
	return !diags.HasErrors()
}

// fail adds an error to the cell, and returns the result that goes with it.
func (v *eval) fail(at hcl.Range, summary, format string, args ...any) *result {
	v.report(hcl.Diagnostics{errorAt(at, summary, format, args...)})
	return failure
}

// reportProvider adds a provider's diagnostics about a body, which may be nil.
func (v *eval) reportProvider(diags provider.Diagnostics, body hcl.Body) bool {
	for _, d := range diags {
		diag := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: d.Summary, Detail: d.Detail}
		if d.Warning {
			diag.Severity = hcl.DiagWarning
		}
		if body != nil {
			diag.Subject = rangeOf(body, d.Path).Ptr()
		}
		v.report(hcl.Diagnostics{diag})
	}
	return !diags.HasErrors()
}

// rangeOf returns the expression of the attribute at a path or, where blocks are dynamic or in a
// set, the opening of the last block on the way that is plain to see.
func rangeOf(body hcl.Body, path cty.Path) hcl.Range {
	for len(path) > 0 {
		step, ok := path[0].(cty.GetAttrStep)
		if !ok {
			break
		}
		content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: step.Name}}})
		if attr, ok := content.Attributes[step.Name]; ok {
			return rangeWithin(attr.Expr, path[1:])
		}
		nested, rest := nestedBody(body, step.Name, path[1:])
		if nested == nil {
			break
		}
		body, path = nested, rest
	}
	return body.MissingItemRange()
}

func nestedBody(body hcl.Body, name string, path cty.Path) (hcl.Body, cty.Path) {
	header := hcl.BlockHeaderSchema{Type: name}
	var key addr.Key
	if len(path) == 0 {
		return nil, nil
	}
	if index, ok := path[0].(cty.IndexStep); ok {
		key, ok = addr.KeyOf(index.Key)
		if !ok {
			return nil, nil
		}
		path = path[1:]
		if key.Kind == addr.Named {
			header.LabelNames = []string{"key"}
		}
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{header}})
	for i, b := range content.Blocks {
		if key.Kind == addr.Named && b.Labels[0] == key.Name || key.Kind != addr.Named && i == key.Index {
			return b.Body, path
		}
	}
	return nil, nil
}

// rangeWithin narrows an attribute's expression to the element of a literal that a path names.
func rangeWithin(expr hcl.Expression, path cty.Path) hcl.Range {
	if len(path) != 1 {
		return expr.Range()
	}
	index, ok := path[0].(cty.IndexStep)
	if !ok {
		return expr.Range()
	}
	key, _ := addr.KeyOf(index.Key)
	if items, _ := hcl.ExprList(expr); key.Kind == addr.Counted && key.Index >= 0 && key.Index < len(items) {
		return items[key.Index].Range()
	}
	pairs, _ := hcl.ExprMap(expr)
	for _, pair := range pairs {
		if name, _ := pair.Key.Value(nil); key.Kind == addr.Named && name.RawEquals(index.Key) {
			return pair.Value.Range()
		}
	}
	return expr.Range()
}

// report adds diagnostics about the declaration itself. An error makes it faulty.
func (r *run) report(diags ...*hcl.Diagnostic) {
	for _, diag := range diags {
		r.addDiags([]diagnostic{newDiagnostic(diag, r.node.String())})
		r.faulty = r.faulty || diag.Severity == hcl.DiagError
	}
}

func (r *run) addDiags(diags []diagnostic) {
	for _, diag := range diags {
		alike, repeated := 0, false
		for _, other := range r.diags {
			if other.Summary == diag.Summary &&
				(other.Subject == diag.Subject || other.Subject != nil && diag.Subject != nil && *other.Subject == *diag.Subject) {
				alike++
				repeated = repeated || other.Detail == diag.Detail
			}
		}
		if alike < maxAlike && !repeated {
			r.diags = append(r.diags, diag)
		}
	}
}

// canPlace reports whether the text that each diagnostic points into is still there. A cell is
// kept through an edit of layout or comments, but its ranges would be those of the old text.
func (e *env) canPlace(diags []diagnostic) bool {
	return !slices.ContainsFunc(diags, func(diag diagnostic) bool {
		return diag.Subject != nil && !e.Config.Holds(*diag.Subject)
	})
}

func (e *env) problem(diag diagnostic) source.Problem {
	problem := e.Config.Problem(&diag.Diagnostic)
	problem.Address = diag.address
	if diag.assumed {
		problem.Severity = source.Note
	}
	return problem
}

// sentence returns an error's text with a capital letter.
func sentence(err error) string {
	text := err.Error()
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
