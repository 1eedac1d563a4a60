package hint

import (
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// asSaved labels the hints of a saved plan in a stretch of a file. A declaration that was edited since
// keeps only the hint of its header, because its lines may no longer be those that were planned.
func (v *View) asSaved(hints []Hint, path string, from, to int) []Hint {
	if v.plan.Overlay == nil {
		return hints
	}
	for i := range hints {
		hints[i].Saved = true
	}
	for _, edit := range v.plan.Overlay.Edits {
		if at := edit.Whole; at.File == nil || at.File.Path != path || at.End < from || at.Start > to {
			continue
		}
		mark := Hint{At: edit.Header, Action: Update, Certainty: plan.Stale, Saved: true, edited: true}
		if edit.Removed {
			mark.label = fit(edit.Name + " removed")
		} else {
			mark.label = "edited"
			if i := slices.IndexFunc(hints, func(h Hint) bool { return h.At == edit.Header && !h.edited }); i >= 0 {
				mark.Action = hints[i].Action
				mark.label = hints[i].label + " (saved) · edited"
			}
			hints = slices.DeleteFunc(hints, func(h Hint) bool { return !h.edited && holds(edit.Whole, h.At.Start) && v.ownedBy(edit, h) })
		}
		hints = append(hints, mark)
	}
	return hints
}

// ownedBy tells a declaration's own hints from that of a deleted block which is anchored beside it.
func (v *View) ownedBy(edit plan.Edit, h Hint) bool {
	return h.At == edit.Header || !slices.ContainsFunc(v.deletedBlocks(h.At.File.Path), func(g *deletedBlock) bool { return g.at == h.At })
}

func (h Hint) savedLabel() string {
	if h.edited {
		return h.label + " since the plan was loaded"
	}
	if h.Certainty == plan.Stale {
		return h.label + " (saved, stale)"
	}
	return h.label + " (saved)"
}

// savedNote returns a sentence on where a hover or a finding comes from, if that is a saved plan.
func (v *View) savedNote(at source.Range) string {
	overlay := v.plan.Overlay
	if overlay == nil {
		return ""
	}
	note := "From the saved plan " + overlay.Name + "."
	if slices.ContainsFunc(overlay.Edits, func(e plan.Edit) bool { return e.Whole.File == at.File && holds(e.Whole, at.Start) }) {
		note += " This block was edited after it was loaded."
	}
	return note
}
