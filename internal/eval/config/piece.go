package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/dialect"
)

// A piece is text that is parsed on its own: a top-level item of a native file, or a whole JSON or
// var file. It is immutable, and its ranges count from its own start.
type piece struct {
	id   string // stands in hcl.Range.Filename
	text string
	// diags, if it has an error, says why the piece declares nothing.
	diags  hcl.Diagnostics
	blocks []*block
	tables []*table
	// values are the arguments of a var file.
	values []*Given
	// inStack says that it is in the language of stacks.
	inStack bool
	// inTofuFile says that only OpenTofu reads it.
	inTofuFile bool
	// dialect is the one whose release its expressions follow.
	dialect dialect.Dialect
}

const (
	piecePrefix   = "<piece "
	byteOrderMark = "\uFEFF"
)

var pieceCount atomic.Int64

func newPiece(text string) *piece {
	// The clone lets go of the whole file's text, of which this version is soon out of date.
	return &piece{id: fmt.Sprintf("%s%d>", piecePrefix, pieceCount.Add(1)), text: strings.Clone(text)}
}

func (p *piece) broken() bool { return p.diags.HasErrors() }

func (p *piece) slice(r hcl.Range) string {
	return p.text[p.offsetOf(r.Filename):][r.Start.Byte:r.End.Byte]
}

func (p *piece) start() hcl.Range {
	return hcl.Range{Filename: p.id, Start: hcl.InitialPos, End: hcl.InitialPos}
}

// isUTF16 goes by the byte order mark.
func isUTF16(text string) bool {
	return strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff")
}

// parse returns the piece's body, or nil if it has a syntax error.
func (p *piece) parse(isJSON bool) hcl.Body {
	if isUTF16(p.text) {
		p.diags = hcl.Diagnostics{errorAt(p.start(), "Invalid character encoding",
			"The file is in UTF-16, as Windows PowerShell writes it. Save it as UTF-8.")}
		return nil
	}
	var file *hcl.File
	if isJSON {
		file, p.diags = bounded.ParseJSON([]byte(p.text), p.id)
	} else {
		file, p.diags = bounded.ParseConfig([]byte(p.text), p.id, hcl.InitialPos)
	}
	if p.broken() {
		markFollowOnErrors(p.diags)
		return nil
	}
	if native, ok := file.Body.(*hclsyntax.Body); ok {
		bounded.Backdate(native, p.dialect)
	}
	return file.Body
}

// A followOnError is the Extra of each syntax error of a piece but the first. One missing quote makes an
// error of every line that follows.
type followOnError struct{}

func markFollowOnErrors(diags hcl.Diagnostics) {
	offset := func(d *hcl.Diagnostic) int { return cmp.Or(d.Subject, &hcl.Range{}).Start.Byte }
	first := slices.MinFunc(diags, func(a, b *hcl.Diagnostic) int { return offset(a) - offset(b) })
	for _, d := range diags {
		if d != first && first.Severity == hcl.DiagError {
			d.Extra = followOnError{}
		}
	}
}

func tooDeepPiece(text string) *piece {
	p := newPiece(text)
	p.diags = hcl.Diagnostics{errorAt(p.start(), "Nesting too deep", "Brackets nest deeper than the limit of %d.", maxNesting)}
	return p
}

// parseConfig parses a piece of a configuration file and decodes its blocks. It takes the place of
// the earlier pieces.
func parseConfig(text, path string, d dialect.Dialect, earlier []placedPiece) *piece {
	p, top := newPiece(text), &decoder{dialect: d}
	p.dialect = d
	p.inTofuFile = strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".tofu")
	if strings.HasPrefix(text, byteOrderMark) { // HCL would take it for the mark at the start of a file
		p.diags = hcl.Diagnostics{errorAt(p.start(), "Invalid character",
			"There is an invisible byte order mark here, as joining two files leaves one. Delete it.")}
		return p
	}
	schema := top.topLevel()
	p.inStack = hasStackSuffix(path)
	if p.inStack {
		schema = stackLevel
	}
	var body hcl.Body
	if native := p.parseTables(earlier); native != nil {
		body = native
	} else {
		body = p.parse(isJSON(path))
	}
	if body == nil {
		return p
	}
	content, diags := body.Content(schema)
	diags = append(diags, checkEdition(content)...)
	for _, diag := range diags {
		top.explainWithheld(diag)
	}
	if _, native := body.(*hclsyntax.Body); !native && d.TooNew() {
		diags = p.takeUnknownProperties(diags)
	}
	if native, ok := body.(*hclsyntax.Body); ok && len(native.Blocks) == 1 && isUnknownSyntax(diags) {
		b := newBlock(p, native.Blocks[0].AsHCLBlock())
		b.decl = unplanned(b, Feature{Name: b.Type + " blocks", Range: b.DefRange, Unknown: true, Error: diags[0]})
		p.blocks = []*block{b}
		return p
	}
	p.diags = diags
	if p.broken() {
		return p
	}
	for _, raw := range content.Blocks {
		blocks := []*block{newBlock(p, raw)}
		if raw.Type == "locals" {
			blocks, p.diags = splitLocals(p, raw)
			if p.broken() {
				p.blocks = nil
				return p
			}
		}
		for _, b := range blocks {
			b.decode(d)
		}
		p.blocks = append(p.blocks, blocks...)
	}
	return p
}

// takeUnknownProperties declares each property of a JSON file that is newer than planls, and returns the other faults.
func (p *piece) takeUnknownProperties(diags hcl.Diagnostics) hcl.Diagnostics {
	return slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool {
		if !isUnknownName(diag) {
			return false
		}
		name := strings.Trim(quotedName.FindString(diag.Detail), `"`)
		b := newBlock(p, &hcl.Block{Type: name, DefRange: *diag.Subject, Body: hcl.EmptyBody()})
		b.decl = unplanned(b, Feature{Name: name + " blocks", Range: b.DefRange, Unknown: true, Error: diag})
		p.blocks = append(p.blocks, b)
		return true
	})
}

// isUnknownSyntax reports whether the only fault is a name that the language does not have.
func isUnknownSyntax(diags hcl.Diagnostics) bool {
	return len(diags) == 1 && isUnknownName(diags[0])
}

func isUnknownName(diag *hcl.Diagnostic) bool {
	return diag.Summary == "Unsupported block type" || diag.Summary == "Unsupported argument" ||
		diag.Summary == "Extraneous JSON object property"
}

func errorAt(r hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: &r}
}

func warningAt(r hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	diag := errorAt(r, summary, format, args...)
	diag.Severity = hcl.DiagWarning
	return diag
}
