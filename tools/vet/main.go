// Command vet runs the checks of `go vet ./...` for other operating systems, on each of the checkout's modules.
//
//	go run ./tools/vet darwin windows
//
// It reads types from source. `go vet` compiles every dependency for each system, which takes
// several times as long on a machine with an empty cache.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/suite/vet"
	"golang.org/x/tools/go/packages"

	"planls/internal/testing/lab"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "Usage: go run ./tools/vet GOOS...")
		os.Exit(2)
	}
	for _, system := range os.Args[1:] {
		fmt.Println("Vetting for", system)
		for _, module := range lab.Modules {
			if err := check(module, system); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
		}
	}
}

// check returns all that is wrong with the packages below dir, and their tests.
func check(dir, system string) error {
	loaded, err := packages.Load(&packages.Config{
		Mode:  packages.LoadAllSyntax | packages.NeedModule,
		Dir:   dir,
		Env:   append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"),
		Tests: true,
	}, "./...")
	if err != nil {
		return err
	} else if len(loaded) == 0 {
		return fmt.Errorf("there are no packages for %s", system)
	}
	var faults []string
	for p := range packages.Postorder(loaded) {
		for _, err := range p.Errors {
			faults = append(faults, err.Error())
		}
	}
	if faults == nil {
		if faults, err = analyse(loaded); err != nil {
			return err
		}
	}
	if faults == nil {
		return nil
	}
	slices.Sort(faults) // a package is loaded both with and without its tests
	return errors.New(strings.Join(slices.Compact(faults), "\n"))
}

func analyse(loaded []*packages.Package) (faults []string, err error) {
	graph, err := checker.Analyze(vet.Suite, loaded, nil)
	if err != nil {
		return nil, err
	}
	for _, action := range graph.Roots {
		if action.Err != nil {
			return nil, fmt.Errorf("%s: %w", action, action.Err)
		}
		for _, d := range action.Diagnostics {
			faults = append(faults, fmt.Sprintf("%s: %s", action.Package.Fset.Position(d.Pos), d.Message))
		}
	}
	return faults, nil
}
