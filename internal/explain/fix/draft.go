package fix

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// An Edit puts a text in place of a range.
type Edit struct {
	source.Range
	Text string
}

// Apply returns the new text of each file, by path. The edits are in order and do not overlap.
func Apply(edits []Edit) map[string]string {
	texts := map[string]string{}
	for file, edits := range byFile(edits) {
		texts[file.Path] = splice(source.Range{File: file, End: len(file.Text)}, edits)
	}
	return texts
}

// byFile yields each run of edits to one file.
func byFile(edits []Edit) iter.Seq2[*source.File, []Edit] {
	return func(yield func(*source.File, []Edit) bool) {
		for rest := edits; len(rest) > 0; {
			file := rest[0].File
			n := span(rest, func(e Edit) bool { return e.File == file })
			if !yield(file, rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

// span counts the edits at the start of a list that meet a condition.
func span(edits []Edit, holds func(Edit) bool) int {
	n := 0
	for n < len(edits) && holds(edits[n]) {
		n++
	}
	return n
}

// splice returns the text of a range with the edits within it.
func splice(r source.Range, edits []Edit) string {
	var out strings.Builder
	for _, e := range edits {
		out.WriteString(r.File.Text[r.Start:e.Start] + e.Text)
		r.Start = e.End
	}
	return out.String() + r.File.Text[r.Start:r.End]
}

// A syntax is a file in the native syntax, parsed whole, so that its ranges count from its start.
type syntax struct {
	*source.File
	body *hclsyntax.Body
}

// parse returns nil for a file that is JSON, has a syntax error or is not the user's to edit.
func (f *Fixer) parse(file *source.File) *syntax {
	if file == nil || filepath.Ext(file.Path) == ".json" || f.isInstalled(file.Path) {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s, known := f.parsed[file]
	if !known {
		if parsed, diags := bounded.ParseConfig([]byte(file.Text), file.Path, hcl.InitialPos); !diags.HasErrors() {
			body, _ := parsed.Body.(*hclsyntax.Body)
			s = &syntax{file, body}
		}
		f.parsed[file] = s
	}
	return s
}

// files returns those of a module that can be edited.
func (f *Fixer) files(module addr.Module) []*syntax {
	var all []*syntax
	for _, path := range f.Config.ModuleAt(module).Paths() {
		if s := f.parse(f.Config.Source.File(path)); s != nil {
			all = append(all, s)
		}
	}
	return all
}

// block returns a declaration's block, or nil if it cannot be edited.
func (f *Fixer) block(module addr.Module, name string) (*syntax, *hclsyntax.Block) {
	decl, _ := f.Config.Source.Find(module, name)
	if s := f.parse(decl.Header.File); s != nil {
		return s, s.blockAt(decl.Header.Start)
	}
	return nil, nil
}

func (s *syntax) blockAt(offset int) *hclsyntax.Block {
	for _, b := range s.body.Blocks {
		if b.Range().ContainsOffset(offset) {
			return b
		}
	}
	return nil
}

func (s *syntax) text(r hcl.Range) string { return s.Text[r.Start.Byte:r.End.Byte] }

// nameOf returns the name by which references know a top-level block, or nothing if they cannot.
func nameOf(b *hclsyntax.Block) string {
	switch {
	case b.Type == "resource" && len(b.Labels) == 2:
		return strings.Join(b.Labels, ".")
	case (b.Type == "data" || b.Type == "ephemeral") && len(b.Labels) == 2, b.Type == "module" && len(b.Labels) == 1:
		return b.Type + "." + strings.Join(b.Labels, ".")
	default:
		return ""
	}
}

// A draft is edits that are being collected.
type draft struct {
	*Fixer
	edits []Edit
	// failed says that a part could not be written, which spoils the whole.
	failed bool
}

func (f *Fixer) draft() *draft { return &draft{Fixer: f} }

func (d *draft) clone() *draft { return &draft{d.Fixer, slices.Clone(d.edits), d.failed} }

// splice takes a text with plain line feeds, and gives it the file's own line endings.
func (d *draft) splice(s *syntax, start, end int, text string) {
	if first := s.LineEnd(0); strings.HasPrefix(s.Text[first:], "\r\n") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	d.edits = append(d.edits, Edit{source.Range{File: s.File, Start: start, End: end}, text})
}

func (d *draft) replace(s *syntax, r hcl.Range, text string) {
	d.splice(s, r.Start.Byte, r.End.Byte, text)
}

func (d *draft) insert(s *syntax, at int, text string) { d.splice(s, at, at, text) }

// remove takes out the lines of a range.
func (d *draft) remove(s *syntax, r hcl.Range) {
	_, start := s.Line(r.Start.Byte)
	if strings.TrimSpace(s.Text[start:r.Start.Byte]) != "" {
		d.replace(s, r, "")
		return
	}
	end := len(s.Text)
	if n := strings.IndexByte(s.Text[r.End.Byte:], '\n'); n >= 0 {
		end = r.End.Byte + n + 1
	}
	d.splice(s, start, end, "")
}

// spotFor returns where a module gets new top-level blocks: after the named declaration or where it
// stood, and otherwise at the end of a file. It returns nil if the module has no file to take them.
func (f *Fixer) spotFor(module addr.Module, near string) (s *syntax, at int) {
	files := slices.DeleteFunc(f.files(module), func(s *syntax) bool {
		name := strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
		return name == "override" || strings.HasSuffix(name, "_override")
	})
	if len(files) == 0 {
		return nil, 0
	}
	anchor := f.Config.Source.Anchor(module, near)
	i := slices.IndexFunc(files, func(s *syntax) bool { return s.File == anchor.File })
	s = files[max(i, 0)]
	at = len(strings.TrimRight(s.Text, "\r\n"))
	if b := s.blockAt(anchor.Start); i >= 0 && b != nil && nameOf(b) == near {
		at = s.afterLine(b.Range().End.Byte)
	} else if i >= 0 && anchor.Start > 0 {
		for _, b := range s.body.Blocks {
			if b.Range().Start.Byte < anchor.Start {
				at = s.afterLine(b.Range().End.Byte)
			}
		}
	}
	return s, at
}

// addBlocks puts top-level blocks into a module, near a declaration.
func (d *draft) addBlocks(module addr.Module, near string, blocks ...string) {
	s, at := d.spotFor(module, near)
	if s == nil {
		d.failed = true
		return
	}
	text := strings.Join(blocks, "\n\n")
	if at > 0 {
		text = "\n\n" + text
	}
	// What follows needs the end of a line and, if it is more than that, a blank one.
	if rest := strings.ReplaceAll(s.Text[at:min(at+4, len(s.Text))], "\r", ""); rest != "\n" && !strings.HasPrefix(rest, "\n\n") {
		text += "\n"
	}
	d.insert(s, at, text)
}

// afterLine returns the end of the line that holds an offset, unless a comment may run on from there.
func (s *syntax) afterLine(offset int) int {
	if end := s.LineEnd(offset); !strings.Contains(s.Text[offset:end], "/*") {
		return end
	}
	return len(strings.TrimRight(s.Text, "\r\n"))
}

// addToBlock puts lines at the end of a block, and opens a block that is written on one line.
func (d *draft) addToBlock(s *syntax, b *hclsyntax.Block, lines string, apart bool) {
	outer := s.indentOf(b.TypeRange.Start.Byte)
	inner := outer + "  "
	lines = inner + strings.ReplaceAll(lines, "\n", "\n"+inner) + "\n"
	open, end := b.OpenBraceRange.End.Byte, b.CloseBraceRange.Start.Byte
	content := strings.TrimSpace(s.Text[open:end])
	if apart && content != "" {
		lines = "\n" + lines
	}
	if _, start := s.Line(end); start > open && strings.TrimSpace(s.Text[start:end]) == "" {
		d.insert(s, start, lines)
		return
	}
	if content != "" {
		lines = inner + content + "\n" + lines
	}
	d.splice(s, open, end, "\n"+lines+outer)
}

func (s *syntax) indentOf(offset int) string {
	_, start := s.Line(offset)
	line := s.Text[start:offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// finish returns the edits in order, or nothing if the draft is spoiled. A block that `terraform fmt`
// left alone before is formatted again, since an edit can upset the alignment of its neighbours.
func (d *draft) finish() []Edit {
	rest := slices.Clone(d.edits)
	slices.SortStableFunc(rest, func(a, b Edit) int {
		return cmp.Or(strings.Compare(a.File.Path, b.File.Path), a.Start-b.Start, a.End-b.End)
	})
	rest = slices.Compact(rest)
	for i := 1; i < len(rest); i++ {
		d.failed = d.failed || rest[i].File == rest[i-1].File && rest[i].Start < rest[i-1].End
	}
	if d.failed {
		return nil
	}
	var edits []Edit
	for len(rest) > 0 {
		whole := d.parse(rest[0].File).around(rest[0].Start)
		n := span(rest, func(e Edit) bool { return e.File == whole.File && e.Start < whole.End && e.End <= whole.End })
		if n == 0 {
			edits, rest = append(edits, rest[0]), rest[1:]
			continue
		}
		edits, rest = append(edits, formatted(whole, rest[:n])...), rest[n:]
	}
	return edits
}

// around returns the top-level block that holds an offset, or all of a var file.
func (s *syntax) around(offset int) source.Range {
	if b := s.blockAt(offset); b != nil {
		return source.Range{File: s.File, Start: b.Range().Start.Byte, End: b.Range().End.Byte}
	}
	if len(s.body.Attributes) > 0 {
		return source.Range{File: s.File, End: len(s.Text)}
	}
	return source.Range{}
}

func formatted(whole source.Range, edits []Edit) []Edit {
	format := func(text string) string { return string(hclwrite.Format([]byte(text))) }
	before, after := splice(whole, nil), splice(whole, edits)
	tidy := format(after)
	if tidy == after || format(before) != before {
		return edits
	}
	// Whole lines, so that the edit splits neither a character nor a line ending.
	e := source.Between(before, tidy)
	start := strings.LastIndexByte(before[:e.Start], '\n') + 1
	tail := len(before) - e.OldEnd
	if n := strings.IndexByte(before[e.OldEnd:], '\n'); n >= 0 {
		tail -= n + 1
	} else {
		tail = 0
	}
	return []Edit{{source.Range{File: whole.File, Start: whole.Start + start, End: whole.End - tail}, tidy[start : len(tidy)-tail]}}
}
