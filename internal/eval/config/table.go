package config

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/sys/sum"
)

// A table is a long map that is written out as a local value, one item to a line. Parsing thousands
// of items on each key would be slow, so each is a row: a piece within its piece, whose ranges count
// from its own start. The syntax tree is the one that parsing the whole would give, but for those ranges.

// minTable is the length in bytes from which a map is cut into rows.
const minTable = 4096

// A Row is one item of a table. It is immutable, and shared by the versions of the table that have its text.
type Row struct {
	Key   addr.Key
	Value *Expr
	// Sum covers its text.
	Sum sum.Sum

	*piece
	item      hclsyntax.ObjectConsItem
	functions []string
	faults    hcl.Diagnostics
}

type table struct {
	name string // of the local value
	// rows are in source order, and starts holds their offsets in the piece.
	rows   []*Row
	starts []int

	index sync.Once
	byID  map[string]int
}

var (
	localsStart = regexp.MustCompile(`^locals[ \t]*\{[ \t]*\r?\n`)
	tableStart  = regexp.MustCompile(`^([A-Za-z_][\w-]*)[ \t]*=[ \t]*\{[ \t]*\r?\n`)
)

// parseTables returns the body of a long locals block, whose arguments it parses one by one. It
// returns nil for any other piece and for any fault, which parsing the whole will then name. It takes
// rows over from the earlier pieces.
func (p *piece) parseTables(earlier []placedPiece) *hclsyntax.Body {
	header := localsStart.FindString(p.text[:min(len(p.text), 64)])
	end, closed := closingBrace(p.text)
	if header == "" || p.inStack || len(p.text) < minTable || !closed {
		return nil
	}
	if !utf8.ValidString(p.text) {
		return nil // HCL may take a broken character, and the newline after it, for part of a name
	}
	at := cursor{piece: p, pos: hcl.InitialPos}
	open := strings.IndexByte(header, '{')
	block := &hclsyntax.Block{Type: "locals", TypeRange: at.span(0, len("locals")), OpenBraceRange: at.span(open, open+1)}
	attrs := hclsyntax.Attributes{}
	var tables []*table
	for _, s := range splitInside(p.text, len(header), end) {
		attr, t := at.table(s, earlier)
		if t != nil {
			tables = append(tables, t)
		} else {
			attr = at.argument(s)
		}
		if attr == nil || attrs[attr.Name] != nil {
			return nil
		}
		attrs[attr.Name] = attr
	}
	block.CloseBraceRange = at.span(end, end+1)
	block.Body = &hclsyntax.Body{Attributes: attrs, SrcRange: hcl.RangeBetween(block.OpenBraceRange, block.CloseBraceRange)}
	p.tables = tables
	return &hclsyntax.Body{Blocks: hclsyntax.Blocks{block}, SrcRange: block.Range()}
}

// closingBrace returns the offset of the brace that text ends in, if that has a line to itself.
func closingBrace(text string) (int, bool) {
	inside, closed := strings.CutSuffix(strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r"), "}")
	return len(inside), closed && strings.HasSuffix(strings.TrimRight(inside, " \t"), "\n")
}

// A cursor gives the positions of offsets in a piece, which must be asked for in order.
type cursor struct {
	*piece
	pos hcl.Pos
}

func (c *cursor) seek(offset int) hcl.Pos {
	c.pos.Line += strings.Count(c.text[c.pos.Byte:offset], "\n")
	c.pos.Byte = offset
	c.pos.Column = offset - strings.LastIndexByte(c.text[:offset], '\n')
	return c.pos
}

func (c *cursor) span(start, end int) hcl.Range {
	return hcl.Range{Filename: c.id, Start: c.seek(start), End: c.seek(end)}
}

// argument returns nil unless a span is one argument.
func (c *cursor) argument(s span) *hclsyntax.Attribute {
	file, diags := bounded.ParseConfig([]byte(c.text[s.start:s.end]), c.id, c.seek(s.start))
	if body, _ := file.Body.(*hclsyntax.Body); len(diags) == 0 && len(body.Blocks) == 0 && len(body.Attributes) == 1 {
		for _, attr := range body.Attributes {
			bounded.Backdate(attr, c.dialect)
			return attr
		}
	}
	return nil
}

