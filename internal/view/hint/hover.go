package hint

import (
	"cmp"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// Hover returns Markdown for an offset, and the text that it is about. Hovers are on a block's
// header, on each name that has a hint, where a block was deleted, on an expression, and on the line
// where a cascade starts. Elsewhere the text is empty, which leaves the hover to the language's own server.
func (v *View) Hover(path string, offset int) (markdown string, at source.Range) {
	if v.plan.Source == nil {
		return "", at
	}
	markdown, at = v.deploymentHover(path, offset)
	if markdown != "" {
		return markdown, at
	}
	h := v.hoverAt(path, offset, func(resources []*plan.Resource) []string {
		return []string{v.resourceHover(resources), v.whyHover(resources)}
	})
	return h.markdown, h.at
}

// A hover is the answer of Hover, with the blocks and the root's outputs that it is about.
type hover struct {
	markdown  string
	at        source.Range
	resources []*plan.Resource
	outputs   []*plan.Output
}

// hoverAt leaves the sections on the changes of blocks to describe, since a Group makes those for all its units at once.
func (v *View) hoverAt(path string, offset int, describe func([]*plan.Resource) []string) hover {
	var h hover
	var sections []string
	for _, d := range v.declarations(path, offset, offset) {
		target, found := d.Header, holds(d.Header, offset)
		if !found {
			hints := v.declarationHints(d)
			if i := slices.IndexFunc(hints, func(h Hint) bool { return holds(h.At, offset) }); i >= 0 {
				target, found = hints[i].At, true
			}
		}
		if !found {
			continue
		}
		if output := v.output(d); output != nil {
			sections = append(sections, v.outputHover(output))
			h.outputs = append(h.outputs, output)
		}
		resources := v.resources(d)
		sections = slices.Concat(sections, []string{v.componentHover(d)}, describe(resources))
		h.resources = append(h.resources, resources...)
		h.at = target
	}
	for _, g := range v.deletedBlocks(path) {
		if g.atCall || !holds(g.at, offset) {
			continue
		}
		sections = append(sections, describe(g.resources)...)
		for _, output := range g.outputs {
			sections = append(sections, v.outputHover(output))
		}
		h.resources = append(h.resources, g.resources...)
		h.outputs = append(h.outputs, g.outputs...)
		h.at = cmp.Or(h.at, g.at)
	}
	if v.plan.Causes != nil {
		if value, target := v.valueHover(path, offset); value != "" && (h.at.File == nil || holds(target, offset) && target != h.at) {
			sections = []string{value}
			h = hover{at: target}
		} else if value != "" {
			sections = append(sections, value)
		}
	}
	if v.plan.Causes != nil && !v.onlyFollows(path, offset) {
		for _, m := range v.impactsAt(path, offset) {
			sections = append(sections, v.impactHover(m))
			h.at = cmp.Or(h.at, lineAround(m.at.File, offset))
		}
	}
	h.markdown = paragraphs(sections...)
	if note := v.savedNote(h.at); note != "" && h.markdown != "" {
		h.markdown = paragraphs("*"+render.EscapeMarkdown(note)+"*", h.markdown)
	}
	return h
}

// paragraphs joins the sections of a hover that are not empty.
func paragraphs(sections ...string) string {
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

func lineAround(file *source.File, offset int) source.Range {
	_, start := file.Line(offset)
	end := file.LineEnd(offset)
	return source.Range{File: file, Start: min(offset, end-len(strings.TrimLeft(file.Text[start:end], " \t"))), End: end}
}

func holds(r source.Range, offset int) bool { return r.Start <= offset && offset <= r.End }

func (v *View) outputHover(o *plan.Output) string {
	if o.Action == plan.NoOp && len(o.Gaps) == 0 {
		return ""
	}
	if o.Pending {
		return paragraphs(pendingNote, render.OutputHover(v.plan, o))
	}
	return render.OutputHover(v.plan, o)
}

func (v *View) resourceHover(resources []*plan.Resource) string {
	var changes []*plan.Change
	var deferred []plan.DeferredChange
	var remarks []string
	for _, r := range resources {
		if !shows(r) && len(r.Gaps)+len(r.DeferredChanges)+r.Counts.Assumed == 0 {
			continue
		}
		changes = append(changes, r.Changes...)
		deferred = append(deferred, r.DeferredChanges...)
		if len(r.Changes) > 0 {
			continue // render.Hover speaks only of blocks that have an instance
		}
		if r.Deferred != "" {
			remarks = append(remarks, r.Block.String()+" is deferred: "+v.plan.Secrets.Mask(r.Deferred))
		}
		for _, gap := range r.Gaps {
			remarks = append(remarks, "Assumed: "+v.explain(gap))
		}
	}
	var out strings.Builder
	if len(changes) > 0 {
		out.WriteString(paragraphs(v.pendingHover(changes), v.cache.hover.Hover(v.plan, changes)))
	}
	if sketches := render.DeferredHover(v.plan, deferred); sketches != "" {
		out.WriteString("\n\n" + sketches)
	}
	for _, remark := range remarks {
		out.WriteString("\n\n" + render.EscapeMarkdown(remark))
	}
	return strings.TrimSpace(out.String())
}
