package terragrunt

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/bounded"
	"planls/internal/model/source"
)

// A Parser evaluates units again and again. It parses only the files that have changed, and remembers
// the last text of each that parsed, so it is for one line of versions. The zero Parser is ready, and
// it is safe for concurrent use.
type Parser struct {
	mu    sync.Mutex
	files map[fileKey]*file
}

type fileKey struct {
	path  string
	shape *shape
}

// Fork returns a Parser that starts with what this one knows, for another version of the files.
func (p *Parser) Fork() *Parser {
	p.mu.Lock()
	defer p.mu.Unlock()
	return &Parser{files: maps.Clone(p.files)}
}

// A file is today's text with the last that parsed, to which the ranges of its blocks refer. It is immutable.
type file struct {
	now *source.File
	// root is nil if no text has parsed.
	root *block
	good string
	// edit leads from the good text to today's.
	edit source.Edit
	// problems are those of today's text.
	problems []source.Problem
}

func (p *Parser) parse(path, text string, s *shape) *file {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := fileKey{path, s}
	last := p.files[key]
	if last != nil && last.now.Text == text {
		return last
	}
	f := &file{now: &source.File{Path: path, Text: text}, good: text}
	root, diags := parseText(path, text, s)
	for _, diag := range diags {
		f.problems = append(f.problems, f.problem(diag))
	}
	if !diags.HasErrors() {
		f.root = root
	} else if last != nil {
		f.root, f.good, f.edit = last.root, last.good, source.Between(last.good, text)
	}
	if p.files == nil {
		p.files = map[fileKey]*file{}
	}
	p.files[key] = f
	return f
}

// parseText takes a block of the wrong shape for a syntax error. A misspelt one hides what it was
// meant to say, and a plan without that could destroy everything.
func parseText(path, text string, s *shape) (*block, hcl.Diagnostics) {
	data := []byte(text)
	if strings.HasPrefix(text, "\uFEFF") {
		copy(data, "   ") // blanks keep the offsets true
	}
	var parsed *hcl.File
	var diags hcl.Diagnostics
	if strings.HasSuffix(path, ".json") {
		parsed, diags = bounded.ParseJSON(data, path)
	} else {
		parsed, diags = bounded.ParseConfig(data, path, hcl.InitialPos)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return s.decode(parsed.Body)
}

// locate returns where a range of the last good text stands today.
func (f *file) locate(r hcl.Range) source.Range {
	start, _ := f.edit.Move(r.Start.Byte)
	end, _ := f.edit.Move(r.End.Byte)
	size := len(f.now.Text)
	return source.Range{File: f.now, Start: min(start, size), End: min(max(start, end), size)}
}

func (f *file) problem(diag *hcl.Diagnostic) source.Problem {
	return source.Problem{Summary: diag.Summary, Detail: diag.Detail, Range: f.locate(*cmp.Or(diag.Subject, &hcl.Range{}))}
}

func errorAt(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}
}
