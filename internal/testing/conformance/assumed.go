package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/testing/lab"
)

// An Assumed is how the plans that planls makes of a case with no state compare with the recorded one.
type Assumed struct {
	// LeftOut, if set, says what the recorded plan rests on that only the state knows.
	LeftOut string
	// Different lists the addresses whose actions differ, and Missed those of them that the CLI destroys and planls does not.
	Different, Missed []string
	// Recurring lists, in place of Missed, those that are replaced with no edit too, for what the apply stored of them.
	Recurring []string
	// Flagged lists what planls would do with no edit, which is always set.
	Flagged []string
}

// CompareAssuming commits before/ as the base, and has planls plan it and then after/ with -assume-applied. Commit makes
// a folder a repository. The rest is as for Compare.
func (c *Case) CompareAssuming(ctx context.Context, planls Planls, cache string, commit func(dir string)) (found Assumed, err error) {
	env, err := lab.Offline(append([]string{"XDG_CACHE_HOME=" + cache}, c.env...)...)
	if err != nil {
		return found, err
	}
	err = inScratch(func(dir string) error {
		plan := func(args ...string) (changes, string, error) {
			if c.dialect.IsTofu() {
				args = append(args, "-cli=tofu")
			}
			stdout, stderr, exit := planls(ctx, dir, env, append([]string{"plan", "-json"}, args...))
			if exit == 0 {
				stderr = ""
			} else if stdout == "" {
				return nil, stderr, nil
			}
			got, err := changesOf(stdout)
			return got, stderr, err
		}
		initialiseFolder := func() error {
			if err := initialise(ctx, lab.Shell{Dialect: c.dialect, Dir: dir, Env: c.env}, QuickInit); !exited(err) {
				return err
			}
			return nil
		}

		var leftOver changes
		before := lab.FilesBelow(c.archive, "both", "before")
		beforeArgs, beforeVars := withoutVars(c.beforeArgs)
		before[flagsFile] = beforeVars
		before[".gitignore"] = ".terraform*\n*.tfstate\n.*-version\n"
		if err := lab.WriteFiles(dir, before); err != nil {
			return err
		}
		commit(dir)
		found.LeftOut = c.onlyStateKnows()
		if len(lab.FilesBelow(c.archive, "before")) > 0 {
			if err := initialiseFolder(); err != nil {
				return err
			}
			unedited, _, err := plan(append(beforeArgs, "-assume-applied")...)
			if err != nil {
				return err
			}
			found.Flagged = unedited.doing(func(string) bool { return true })
			if found.LeftOut == "" && c.applyFails {
				leftOver, found.LeftOut, err = c.planUnedited(dir, plan)
				if err != nil {
					return err
				}
			}
		}
		if found.LeftOut != "" {
			return nil
		}

		for name := range lab.FilesBelow(c.archive, "before") {
			err = errors.Join(err, os.Remove(filepath.Join(dir, name)))
		}
		if err := errors.Join(err, c.writeAfter(dir, ""), initialiseFolder()); err != nil {
			return err
		}
		args, vars := withoutVars(c.args)
		if c.Fails() || len(lab.FilesBelow(c.archive, "before")) == 0 { // a flag may be what the case is about
			args, vars = slices.Clip(c.args), "{}"
		}
		if err := lab.WriteFiles(dir, map[string]string{flagsFile: vars}); err != nil {
			return err
		}
		got, failure, err := plan(append(args, "-assume-applied")...)
		if err != nil {
			return err
		}
		return c.judgeAssumed(&found, got, leftOver, failure)
	})
	return found, err
}

// flagsFile takes the place of -var flags, which would otherwise give the base the same values.
const flagsFile = "zz.auto.tfvars.json"

// withoutVars moves the -var flags out of some arguments, and into the text of a var file.
func withoutVars(args []string) (rest []string, file string) {
	values := map[string]string{}
	for i := 0; i < len(args); i++ {
		pair, isVar := strings.CutPrefix(args[i], "-var=")
		if args[i] == "-var" {
			i++
			pair, isVar = args[i], true
		}
		if name, value, _ := strings.Cut(pair, "="); isVar {
			values[name] = value
		} else {
			rest = append(rest, args[i])
		}
	}
	return rest, lab.JSON(values)
}

