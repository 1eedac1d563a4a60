package hint

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/source"
	"planls/internal/view/render"
)

// A sharedFinding is a finding with the members that have it.
type sharedFinding struct {
	Finding
	members []*member
}

// A findingKey is what makes the findings of two units the same.
type findingKey struct {
	path     string
	start    int
	severity source.Severity
	message  string
	// failure is set, in place of the path and the start, for what keeps a unit from being planned.
	failure string
}

// Findings is View.Findings over all the members' files. What many units have is said once, and with
// several members a finding names its units wherever its file does not tell.
func (g *Group) Findings() []Finding {
	if m := g.alone(); m != nil && len(g.members) == 1 {
		return m.View.Findings(m.Unit.Problems, m.Unit.DataDir)
	}
	var all []*sharedFinding
	seen := map[findingKey]*sharedFinding{}
	files := newestFiles{group: g, byPath: map[string]*version{}, remaps: map[*source.File]*remap{}}
	for _, m := range g.members {
		for _, f := range g.findingsOf(m) {
			f.At = files.follow(m, f.At)
			key := findingKey{start: f.At.Start, severity: f.Severity, message: f.Message}
			if m.View == nil && m.Unit.NotPlanned != "" && !f.pinned {
				headline, _, _ := strings.Cut(f.Message, "\n")
				key = findingKey{severity: f.Severity, message: headline, failure: m.Unit.NotPlanned}
			} else if f.At.File != nil {
				key.path = f.At.File.Path
			}
			if seen[key] == nil {
				seen[key] = &sharedFinding{Finding: f}
				all = append(all, seen[key])
			}
			seen[key].members = appendMember(seen[key].members, m)
		}
	}
	findings := make([]Finding, len(all))
	for i, f := range all {
		findings[i] = g.withUnits(f)
	}
	return findings
}

// findingsOf returns what belongs to the group of one member's findings.
func (g *Group) findingsOf(m *member) []Finding {
	var findings []Finding
	if m.View == nil {
		for _, problem := range m.Unit.Problems {
			if !problem.Echo {
				f := FindingOf(problem)
				f.pinned = problem.Pinned
				findings = append(findings, f)
			}
		}
		return findings
	}
	findings = m.View.Findings(m.Unit.Problems, m.Unit.DataDir)
	for _, e := range m.Unit.Effects {
		for _, problem := range e.Errors {
			findings = withAwaitedError(findings, FindingOf(problem), e.Upstream)
		}
	}
	if m.Unit.Downstream {
		findings = slices.DeleteFunc(findings, func(f Finding) bool { return !f.awaited })
	}
	if !m.planned() {
		return findings
	}
	return append(g.outputFindings(m), findings...)
}

// withAwaitedError says of an error that it comes only once a unit is applied, and adds it if it is not there.
func withAwaitedError(findings []Finding, f Finding, upstream string) []Finding {
	plain := f.Message
	f.Message = render.AfterHeadline(plain, ", "+render.OnceApplied([]string{upstream}))
	f.awaited = true
	i := slices.IndexFunc(findings, func(other Finding) bool {
		return other.At == f.At && (other.Message == plain || other.Message == f.Message)
	})
	if i < 0 {
		return append(findings, f)
	}
	findings[i] = f
	return findings
}

// withUnits completes the first line of a finding.
func (g *Group) withUnits(f *sharedFinding) Finding {
	headline, _, _ := strings.Cut(f.Message, "\n")
	current := slices.ContainsFunc(f.members, func(m *member) bool { return !m.Unit.Behind })
	if !current && !strings.HasSuffix(headline, "(stale)") {
		f.Message = render.AfterHeadline(f.Message, " (stale)")
	}
	if len(f.members) > 1 || len(g.members) > 1 && !g.owns(f.members[0], f.At) {
		f.Message = render.AfterHeadline(f.Message, " (in "+nameList(f.members)+")")
	}
	return f.Finding
}

// owns reports whether a place is in a member's own folder, and no other member's plan reads it.
func (g *Group) owns(m *member, at source.Range) bool {
	if at.File == nil || m.View != nil && filepath.Dir(at.File.Path) != m.View.plan.Dir {
		return false
	}
	return !slices.ContainsFunc(g.members, func(other *member) bool {
		return other != m && (other.Unit.Dir == m.Unit.Dir || versionIn(other, at.File.Path) != nil)
	})
}

func versionIn(m *member, path string) *source.File {
	if m.View == nil || m.View.plan.Source == nil {
		return nil
	}
	return m.View.plan.Source.File(path)
}

// newestFiles moves places to one version of each file, so that those of different units can be compared.
type newestFiles struct {
	group  *Group
	byPath map[string]*version
	remaps map[*source.File]*remap
}

func (n newestFiles) follow(m *member, at source.Range) source.Range {
	if at.File == nil {
		return at
	}
	d := m.remap
	if at.File != m.file {
		if n.remaps[at.File] == nil {
			own := &version{file: at.File}
			if versionIn(m, at.File.Path) == at.File {
				own.source = m.View.plan.Source
			}
			n.remaps[at.File] = remapBetween(own, n.newest(own))
		}
		d = n.remaps[at.File]
	}
	moved, _ := d.follow(at)
	return moved
}

// newest returns the version of the first member that is not behind, or else the first that was asked for.
func (n newestFiles) newest(own *version) *version {
	path := own.file.Path
	if n.byPath[path] == nil {
		n.byPath[path] = own
		for _, m := range n.group.members {
			if file := versionIn(m, path); file != nil && !m.Unit.Behind {
				n.byPath[path] = &version{file: file, source: m.View.plan.Source}
				break
			}
		}
	}
	return n.byPath[path]
}
