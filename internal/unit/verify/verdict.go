package verify

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// maxLines is how many things a problem's detail lists.
const maxLines = 5

// A Verdict is the CLI's plan held against planls's own, of the same files and the same facts. It
// is immutable.
type Verdict struct {
	*Facts
	At time.Time

	drift    []drift
	disputes []dispute
	// rulings are in order of block.
	rulings []ruling
	// outputs holds planls's version and then the CLI's, of each that was assumed or that differs.
	outputs map[string][2]*plan.Output
	// overruled are the errors that planls found and the CLI did not.
	overruled []source.Problem
}

// A dispute is a declaration about which the two plans differ.
type dispute struct {
	module addr.Module
	name   string
	lines  []string
	// assumed says that planls had called all of it a guess.
	assumed bool
}

// A ruling is the CLI's result for a block, which stands in for planls's while that stays as it was.
type ruling struct {
	own, final *plan.Resource
	text       string
}

// Judge compares. own must have been planned from the facts, and the facts pinned to it.
func Judge(facts *Facts, own *plan.Plan) *Verdict {
	v := &Verdict{Facts: facts, At: time.Now(), outputs: map[string][2]*plan.Output{}}
	v.drift = findDrift(facts, own)
	for _, r := range own.Resources {
		v.judgeBlock(own, r.Block)
	}
	for _, r := range facts.Plan.Resources {
		if own.Resource(r.Block) == nil {
			v.judgeBlock(own, r.Block)
		}
	}
	v.judgeOutputs(own)
	for _, problem := range own.Problems {
		if problem.Severity == source.Error {
			v.overruled = append(v.overruled, problem)
		}
	}
	return v
}

func (v *Verdict) judgeBlock(own *plan.Plan, block addr.Block) {
	ours, theirs := own.Resource(block), v.Plan.Resource(block)
	pairs := map[objectID]*[2]*plan.Change{}
	var order []objectID
	for side, r := range []*plan.Resource{ours, theirs} {
		if r == nil {
			continue
		}
		for _, c := range r.Changes {
			id := objectID{c.Addr, c.Deposed}
			if pairs[id] == nil {
				pairs[id], order = &[2]*plan.Change{}, append(order, id)
			}
			pairs[id][side] = c
		}
	}
	d := dispute{module: block.Module, name: block.Resource.String(), assumed: true}
	settled := ours != nil && ours.Counts.Assumed > 0
	for _, id := range order {
		mine := pairs[id][0]
		if onlyMarks(mine, pairs[id][1]) {
			settled = true
			continue
		}
		// An instance that planls lacks may be one that it said it could not count, or be behind an error.
		assumed := mine != nil && mine.Certainty != plan.Planned || mine == nil && (own.Failed() || ours != nil && len(ours.Gaps) > 0)
		if line := v.difference(mine, pairs[id][1], assumed); line != "" {
			d.lines, d.assumed = append(d.lines, id.addr.String()+": "+line), d.assumed && assumed
		}
	}
	if len(d.lines) > 0 {
		v.disputes = append(v.disputes, d)
	}
	if ours == nil || !watchable(ours) || len(d.lines) == 0 && !settled {
		return
	}
	final := &plan.Resource{Block: block}
	if theirs != nil {
		final.Changes, final.Counts = theirs.Changes, theirs.Counts
	}
	final.Counts.StoredData = ours.Counts.StoredData
	v.rulings = append(v.rulings, ruling{ours, final, textOf(own, block)})
}

// onlyMarks reports whether planls's update only records what is sensitive, which the CLI's refresh
// has done already. Both are right.
func onlyMarks(own, theirs *plan.Change) bool {
	return own != nil && theirs != nil && own.Action == plan.Update && theirs.Action == plan.NoOp && same(own.Before, own.After)
}

// watchable reports whether planls's result for a block would show any edit that bears on it. That
// is not so where an argument is unknown for want of an input, whatever its expression.
func watchable(r *plan.Resource) bool {
	return len(r.Changes) > 0 && !r.Stale && !slices.ContainsFunc(r.Changes, func(c *plan.Change) bool {
		return len(c.AssumedPaths) > 0 && (c.Maybe || c.Before.IsNull())
	})
}

func textOf(p *plan.Plan, block addr.Block) string {
	d, found := p.Source.Find(block.Module, block.Resource.String())
	if !found {
		return ""
	}
	return d.Whole.File.Text[d.Whole.Start:d.Whole.End]
}

// difference says how two changes of one object differ, if they do. Either may be nil.
func (v *Verdict) difference(own, theirs *plan.Change, assumed bool) string {
	cli := v.Plan.Dialect.String()
	if a, b := fate(own), fate(theirs); a != b {
		return fmt.Sprintf("%s would %s, where planls would %s", cli, b, a)
	}
	if assumed || own == nil || theirs == nil || own.Action == plan.NoOp {
		return ""
	}
	if names := differingKeys(own.After, theirs.After); len(names) > 0 {
		return fmt.Sprintf("%s plans another %s", cli, strings.Join(names, ", "))
	}
	return ""
}

