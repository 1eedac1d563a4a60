package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"planls/internal/testing/lab"
)

// Planls runs planls in a folder, with exactly this environment.
type Planls func(ctx context.Context, dir string, env, args []string) (stdout, stderr string, exit int)

// A Level is how closely an answer is compared. Each includes those before it.
type Level string

// The levels.
const (
	Outcome Level = "outcome" // success, or the places of the errors
	Actions Level = "actions" // each address's actions, reason, previous address and replace paths
	Values  Level = "values"  // before, after, and what is unknown or sensitive
	Text    Level = "text"    // the printed plan
)

// A Difference is how planls's answer departs from the recorded one, at the first level where it does.
type Difference struct {
	Level Level
	Lines []string // never empty; "-" marks the real CLI's lines and "+" those of planls
}

func (d *Difference) String() string {
	return fmt.Sprintf("differs in %s (- real CLI, + planls):\n%s", d.Level, strings.Join(d.Lines, "\n"))
}

// Compare runs planls on the case, with no credentials and no CLI to lean on. It returns nil if
// the answers agree at every level. The cache folder may be shared between cases.
func (c *Case) Compare(ctx context.Context, planls Planls, cache string) (*Difference, error) {
	return c.CompareUpTo(ctx, Text, planls, cache)
}

// CompareUpTo is Compare that goes no further than a level.
func (c *Case) CompareUpTo(ctx context.Context, last Level, planls Planls, cache string) (found *Difference, err error) {
	env, err := lab.Offline(append([]string{"XDG_CACHE_HOME=" + cache}, c.env...)...)
	if err != nil {
		return nil, err
	}
	err = inScratch(func(dir string) error {
		state, _ := c.file(wantState)
		if err := c.writeAfter(dir, state); err != nil {
			return err
		}
		if err := initialise(ctx, lab.Shell{Dialect: c.dialect, Dir: dir, Env: c.env}, QuickInit); err != nil && !exited(err) {
			return err
		}
		found, err = c.judge(last, func(format string) (string, string, int) {
			return planls(ctx, dir, env, c.planArgs(format))
		})
		return err
	})
	return found, err
}

// planArgs returns the command line with which planls plans the case.
func (c *Case) planArgs(format string) []string {
	args := []string{"plan", format}
	if c.dialect.IsTofu() {
		args = append(args, "-cli=tofu")
	}
	return append(args, c.args...)
}

type planner func(format string) (stdout, stderr string, exit int)

func (c *Case) judge(last Level, plan planner) (*Difference, error) {
	if recorded, ok := c.file(wantErrors); ok {
		return judgeErrors(recorded, plan)
	}
	recorded, ok := c.file(wantChanges)
	if !ok {
		return nil, errors.New("the case has no recorded answer")
	}
	var want changes
	if err := decode(recorded, &want); err != nil {
		return nil, fmt.Errorf("%s: %w", wantChanges, err)
	}
	stdout, stderr, exit := plan("-json")
	if exit != 0 {
		return failed(stderr, exit), nil
	}
	got, err := changesOf(stdout)
	if err != nil {
		return &Difference{Outcome, []string{"+ " + err.Error()}}, nil
	}
	if lines := unshared(want.only(actionFields).leaves(), got.only(actionFields).leaves()); lines != nil {
		return &Difference{Actions, lines}, nil
	}
	if lines := unshared(want.only(changeFields).leaves(), got.leaves()); lines != nil && last != Actions {
		return &Difference{Values, lines}, nil
	}
	if last != Text {
		return nil, nil
	}
	if stdout, stderr, exit = plan("-no-color"); exit != 0 {
		return failed(stderr, exit), nil
	}
	text, _ := c.file(wantText)
	return c.textDifference(text, body(stdout)), nil
}

func judgeErrors(recorded string, plan planner) (*Difference, error) {
	var want []problem
	if err := decode(recorded, &want); err != nil {
		return nil, fmt.Errorf("%s: %w", wantErrors, err)
	}
	_, stderr, exit := plan("-no-color")
	var lines []string
	for _, p := range want {
		if exit != 1 || !p.reportedIn(stderr) {
			lines = append(lines, fmt.Sprintf("- %s: %s", p.At, p.Summary))
		}
	}
	if lines == nil && exit == 1 {
		return nil, nil
	}
	return &Difference{Outcome, append(lines, failed(stderr, exit).Lines...)}, nil
}

func failed(stderr string, exit int) *Difference {
	var lines []string
	for line := range strings.Lines(stderr) {
		lines = append(lines, "+ "+strings.TrimRight(line, "\n"))
	}
	return &Difference{Outcome, append(lines, fmt.Sprint("+ exit ", exit))}
}

// unshared lists the lines that only one side has, with those about the same value together.
func unshared(want, got []string) (lines []string) {
	add := func(sign string, side, other []string) {
		other = slices.Sorted(slices.Values(other))
		for _, line := range side {
			if _, shared := slices.BinarySearch(other, line); !shared {
				lines = append(lines, sign+line)
			}
		}
	}
	add("- ", want, got)
	add("+ ", got, want)
	slices.SortStableFunc(lines, func(a, b string) int {
		a, _, _ = strings.Cut(a[2:], " = ")
		b, _, _ = strings.Cut(b[2:], " = ")
		return strings.Compare(a, b)
	})
	return lines
}

// firstDivergence shows where two texts part, after the heading of the resource that it is in.
func firstDivergence(want, got []string) (lines []string) {
	const shown = 6
	heading := "(top)"
	for len(want) > 0 && len(got) > 0 && want[0] == got[0] {
		if bodyStart.MatchString(want[0]) {
			heading = strings.TrimSpace(want[0])
		}
		want, got = want[1:], got[1:]
	}
	for len(want) > 0 && len(got) > 0 && want[len(want)-1] == got[len(got)-1] {
		want, got = want[:len(want)-1], got[:len(got)-1]
	}
	for _, line := range want[:min(shown, len(want))] {
		lines = append(lines, "- |"+line)
	}
	for _, line := range got[:min(shown, len(got))] {
		lines = append(lines, "+ |"+line)
	}
	return append(lines, "after: "+heading)
}
