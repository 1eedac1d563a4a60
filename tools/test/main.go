// Command test runs the project's tests. It needs only Go.
//
//	go run ./tools/test [-race] [-lint] [PACKAGE...] [go test flags]
//
// Where micromamba exists it installs the pinned reference tools. It ends by listing whatever was
// skipped, and why. When CI is set, any skip but one is a failure.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

func main() {
	race := flag.Bool("race", false, "use the race detector")
	lint := flag.Bool("lint", false, "also run golangci-lint, and tsc and eslint on the extension")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./tools/test [-race] [-lint] [PACKAGE...] [go test flags]")
		flag.PrintDefaults()
	}
	flag.Parse()
	args := flag.Args()
	if len(args) == 0 {
		args = []string{"./..."}
	}
	if *race {
		args = slices.Insert(args, 0, "-race")
	}

	var results report
	install()
	var failures []error
	if *lint {
		failures = append(failures, runLinter(&results), lintExtension(&results))
		args = slices.Insert(args, 0, "-vet=off") // the linter has vetted
	}
	failures = append(failures, runTests(&results, args))
	results.summarise(os.Stdout)
	if results.skippedTooMuch() && lab.InCI() {
		failures = append(failures, errors.New("nothing but "+optIn+" may be skipped in CI"))
	}
	if err := errors.Join(failures...); err != nil {
		fmt.Fprintln(os.Stderr, "FAILED:", err)
		os.Exit(1)
	}
}

// install keeps downloads out of the tests' time limits. A test that needs a missing tool says so.
func install() {
	fmt.Println("Checking the reference tools. The first run installs about 5 GB into the user's cache folder.")
	for _, tool := range lab.TestTools {
		if _, err := tool.Path(); err != nil {
			fmt.Printf("%s: %v\n", tool.Name, err)
		}
	}
	for source, versions := range lab.OldProviders {
		for _, version := range versions {
			if _, err := lab.OldProvider(source, version); err != nil {
				fmt.Printf("%s %s: %v\n", source, version, err)
			}
		}
	}
}

func runLinter(results *report) error {
	linter, err := lab.Linter.Path()
	if errors.Is(err, lab.ErrMissing) {
		results.skip("lint", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	checkout, err := lab.Checkout()
	if err != nil {
		return err
	}
	cache, err := lab.LinterCache()
	if err != nil {
		return err
	}
	var failures []error
	for _, module := range lab.Modules {
		cmd := exec.Command(linter, "run", "--allow-serial-runners")
		cmd.Dir = filepath.Join(checkout, module)
		cmd.Env = slices.Concat(os.Environ(), lab.AsReleased, []string{"GOLANGCI_LINT_CACHE=" + cache})
		// The findings go into the error, so that they stand at the end of a long log.
		if findings, err := cmd.CombinedOutput(); err != nil {
			failures = append(failures, fmt.Errorf("lint of %s: %w\n%s", module, err, findings))
		}
	}
	return errors.Join(failures...)
}

func lintExtension(results *report) error {
	extension, err := editors.InstallExtension(context.Background())
	if errors.Is(err, lab.ErrMissing) {
		results.skip("lint of the extension", err.Error())
		return nil
	} else if err != nil {
		return err
	}
	return extension.Lint(context.Background())
}

func runTests(results *report, args []string) error {
	// Go's test cache sees neither the programs that tests build nor the tools that they run.
	cmd := exec.Command("go", append([]string{"test", "-json", "-count=1", "-timeout=30m"}, args...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := errors.Join(results.follow(events, os.Stdout), cmd.Wait()); err != nil {
		return fmt.Errorf("go test: %w", err)
	}
	return nil
}