// fate says what is done to an object, to follow "would".
func fate(c *plan.Change) string {
	var steps []string
	if c != nil && c.Importing != nil {
		steps = append(steps, "import it")
	}
	// The CLIs also move an object that is gone, and under -destroy they mention no move.
	if c != nil && c.MovedFrom != nil && c.Action != plan.Create && c.Action != plan.Delete {
		steps = append(steps, "move it")
	}
	if c != nil && c.Action != plan.NoOp {
		steps = append(steps, actions[c.Action])
	}
	if len(steps) == 0 {
		return actions[plan.NoOp]
	}
	return strings.Join(steps, " and ")
}

var actions = map[plan.Action]string{
	plan.NoOp: "leave it alone", plan.Create: "create it", plan.Read: "read it during apply", plan.Update: "update it",
	plan.DeleteThenCreate: "replace it", plan.CreateThenDelete: "replace it, creating first", plan.Delete: "destroy it",
	plan.Forget: "forget it", plan.ForgetThenCreate: "forget it and create another", plan.CreateThenForget: "create another and forget it",
}

func (v *Verdict) judgeOutputs(own *plan.Plan) {
	ours := map[string]*plan.Output{}
	for _, o := range own.Outputs {
		ours[o.Name] = o
	}
	for _, theirs := range v.Plan.Outputs {
		mine, line := ours[theirs.Name], ""
		if mine == nil {
			continue // left out by -target, or behind an error that is reported
		}
		assumed := mine.Certainty != plan.Planned
		if mine.Action != theirs.Action {
			line = fmt.Sprintf("%s would %s, where planls would %s", v.Plan.Dialect, actions[theirs.Action], actions[mine.Action])
		} else if !assumed && mine.Action != plan.NoOp && !same(mine.After, theirs.After) {
			line = v.Plan.Dialect.String() + " plans another value"
		}
		if name := "output." + theirs.Name; line != "" {
			v.disputes = append(v.disputes, dispute{addr.Root, name, []string{name + ": " + line}, assumed})
		}
		if line != "" && !assumed || assumed && mine.After.IsWhollyKnown() {
			v.outputs[theirs.Name] = [2]*plan.Output{mine, theirs}
		}
	}
}

// Summary says in one line what was found.
func (v *Verdict) Summary() string {
	cli := v.Plan.Dialect.String()
	drifted := "Nothing that bears on the plan has changed outside " + cli + "."
	if n := len(v.drift); n == 1 {
		drifted = "1 object has changed outside " + cli + "."
	} else if n > 1 {
		drifted = fmt.Sprintf("%d objects have changed outside %s.", n, cli)
	}
	if len(v.disputes)+len(v.overruled) > 0 {
		return fmt.Sprintf("%s %s and planls disagree; go by %[2]s.", drifted, cli)
	}
	return drifted + " " + cli + " and planls agree."
}

// Problems returns the drift and the disagreements, placed in the source of a plan. Nobody looks at
// the modules that are installed in dataDir, so what is found there is placed at the call.
func (v *Verdict) Problems(p *plan.Plan, dataDir string) []source.Problem {
	places := places{p.Source, dataDir}
	problems := v.driftProblems(p, places)
	for _, d := range v.disputes {
		problem := source.Problem{Severity: source.Warning, Range: places.of(d.module, d.name)}
		problem.Summary = fmt.Sprintf("%s and planls disagree about %s", v.Plan.Dialect, d.module.Qualify(d.name))
		if d.assumed {
			problem.Severity = source.Note
		}
		problem.Detail = listed(d.lines) + fmt.Sprintf("\nThat was at the last verify. Go by %s.", v.Plan.Dialect)
		problems = append(problems, problem)
	}
	for i, problem := range problems {
		problems[i].Summary = p.Secrets.Mask(v.Plan.Secrets.Mask(problem.Summary))
		problems[i].Detail = p.Secrets.Mask(v.Plan.Secrets.Mask(problem.Detail))
	}
	return source.Tidy(problems)
}

// Overrule turns each error that the CLI did not find into a warning that says so.
func (v *Verdict) Overrule(problems []source.Problem) []source.Problem {
	if len(v.overruled) == 0 {
		return problems
	}
	problems = slices.Clone(problems)
	for i, p := range problems {
		if slices.ContainsFunc(v.overruled, func(old source.Problem) bool { return sameProblem(old, p) }) {
			problems[i].Severity = source.Warning
			detail := fmt.Sprintf("%s\n%s found no such error at the last verify. Go by %[2]s.", p.Detail, v.Plan.Dialect)
			problems[i].Detail = strings.TrimSpace(detail)
		}
	}
	return problems
}

func sameProblem(a, b source.Problem) bool {
	text := func(r source.Range) string {
		if r.File == nil {
			return ""
		}
		return r.File.Text[r.Start:r.End]
	}
	return a.Severity == b.Severity && a.Summary == b.Summary && a.Detail == b.Detail && a.Address == b.Address &&
		text(a.Range) == text(b.Range)
}

func listed(lines []string) string {
	if len(lines) > maxLines {
		lines = append(slices.Clone(lines[:maxLines]), fmt.Sprintf("and %d more", len(lines)-maxLines))
	}
	return strings.Join(lines, "\n")
}
