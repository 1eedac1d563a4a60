package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"planls/internal/testing/conformance"
	"planls/internal/testing/lab"
)

// A judge compares cases with a planls process each, so that a crash is only a difference.
type judge struct {
	planls, cache string
	level         conformance.Level
}

// withJudge uses the given executable, or else one built from the checkout.
func withJudge(planls string, work func(judge) error) (err error) {
	if planls == "" {
		planls, err = lab.BuildPlanls()
	} else {
		planls, err = filepath.Abs(planls)
	}
	if err != nil {
		return err
	}
	cache, err := os.MkdirTemp("", "planls-cache")
	if err != nil {
		return err
	}
	defer os.RemoveAll(cache)
	return work(judge{planls, cache, conformance.Text})
}

func (j judge) run(ctx context.Context, dir string, env, args []string) (string, string, int) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, j.planls, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, env, &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() < 0 {
		fmt.Fprintln(&stderr, err)
	}
	return stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()
}

func (j judge) compare(ctx context.Context, c *conformance.Case) (*conformance.Difference, error) {
	return c.CompareUpTo(ctx, j.level, j.run, j.cache)
}

func compare(ctx context.Context, flags *flag.FlagSet) error {
	verbose := flags.Bool("v", false, "")
	planls := flags.String("planls", "", "")
	level := conformance.Text
	flags.Func("level", "", func(text string) error {
		level = conformance.Level(text)
		if !slices.Contains([]conformance.Level{conformance.Actions, conformance.Values, conformance.Text}, level) {
			return errors.New("want actions, values or text")
		}
		return nil
	})
	var paths []string
	for _, root := range parse(flags) {
		found, err := conformance.Find(root)
		if err != nil {
			return err
		}
		paths = append(paths, found...)
	}
	if len(paths) == 0 {
		return errors.New("no case was found")
	}
	differences := make([]*conformance.Difference, len(paths))
	err := withJudge(*planls, func(j judge) error {
		j.level = level
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, path := range paths {
			group.Go(func() error {
				c, err := conformance.Load(path)
				if err == nil {
					differences[i], err = j.compare(ctx, c)
				}
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
				return ctx.Err()
			})
		}
		return group.Wait()
	})
	if err != nil {
		return err
	}
	return summarise(paths, differences, *verbose)
}

// summarise shows the largest groups first, each with the start of its briefest difference.
func summarise(paths []string, differences []*conformance.Difference, verbose bool) error {
	const namesShown, linesShown, widthShown = 6, 4, 200
	groups, levels, differing := map[string][]int{}, map[conformance.Level]int{}, 0
	for i, d := range differences {
		if d != nil {
			groups[symptom(d)] = append(groups[symptom(d)], i)
			levels[d.Level]++
			differing++
		}
	}
	bySize := func(a, b string) int { return cmp.Or(len(groups[b])-len(groups[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(groups), bySize) {
		members := groups[name]
		slices.SortStableFunc(members, func(a, b int) int { return len(differences[a].Lines) - len(differences[b].Lines) })
		fmt.Printf("%d × %s\n", len(members), name)
		if verbose {
			for _, i := range members {
				fmt.Println(paths[i], differences[i])
			}
			continue
		}
		fmt.Print("  ", paths[members[0]])
		for _, i := range members[1:min(namesShown, len(members))] {
			fmt.Printf(" %s/%s", filepath.Base(filepath.Dir(paths[i])), strings.TrimSuffix(filepath.Base(paths[i]), ".txtar"))
		}
		fmt.Println()
		lines := differences[members[0]].Lines
		for _, line := range lines[:min(linesShown, len(lines))] {
			fmt.Printf("    %.*s\n", widthShown, line)
		}
	}
	fmt.Printf("%d of %d agree\n", len(paths)-differing, len(paths))
	if differing > 0 {
		return fmt.Errorf("differences by level: %v", levels)
	}
	return nil
}

var (
	changeLine  = regexp.MustCompile(`^(.) .*?((?:data\.|ephemeral\.)?\w+)\.[\w-]+(?:\[.*?\])? (?:\(deposed \w+\) )?([a-z_]+)(\[| = )`)
	particulars = regexp.MustCompile(`\S+:\d+(:\d+)?:?|"[^"]*"|\d+`)
)

// symptom is what cases with one cause are likely to share: the first line that differs, without
// its names and values.
func symptom(d *conformance.Difference) string {
	line := d.Lines[0]
	if match := changeLine.FindStringSubmatch(line); match != nil && (d.Level == conformance.Actions || d.Level == conformance.Values) {
		return fmt.Sprintf("%s: %s", d.Level, strings.Join(match[1:4], " "))
	}
	return fmt.Sprintf("%s: %.70s", d.Level, strings.Join(strings.Fields(particulars.ReplaceAllString(line, "")), " "))
}

func shrink(ctx context.Context, flags *flag.FlagSet) error {
	planls := flags.String("planls", "", "")
	match := flags.String("match", "", "")
	args := parse(flags)
	if len(args) != 2 {
		exitWithUsage()
	}
	pattern, err := regexp.Compile(*match)
	if err != nil {
		return err
	}
	c, err := conformance.Load(args[0])
	if err != nil {
		return err
	}
	return withJudge(*planls, func(j judge) error {
		last, err := j.compare(ctx, c)
		if err != nil {
			return err
		} else if last == nil || !pattern.MatchString(last.String()) {
			return errors.New("the case has no such difference")
		}
		differsAlike := func(candidate *conformance.Case) bool {
			d, _ := j.compare(ctx, candidate)
			alike := d != nil && ctx.Err() == nil && d.Level == last.Level && pattern.MatchString(d.String()) &&
				(*match != "" || symptom(d) == symptom(last))
			if alike {
				last = d
			}
			return alike
		}
		save := func(smaller *conformance.Case) error { return smaller.Save(args[1]) }
		if err := save(c); err != nil {
			return err
		}
		err = c.Shrink(ctx, differsAlike, save)
		fmt.Println(args[1], last)
		return err
	})
}