var unfinishedObject = regexp.MustCompile(`"status":"tainted"|"deposed":"`)

// onlyStateKnows says what the recorded plan rests on that no base can tell, if anything.
func (c *Case) onlyStateKnows() string {
	state, _ := c.file(wantState)
	recorded, _ := c.file(wantChanges)
	_, given := c.file(givenState)
	switch {
	case given || len(c.setup) > 0 || unfinishedObject.MatchString(state):
		return "a tainted or deposed object, or a state that no apply of before/ has left"
	case strings.Contains(recorded, `"importing":`):
		return "an import"
	}
	return ""
}

// planUnedited plans before/ against the recorded state. If that still creates something or fails, so did the apply.
func (c *Case) planUnedited(dir string, plan func(...string) (changes, string, error)) (left changes, leftOut string, err error) {
	state, _ := c.file(wantState)
	path := filepath.Join(filepath.Dir(dir), "recorded.tfstate")
	if err := os.WriteFile(path, []byte(state), 0o600); err != nil {
		return nil, "", err
	}
	left, failure, err := plan("-state=" + path)
	creates := left.doing(func(actions string) bool { return actions == `["create"]` })
	if failure != "" || slices.ContainsFunc(creates, func(line string) bool { return !strings.HasPrefix(line, "output.") }) {
		leftOut = "a failed apply"
	}
	return left, leftOut, err
}

func (c *Case) judgeAssumed(found *Assumed, got, leftOver changes, failure string) error {
	if c.Fails() {
		if failure == "" {
			found.Different = []string{"- " + c.Summary()}
		}
		return nil
	}
	recorded, _ := c.file(wantChanges)
	var want changes
	if err := decode(recorded, &want); err != nil {
		return fmt.Errorf("%s: %w", wantChanges, err)
	}
	all := func(string) bool { return true }
	found.Different = unshared(want.doing(all), got.doing(all))
	if failure != "" {
		found.Different = append(found.Different, "+ "+failure)
	}
	for _, address := range slices.Sorted(maps.Keys(want)) {
		destroys := func(c changes, address string) bool {
			return strings.Contains(lab.JSON(c[address]["actions"]), "delete")
		}
		stored, _ := want[address]["previous_address"].(string)
		covers := func(other string) bool { return destroys(got, other) && standsFor(other, address) }
		switch {
		case !destroys(want, address) || strings.HasPrefix(address, "output."):
		case slices.ContainsFunc(slices.Collect(maps.Keys(got)), covers):
		case destroys(leftOver, cmp.Or(stored, address)):
			found.Recurring = append(found.Recurring, address)
		default:
			found.Missed = append(found.Missed, address)
		}
	}
	return nil
}

var standInKey = regexp.MustCompile(`\["[^"]*\(stand-in[^"]*"\]`)

// standsFor reports whether an assumed address is the recorded one, where a key that is a stand-in stands for any.
func standsFor(assumed, recorded string) bool {
	parts := standInKey.Split(assumed, -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile("^" + strings.Join(parts, `\["[^"]*"\]`) + "$").MatchString(recorded)
}

// doing gives a line to each address that has something done to it, if its actions are among those wanted.
func (c changes) doing(wanted func(actions string) bool) (lines []string) {
	for _, address := range slices.Sorted(maps.Keys(c)) {
		actions, from := lab.JSON(c[address]["actions"]), c[address]["previous_address"]
		switch {
		case !wanted(actions):
		case from != nil:
			lines = append(lines, fmt.Sprintf("%s = %s from %s", address, actions, from))
		case actions != `["no-op"]` && actions != `["open"]`: // OpenTofu lists the ephemeral resources that it opens
			lines = append(lines, address+" = "+actions)
		}
	}
	return lines
}
