package query

import (
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"planls/internal/unit"
	"planls/internal/view/render"
)

// maxLens is the length up to which a summary fits, with the lens beside it, in half of a window.
const maxLens = 56

// A Lens is a line above a file, with the command that a click on it runs. With none, that shows the plan's text.
type Lens struct {
	unit.Offer
	// Tooltip is the whole of a title that has been shortened.
	Tooltip string
}

// Lenses returns the summary of the plan, and beside it the age of its state. Ages is as in unit.Caption.
func (q *Query) Lenses(now time.Time) (lenses []Lens, ages bool) {
	s := q.Snapshot()
	switch {
	case s == nil:
		return nil, false
	case !q.isAlone() && s.Untrusted == "":
		units := q.shownUnits()
		lenses = append(lenses, q.summaryLens("", render.UnitsSummary(units), render.UnitsBrief(units)))
	case q.first().Plan != nil:
		shown := shownPlan(q.group.Parts[0])
		lenses = append(lenses, q.summaryLens(q.rootLabel(), render.PlanSummary(shown), render.Brief(shown)))
	}
	caption := s.Details.Caption(now)
	if caption.Lens.Title != "" {
		lenses = append(lenses, q.targetLens(caption))
	}
	return lenses, caption.Ages
}

// summaryLens takes the first form that fits. None leaves out the worst change, or a doubt.
func (q *Query) summaryLens(label, summary, brief string) Lens {
	whole := label + q.qualified(summary)
	if fits(whole) {
		return Lens{Offer: unit.Offer{Title: whole}}
	}
	title := label + q.qualified(worstOf(summary))
	// The brief form does not say that a plan is not planls's own.
	if p := q.first().Plan; !fits(title) && (p == nil || p.Saved == nil) {
		title = label + q.qualified(brief)
	}
	return Lens{Offer: unit.Offer{Title: title}, Tooltip: whole}
}

func fits(title string) bool { return utf8.RuneCountInString(title) <= maxLens }

// worstOf keeps the first two counts of a summary, with all that qualifies them.
func worstOf(summary string) string {
	parts := strings.Split(summary, " · ")
	head, _, _ := strings.Cut(parts[0], " (") // which lists units
	if counts := strings.Split(head, ", "); len(counts) > 2 {
		head = counts[0] + ", " + counts[1] + " …"
	}
	parts[0] = head
	return strings.Join(parts, " · ")
}

func (q *Query) targetLens(caption unit.Caption) Lens {
	lens, label := Lens{Offer: caption.Lens}, ""
	if lens.Command == unit.CommandReload {
		lens.Tooltip, label = lens.Title, caption.Label
		lens.Title = strings.TrimPrefix(lens.Title, caption.Target+" · ")
	}
	if !q.isAlone() {
		label = q.first().Name
	}
	if label != "" {
		lens.Title = label + ": " + lens.Title
	}
	return lens
}

// rootLabel names the root for a file that is not in its folder.
func (q *Query) rootLabel() string {
	if filepath.Dir(q.pathIn(q.group.Parts[0])) == q.dir() {
		return ""
	}
	return q.folderName() + ": "
}
