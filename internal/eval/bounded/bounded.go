// Package bounded parses HCL so that neither parsing nor evaluating it can overflow the stack, or
// build a value that takes all memory. HCL itself has no such limits, and Go cannot recover from either.
//
// Within the limits, each function gives what HCL's of the same name gives, except that a for
// expression is wrapped in a [Loop], whose errors quote no secret. docs/security.md lists the limits.
package bounded

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// ErrLimit marks the refusal of something that the CLI would attempt. Its messages never quote a value.
var ErrLimit = errors.New("over the limit of planls")

func overLimit(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrLimit, fmt.Sprintf(format, args...))
}

const summary = "Too large for planls"

// Refusal returns the diagnostic for an error that wraps ErrLimit.
func Refusal(err error, at *hcl.Range) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: "This is " + err.Error() + ".", Subject: at}
}

// Refused returns the first refusal among diags, or nil. It goes by their text, since HCL keeps
// nothing else of an operator's error.
func Refused(diags hcl.Diagnostics) error {
	for _, diag := range diags {
		_, reason, found := strings.Cut(diag.Detail, ErrLimit.Error()+": ")
		if found && (diag.Summary == summary || diag.Summary == "Operation failed") {
			return overLimit("%s", strings.TrimSuffix(reason, "."))
		}
	}
	return nil
}

// ParseConfig parses a body in native syntax.
func ParseConfig(text []byte, name string, start hcl.Pos) (*hcl.File, hcl.Diagnostics) {
	if diags := checkNesting(text, name, start, hclsyntax.LexConfig); diags != nil {
		return emptyFile(name, start), diags
	}
	file, diags := hclsyntax.ParseConfig(text, name, start)
	if refusals := guard(file.Body.(*hclsyntax.Body)); refusals != nil {
		return emptyFile(name, start), refusals
	}
	return file, diags
}

// ParseJSON parses a body in JSON.
func ParseJSON(text []byte, name string) (*hcl.File, hcl.Diagnostics) {
	var loops bool
	offset, err := scanJSON(text, func(literal []byte) error {
		found, err := checkTemplate(literal)
		loops = loops || found
		return err
	})
	if err != nil {
		at := hcl.Pos{Line: 1 + strings.Count(string(text[:offset]), "\n"), Column: 1, Byte: offset}
		return emptyFile(name, hcl.InitialPos), hcl.Diagnostics{Refusal(err, &hcl.Range{Filename: name, Start: at, End: at})}
	}
	file, diags := hcljson.Parse(text, name)
	if loops {
		file.Body = jsonBody{file.Body}
	}
	return file, diags
}

func emptyFile(name string, start hcl.Pos) *hcl.File {
	nowhere := hcl.Range{Filename: name, Start: start, End: start}
	return &hcl.File{Body: &hclsyntax.Body{SrcRange: nowhere, EndRange: nowhere}}
}

// ParseExpression parses one expression.
func ParseExpression(text []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	return parseAlone(text, name, start, hclsyntax.LexExpression, hclsyntax.ParseExpression)
}

// ParseTemplate parses a template that has no quotes around it.
func ParseTemplate(text []byte, name string, start hcl.Pos) (hclsyntax.Expression, hcl.Diagnostics) {
	return parseAlone(text, name, start, hclsyntax.LexTemplate, hclsyntax.ParseTemplate)
}

type reader[T any] func(text []byte, name string, start hcl.Pos) (T, hcl.Diagnostics)

func parseAlone(
	text []byte, name string, start hcl.Pos, lex reader[hclsyntax.Tokens], parse reader[hclsyntax.Expression],
) (hclsyntax.Expression, hcl.Diagnostics) {
	refusals := checkNesting(text, name, start, lex)
	if refusals == nil {
		expr, diags := parse(text, name, start)
		holder := &hclsyntax.ParenthesesExpr{Expression: expr}
		if refusals = guard(holder); refusals == nil {
			return holder.Expression, diags
		}
	}
	return &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: *refusals[0].Subject}, refusals
}
