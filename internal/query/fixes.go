package query

import (
	"context"
	"errors"
	"slices"

	"planls/internal/explain/fix"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/view/render"
)

// ErrNotPlanned is the error of asking for an edit in a file whose present text no plan has.
var ErrNotPlanned = errors.New("planls renames only in the present text of a file that it plans")

// MayHaveFixes reports whether a data source lacks a result, or anything changes that a fix could spare. Only then is it
// worth planning the neighbours.
func (q *Query) MayHaveFixes() bool {
	if s := q.Snapshot(); s != nil && s.Fixer != nil && s.Fixer.LacksData() {
		return true
	}
	return slices.ContainsFunc(q.group.Parts, func(part project.Part) bool {
		p := part.Unit.Plan
		// What is created here may have been cut from another root.
		return p != nil && part.Snapshot.Fixer != nil && p.Counts.Delete+p.Counts.Replace+p.Counts.Update+p.Counts.Create > 0
	})
}

// fixer returns what proposes edits to the file in question, given its present text. The group must be
// that of project.Member.Neighbours.
func (q *Query) fixer(text string) (*fix.Shared, error) {
	s := q.Snapshot()
	if buffer, read := s.Buffer(q.path); !read || buffer.Text != text || s.Fixer == nil {
		if s != nil && s.NoRename != "" {
			return nil, errors.New(s.NoRename)
		}
		return nil, ErrNotPlanned
	}
	var units []fix.Unit
	for i, part := range q.group.Parts {
		u := fix.Unit{Name: part.Unit.Name, Reads: part.MayRead, Unchecked: part.Unit.NotPlanned}
		buffer, read := part.Snapshot.Buffer(q.path)
		u.Stateless = part.Snapshot != nil && part.Snapshot.Absent
		switch {
		case i > 0 && u.Stateless && !part.Listed:
			continue // it is a module of other units'
		case i > 0 && (part.Unit.Behind || read && buffer.Text != text):
			u.Unchecked = "it is still being planned"
		default:
			u.Fixer, u.Path = part.Snapshot.Fixer, buffer.Path
		}
		units = append(units, u)
	}
	if q.group.Incomplete != "" {
		units = append(units, fix.Unit{Name: "other units", Unchecked: q.group.Incomplete})
	}
	return fix.Across(units), nil
}

// Fixes returns those for a stretch of the file in question, given its present text. Their titles are printable.
func (q *Query) Fixes(ctx context.Context, text string, from, to int) []fix.Fix {
	fixer, err := q.fixer(text)
	if err != nil {
		return nil
	}
	fixes, _ := fixer.At(ctx, from, to) // the error is that of ctx
	for i := range fixes {
		fixes[i].Title = render.Printable(fixes[i].Title)
	}
	return fixes
}

// Renamable returns the name at an offset, which is the zero Range unless Rename takes it.
func (q *Query) Renamable(text string, offset int) (source.Range, error) {
	fixer, err := q.fixer(text)
	if err != nil {
		return source.Range{}, err
	}
	if at, ok := fixer.Renamable(offset); ok {
		return at, nil
	}
	return source.Range{}, nil
}

// Rename returns the edits that give the block at an offset another name in every unit. The warning, which is
// printable, names the units in which they could not be tried.
func (q *Query) Rename(ctx context.Context, text string, offset int, name string) (edits []fix.Edit, warning string, err error) {
	fixer, err := q.fixer(text)
	if err != nil {
		return nil, "", err
	}
	edits, err = fixer.Rename(ctx, offset, name)
	if units := fixer.Unchecked(edits); units != "" {
		warning = "the rename is not checked in " + render.Printable(units) +
			", for want of a plan without errors. Plan there before you apply."
	}
	return edits, warning, err
}
