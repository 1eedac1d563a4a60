// Package tgcases holds planls to plans recorded from the real Terragrunt.
//
// A case is laid out like a conformance case, but holds a whole repository. Terragrunt applies all of before/, and
// plans the unit of after/ that the line "unit: FOLDER" names. Sources can name the two sides by the git tags before
// and after. Each unit keeps its state in a *.tfstate file outside Terragrunt's cache. Where Terragrunt fails,
// planls must exit 1 and name the same lines. Only Record writes the files under want/, and it never runs planls.
package tgcases

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

const states = "want/state"

// A Case is one archive.
type Case struct {
	*conformance.Case
	// Unit is the folder that is planned.
	Unit string
}

var (
	unitLine = regexp.MustCompile(`(?m)^unit: (.+)$`)
	// needsInit matches a source that must be downloaded, and a provider that is not built in.
	needsInit = regexp.MustCompile(`(?m)\bsource\s*=.*git::|^\s*(resource|data)\s+"(?:[^t]|t[^e])|^\s*provider\s+"`)
)

// Load reads a case from a file.
func Load(path string) (*Case, error) {
	c, err := conformance.Load(path)
	if err != nil {
		return nil, err
	}
	unit := unitLine.FindStringSubmatch(c.Header())
	if unit == nil {
		return nil, errors.New("the case has no unit line")
	}
	return &Case{Case: c, Unit: unit[1]}, nil
}

// LayOut makes an empty folder a repository with after/ checked out, and the recorded states beside
// it. The tags before and after are there for git sources to name.
func (c *Case) LayOut(ctx context.Context, dir string) (Repository, error) {
	r := Repository{Dir: dir, Dialect: c.Dialect(), Env: c.Env()}
	if len(c.Files("before")) > 0 {
		if err := r.Commit(ctx, "before", c.Files("both", "before")); err != nil {
			return r, err
		}
	}
	if err := r.Commit(ctx, "after", c.Files("both", "after")); err != nil {
		return r, err
	}
	return r, lab.WriteFiles(dir, c.Files(states))
}

// Compare runs planls on the case in an empty folder, with no CLI to lean on. It returns nil if the answers agree.
func (c *Case) Compare(ctx context.Context, planls conformance.Planls, dir, cache string) (*conformance.Difference, error) {
	r, err := c.LayOut(ctx, dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(c.Files("both", "after"))), needsInit.MatchString) {
		if _, _, err := r.Terragrunt(ctx, ".", "run", "--all", "init"); err != nil {
			return nil, err
		}
	}
	env, err := lab.Offline(append([]string{"XDG_CACHE_HOME=" + cache}, c.Env()...)...)
	if err != nil {
		return nil, err
	}
	plan := func(format string) (string, string, int) {
		args := []string{"plan", format}
		if c.Dialect().IsTofu() {
			args = append(args, "-cli=tofu")
		}
		return planls(ctx, dir, env, append(args, c.Unit))
	}
	if !c.Fails() {
		return c.Judge(plan)
	}
	_, stderr, exit := plan("-no-color")
	unreported, err := c.UnreportedErrors(stderr)
	if exit == 1 && unreported == nil {
		return nil, err
	}
	lines := []string{"- exit 1 " + strings.Join(unreported, " "), fmt.Sprint("+ exit ", exit), "+ " + stderr}
	return &conformance.Difference{Level: conformance.Outcome, Lines: lines}, err
}
