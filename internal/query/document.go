package query

import (
	"fmt"
	"io"
	"strings"
	"time"

	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// PlanText returns what `planls plan -no-color` would print of the unit in view, then its problems.
func (q *Query) PlanText() (string, error) {
	s := q.Snapshot()
	var text strings.Builder
	if s.Plan != nil {
		if err := Write(&text, s.Plan, "", "", render.Options{}); err != nil {
			return "", err
		}
	}
	err := render.Problems(&text, q.dir(), s.Printed, render.Options{})
	return text.String(), err
}

// mayLack goes before the reason why a plan may not be whole.
const mayLack = "There may be more changes:"

// Markdown refuses where there is no plan, rather than give text to paste that looks like one.
func (q *Query) Markdown() (string, error) {
	var text strings.Builder
	var err error
	switch {
	case !q.isAlone():
		err = render.Units(&text, q.shownUnits(), Markdown, render.Options{})
	case q.first().Plan == nil:
		err = fmt.Errorf("there is no plan: %s", q.Summary())
	default:
		err = Write(&text, shownPlan(q.group.Parts[0]), q.first().ID, Markdown, render.Options{})
	}
	if lack := q.lack(); lack != "" {
		fmt.Fprintf(&text, "\n**%s** %s.\n", mayLack, render.EscapeMarkdown(lack))
	}
	return text.String(), err
}

// A Document is the whole plan in the clear format, with what is needed to colour and link it.
type Document struct {
	Text  string
	Spans []Span
}

// A Span lies within one line. Its style may also be "replaced".
type Span struct {
	render.Span
	// At is set where the span names a block or a problem.
	At source.Range
}

// Document returns the whole plan.
func (q *Query) Document() (Document, error) {
	var painted strings.Builder
	if err := q.paint(&painted); err != nil {
		return Document{}, err
	}
	text, spans := render.Unpaint(strings.TrimRight(painted.String(), "\n") + "\n")
	doc, named := Document{Text: text}, q.placesByName()
	for _, span := range spans {
		title, _, _ := strings.Cut(text[span.Start:span.End], " ×")
		if title == "-/+ replace" || title == "+/- replace" {
			span.Style = "replaced" // a terminal has one red for both, but hints do not
		}
		doc.Spans = append(doc.Spans, Span{span, named[title]})
	}
	return doc, nil
}

func (q *Query) paint(w io.Writer) error {
	colors, first := render.Options{Color: true, Unfold: true}, q.first()
	if lack := q.lack(); lack != "" {
		fmt.Fprintln(w, render.Caption(mayLack+" "+lack, colors))
	}
	if !q.isAlone() {
		units := render.Counted(q.shownUnits())
		if err := render.Units(w, q.shownUnits(), Clear, colors); err != nil {
			return err
		}
		fmt.Fprintln(w)
		return render.UnitProblems(w, q.dir(), units, colors)
	}
	status := q.Status(time.Now())
	fmt.Fprint(w, render.Caption(status.Name+" · "+status.Target, colors)+"\n\n")
	if first.Plan != nil {
		if err := render.Clear(w, shownPlan(q.group.Parts[0]), colors); err != nil {
			return err
		}
		fmt.Fprintln(w)
	} else if len(first.Problems) == 0 {
		fmt.Fprintln(w, status.Summary)
	}
	return render.Problems(w, q.dir(), first.Problems, colors)
}

// placesByName returns the place of each thing that the document can name: an instance, a block
// whose instances change alike, or a problem. A name that units have in different places has none.
func (q *Query) placesByName() map[string]source.Range {
	named := map[string]source.Range{}
	name := func(text string, at source.Range) {
		other, taken := named[text]
		switch {
		case !taken:
			named[text] = at
		case other.File != nil && (at.File == nil || at.File.Path != other.File.Path):
			named[text] = source.Range{}
		}
	}
	for _, e := range hint.Leaves(q.Tree()) {
		if e.Change != nil {
			name(render.Name(e.Change, q.partOf(e).Unit.Plan.Secrets), e.At)
			name(e.Change.Addr.Block().String(), e.At)
		}
	}
	for _, u := range q.group.Units() {
		for _, problem := range u.Problems {
			if problem.Range.File != nil {
				name(render.Place(q.dir(), problem.Range)+":", problem.Range)
			}
		}
	}
	return named
}
