package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"planls/internal/model/dialect"
	"planls/internal/testing/conformance"
	"planls/internal/testing/generate"
)

// A releaseFlag holds the value of -release, or nil for the pinned release.
type releaseFlag struct{ chosen *dialect.Release }

func newReleaseFlag(flags *flag.FlagSet) *releaseFlag {
	f := &releaseFlag{}
	flags.Func("release", "", func(text string) error {
		r, ok := dialect.ParseRelease(text)
		if !ok {
			return errors.New("want a release such as 1.5.7")
		}
		f.chosen = &r
		return nil
	})
	return f
}

func (f *releaseFlag) of(d dialect.Dialect) dialect.Dialect {
	if f.chosen == nil {
		return d
	}
	return d.At(*f.chosen)
}

func record(ctx context.Context, flags *flag.FlagSet) error {
	for _, path := range parse(flags) {
		c, err := conformance.Load(path)
		if err == nil {
			err = recordTo(ctx, c, conformance.RealInit, path)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

// recordCopies has another release answer the cases of one CLI.
func recordCopies(ctx context.Context, flags *flag.FlagSet) error {
	release := newReleaseFlag(flags)
	command := flags.String("cli", dialect.Terraform.Command(), "")
	args := parse(flags)
	if len(args) != 2 || release.chosen == nil {
		exitWithUsage()
	}
	paths, err := conformance.Find(args[0])
	if err != nil {
		return err
	}
	for _, path := range paths {
		c, err := conformance.Load(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		to := filepath.Join(args[1], filepath.Base(filepath.Dir(path)), filepath.Base(path))
		if c.Dialect().Command() != *command {
			continue
		}
		// A release may well refuse the first configuration, and then there is nothing to compare.
		if err := recordOnce(ctx, c.At(*release.chosen), conformance.RealInit, to); err != nil && ctx.Err() == nil {
			fmt.Printf("%s: NOT RECORDED: %v\n", path, err)
		}
	}
	return nil
}

// recordOnce leaves a case that is already at path alone.
func recordOnce(ctx context.Context, c *conformance.Case, how conformance.Init, path string) error {
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return recordTo(ctx, c, how, path)
}

func recordTo(ctx context.Context, c *conformance.Case, how conformance.Init, path string) error {
	if err := c.Record(ctx, how); err != nil {
		return err
	}
	fmt.Printf("%s: %s\n", path, c.Summary())
	return c.Save(path)
}

// recordSeeds keeps the two CLIs in step, so that a run cut short has a share of each.
func recordSeeds(ctx context.Context, flags *flag.FlagSet) error {
	terraform := flags.Uint64("terraform", 0, "")
	tofu := flags.Uint64("tofu", 0, "")
	from := flags.Uint64("from", 1, "")
	nested := flags.Bool("nested", false, "")
	release := newReleaseFlag(flags)
	dir := parse(flags)[0]
	newCase := generate.Generate
	if *nested {
		newCase = generate.Nested
	}
	dialects := [...]dialect.Dialect{release.of(dialect.Terraform), release.of(dialect.OpenTofu)}
	counts := [...]uint64{*terraform, *tofu}
	var done [len(counts)]uint64
	failed := 0
	for done != counts && ctx.Err() == nil {
		next := 0
		if done[0] == counts[0] || done[0]*counts[1] > done[1]*counts[0] {
			next = 1
		}
		d, seed := dialects[next], *from+done[next]
		done[next]++
		if err := recordSeed(ctx, newCase(seed, d), filepath.Join(dir, d.Command())); err != nil {
			fmt.Printf("%s seed %d: NOT RECORDED: %v\n", d.Command(), seed, err)
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d seeds were not recorded", failed)
	}
	return nil
}

func recordSeed(ctx context.Context, generated generate.Case, dir string) error {
	c, err := conformance.Parse(generated.Archive())
	if err != nil {
		return err
	}
	return recordOnce(ctx, c, conformance.QuickInit, filepath.Join(dir, fmt.Sprintf("%05d.txtar", generated.Seed)))
}
