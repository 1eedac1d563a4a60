package query

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
	"planls/internal/view/render"
	"planls/internal/workspace/trust"
)

// DoctorOptions say which unit Doctor examines, and for whom.
type DoctorOptions struct {
	ID    unit.ID
	Env   environ.Env
	Flags unit.Flags
	// Folders and Trusted are an editor's, as in workspace.Options.
	Folders []string
	Trusted bool
	// WorkingDir is set for a command. Its repository, or else the folder itself, then stands for Folders.
	WorkingDir string
	// ListsUnits says that the units below the folder are examined too, if it is the top of a repository or no root.
	ListsUnits bool
}

// folders returns those that an editor has open, or would have.
func (o DoctorOptions) folders() []string {
	switch top := git.Top(o.ID.Dir); {
	case o.WorkingDir == "":
		return o.Folders
	case top != "":
		return []string{top}
	case source.Within(vfs.Real(o.ID.Dir), vfs.Real(o.WorkingDir)):
		return []string{o.WorkingDir}
	}
	return nil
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
func Doctor(ctx context.Context, opts DoctorOptions) (*Report, error) {
	dir, folders := opts.ID.Dir, opts.folders()
	list, listErr := trust.Read(vfs.NewDisk(vfs.Options{}), trust.Path(opts.Env))
	trusts := func(dir string) bool { return opts.Trusted || list.Covering(dir) != "" }
	access := func(_ *vfs.Disk, dir string) project.Access { return trust.AccessTo(dir, folders, trusts) }
	p := project.New(project.Options{Env: opts.Env, Flags: opts.Flags, Access: access})
	defer p.Close()
	s, err := p.Plan(ctx, opts.ID)
	if err != nil {
		return nil, err
	}

	report, trusted := &Report{Dir: dir}, trustFinding(opts.Trusted, list.Covering(dir), listErr, s.Untrusted)
	var units []unit.Finding
	if opts.ListsUnits && (dir == git.Top(dir) || s.Plan == nil && s.Absent) {
		scope := Scope{Dir: dir, WorkingDir: opts.WorkingDir, Confined: s.Untrusted != ""}
		units, err = report.examineUnits(ctx, p, scope, s.Untrusted)
		if err != nil {
			return nil, err
		}
	}
	// A folder that is no root itself has nothing to report but the units below it. A root is judged by its own plan.
	if len(units) > 0 && s.Absent {
		report.Findings = []unit.Finding{{Topic: "Folder", Text: dir}, trusted}
	} else {
		report.Findings = []unit.Finding{{Topic: "Root", Text: dir}, trusted}
		report.examine(s)
	}
	report.Findings = append(report.Findings, units...)
	return report, nil
}

// trustFinding takes the listed folder that covers the unit's, and the one that lacks trust. Either may be empty.
func trustFinding(byEditor bool, covering string, listErr error, untrusted string) unit.Finding {
	switch {
	case covering != "":
		return unit.Finding{Topic: "Trust", Text: "trusted, as part of " + covering}
	case byEditor:
		return unit.Finding{Topic: "Trust", Text: "trusted by the editor"}
	}
	finding := unit.Finding{
		Topic: "Trust",
		Text: "not on your trust list, so an editor starts no provider and fetches no state, and nor does this report. " +
			"`planls plan` does both, and may say otherwise",
	}
	if listErr != nil {
		finding.Remedies = []string{listErr.Error()}
	}
	finding.Remedies = append(finding.Remedies, trustRemedy(untrusted))
	return finding
}

// examineUnits returns a finding for each unit at or below the folder, unless the folder is the only one. It sets the
// report's verdict by the worst of them.
func (r *Report) examineUnits(ctx context.Context, p *project.Project, scope Scope, untrusted string) ([]unit.Finding, error) {
	x, _, err := search(ctx, p, scope)
	if err != nil {
		return nil, err
	}
	if units := project.Where(x, scope.holds); len(units) == 0 || len(units) == 1 && units[0].ID.Dir == r.Dir {
		return nil, nil
	}
	found, err := PlanUnits(ctx, p, scope, nil)
	if err != nil {
		return nil, err
	}
	var findings []unit.Finding
	var first step
	said := map[string]bool{}
	for _, u := range found.Units {
		if next := nextStep(u.Plan, u.NotPlanned != "", u.Problems, untrusted); next.urgency > first.urgency {
			first = next
			if next.urgency != needsTrust {
				first.text = u.ID + ": " + cmp.Or(next.text, u.Remedy)
			}
		}
		summary, lacks := lacksOf(u)
		finding := unit.Finding{Topic: "Unit", Text: u.ID + ": " + summary}
		for _, text := range lacks {
			text = strings.Join(strings.Fields(text), " ")
			// One failed login fails them all, and is worth saying once.
			if text != "" && (u.NotPlanned == "" || !said[text]) {
				finding.Remedies = append(finding.Remedies, text)
				said[text] = true
			}
		}
		findings = append(findings, finding)
	}
	r.Problems = found.Problems
	r.Next, r.Fails = first.text, first.fails() || source.HasErrors(r.Problems)
	return findings, nil
}

// lacksOf sums a unit up, and says what it lacks with the remedy for each.
func lacksOf(u *plan.Unit) (summary string, lacks []string) {
	if u.NotPlanned != "" {
		return "not planned · " + u.NotPlanned, []string{u.Remedy}
	}
	for _, gaps := range byRemedy(u.Plan.Gaps) {
		var texts []string
		for _, gap := range gaps {
			texts = append(texts, u.Plan.Secrets.Mask(gap.String()))
		}
		lacks = append(lacks, strings.Join(texts, "; ")+". "+gaps[0].Remedy)
	}
	for _, problem := range u.Problems {
		if problem.Severity == source.Error {
			lacks = append(lacks, problem.Summary+". "+problem.Detail)
		}
	}
	return render.PlanSummary(u.Plan), lacks
}

// examine adds what a root's own plan says, and sets the verdict by that.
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
