package target

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
)

// Units returns a target for each state that a folder stands for, and the one that it has when no
// environment is named, which need not be among them. Workspaces is as in Choices. It reads no state.
func Units(disk source.FS, dir string, scope []string, env environ.Env, workspaces []string) (automatic *Target, units []*Target) {
	disk = withoutStates{disk}
	choices := Choices{Workspaces: workspaces}
	automatic = Resolve(disk, dir, scope, env, choices)
	var unbound []*Target
	for _, name := range automatic.Environments {
		t := automatic
		choices.Environment = name
		if name != automatic.Environment {
			t = Resolve(disk, dir, scope, env, choices)
		}
		switch {
		case t == automatic || t.Stack != nil || t.ownsState || t.declared && t.Failed():
			units = append(units, t)
		case t.StatePath == "" && len(automatic.Environments) > 1:
			unbound = append(unbound, t)
		}
	}
	// A local state can be seen not to exist, and so can a workspace where the others have one. Any
	// other may be named by flags that only the team's CI has.
	if workspaces == nil || !slices.ContainsFunc(units, func(t *Target) bool { return t.Workspace != backend.DefaultWorkspace }) {
		units = append(units, unbound...)
	}
	if automatic.Environment == "" && (len(units) == 0 || automatic.hasStateOfItsOwn(disk, units)) {
		units = append(units, automatic)
	}
	return automatic, units
}

// hasStateOfItsOwn reports whether a target with no environment may have a state that none of some others has.
func (t *Target) hasStateOfItsOwn(disk source.FS, others []*Target) bool {
	isSame := func(other *Target) bool { return other.ownsState && other.StateIdentity() == t.StateIdentity() }
	switch {
	case t.Failed() || slices.ContainsFunc(others, isSame):
		return false
	case t.StatePath != "":
		return !missing(disk, t.StatePath)
	}
	return t.Backend.CanOpen() && !t.declared
}

// withoutStates keeps discovery from reading states, which are large and which it has no need of.
type withoutStates struct{ source.FS }

func (w withoutStates) ReadFile(path string) (string, error) {
	// The record of the backend has the same name as a state, but lies beside what init installs.
	if dir := filepath.Dir(path); strings.HasSuffix(path, ".tfstate") && !w.isDataDir(dir) {
		return "", source.Refusal("is not read while units are looked for")
	}
	return w.FS.ReadFile(path)
}

func (w withoutStates) isDataDir(dir string) bool {
	entries, _ := w.ReadDir(dir)
	return !isModule(entries) && filepath.Base(filepath.Dir(dir)) != "terraform.tfstate.d"
}

// NamesAState reports whether the settings in a folder say where an environment's state is.
func NamesAState(disk source.FS, dir string) bool {
	all, _, problems := readSettings(disk, dir, []string{dir})
	return len(problems) > 0 || slices.ContainsFunc(all, func(e *environment) bool { return e.declared && e.bound() })
}

// StateIdentity returns text that is equal for two targets only if they have the same state, or "".
func (t *Target) StateIdentity() string {
	if t.StatePath != "" {
		return backend.NewSettings("local", map[string]any{"path": t.StatePath}).Identity(t.WorkDir, "")
	}
	return t.Backend.Identity(t.WorkDir, t.Workspace)
}

// LikelyStateIdentities guesses StateIdentity for an environment whose workspace only the backend can name.
func (t *Target) LikelyStateIdentities() (guesses []string) {
	if t.Environment == "" || t.ownsState || t.StatePath != "" || !t.Backend.HasWorkspaces() {
		return nil
	}
	for _, name := range workspaceNames(t.Dir, t.Environment) {
		if guess := t.Backend.Identity(t.WorkDir, name); guess != "" {
			guesses = append(guesses, guess)
		}
	}
	return guesses
}
