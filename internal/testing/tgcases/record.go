package tgcases

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"planls/internal/eval/terragrunt"
	"planls/internal/testing/conformance"
)

// Record applies all of before/ in one empty folder, plans the unit of after/ in another, and stores the
// answer in the case. Each unit must keep its state in a *.tfstate file outside Terragrunt's cache.
func (c *Case) Record(ctx context.Context, applyDir, planDir string) error {
	answer := map[string]string{}
	if len(c.Files("before")) > 0 {
		r := Repository{Dir: applyDir, Dialect: c.Dialect()}
		if err := r.Commit(ctx, "before", c.Files("both", "before")); err != nil {
			return err
		}
		if _, _, err := r.Terragrunt(ctx, ".", "run", "--all", "apply"); err != nil {
			return err
		}
		if err := collectStates(applyDir, answer); err != nil {
			return err
		}
	}
	c.ReplaceAnswer(answer)
	planned, err := c.recordPlan(ctx, planDir)
	if err != nil {
		return err
	}
	maps.Copy(answer, planned)
	for name, text := range answer {
		if strings.Contains(text, applyDir) || strings.Contains(text, planDir) {
			return fmt.Errorf("%s holds the scratch folder's path, so it cannot be compared elsewhere", name)
		}
	}
	c.ReplaceAnswer(answer)
	return nil
}

func collectStates(dir string, answer map[string]string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == terragrunt.CacheDir:
			return fs.SkipDir
		case path.Ext(name) != ".tfstate":
			return nil
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		var compact bytes.Buffer
		err = errors.Join(err, json.Compact(&compact, text))
		answer[states+"/"+name] = compact.String() + "\n"
		return err
	})
}

func (c *Case) recordPlan(ctx context.Context, dir string) (map[string]string, error) {
	r, err := c.LayOut(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The stack that generates the unit is in the folder above the first .terragrunt-stack.
	if stack, _, generated := strings.Cut(c.Unit, terragrunt.StackDir); generated {
		if _, _, err := r.Terragrunt(ctx, stack, "stack", "generate"); err != nil {
			return nil, err
		}
	}
	planJSON, printed, err := r.Plan(ctx, c.Unit)
	if failure, failed := errors.AsType[*Failure](err); failed && failure.Log != "" {
		return conformance.ErrorAnswer(failure.Events, ownErrors(failure.Log))
	}
	if err != nil {
		return nil, err
	}
	return conformance.PlanAnswer(planJSON, printed)
}

var placedError = regexp.MustCompile(`([^\s/"]+\.hcl:\d+),[\d,-]+: ([^;\n]+);`)

// ownErrors returns the summaries of Terragrunt's errors, by place.
func ownErrors(log string) map[string]string {
	found := map[string]string{}
	for _, match := range placedError.FindAllStringSubmatch(log, -1) {
		found[match[1]] = match[2]
	}
	if len(found) == 0 {
		found[""] = "Terragrunt fails, and names no line"
	}
	return found
}
