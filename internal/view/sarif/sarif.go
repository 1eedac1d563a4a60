// Package sarif writes what an editor would warn of as a log in SARIF 2.1.0, which code review tools lay over a diff.
package sarif

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// The IDs of the rules that are not a hint.Action.
const (
	ruleError      = "error"
	ruleWarning    = "warning"
	ruleNote       = "note"
	ruleNotPlanned = "not-planned"
)

var rules = []rule{
	{string(hint.Destroy), message{"An object is destroyed"}},
	{string(hint.Replace), message{"An object is replaced"}},
	{ruleError, message{"The plan has an error"}},
	{ruleWarning, message{"The plan has a warning"}},
	{ruleNote, message{"planls lacks something, or does not preview it"}},
	{ruleNotPlanned, message{"A unit is not planned"}},
}

// levels is by source.Severity.
var levels = [...]string{"error", "warning", "note"}

// Write writes one run for some units and the problems that belong to none of them. Paths are from top, the
// folder that each unit's Dir is from.
func Write(w io.Writer, top string, units []*plan.Unit, problems []source.Problem) error {
	counted := render.Counted(units)
	// GitHub refuses a result with no location, so what has no place is put on a folder.
	l := locator{top: top, folder: "."}
	if len(counted) == 1 {
		l.folder = cmp.Or(counted[0].Dir, ".")
	}
	results := []result{}
	for _, f := range findingsOf(counted, problems) {
		results = append(results, l.result(f))
	}
	for _, u := range counted {
		if u.NotPlanned != "" {
			text := strings.TrimSpace(u.Name + " is not planned: " + strings.TrimSuffix(u.NotPlanned, ".") + ". " + u.Remedy)
			at := []location{{Physical: physical{Artifact: relative(u.Dir)}}}
			results = append(results, result{Rule: ruleNotPlanned, Level: "error", Message: inert(render.Printable(text)), Locations: at})
		}
	}
	var notes []notification
	for _, note := range append([]string{render.UnitsSummary(units)}, render.UnitDoubts(counted)...) {
		notes = append(notes, notification{"note", inert(note)})
	}
	failed := slices.ContainsFunc(results, func(r result) bool { return r.Rule == ruleError || r.Rule == ruleNotPlanned })

	only := run{ColumnKind: "unicodeCodePoints", Results: results, Invocations: []invocation{{!failed, notes}}}
	only.Tool.Driver = driver{"planls", rules}
	if err := json.NewEncoder(w).Encode(log{schemaURI, "2.1.0", []run{only}}); err != nil {
		return fmt.Errorf("writing the plan as SARIF: %w", err)
	}
	return nil
}

func findingsOf(counted []*plan.Unit, problems []source.Problem) []hint.Finding {
	members := make([]hint.Member, len(counted))
	for i, u := range counted {
		shown := *u
		if u.Plan != nil {
			shown.Plan = withDeleted(u.Plan)
			members[i].View = new(hint.Cache).View(shown.Plan)
		} else if u.NotPlanned != "" { // its own result says what has no place
			shown.Problems = slices.DeleteFunc(slices.Clone(u.Problems), func(p source.Problem) bool { return p.Range.File == nil })
		}
		members[i].Unit = &shown
	}
	// What lies in an installed module is in no repository, and is said again at the module's call.
	findings := slices.DeleteFunc(hint.NewGroup(members).Findings(), func(f hint.Finding) bool { return f.Repeated })
	for _, problem := range problems {
		findings = append(findings, hint.FindingOf(problem))
	}
	return findings
}

// A locator spells places. Folder, which is from top, stands for no place.
type locator struct{ top, folder string }

func (l locator) result(f hint.Finding) result {
	r := result{
		Rule: cmp.Or(string(f.Action), levels[f.Severity]), Level: levels[f.Severity], Message: inert(f.Message),
		Locations: []location{{Physical: l.physical(f.At)}},
	}
	for _, step := range f.Related {
		if step.At.File != nil {
			r.Related = append(r.Related, location{ID: len(r.Related) + 1, Physical: l.physical(step.At), Message: inert(step.Text)})
		}
	}
	return r
}

func (l locator) physical(r source.Range) physical {
	at := render.RangeOf(l.top, r)
	if at == nil {
		return physical{Artifact: relative(l.folder)}
	}
	found := physical{relative(at.Filename), region{at.Start.Line, at.Start.Column, at.End.Line, at.End.Column}}
	if !filepath.IsLocal(at.Filename) {
		path := "/" + strings.TrimPrefix(filepath.ToSlash(r.File.Path), "/")
		found.Artifact = artifact{URI: (&url.URL{Scheme: "file", Path: path}).String()}
	}
	return found
}

func relative(path string) artifact {
	return artifact{URI: (&url.URL{Path: path}).String(), Base: "%SRCROOT%"}
}

// markup is what SARIF would take for a placeholder or a link in plain text.
var markup = strings.NewReplacer("{", "{{", "}", "}}", "](", `\]\(`)

func inert(text string) message { return message{markup.Replace(text)} }
