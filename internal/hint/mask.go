package hint

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/bounded"
	"planls/internal/secret"
)

// minDigits keeps a secret such as "1" from hiding every number 1.
const minDigits = 4

// maskSource hides the secrets that a file spells out in its literals and comments, such as the
// default of a sensitive variable. Every line keeps its number.
func maskSource(text string, secrets *secret.Set) string {
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos) // broken text still has tokens
	var out strings.Builder
	copied := 0
	hide := func(from, to int) {
		out.WriteString(text[copied:from] + secret.Placeholder + strings.Repeat("\n", strings.Count(text[from:to], "\n")))
		copied = to
	}
	for i := 0; i < len(tokens); i++ {
		start, end := tokens[i].Range.Start.Byte, tokens[i].Range.End.Byte
		switch tokens[i].Type {
		case hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc:
			// Escapes and indentation make a literal differ from its value.
			last := i + 1
			for tokens[last].Type == hclsyntax.TokenQuotedLit || tokens[last].Type == hclsyntax.TokenStringLit {
				last++
			}
			if last > i+1 && secrets.RevealedBy(stringValue(text[start:tokens[last].Range.End.Byte])) {
				hide(end, tokens[last].Range.Start.Byte)
				i = last
			}
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenComment:
			if secrets.RevealedBy(text[start:end]) {
				hide(start, end)
			}
		case hclsyntax.TokenNumberLit:
			if end-start >= minDigits && secrets.Has(text[start:end]) {
				hide(start, end)
			}
		default:
		}
	}
	return out.String() + text[copied:]
}

// stringValue returns the value of a string literal, or nothing if it is not a whole one.
func stringValue(literal string) string {
	expr, problems := bounded.ParseExpression([]byte(literal+"\n"), "", hcl.InitialPos)
	if problems.HasErrors() {
		return ""
	}
	if value, problems := expr.Value(nil); !problems.HasErrors() && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}
