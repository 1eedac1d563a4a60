package conformance

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/testing/lab"
)

// afterThePlan matches where the CLI goes on to its warnings.
var afterThePlan = regexp.MustCompile(`(?m)^Warning: `)

// UsesAWS reports whether the real CLI needs a mock of AWS for the case.
func (c *Case) UsesAWS() bool {
	for _, text := range lab.FilesBelow(c.archive, "both", "before", "after") {
		if usesAWS.MatchString(text) {
			return true
		}
	}
	return false
}

// CompareShow has the real CLI save its plan for a case that does not fail, and compares all that
// its `show` prints before any warning with what `planls show` makes of the JSON. If whole is set, it then compares
// the configuration and the prior state in that JSON with those of `planls plan`. The pairs in env are for the CLI alone.
func (c *Case) CompareShow(ctx context.Context, planls Planls, cache string, env []string, whole bool) (found *Difference, err error) {
	offline, err := lab.Offline(append([]string{"XDG_CACHE_HOME=" + cache}, c.env...)...)
	if err != nil {
		return nil, err
	}
	err = inScratch(func(dir string) error {
		shell := lab.Shell{Dialect: c.dialect, Dir: dir, Env: slices.Concat(frugal, env, c.env)}
		want, err := c.savePlan(ctx, shell, QuickInit)
		if err != nil {
			want, err = c.savePlan(ctx, shell, RealInit) // QuickInit does not follow override files
		}
		if err != nil {
			return err
		}
		stdout, stderr, exit := planls(ctx, dir, offline, []string{"show", "-no-color", "saved.json"})
		if found = c.textDifference(want, strings.TrimSpace(stdout)); exit != 0 || stderr != "" {
			found = failed(stderr, exit)
		}
		if found != nil || !whole {
			return nil
		}
		saved, err := os.ReadFile(filepath.Join(dir, "saved.json"))
		if err != nil {
			return err
		}
		if stdout, stderr, exit = planls(ctx, dir, offline, c.planArgs("-json")); exit != 0 {
			found = failed(stderr, exit)
		} else if lines := unshared(originOf(string(saved)), originOf(stdout)); lines != nil {
			found = &Difference{Values, lines}
		}
		return nil
	})
	return found, err
}

// originOf gives one line to each value in the configuration and the prior state of a JSON plan.
func originOf(planJSON string) []string {
	var doc map[string]any
	if err := decode(planJSON, &doc); err != nil {
		return []string{err.Error()}
	}
	dropCloudResults(doc["prior_state"])
	return appendLeaves(appendLeaves(nil, "configuration", doc["configuration"]), "prior_state", doc["prior_state"])
}

// dropCloudResults takes the values out of AWS's data sources. The CLI reads them again, from a new mock with
// other ids, while planls has them from the state.
func dropCloudResults(part any) {
	switch part := part.(type) {
	case []any:
		for _, element := range part {
			dropCloudResults(element)
		}
	case map[string]any:
		if name, _ := part["type"].(string); part["mode"] == "data" && strings.HasPrefix(name, "aws_") {
			delete(part, "values")
		}
		for _, member := range part {
			dropCloudResults(member)
		}
	}
}

// savePlan leaves the CLI's plan in saved.json, and returns it as the CLI prints it.
func (c *Case) savePlan(ctx context.Context, shell lab.Shell, how Init) (string, error) {
	state, _ := c.file(wantState)
	if err := c.writeAfter(shell.Dir, state); err != nil {
		return "", err
	}
	if err := initialise(ctx, shell, how); err != nil {
		return "", err
	}
	var printed []string
	for _, args := range [][]string{
		append([]string{"plan", "-refresh=false", "-lock=false", "-out=saved"}, c.args...),
		{"show", "-json", "saved"},
		{"show", "-no-color", "saved"},
	} {
		text, err := shell.Run(ctx, args...)
		if err != nil {
			return "", err
		}
		printed = append(printed, text)
	}
	return strings.TrimSpace(afterThePlan.Split(printed[2], 2)[0]), lab.WriteFiles(shell.Dir, map[string]string{"saved.json": printed[1]})
}
