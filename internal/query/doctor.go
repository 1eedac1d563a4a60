package query

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
	"planls/internal/view/render"
	"planls/internal/workspace/trust"
)

// A Patient is the folder that a doctor examines.
type Patient struct {
	ID    unit.ID
	Env   environ.Env
	Flags unit.Flags
	// Trusted says that the editor vouches for it. Otherwise the trust list decides.
	Trusted bool
	// WorkingDir is the folder that the user is in, if there is one.
	WorkingDir string
	// ListsUnits says that the units below it are examined too, if it is the top of a repository or no root.
	ListsUnits bool
}

// A Report is what a doctor found in the saved files.
type Report struct {
	Dir      string
	Findings []unit.Finding
	// Problems are those that no finding covers.
	Problems []source.Problem
	// Next is the one thing to do first. It is empty if nothing is missing.
	Next string
	// Fails says that no plan can be relied on yet: there is an error, or a state, a provider or a module is lacking.
	Fails bool
}

// Doctor plans a folder as an editor would, with the same trust, and says what was found and what is missing.
func Doctor(ctx context.Context, patient Patient) (*Report, error) {
	dir := patient.ID.Dir
	list, listErr := trust.Read(vfs.NewDisk(vfs.Options{}), trust.Path(patient.Env))
	var folders []string
	if top := git.Top(dir); top != "" {
		folders = []string{top}
	} else if patient.WorkingDir != "" && source.Within(vfs.Real(dir), vfs.Real(patient.WorkingDir)) {
		folders = []string{patient.WorkingDir}
	}
	trusts := func(dir string) bool { return patient.Trusted || list.Covering(dir) != "" }
	p := project.New(project.Options{Env: patient.Env, Flags: patient.Flags, Access: func(_ *vfs.Disk, dir string) project.Access {
		return trust.AccessTo(dir, folders, trusts)
	}})
	defer p.Close()
	s, err := p.Plan(ctx, patient.ID)
	if err != nil {
		return nil, err
	}

	trusted := unit.Finding{Topic: "Trust", Text: "trusted by the editor"}
	if covering := list.Covering(dir); covering != "" {
		trusted.Text = "trusted, as part of " + covering
	} else if !patient.Trusted {
		trusted.Text = "not on your trust list, so an editor starts no provider and fetches no state, and nor does this report. " +
			"`planls plan` does both, and may say otherwise"
		if listErr != nil {
			trusted.Remedies = []string{listErr.Error()}
		}
		trusted.Remedies = append(trusted.Remedies, trustRemedy(s.Untrusted))
	}
	report := &Report{Dir: dir, Findings: []unit.Finding{{Topic: "Root", Text: dir}, trusted}}
	if patient.ListsUnits && (dir == git.Top(dir) || s.Plan == nil && s.Absent) {
		// A folder that is no root itself has nothing to report but the units below it.
		scope := Scope{Dir: dir, WorkingDir: patient.WorkingDir, Confined: s.Untrusted != ""}
		if listed, err := report.examineUnits(ctx, p, scope, s.Untrusted); err != nil || listed && s.Absent {
			report.Findings[0].Topic = "Folder"
			return report, err
		}
	}
	units := slices.Clone(report.Findings[2:])
	report.Findings = report.Findings[:2]
	report.examine(s) // a root is judged by its own plan
	report.Findings = append(report.Findings, units...)
	return report, nil
}

