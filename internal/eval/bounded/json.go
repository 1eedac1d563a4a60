package bounded

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// CheckJSON refuses text that nests too deep or holds a number that is too long. It does not judge the syntax.
func CheckJSON(text []byte) error {
	_, err := scanJSON(text, func([]byte) error { return nil })
	return err
}

// longExponent matches from an exponent's "e" if it is 20,000 or more, which is about maxExponent in decimal.
var longExponent = regexp.MustCompile(`^[eE][-+]?0*([2-9]\d{4}|[1-9]\d{5})`)

// scanJSON visits each string, with its quotes. With an error it returns the offset of the cause.
func scanJSON(text []byte, visit func(literal []byte) error) (offset int, err error) {
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '[', '{':
			if depth++; depth > MaxNesting {
				return at, errNesting
			}
		case ']', '}':
			depth = max(depth-1, 0)
		case 'e', 'E':
			if at > 0 && text[at-1] <= '9' && longExponent.Match(text[at:]) {
				return at, errLongNumber
			}
		case '"':
			start := at
			for at++; at < len(text) && text[at] != '"' && text[at] >= ' '; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			if err := visit(text[start:min(at+1, len(text))]); err != nil {
				return start, err
			}
		}
	}
	return 0, nil
}

// riskyNumber finds what may be a number with a long exponent.
var riskyNumber = regexp.MustCompile(`\d[eE][-+]?\d{5}`)

// checkTemplate checks a JSON string as a template, which HCL will parse when it is evaluated.
func checkTemplate(literal []byte) (mayLoop bool, err error) {
	var text string
	if !bytes.ContainsAny(literal, `$%\`) || json.Unmarshal(literal, &text) != nil || !isTemplate(text) {
		return false, nil
	}
	if len(text) > MaxNesting || riskyNumber.MatchString(text) {
		_, diags := ParseTemplate([]byte(text), "", hcl.InitialPos)
		err = Refused(diags)
	}
	return mayBeLoop(text), err
}

func isTemplate(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "%{")
}

var loopKeywords = regexp.MustCompile(`(?s)\bfor\b.*\bin\b`)

func mayBeLoop(text string) bool { return isTemplate(text) && loopKeywords.MatchString(text) }

// A jsonBody is a body whose strings hold loops. HCL keeps their syntax trees to itself, so each is
// tried within the limits before HCL evaluates it.
type jsonBody struct{ hcl.Body }

func (b jsonBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	content, diags := b.Body.Content(schema)
	return guardContent(content), diags
}

func (b jsonBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	content, rest, diags := b.Body.PartialContent(schema)
	return guardContent(content), jsonBody{rest}, diags
}

func (b jsonBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	attrs, diags := b.Body.JustAttributes()
	return guardAttributes(attrs), diags
}

// guardContent changes what it is given, which HCL makes anew for each call.
func guardContent(content *hcl.BodyContent) *hcl.BodyContent {
	guardAttributes(content.Attributes)
	for _, block := range content.Blocks {
		block.Body = jsonBody{block.Body}
	}
	return content
}

func guardAttributes(attrs hcl.Attributes) hcl.Attributes {
	for _, attr := range attrs {
		attr.Expr = jsonExpr{attr.Expr}
	}
	return attrs
}

type jsonExpr struct{ hcl.Expression }

func (e jsonExpr) UnwrapExpression() hcl.Expression { return e.Expression }

func (e jsonExpr) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if ctx != nil { // without a scope, a string is no template
		if diag := tryLoops(e.Expression, ctx); diag != nil {
			return cty.DynamicVal, hcl.Diagnostics{diag}
		}
	}
	return e.Expression.Value(ctx)
}

// tryLoops returns the first refusal of a template within a JSON value, or nil.
func tryLoops(expr hcl.Expression, ctx *hcl.EvalContext) *hcl.Diagnostic {
	parts, notList := hcl.ExprList(expr)
	pairs, notMap := hcl.ExprMap(expr)
	for _, pair := range pairs {
		parts = append(parts, pair.Key, pair.Value)
	}
	for _, part := range parts {
		if diag := tryLoops(part, ctx); diag != nil {
			return diag
		}
	}
	if notList == nil || notMap == nil {
		return nil
	}
	if text, _ := expr.Value(nil); text.Type() == cty.String && mayBeLoop(text.AsString()) {
		if template, diags := ParseTemplate([]byte(text.AsString()), "", hcl.InitialPos); !diags.HasErrors() {
			if _, diags = template.Value(ctx); Refused(diags) != nil {
				return Refusal(Refused(diags), expr.Range().Ptr())
			}
		}
	}
	return nil
}
