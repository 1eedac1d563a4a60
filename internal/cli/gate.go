package cli

import (
	"flag"
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/query"
	"planls/internal/view/render"
)

// exitFlags are the flags that turn what a plan does into an exit code.
type exitFlags struct {
	detailed bool
	gate     query.Gate
}

func (e *exitFlags) define(flags *flag.FlagSet) {
	flags.BoolVar(&e.detailed, "detailed-exitcode", false, "exit 2 if there are changes, or if anything is assumed")
	flags.Func("fail-on", "exit 3 if there is, or may be, one of `LIST`: "+strings.Join(query.GateKinds, ", "), func(list string) error {
		gate, err := query.ParseGate(list)
		e.gate = append(e.gate, gate...)
		return err
	})
}

// verdict returns the exit code of some units, and says what the gate stops at. A unit alone has no name.
func (e *exitFlags) verdict(p Process, units []*plan.Unit) error {
	if slices.ContainsFunc(units, func(u *plan.Unit) bool { return u.Plan == nil || u.NotPlanned != "" || source.HasErrors(u.Problems) }) {
		return exitFailed
	}
	var stops []string
	for _, u := range units {
		for _, line := range e.gate.Stops(u.Plan) {
			if u.Name != "" {
				line += " (in " + render.Printable(u.Name) + ")"
			}
			stops = append(stops, line)
		}
	}
	switch {
	case len(stops) > 0:
		fmt.Fprintf(p.Stderr, "Stopped by -fail-on:\n  %s\n", strings.Join(stops, "\n  "))
		return exitStopped
	case e.detailed && slices.ContainsFunc(units, needsAttention):
		return exitChanges
	}
	return nil
}

// needsAttention reports whether a unit's plan has changes, or may have some that it cannot show.
func needsAttention(u *plan.Unit) bool {
	p := u.Plan
	return render.HasChanges(p) || len(p.Gaps)+len(p.Caveats)+p.Counts.Assumed+p.Counts.Deferred > 0
}
