package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// maxReached is how many blocks a hover or a finding lists for a cascade.
const maxReached = 25

// An impact is a cascade at its place in the plan's source.
type impact struct {
	*plan.Cascade
	at               source.Range
	certain, assumed plan.Counts
	stale            bool
	share            pendingShare
	// spreads says that it reaches beyond the block that holds its source.
	spreads bool
}

func (v *View) listImpacts() []*impact {
	if v.plan.Causes == nil {
		return nil
	}
	var all []*impact
	for _, cascade := range v.plan.Causes.Cascades() {
		m := &impact{Cascade: cascade}
		for _, reach := range cascade.Reached {
			m.certain.Add(reach.Certain)
			m.assumed.Add(reach.Assumed)
			m.share.add(v.plan, reach.Changes...)
			m.stale = m.stale || reach.Resource.Stale
			m.spreads = m.spreads || !m.holds(reach.Resource)
		}
		if m.spreads {
			m.at, all = v.locate(cascade.At), append(all, m)
		}
	}
	return all
}

// holds reports whether the source is within a block, at any place where its module is called.
func (m *impact) holds(r *plan.Resource) bool {
	return r.Block.Resource.String() == m.At.Name &&
		(r.Block.Module == m.At.Module || !m.Value && !r.Block.Module.IsRoot() && !m.At.Module.IsRoot())
}

// verbs returns what a cascade does, the most severe first, and the action of that.
func (m *impact) verbs() (parts []string, mostSevere Action) {
	for _, doubt := range []bool{false, true} {
		counts := m.certain
		if doubt {
			counts = m.assumed
		}
		for _, action := range byWeight {
			if n := countOf(counts, action); n > 0 {
				parts = append(parts, verb(action, n, doubt))
				mostSevere = cmp.Or(mostSevere, action)
			}
		}
	}
	return parts, mostSevere
}

// verb returns "replaces 3", or "? may replace 3".
func verb(action Action, n int, doubt bool) string {
	if doubt {
		return fmt.Sprintf("? may %s %d", action, n)
	}
	return fmt.Sprintf("%ss %d", action, n)
}

// countOf returns how many objects get an action. Imports and moves are not counted, since no cascade causes one.
func countOf(counts plan.Counts, action Action) int {
	switch action {
	case Destroy:
		return counts.Delete
	case Replace:
		return counts.Replace
	case Forget:
		return counts.Forget
	case Update:
		return counts.Update
	case Create:
		return counts.Create
	case Read:
		return counts.Read
	default:
		return 0
	}
}

func (m *impact) certainty() plan.Certainty { return certainty(!m.certain.Any(), m.stale) }

// impactHints returns the hints of the edited inputs in a stretch of a file.
func (v *View) impactHints(path string, from, to int) []Hint {
	var hints []Hint
	for _, m := range v.impacts() {
		if m.Value && m.at.File != nil && m.at.File.Path == path && from <= m.at.File.LineEnd(m.at.Start) && m.at.Start <= to {
			parts, action := m.verbs()
			hints = append(hints, Hint{
				At: firstLine(m.at), Action: action, Certainty: m.certainty(), Impact: true, Pending: m.share.isWhole(),
				label: fit(join(append(parts, m.share.partial())...)), basis: &basis{kind: impactHint, impact: m},
			})
		}
	}
	return hints
}

func firstLine(r source.Range) source.Range {
	r.End = min(r.End, r.File.LineEnd(r.Start))
	return r
}

// impactsAt returns the cascades that start on the line of an offset, or in a declaration whose header
// holds the offset.
func (v *View) impactsAt(path string, offset int) []*impact {
	var whole source.Range
	for _, d := range v.declarations(path, offset, offset) {
		if holds(d.Header, offset) {
			whole = d.Whole
		}
	}
	var found []*impact
	for _, m := range v.impacts() {
		if m.at.File == nil || m.at.File.Path != path {
			continue
		}
		_, start := m.at.File.Line(m.at.Start)
		if start <= offset && offset <= m.at.File.LineEnd(start) || whole.File != nil && holds(whole, m.at.Start) {
			found = append(found, m)
		}
	}
	return found
}

