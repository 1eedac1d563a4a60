package hint

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/secret"
)

// maskSource hides the secrets that a file spells out in its literals and comments, and each
// string whose name suggests one, as in a backend block. Every line keeps its number.
func maskSource(text string, secrets *secret.Set) string {
	tokens, _ := hclsyntax.LexConfig([]byte(text), "", hcl.InitialPos) // broken text still has tokens
	var out strings.Builder
	copied := 0
	hide := func(from, to int) {
		out.WriteString(text[copied:from] + placeholderFor(text[from:to]))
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
			value := stringValue(text[start:tokens[last].Range.End.Byte])
			if value != "" && (secrets.RevealedBy(value) || secret.SuggestedBy(nameBefore(tokens[:i]))) {
				hide(end, tokens[last].Range.Start.Byte)
				i = last
			}
		case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenComment:
			if secrets.RevealedBy(text[start:end]) {
				hide(start, end)
			}
		case hclsyntax.TokenNumberLit:
			if secrets.HasNumber(text[start:end]) {
				hide(start, end)
			}
		default:
		}
	}
	return out.String() + text[copied:]
}

// nameBefore returns the name of the argument or the key whose value follows some tokens, if any does.
func nameBefore(tokens hclsyntax.Tokens) string {
	n := len(tokens)
	switch {
	case n < 2 || tokens[n-1].Type != hclsyntax.TokenEqual && tokens[n-1].Type != hclsyntax.TokenColon:
	case tokens[n-2].Type == hclsyntax.TokenIdent:
		return string(tokens[n-2].Bytes)
	case n > 2 && tokens[n-2].Type == hclsyntax.TokenCQuote:
		return string(tokens[n-3].Bytes)
	}
	return ""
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
