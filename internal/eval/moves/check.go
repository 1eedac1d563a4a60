package moves

import (
	"fmt"
	"slices"
	"strings"

	"planls/internal/model/addr"
)

// A Fault is an error in a moved block.
type Fault struct {
	// Statement is nil if the fault belongs to several.
	Statement       *Statement
	Summary, Detail string
}

// Declared is what the configuration declares, once count and for_each are evaluated.
type Declared interface {
	// Instances lists the instances of a module.
	Instances(module addr.Module) []addr.Module
	// Has reports whether an instance of a module or a resource is certainly declared. With whole,
	// it ignores the target's last key, and asks whether the block is.
	Has(target addr.Target, whole bool) bool
}

// Check finds the moved blocks that contradict the configuration or one another. Of two
// that conflict, the later gets the blame.
func (all Statements) Check(declared Declared) []Fault {
	type end struct {
		addr.Target
		whole bool
	}
	var faults []Fault
	destinations, sources := map[end]end{}, map[end]end{}
	for _, s := range all.written {
		report := func(summary, format string, args ...any) {
			faults = append(faults, Fault{s, summary, fmt.Sprintf(format, args...)})
		}
		for _, base := range declared.Instances(s.In) {
			from, to := end{s.From, s.whole}, end{s.To, s.whole}
			from.Module, to.Module = base.Join(s.From.Module.Steps()), base.Join(s.To.Module.Steps())
			if from == to {
				report("Redundant move statement", "This moves %s to the address that it has.", from.Target)
				continue
			}
			if declared.Has(from.Target, s.whole) {
				report("Moved object still exists",
					"This moves %s away, but the configuration still declares it. Declare %s instead.", from.Target, to.Target)
			}
			if other, ok := destinations[from]; !ok {
				destinations[from] = to
			} else if other != to {
				report("Ambiguous move statements",
					"Another block moves %s to %s, and this one to %s.", from.Target, other.Target, to.Target)
			}
			if other, ok := sources[to]; !ok {
				sources[to] = from
			} else if other != from {
				report("Ambiguous move statements",
					"Another block moves %s to %s, and this one moves %s there.", other.Target, to.Target, from.Target)
			}
		}
	}
	if len(faults) == 0 && len(all.cycle) > 0 {
		var lines []string
		for _, s := range all.cycle {
			lines = append(lines, s.In.Qualify(s.From.String())+" to "+s.In.Qualify(s.To.String()))
		}
		slices.Sort(lines)
		faults = append(faults, Fault{
			nil, "The moved blocks form a cycle", "These moves lead to one another: " + strings.Join(lines, "; ") + ".",
		})
	}
	return faults
}
