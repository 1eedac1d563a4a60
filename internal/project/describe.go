package project

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project/index"
	"planls/internal/unit"
)

// Describe returns a unit of an index, with no plan.
func Describe(x *index.Index, u *index.Unit) *plan.Unit {
	label := x.Label(u.ID)
	return &plan.Unit{
		ID: label.ID, Name: label.Name, Dir: label.Dir, Environment: u.ID.Environment, Kind: u.Kind, DataDir: u.DataDir,
		Reads: upstreamIDs(x, u),
	}
}

func upstreamIDs(x *index.Index, u *index.Unit) (ids []string) {
	for _, up := range x.Upstreams(u) {
		ids = append(ids, x.Label(up.ID).ID)
	}
	slices.Sort(ids)
	return ids
}

// describe needs Project.mu held. The plan of a unit that the user has chosen counts, whatever state it is against.
func (m *Member) describe(shown shownSnapshot, chosen bool) *plan.Unit {
	s, label := shown.snapshot, m.label()
	u := &plan.Unit{}
	var links []unit.Link
	if entry := m.entry(); entry != nil {
		u.Kind, u.DataDir, u.Reads, links = entry.Kind, entry.DataDir, upstreamIDs(m.project.indexer.index, entry), entry.Links
	}
	u.ID, u.Name, u.Dir, u.Environment = label.ID, label.Name, label.Dir, m.resolvedID().Environment
	u.Behind = shown.behind || s == nil
	if s != nil {
		u.Kind, u.DataDir = cmp.Or(s.Kind, u.Kind), s.DataDir
		u.Plan, u.Problems = s.Shown()
		u.Plan = cmp.Or(s.marked, u.Plan)
		if s.Onward != nil {
			u.Effects = s.Onward.Effects
		}
		if s.Links != nil && len(m.upstreams) > 0 {
			links = s.Links()
		}
		explainAbsence(u, s, chosen)
	}
	for _, up := range m.upstreams {
		id := up.label().ID
		if at, listed := slices.BinarySearch(u.Reads, id); !listed {
			u.Reads = slices.Insert(u.Reads, at, id)
		}
		for _, link := range links {
			if slices.Contains(up.states(), link.State) {
				for _, use := range link.Uses {
					u.Uses = append(u.Uses, plan.Use{Upstream: id, Output: use.Output, At: use.At})
				}
			}
		}
	}
	if m.cycle != nil && s != nil {
		u.Problems = append(slices.Clip(u.Problems), m.cycleProblem(s))
	}
	return u
}

// explainAbsence says why a unit has no plan that counts, if it has none.
func explainAbsence(u *plan.Unit, s *Snapshot, chosen bool) {
	switch {
	case s.Plan != nil && s.Sketch != "" && !chosen:
		u.NotPlanned, u.Remedy = s.Sketch, "Name its state in .planls.hcl."
	case s.Plan != nil:
	case s.State.Fetching:
		u.Behind = true
	case len(s.Problems) > 0:
		// A warning never keeps a plan from being made, so an error or a note is the reason.
		reason := s.Problems[0]
		for _, problem := range s.Problems {
			if problem.Severity == source.Error && reason.Severity != source.Error ||
				problem.Severity == source.Note && reason.Severity == source.Warning {
				reason = problem
			}
		}
		u.NotPlanned, u.Remedy = reason.Summary, strings.Join(strings.Fields(reason.Detail), " ")
	default:
		u.NotPlanned = "No plan"
	}
}

func (m *Member) cycleProblem(s *Snapshot) source.Problem {
	var names []string
	for _, other := range m.cycle {
		names = append(names, other.label().ID)
	}
	slices.Sort(names)
	problem := CycleProblem(names)
	if s.Links == nil {
		return problem
	}
	for _, link := range s.Links() {
		leadsOn := func(other *Member) bool { return other != m && slices.Contains(other.states(), link.State) }
		if len(link.Uses) > 0 && slices.ContainsFunc(m.cycle, leadsOn) {
			problem.Range = link.Uses[0].At
			break
		}
	}
	return problem
}

// CycleProblem reports units that read each other's outputs, given their IDs.
func CycleProblem(ids []string) source.Problem {
	return source.Problem{
		Severity: source.Warning, Summary: "These units read each other's outputs: " + strings.Join(ids, ", "),
		Detail: "None of them can be applied first, so each is planned with the outputs that the others have now.",
	}
}

// CutNotice says that an index is not whole.
func CutNotice(x *index.Index) string {
	return fmt.Sprintf("units were looked for in only %d folders, which leaves out %s and more", index.MaxFolders, x.Cut)
}