// table returns nil unless a span is an argument whose value is a table.
func (c *cursor) table(s span, earlier []placedPiece) (*hclsyntax.Attribute, *table) {
	text := c.text[s.start:s.end]
	end, closed := closingBrace(text)
	match := tableStart.FindStringSubmatch(text[:min(len(text), 256)])
	if len(text) < minTable || !closed || match == nil {
		return nil, nil
	}
	t := &table{name: match[1]}
	if !t.fill(c.text, splitInside(c.text, s.start+len(match[0]), s.start+end), unusedRows(earlier, t.name), c.dialect) {
		return nil, nil
	}
	equals, open := s.start+strings.IndexByte(text, '='), s.start+strings.IndexByte(text, '{')
	attr := &hclsyntax.Attribute{Name: t.name, NameRange: c.span(s.start, s.start+len(t.name)), EqualsRange: c.span(equals, equals+1)}
	object := &hclsyntax.ObjectConsExpr{OpenRange: c.span(open, open+1), Items: make([]hclsyntax.ObjectConsItem, len(t.rows))}
	for i, row := range t.rows {
		object.Items[i] = row.item
	}
	object.SrcRange = hcl.RangeBetween(object.OpenRange, c.span(s.start+end, s.start+end+1))
	attr.Expr = object
	attr.SrcRange = hcl.RangeBetween(attr.NameRange, object.SrcRange)
	return attr, t
}

// splitInside finds the items between two offsets.
func splitInside(text string, from, to int) []span {
	spans, _ := splitFrom(text[:to], from, func(int) bool { return false })
	return spans
}

func unusedRows(earlier []placedPiece, name string) map[string]*Row {
	for _, p := range earlier {
		if t := p.table(name); t != nil {
			rows := make(map[string]*Row, len(t.rows))
			for _, row := range t.rows {
				rows[row.text] = row
			}
			return rows
		}
	}
	return nil
}

// fill reports whether all the spans are rows.
func (t *table) fill(text string, spans []span, unused map[string]*Row, d dialect.Dialect) bool {
	t.rows = make([]*Row, len(spans))
	t.starts = make([]int, len(spans))
	for i, s := range spans {
		content := text[s.start:s.end]
		row := unused[content]
		delete(unused, content)
		if row == nil {
			row = parseRow(content, d)
		}
		t.rows[i], t.starts[i] = row, s.start
		if row == nil {
			return false
		}
	}
	return len(spans) > 0
}

// parseRow returns nil unless the text is one item with a literal key.
func parseRow(text string, d dialect.Dialect) *Row {
	p := newPiece(text)
	expr, diags := bounded.ParseExpression([]byte("{"+text+"\n}"), p.id, hcl.Pos{Line: 1, Byte: -1})
	object, ok := expr.(*hclsyntax.ObjectConsExpr)
	if len(diags) > 0 || !ok || len(object.Items) != 1 {
		return nil
	}
	bounded.Backdate(object, d)
	item := object.Items[0]
	key := literalKey(hcl.KeyValuePair{Key: item.KeyExpr})
	if key == "" || len(item.KeyExpr.Variables()) > 0 {
		return nil
	}
	refs, faults := refsOf(item.ValueExpr, nil)
	return &Row{
		Key: addr.NameKey(key), Value: &Expr{item.ValueExpr, refs}, Sum: sum.Of(text), piece: p, item: item,
		functions: functionsOf([]member{{exprs: []scopedExpr{{expr: item.ValueExpr}}}}), faults: faults,
	}
}

func (p *piece) table(name string) *table {
	if i := slices.IndexFunc(p.tables, func(t *table) bool { return t.name == name }); i >= 0 {
		return p.tables[i]
	}
	return nil
}

// offsetOf returns where in the piece the ranges that carry an id count from.
func (p *piece) offsetOf(id string) int {
	if id == p.id {
		return 0
	}
	for _, t := range p.tables {
		t.index.Do(func() {
			t.byID = make(map[string]int, len(t.rows))
			for i, row := range t.rows {
				t.byID[row.id] = t.starts[i]
			}
		})
		if start, ok := t.byID[id]; ok {
			return start
		}
	}
	return 0
}

// tableValue reads a local value that is a table, from what its rows know of themselves.
func (d *decoder) tableValue(l *Local, t *table) {
	l.Value = &Expr{Expression: d.local.Expr}
	for _, row := range t.rows {
		d.report(row.faults...)
		for _, ref := range row.Value.Refs {
			d.use(ref, reach{})
		}
		l.Value.Refs = append(l.Value.Refs, row.Value.Refs...)
		l.Functions = append(l.Functions, row.functions...)
	}
	slices.Sort(l.Functions)
	l.Functions = slices.Compact(l.Functions)
	// Of items with one key, the last counts but all are evaluated, so such a map is left whole.
	rows := slices.SortedFunc(slices.Values(t.rows), func(a, b *Row) int { return strings.Compare(a.Key.Name, b.Key.Name) })
	rows = slices.CompactFunc(rows, func(a, b *Row) bool { return a.Key == b.Key })
	if len(rows) == len(t.rows) {
		l.Rows = rows
	}
}
