package config

// This file opens up the syntax of declarations, for explaining and editing them.

import (
	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// RefsOf lists the well-formed references in an expression, other than to the given names.
func RefsOf(expr hcl.Expression, bound []string) []*Ref {
	refs, _ := refsOf(expr, bound)
	return refs
}

// RefOf returns the reference that a traversal makes, or nil if it is malformed.
func RefOf(traversal hcl.Traversal) *Ref {
	ref, _ := parseRef(traversal)
	return ref
}

// Bodies returns the Layers of a declaration's block. A local value has none.
func (m *Module) Bodies(name string) []hcl.Body {
	e := m.entry(name)
	if e.block == nil || e.block.local != nil {
		return nil
	}
	return Layers(e.block.Body)
}

// Layers returns a body as it is written after those of its overrides, so that the first to have a name decides it.
func Layers(body hcl.Body) []hcl.Body {
	if merged, ok := body.(mergedBody); ok {
		return append([]hcl.Body{merged.override}, Layers(merged.base)...)
	}
	return []hcl.Body{body}
}

// Locate returns where a range of one of a module's declarations stands, or the zero Range.
func (c *Config) Locate(module addr.Module, name string, r hcl.Range) source.Range {
	l, ok := c.holder(module, name, r)
	if !ok {
		return source.Range{}
	}
	at, _ := l.file.locate(l.at, r)
	return at
}

// Slicer returns what gives the text of such a range, and of the others in its block.
func (c *Config) Slicer(module addr.Module, name string, r hcl.Range) (slice func(hcl.Range) string, ok bool) {
	l, ok := c.holder(module, name, r)
	return func(r hcl.Range) string { return l.at.text[l.at.offsetOf(r.Filename):][r.Start.Byte:r.End.Byte] }, ok
}

// holder finds the piece of a range. The declaration's name spares it an index of all pieces.
func (c *Config) holder(module addr.Module, name string, r hcl.Range) (pieceLocation, bool) {
	if t := c.Root.Find(module); t != nil && t.Module != nil {
		if e := t.Module.entry(name); e.file != nil && (e.at.id == r.Filename || e.at.offsetOf(r.Filename) > 0) {
			return pieceLocation{e.file, e.at}, true
		}
	}
	for _, f := range c.places.files {
		if len(f.placed) > 0 && f.placed[0].id == r.Filename { // a var file is one piece
			return pieceLocation{f, f.placed[0]}, true
		}
	}
	return c.places.piece(r.Filename)
}

// NameRange returns the variable's name in a var file.
func (g *Given) NameRange() hcl.Range { return g.nameRange }

// Fork returns a loader that starts from what this one has parsed, and goes its own way.
func (l *Loader) Fork() *Loader { return new(*l) }
