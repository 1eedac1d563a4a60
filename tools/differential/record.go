package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"planls/internal/model/dialect"
	"planls/internal/testing/conformance"
	"planls/internal/testing/generate"
)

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
	dir := parse(flags)[0]
	newCase := generate.Generate
	if *nested {
		newCase = generate.Nested
	}
	counts := [...]uint64{dialect.Terraform: *terraform, dialect.OpenTofu: *tofu}
	var done [len(counts)]uint64
	failed := 0
	for done != counts && ctx.Err() == nil {
		d := dialect.Terraform
		if done[d] == counts[d] || done[d]*counts[dialect.OpenTofu] > done[dialect.OpenTofu]*counts[d] {
			d = dialect.OpenTofu
		}
		seed := *from + done[d]
		done[d]++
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
	path := filepath.Join(dir, fmt.Sprintf("%05d.txtar", generated.Seed))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	c, err := conformance.Parse(generated.Archive())
	if err != nil {
		return err
	}
	return recordTo(ctx, c, conformance.QuickInit, path)
}
