package render

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// Name returns a change's address as the clear views spell it: masked and printable.
func Name(c *plan.Change, secrets *secret.Set) string {
	masked := *c
	masked.Addr = maskedAddress(c.Addr, secrets)
	return Printable(objectName(&masked))
}

// maskedAddress masks the keys of an address. Its other parts are written in the source.
func maskedAddress(instance addr.Instance, secrets *secret.Set) addr.Instance {
	steps := instance.Module.Steps()
	for i := range steps {
		steps[i].Key.Name = secrets.Mask(steps[i].Key.Name)
	}
	instance.Module, instance.Key.Name = addr.Root.Join(steps), secrets.Mask(instance.Key.Name)
	return instance
}

var reasonNotes = map[plan.Reason]string{
	plan.ReplaceBecauseTainted:         "tainted",
	plan.ReplaceByRequest:              "as requested",
	plan.ReplaceByTriggers:             "by replace_triggered_by",
	plan.DeleteBecauseNoResourceConfig: "not in the configuration",
	plan.DeleteBecauseWrongRepetition:  "count or for_each was added or removed",
	plan.DeleteBecauseCountIndex:       "out of range for count",
	plan.DeleteBecauseEachKey:          "not in for_each",
	plan.DeleteBecauseNoModule:         "its module instance is not in the configuration",
	plan.DeleteBecauseNoMoveTarget:     "moved to an address that is not in the configuration",
	plan.DeleteBecauseEnabledFalse:     "enabled is false",
	plan.ReadBecauseConfigUnknown:      "its arguments are not known yet",
	plan.ReadBecauseDependencyPending:  "it depends on something that changes",
	plan.ReadBecauseCheckNested:        "for a check block",
}

// notesOn returns what qualifies a change's verdict. Those for a group name no instance, where it is
// enough to name a block.
func notesOn(c *plan.Change, secrets *secret.Set, grouped bool) []string {
	var notes []string
	if c.Action == plan.Forget || c.Action == plan.ForgetThenCreate || c.Action == plan.CreateThenForget {
		notes = append(notes, "the object is kept, but no longer managed")
	} else if note := reasonNotes[c.Reason]; note != "" {
		notes = append(notes, note)
	}
	if c.MovedFrom != nil && grouped && slices.Equal(keysOf(*c.MovedFrom), keysOf(c.Addr)) {
		notes = append(notes, "moved from "+c.MovedFrom.Block().String())
	} else if c.MovedFrom != nil {
		notes = append(notes, "moved from "+maskedAddress(*c.MovedFrom, secrets).String())
	}
	if c.Importing != nil && c.Importing.ID != "" {
		notes = append(notes, "imported from "+addr.Quote(secrets.Mask(c.Importing.ID)))
	} else if c.Importing != nil {
		notes = append(notes, "imported by identity")
	}
	if len(c.Awaits) > 0 {
		notes = append(notes, OnceApplied(c.Awaits))
	}
	return append(notes, certaintyNotes(c.Certainty, c.Gaps, secrets)...)
}

// keysOf returns the keys in an address, from left to right.
func keysOf(instance addr.Instance) []addr.Key {
	var keys []addr.Key
	for _, step := range instance.Module.Steps() {
		keys = append(keys, step.Key)
	}
	return slices.DeleteFunc(append(keys, instance.Key), func(key addr.Key) bool { return key == addr.Key{} })
}

func certaintyNotes(certainty plan.Certainty, gaps []plan.Gap, secrets *secret.Set) []string {
	switch {
	case certainty == plan.Planned:
		return nil
	case certainty == plan.Assumed && plan.IfApplied(gaps) != "":
		return []string{"? " + plan.IfApplied(gaps)}
	case certainty == plan.Assumed && len(gaps) > 0:
		return []string{"? assumed, for want of " + secrets.Mask(some(subjects(gaps), 3))}
	}
	return []string{certainty.String()}
}
