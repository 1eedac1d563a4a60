package bounded

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	// MaxNesting is how deep brackets and template directives may nest.
	MaxNesting = 1000
	// maxChain is how many operators may lie on one path through an expression. Each is a level of
	// its tree, but costs far less stack than a bracket.
	maxChain = 10_000
)

var (
	errNesting = overLimit("brackets nest more than %d deep", MaxNesting)
	errChain   = overLimit("more than %d operators are chained", maxChain)
)

// mayBeDeep spares nearly every text a second pass of the lexer.
func mayBeDeep(text []byte) bool {
	var openers, operators int
	for _, c := range text {
		switch c {
		case '(', '[', '{':
			openers++
		case '+', '-', '*', '/', '%', '<', '>', '=', '!', '&', '|', '?':
			operators++
		}
	}
	return openers > MaxNesting || openers+operators > maxChain
}

func checkNesting(text []byte, name string, start hcl.Pos, lex reader[hclsyntax.Tokens]) hcl.Diagnostics {
	if !mayBeDeep(text) {
		return nil
	}
	tokens, _ := lex(text, name, start) // the parser reports what is wrong with them
	levels := stack{{}}
	for i, token := range tokens {
		levels.take(token, tokens[min(i+1, len(tokens)-1)])
		switch {
		case len(levels) > MaxNesting+1:
			return hcl.Diagnostics{Refusal(errNesting, token.Range.Ptr())}
		case levels.top().chain > maxChain:
			return hcl.Diagnostics{Refusal(errChain, token.Range.Ptr())}
		}
	}
	return nil
}

// A level is an open bracket or directive.
type level struct {
	closer hclsyntax.TokenType
	// chain counts the operators of the current expression and of those around it, and base the latter.
	chain, base int
	// lines says that a newline ends an expression.
	lines bool
}

// A stack overestimates the depth of text that does not parse, and never underestimates it.
type stack []level

func (s *stack) top() *level { return &(*s)[len(*s)-1] }

func (s *stack) open(closer hclsyntax.TokenType) {
	*s = append(*s, level{closer, s.top().chain, s.top().chain, closer == hclsyntax.TokenCBrace})
}

func (s *stack) close(closer hclsyntax.TokenType) {
	if s.top().closer == closer {
		*s = (*s)[:len(*s)-1]
	}
}

func (s *stack) take(token, next hclsyntax.Token) {
	const directiveEnd = hclsyntax.TokenTemplateControl
	switch top := s.top(); token.Type {
	case hclsyntax.TokenOParen:
		s.open(hclsyntax.TokenCParen)
	case hclsyntax.TokenOBrace:
		s.open(hclsyntax.TokenCBrace)
	case hclsyntax.TokenOBrack:
		top.chain++ // it may be an index
		s.open(hclsyntax.TokenCBrack)
	case hclsyntax.TokenTemplateControl:
		// A comment or a newline may stand before the keyword, so any other is taken to open.
		switch string(next.Bytes) {
		case "endif", "endfor":
			s.close(directiveEnd)
		case "else":
		default:
			s.open(directiveEnd)
		}
		s.open(hclsyntax.TokenTemplateSeqEnd)
	case hclsyntax.TokenTemplateInterp:
		s.open(hclsyntax.TokenTemplateSeqEnd)
	case hclsyntax.TokenCParen, hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenTemplateSeqEnd:
		s.close(token.Type)
	case hclsyntax.TokenIdent:
		top.lines = top.lines && !bytes.Equal(token.Bytes, []byte("for"))
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		top.chain = top.base
	case hclsyntax.TokenNewline:
		if top.lines {
			top.chain = top.base
		}
	case hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenBang, hclsyntax.TokenQuestion:
		top.chain++
	}
}
