package render

import (
	"fmt"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// invocations returns the actions that a plan runs. Only a saved plan knows them.
func invocations(p *plan.Plan) []plan.Invocation {
	if p.Saved == nil {
		return nil
	}
	return p.Saved.Invocations
}

// byTrigger sorts invocations by the instance that runs them. The others are under the zero address.
func byTrigger(all []plan.Invocation) map[addr.Instance][]plan.Invocation {
	sorted := map[addr.Instance][]plan.Invocation{}
	for _, one := range all {
		var trigger addr.Instance
		if one.Trigger != nil {
			trigger = *one.Trigger
		}
		sorted[trigger] = append(sorted[trigger], one)
	}
	return sorted
}

// triggered prints the actions that one change runs.
func (w *cliWriter) triggered(all []plan.Invocation) {
	for _, when := range []string{"before", "after"} {
		out := cliWriter{palette: w.palette, dialect: w.dialect}
		for _, one := range all {
			if one.After == (when == "after") {
				out.action(one)
			}
		}
		if out.Len() > 0 {
			w.put("\n", w.paint(w.bold, "    # Actions to be invoked "+when+" this change in order:"), "\n", out.String(), "\n")
		}
	}
}

// requested prints the actions that the plan was made to run.
func (w *cliWriter) requested(all []plan.Invocation) {
	if len(all) > 0 {
		w.put("\n", w.dialect.String(), " will invoke the following action(s):\n")
	}
	for _, one := range all {
		w.put("\n", w.paint(w.bold, "  # "+one.Address), " will be invoked\n")
		w.action(one)
	}
}

func (w *cliWriter) action(one plan.Invocation) {
	fmt.Fprintf(w, "    action %q %q {", one.Type, one.Name)
	if !one.Config.After.IsNull() {
		w.put("\n        config ")
		w.value(diff.Exact(one.Config, w.dialect), view{depth: 2, flush: true})
		w.put("\n    ")
	}
	w.put("}\n")
}

// invocationGroups is the actions for the clear views.
func invocationGroups(p *plan.Plan, width int) []*group {
	var groups []*group
	for _, one := range invocations(p) {
		g := groupChanges([]*plan.Change{one.Config}, p.Secrets, planStyle(width))[0]
		g.verdict, g.names = "! invoke", []string{Printable(p.Secrets.Mask(one.Address))}
		if when := "before "; one.Trigger != nil {
			if one.After {
				when = "after "
			}
			g.notes = []string{when + maskedAddress(*one.Trigger, p.Secrets).String()}
		}
		groups = append(groups, g)
	}
	return groups
}
