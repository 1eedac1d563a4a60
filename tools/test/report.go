package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A report tallies a run.
type report struct {
	passed, failed int
	skips          map[string][]string // the reason to what was skipped for it
}

// An event is one line of `go test -json`.
type event struct{ Action, Package, Test, Output string }

// follow prints what plain `go test` would: each package's closing line, and the output of
// whatever failed.
func (r *report) follow(events io.Reader, out io.Writer) error {
	held := map[[2]string]string{} // the output so far of each unfinished test
	lines := bufio.NewReader(events)
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var e event
		switch {
		case json.Unmarshal(line, &e) != nil:
			fmt.Fprintf(out, "%s", line)
		case e.Test == "":
			printPackageEvent(out, e, held)
		default:
			r.tally(out, e, held)
		}
	}
}

func printPackageEvent(out io.Writer, e event, held map[[2]string]string) {
	if e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
		fmt.Fprint(out, e.Output)
	}
	if e.Action != "fail" {
		return
	}
	// A test that crashed or timed out never finishes, and its output holds the cause.
	for key, output := range held {
		if key[0] == e.Package {
			fmt.Fprintf(out, "--- UNFINISHED: %s\n%s", key[1], output)
			delete(held, key)
		}
	}
}

func (r *report) tally(out io.Writer, e event, held map[[2]string]string) {
	key := [2]string{e.Package, e.Test}
	switch e.Action {
	case "pass":
		r.passed++
	case "fail":
		r.failed++
		fmt.Fprint(out, held[key])
	case "skip":
		r.skip(e.Package+" "+e.Test, reason(held[key]))
	default:
		if e.Output != "" && !strings.HasPrefix(e.Output, "=== ") {
			held[key] += e.Output
		}
		return
	}
	delete(held, key)
}

var logLine = regexp.MustCompile(`(?m)^\s+\S+\.go:\d+: (.+)$`)

// reason is the first line of the last thing that a skipped test logged.
func reason(output string) string {
	logged := logLine.FindAllStringSubmatch(output, -1)
	if logged == nil {
		return "no reason was given"
	}
	return logged[len(logged)-1][1]
}

func (r *report) skip(what, why string) {
	if r.skips == nil {
		r.skips = map[string][]string{}
	}
	r.skips[why] = append(r.skips[why], what)
}

// optIn is the one test that CI may skip. What it needs takes minutes to build.
const optIn = "planls/internal/lsp TestRealPulumi"

func (r *report) skippedTooMuch() bool {
	for _, names := range r.skips {
		if slices.ContainsFunc(names, func(name string) bool { return name != optIn }) {
			return true
		}
	}
	return false
}

func (r *report) summarise(out io.Writer) {
	const named = 5
	skipped := 0
	for _, why := range slices.Sorted(maps.Keys(r.skips)) {
		names := r.skips[why]
		skipped += len(names)
		fmt.Fprintf(out, "\n!!! SKIPPED %d: %s\n", len(names), why)
		for _, name := range names[:min(named, len(names))] {
			fmt.Fprintln(out, "!!!  ", name)
		}
		if len(names) > named {
			fmt.Fprintf(out, "!!!   and %d more\n", len(names)-named)
		}
	}
	fmt.Fprintf(out, "\n%d passed, %d failed, %d skipped\n", r.passed, r.failed, skipped)
}
