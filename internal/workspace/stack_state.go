package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"planls/internal/eval/stacks"
	"planls/internal/model/state"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A stateKind says what the last good state of a stack was read from.
type stateKind int

const (
	stackState    stateKind = iota // the raw state, or a file for each component
	noState                        // nothing, so it is empty
	ordinaryState                  // a root module's state, which has yet to be migrated
)

// readStack is follow for a stack, whose state is never fetched.
func (k *stateKeeper) readStack(disk *vfs.Disk, t *target.Target) {
	if len(t.Stack.ComponentStates) > 0 {
		k.err = k.readComponents(disk, t.Stack.ComponentStates)
		return
	}
	var text string
	var asOf time.Time
	if k.err = nil; t.StatePath != "" {
		text, k.err = k.readFile(disk, t.StatePath)
		asOf = disk.ModTime(t.StatePath)
	}
	kind, parse := ordinaryState, state.Parse
	if text == "" {
		kind = noState
	} else if stacks.IsRawState([]byte(text)) {
		kind, parse = stackState, stacks.ParseState
	}
	parsed := k.good
	if k.err == nil && (parsed == nil || text != k.text) {
		parsed, k.err = parse([]byte(text))
	}
	if k.err == nil {
		k.good, k.text, k.asOf, k.kind = parsed, text, asOf, kind
	}
}

// readComponents takes the age of the oldest file for that of the whole.
func (k *stateKeeper) readComponents(disk *vfs.Disk, paths map[string]string) error {
	components, texts, oldest := slices.Sorted(maps.Keys(paths)), map[string]string{}, time.Now()
	for _, component := range components {
		k.file = paths[component]
		text, err := disk.ReadFile(k.file)
		if err != nil {
			return err
		} else if text == "" {
			return errors.New("it is empty")
		}
		if texts[component] = text; disk.ModTime(k.file).Before(oldest) {
			oldest = disk.ModTime(k.file)
		}
	}
	if all := fmt.Sprint(texts); all != k.text {
		parsed := map[string]*state.State{}
		var err error
		for _, component := range components {
			if parsed[component], err = state.Parse([]byte(texts[component])); err != nil {
				k.file = paths[component]
				return err
			}
		}
		joined, err := stacks.JoinStates(parsed)
		if err != nil {
			return err
		}
		k.good, k.text = joined, all
	}
	k.asOf, k.kind = oldest, stackState
	return nil
}
