package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"planls/internal/explain/fix"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/vfs"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// maxFixed is how many blocks a session looks for fixes of, in one answer. Each fix costs a plan of every unit that it reaches.
const maxFixed = 8

// A Proposal is a fix in the form that a program with no buffers can make.
type Proposal struct {
	Title     string
	Preferred bool
	// Edits are to be made in order. There are none if they would quote a secret.
	Edits []Replacement
}

// A Replacement puts one text in place of another, which by then occurs exactly once in its file.
type Replacement struct {
	// File is a path from the session's Top.
	File, Old, New string
}

// Proposals are some fixes, with notes on what they leave out.
type Proposals struct {
	Fixes []Proposal
	Notes []string
}

// Fixes returns those for the changes at or within an address or, given none, for what the work destroys or replaces.
func (s *Session) Fixes(ctx context.Context, q Question, address string) (Proposals, error) {
	if address != "" {
		if err := CheckAddress(address); err != nil {
			return Proposals{}, err
		}
	}
	return inTurn(ctx, s, func() (Proposals, error) {
		found, err := s.survey(ctx, q)
		if err != nil {
			return Proposals{}, err
		}
		places := s.placesToFix(found, address)
		fixes, err := s.propose(ctx, places[:min(len(places), maxFixed)], found.buffers)
		return Proposals{fixes, notesOnFixes(fixes, len(places), address)}, err
	})
}

// notesOnFixes is given the number of places that there were to fix.
func notesOnFixes(fixes []Proposal, places int, address string) (notes []string) {
	for _, p := range fixes {
		if len(p.Edits) == 0 {
			notes = append(notes, fmt.Sprintf("The edits of %q would quote a sensitive value, and are left out.", p.Title))
		}
	}
	switch {
	case places > maxFixed:
		notes = append(notes, fmt.Sprintf("%d more blocks were not looked at. Ask for each by its address.", places-maxFixed))
	case places == 0 && address != "":
		notes = append(notes, "No plan has a change at "+render.Printable(address)+".")
	}
	return notes
}

// placesToFix returns one change for each place in the source.
func (s *Session) placesToFix(found *survey, address string) []leaf {
	leaves, pending := s.leavesOf(found.shown)
	if address != "" {
		leaves = append(leaves, pending...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(leaves, func(l leaf) bool {
		rest, isWithin := strings.CutPrefix(l.ID, address)
		isWanted := isWithin && (rest == "" || rest[0] == '.' || rest[0] == '[')
		if address == "" {
			isWanted = l.Action == hint.Destroy || l.Action == hint.Replace
		}
		if !isWanted || l.At.File == nil || seen[s.place(l.At)] {
			return true
		}
		seen[s.place(l.At)] = true
		return false
	})
}

// propose does as an editor would: it opens each file, and asks for the fixes at each place.
func (s *Session) propose(ctx context.Context, places []leaf, buffers *vfs.Buffers) (proposals []Proposal, err error) {
	for _, l := range places {
		if _, proposed := l.part.Snapshot.Buffer(l.part.Snapshot.EditorPath(l.At.File.Path)); !proposed {
			buffers = buffers.With(l.At.File.Path, vfs.Buffer{Real: vfs.Real(l.At.File.Path), Text: l.At.File.Text, Unmodified: true})
		}
	}
	s.project.Resume(buffers, 0)
	for _, l := range places {
		viewed := s.project.View(l.part.Member.ID(), nil)
		group := viewed.Neighbours(ctx)
		fixes := s.cache.Of(group, l.part.Snapshot.EditorPath(l.At.File.Path)).Fixes(ctx, l.At.File.Text, l.At.Start, l.At.End)
		viewed.Leave(false)
		for _, f := range fixes {
			next := s.proposalOf(f, group)
			isSame := func(p Proposal) bool { return p.Title == next.Title && slices.Equal(p.Edits, next.Edits) }
			if !slices.ContainsFunc(proposals, isSame) {
				proposals = append(proposals, next)
			}
		}
	}
	return proposals, ctx.Err()
}

func (s *Session) proposalOf(f fix.Fix, group project.Group) Proposal {
	p := Proposal{Title: f.Title, Preferred: f.Preferred}
	texts := map[*source.File]string{}
	// From the last to the first, no edit moves those that are still to come.
	for _, e := range slices.Backward(f.Edits) {
		if _, begun := texts[e.File]; !begun {
			texts[e.File] = e.File.Text
		}
		text := texts[e.File]
		from, to := uniqueAround(text, e.Start, e.End)
		next := Replacement{File: s.relative(e.File.Path), Old: text[from:to], New: text[from:e.Start] + e.Text + text[e.End:to]}
		if revealsSecret(group, next.Old) || revealsSecret(group, next.New) {
			return Proposal{Title: f.Title, Preferred: f.Preferred}
		}
		p.Edits, texts[e.File] = append(p.Edits, next), text[:e.Start]+e.Text+text[e.End:]
	}
	return p
}

// uniqueAround widens a stretch by whole lines until its text occurs nowhere else, and is more than white space.
func uniqueAround(text string, from, to int) (int, int) {
	for from > 0 || to < len(text) {
		stretch := text[from:to]
		if strings.TrimSpace(stretch) != "" && strings.Index(text, stretch) == strings.LastIndex(text, stretch) {
			break
		}
		if from > 0 {
			from = strings.LastIndexByte(text[:from-1], '\n') + 1
		} else if next := strings.IndexByte(text[to:], '\n'); next >= 0 {
			to += next + 1
		} else {
			to = len(text)
		}
	}
	return from, to
}

func revealsSecret(group project.Group, text string) bool {
	return slices.ContainsFunc(group.Parts, func(part project.Part) bool {
		return part.Unit.Plan != nil && part.Unit.Plan.Secrets.InSource().RevealedBy(text)
	})
}
