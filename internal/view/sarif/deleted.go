package sarif

import (
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// withDeleted returns a plan that reports a deleted block where it stood in the base, which is where a diff shows
// it. An editor knows that place from having seen the block go, and a command does not.
func withDeleted(p *plan.Plan) *plan.Plan {
	if p.Origin == nil || p.Source == nil {
		return p
	}
	placed := *p
	placed.Source = sinceBase{p.Source, p.Origin}
	return &placed
}

type sinceBase struct {
	source.Map
	origin plan.Origin
}

func (m sinceBase) Anchor(module addr.Module, name string) source.Range {
	if _, declared := m.Find(module, name); declared {
		return m.Map.Anchor(module, name)
	}
	if !module.IsRoot() {
		if _, called := m.Find(module.Parent(), module.Last().Call()); !called {
			return m.Anchor(module.Parent(), module.Last().Call())
		}
	}
	if base := m.origin.BaseSource(); base != nil {
		if gone, found := base.Find(module, name); found {
			return m.gap(module, gone, base)
		}
	}
	return m.Map.Anchor(module, name)
}

// gap returns the line after the nearest declaration that stood above a deleted one and is still in that file.
// If the file is gone too, it returns the base's own place.
func (m sinceBase) gap(module addr.Module, gone source.Declaration, base source.Map) source.Range {
	file := m.File(gone.Header.File.Path)
	if file == nil {
		return gone.Header
	}
	offset := 0
	for _, above := range slices.Backward(base.Declarations(file.Path)) {
		if kept, found := m.Find(module, above.Name); found && above.Whole.End <= gone.Whole.Start && kept.Whole.File == file {
			line, _, _ := strings.Cut(file.Text[kept.Whole.End:], "\n")
			offset = min(kept.Whole.End+len(line)+1, len(file.Text)-1)
			break
		}
	}
	_, start := file.Line(offset)
	return source.Range{File: file, Start: start, End: file.LineEnd(start)}
}