// onlyFollows reports whether an offset is in a resource whose first changes all start elsewhere. A
// hover there need not wait for the rest of the plan to be traced.
func (v *View) onlyFollows(path string, offset int) bool {
	return slices.ContainsFunc(v.declarations(path, offset, offset), func(d source.Declaration) bool {
		if strings.HasPrefix(d.Name, "module.") || strings.HasPrefix(d.Name, "data.") || v.inStack(d) {
			return false
		}
		resources := v.resources(d)
		return len(resources) > 0 && !slices.ContainsFunc(changesOf(resources, hoverChanges), func(c *plan.Change) bool {
			return slices.ContainsFunc(v.plan.Causes.Of(c).Sources, func(s *plan.Source) bool { return s.At.Name == d.Name })
		})
	})
}

// title says what a cascade does, as a sentence without a full stop.
func (m *impact) title() string {
	parts, _ := m.verbs()
	for i := range parts {
		parts[i] = strings.TrimPrefix(parts[i], "? ")
	}
	subject := "The change to "
	if m.Value {
		subject = "The edit of "
	}
	if strings.HasSuffix(m.Name, "()") {
		subject = ""
	}
	return subject + m.Name + " " + list(parts, len(parts)) + m.share.suffix()
}

// reached lists the first blocks that a cascade changes, the most severe first, and counts the others.
func (v *View) reached(m *impact, limit int) (steps []Step, omitted int) {
	for _, action := range byWeight {
		for _, reach := range m.Reached {
			changes := slices.DeleteFunc(slices.Clone(reach.Changes), func(c *plan.Change) bool { return actionOf(c) != action })
			switch n := len(changes); {
			case n == 0:
			case len(steps) == limit:
				omitted += n
			default:
				block, name := reach.Resource.Block, v.address(changes[0].Addr)
				if n > 1 {
					name = fmt.Sprintf("%s ×%d", block, n)
				}
				text := withDoubt(render.Verdict(changes[0]), assumed(changes[0])) + " " + name
				var share pendingShare
				for _, c := range changes {
					share.add(v.plan, c)
				}
				text += share.suffix()
				steps = append(steps, Step{At: v.anchor(block.Module, block.Resource.String()), Text: render.Printable(text)})
			}
		}
	}
	return steps, omitted
}

func (v *View) impactHover(m *impact) string {
	steps, omitted := v.reached(m, maxReached)
	var lines strings.Builder
	for _, step := range steps {
		lines.WriteString(step.Text + "\n")
	}
	title := "**" + render.EscapeMarkdown(v.mask(m.title())) + "**"
	if m.stale {
		title += " · stale"
	}
	return title + "\n\n" + render.CodeBlock("text", lines.String()+more(omitted, "… and %d more\n"))
}

// leadWithCascades puts a finding for the source of each cascade before the others. Where the source is a block
// that has a finding of its own, that one leads.
func (v *View) leadWithCascades(findings []Finding) []Finding {
	var leaders []Finding
	for _, m := range v.impacts() {
		if m.at.File == nil || m.certain.Delete+m.certain.Replace < 2 {
			continue
		}
		_, action := m.verbs()
		leader := Finding{At: firstLine(m.at), Severity: source.Warning, Action: action}
		title := render.Printable(v.mask(m.title()))
		own := v.anchor(m.At.Module, m.At.Name)
		if i := slices.IndexFunc(findings, func(f Finding) bool { return f.At == own && f.Action != "" }); i >= 0 && !m.Value {
			leader = findings[i]
			leader.Repeated = false // only this one gives the sum
			findings = slices.Delete(findings, i, i+1)
			leader.Message += "\nIn all, t" + title[1:] + "."
		} else {
			leader.Message = title
			if m.stale {
				leader.Message += " (stale)"
			}
		}
		steps, _ := v.reached(m, maxReached)
		leader.Related = append(leader.Related, slices.DeleteFunc(steps, func(s Step) bool { return s.At == leader.At })...)
		leaders = append(leaders, leader)
	}
	return append(leaders, findings...)
}
