package stack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"planls/internal/eval/stacks"
	"planls/internal/model/state"
	"planls/internal/unit/states"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// readState implements states.Reader. It takes a stack's raw state, a file for each component, or the state of
// a root module that has yet to be migrated. Given none, the state's text is empty.
func readState(disk *vfs.Disk, t *target.Target, last states.Stored) (next states.Stored, file string, err error) {
	if parts := t.StateParts(); len(parts) > 0 {
		return readComponents(disk, parts, last)
	}
	if t.StatePath != "" {
		next.Text, err = states.ReadFile(disk, t.StatePath, last)
		if err != nil {
			return next, t.StatePath, err
		}
		next.AsOf = disk.ModTime(t.StatePath)
	}
	isRaw := stacks.IsRawState([]byte(next.Text))
	next.Foreign = next.Text != "" && !isRaw
	switch {
	case last.State != nil && next.Text == last.Text:
		next.State = last.State
	case isRaw:
		next.State, err = stacks.ParseState([]byte(next.Text))
	default:
		next.State, err = state.Parse([]byte(next.Text))
	}
	return next, t.StatePath, err
}

// readComponents takes the age of the oldest file for that of the whole.
func readComponents(disk *vfs.Disk, paths map[string]string, last states.Stored) (next states.Stored, file string, err error) {
	components, texts := slices.Sorted(maps.Keys(paths)), map[string]string{}
	next.AsOf = time.Now()
	for _, component := range components {
		file = paths[component]
		if texts[component], err = disk.ReadFile(file); err != nil {
			return next, file, err
		}
		if texts[component] == "" {
			return next, file, errors.New("it is empty")
		}
		if written := disk.ModTime(file); written.Before(next.AsOf) {
			next.AsOf = written
		}
	}
	next.Text, next.State = fmt.Sprint(texts), last.State
	if next.Text == last.Text {
		return next, file, nil
	}
	parsed := map[string]*state.State{}
	for _, component := range components {
		if parsed[component], err = state.Parse([]byte(texts[component])); err != nil {
			return next, paths[component], err
		}
	}
	next.State, err = stacks.JoinStates(parsed)
	return next, file, err
}
