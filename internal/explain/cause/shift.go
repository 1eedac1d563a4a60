package cause

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// shifted returns the instance whose arguments a change takes over, because an element was taken
// from, or put into, the middle of a counted list. It returns nil if that is not what happened.
func (u *declTrace) shifted(c *plan.Change) *plan.Change {
	if u.shifts == nil && u.resource != nil {
		u.shifts = map[*plan.Change]*plan.Change{}
		if counts := u.resource.Counts; counts.Delete+counts.Create > 0 {
			for axis := range u.module.Depth() + 1 {
				for _, row := range rows(u.resource.Changes, axis) {
					findShifts(row, u.shifts)
				}
			}
		}
	}
	return u.shifts[c]
}

// rows groups the changes whose addresses differ only in one index: that of the module call at the
// given depth or, past the last call, their own.
func rows(changes []*plan.Change, axis int) map[addr.Instance][]*plan.Change {
	all := map[addr.Instance][]*plan.Change{}
	for _, c := range changes {
		row, key := c.Addr, c.Addr.Key
		if steps := row.Module.Steps(); axis < len(steps) {
			key, steps[axis].Key = steps[axis].Key, addr.Key{}
			row.Module = addr.Root.Join(steps)
		} else {
			row.Key = addr.Key{}
		}
		if key.Kind == addr.Counted && c.Deposed == "" {
			all[row] = append(all[row], c)
		}
	}
	return all
}

// findShifts looks at a row, in order, that grows or shrinks at its end. The distance by which
// elements have moved can only grow along it.
func findShifts(row []*plan.Change, shifts map[*plan.Change]*plan.Change) {
	action, direction := row[len(row)-1].Action, 1
	if action == plan.Create {
		direction = -1
	} else if action != plan.Delete {
		return
	}
	kept := slices.IndexFunc(row, func(c *plan.Change) bool { return c.Action == action })
	distance := 1
	for i, c := range row[:kept] {
		if c.Action != plan.Update && !c.Action.IsReplace() {
			continue
		}
		changed := slices.DeleteFunc(differences(c.Before, c.After, nil), func(p path) bool {
			before, after := valueAt(c.Before, p), valueAt(c.After, p)
			return !after.IsWhollyKnown() || isZero(before) && isZero(after)
		})
		for d := distance; d <= len(row)-kept && len(changed) > 0 && i+d*direction >= 0; d++ {
			from := row[i+d*direction]
			if !slices.ContainsFunc(changed, func(p path) bool { return len(differences(from.Before, c.After, p)) > 0 }) {
				shifts[c], distance = from, d
				break
			}
		}
	}
}
