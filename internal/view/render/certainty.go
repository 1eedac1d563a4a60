package render

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
)

// inDoubt reports whether the real CLI's plan could differ for a reason that planls knows of.
func inDoubt(p *plan.Plan) bool {
	return p.Stale || len(p.Gaps)+len(p.Caveats) > 0 || p.Counts.Assumed > 0 || p.Counts.Deferred > 0 ||
		p.Preview != nil && p.Saved.Incomplete
}

// Doubts returns a masked sentence or two on each thing that makes a plan less than certain.
func Doubts(p *plan.Plan) []string {
	notes := slices.Concat(p.Caveats, migrationNotes(p))
	if p.Overlay != nil {
		notes = append(notes, overlayNote(p.Overlay))
	}
	if p.Preview != nil {
		notes = append(notes, previewDoubts(p)...)
	} else if p.Stale {
		notes = append(notes, "Stale: some source is broken just now, and its last good result stands in.")
	}
	resting := map[string][]string{} // by a gap's subject, the blocks and outputs that rest on it
	rest := func(name string, gaps []plan.Gap) {
		for _, gap := range gaps {
			if names := resting[gap.Subject]; name != gap.Subject && (len(names) == 0 || names[len(names)-1] != name) {
				resting[gap.Subject] = append(names, name)
			}
		}
	}
	var maybes, deferrals []string
	for _, r := range p.Resources {
		name := r.Block.String()
		rest(name, r.Gaps)
		for _, c := range r.Changes {
			rest(name, c.Gaps)
			if c.Maybe || c.MayReplace {
				maybes = append(maybes, fmt.Sprintf("%s: %s", Verdict(c), objectName(c)))
			}
		}
		if r.Incomplete {
			maybes = append(maybes, "? may have other instances: "+name)
		}
		if r.Deferred != "" && len(r.DeferredChanges) == 0 { // a stack's are listed with its components
			deferrals = append(deferrals, fmt.Sprintf("Deferred: %s: %s", name, sentence(r.Deferred)))
		}
	}
	for _, o := range p.Outputs {
		rest("output."+o.Name, o.Gaps)
	}
	for _, gap := range p.Gaps {
		note := "Assumed: " + sentence(gap.String())
		if names := resting[gap.Subject]; len(names) > 0 && !gap.IsAssumedState() { // on which all rests
			note += " This affects " + some(names, 5) + "."
		}
		notes = append(notes, strings.TrimSpace(note+" "+gap.Remedy))
	}
	notes = slices.Concat(notes, maybes, deferrals)
	if pending := p.PendingChanges(); len(pending) > 0 {
		names := make([]string, len(pending))
		for i, c := range pending {
			names[i] = objectName(c)
		}
		notes = append(notes, "Pending, as the base would do the same: "+some(names, 5)+".")
	}
	if p.Counts.StoredData > 0 {
		notes = append(notes, "Uses "+storedData(p.Counts.StoredData, p.Verified)+".")
	}
	for i, note := range notes {
		notes[i] = p.Secrets.Mask(note)
	}
	return notes
}

func overlayNote(o *plan.Overlay) string {
	note := "This is the saved plan " + o.Name + ", not a plan of the source as it is now."
	if len(o.Edits) == 0 {
		return note
	}
	names := make([]string, len(o.Edits))
	for i, edit := range o.Edits {
		names[i] = edit.Name
	}
	return note + " Edited since it was loaded: " + some(names, 5) + "."
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// some lists at most limit names, and counts the rest.
func some(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}

// previewDoubts is Doubts for what is particular to a Pulumi preview.
func previewDoubts(p *plan.Plan) []string {
	var notes []string
	switch {
	case p.Failed():
		notes = append(notes, "The preview failed. It lists only the steps before the error, and an update would do more.")
	case p.Saved.Incomplete:
		notes = append(notes, "Incomplete: these changes do not add up to Pulumi's own summary.")
	}
	if p.Preview.ActionsOnly {
		notes = append(notes, "A saved Pulumi plan has no old values, so only actions are shown.")
	}
	if edited := p.Preview.Edited; len(edited) > 0 {
		notes = append(notes, "Stale: edited since the preview: "+some(edited, 5)+".")
	}
	return notes
}