// examineUnits adds a line for each unit at or below the folder, with what it lacks, unless the folder is the only one.
func (r *Report) examineUnits(ctx context.Context, p *project.Project, scope Scope, untrusted string) (listed bool, err error) {
	x, _, err := search(ctx, p, scope)
	if err != nil {
		return false, err
	}
	if units := project.Where(x, scope.holds); len(units) == 0 || len(units) == 1 && units[0].ID.Dir == r.Dir {
		return false, nil
	}
	found, err := PlanUnits(ctx, p, scope, nil)
	if err != nil {
		return false, err
	}
	r.Problems = found.Problems
	said := map[string]bool{}
	var first step
	for _, u := range found.Units {
		if next := nextStep(u.Plan, u.NotPlanned != "", u.Problems, untrusted); next.urgency > first.urgency {
			first = next
			if next.urgency != needsTrust {
				first.text = u.ID + ": " + cmp.Or(next.text, u.Remedy)
			}
		}
		finding := unit.Finding{Topic: "Unit", Text: u.ID + ": not planned · " + u.NotPlanned}
		lacks := []string{u.Remedy}
		if u.NotPlanned == "" {
			finding.Text, lacks = u.ID+": "+render.PlanSummary(u.Plan), nil
			for _, gaps := range byRemedy(u.Plan.Gaps) {
				var texts []string
				for _, gap := range gaps {
					texts = append(texts, u.Plan.Secrets.Mask(gap.String()))
				}
				lacks = append(lacks, strings.Join(texts, "; ")+". "+gaps[0].Remedy)
			}
		}
		for _, problem := range u.Problems {
			if problem.Severity == source.Error && u.NotPlanned == "" {
				lacks = append(lacks, problem.Summary+". "+problem.Detail)
			}
		}
		for _, text := range lacks {
			// One failed login fails them all, and is worth saying once.
			if text = strings.Join(strings.Fields(text), " "); text != "" && (u.NotPlanned == "" || !said[text]) {
				finding.Remedies, said[text] = append(finding.Remedies, text), true
			}
		}
		r.Findings = append(r.Findings, finding)
	}
	r.Next, r.Fails = first.text, first.fails() || source.HasErrors(r.Problems)
	return true, nil
}

func (r *Report) examine(s *project.Snapshot) {
	r.Findings = append(r.Findings, s.Details.Examine(time.Now())...)
	if s.Plan != nil {
		r.Findings = append(r.Findings, unit.Finding{Topic: "Plan", Text: render.PlanSummary(s.Plan)})
		for _, gaps := range byRemedy(s.Plan.Gaps) {
			for _, gap := range gaps {
				r.Findings = append(r.Findings, unit.Finding{Topic: "Assumed", Text: s.Plan.Secrets.Mask(gap.String())})
			}
			if remedy := gaps[0].Remedy; remedy != "" {
				r.Findings[len(r.Findings)-1].Remedies = []string{remedy}
			}
		}
	}
	next := nextStep(s.Plan, s.Plan == nil, s.Problems, s.Untrusted)
	r.Next, r.Fails = next.text, next.fails() || source.HasErrors(r.Problems)
	r.Problems = slices.DeleteFunc(slices.Concat(s.Problems, r.Problems), func(p source.Problem) bool {
		says := func(f unit.Finding) bool { return strings.Contains(f.Text, p.Summary) }
		return p.Summary == unit.SummaryUntrusted || p.Severity == source.Note && slices.ContainsFunc(r.Findings, says)
	})
}

func (r *Report) nextFirst() []unit.Finding {
	return append([]unit.Finding{{Topic: "Next", Text: cmp.Or(r.Next, "Nothing is missing.")}}, r.Findings...)
}

// Write prints the findings in two columns to one stream, and the problems to another.
func (r *Report) Write(findings, problems io.Writer, opts render.Options) error {
	const width = 12
	var text strings.Builder
	line := func(topic, finding string) {
		text.WriteString(topic + strings.Repeat(" ", max(0, width-len(topic))+1) + render.Printable(finding) + "\n")
	}
	for _, f := range r.nextFirst() {
		line(render.Printable(f.Topic), f.Text)
		for _, remedy := range f.Remedies {
			line("", "→ "+remedy)
		}
	}
	if _, err := io.WriteString(findings, text.String()); err != nil {
		return err
	}
	return render.Problems(problems, r.Dir, r.Problems, opts)
}

// WriteJSON is Write as one document.
func (r *Report) WriteJSON(w io.Writer) error {
	type finding struct {
		Topic    string   `json:"topic"`
		Text     string   `json:"text"`
		Remedies []string `json:"remedies,omitempty"`
	}
	var findings []finding
	for _, f := range r.nextFirst() {
		findings = append(findings, finding(f))
	}
	return json.NewEncoder(w).Encode(map[string]any{"findings": findings, "diagnostics": render.Diagnostics(r.Dir, r.Problems)})
}
