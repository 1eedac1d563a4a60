package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"planls/internal/eval/config"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

func find(all []*environment, name string) *environment {
	if at := slices.IndexFunc(all, func(e *environment) bool { return e.name == name }); at >= 0 {
		return all[at]
	}
	return nil
}

// choose returns the named environment. Given no name, it returns the one environment that is
// bound to what the folder has selected, or the only declared one if nothing speaks against it.
func (t *Target) choose(disk source.FS, all []*environment, choices Choices) (*environment, error) {
	if name := choices.Environment; name != "" {
		if e := find(all, name); e != nil {
			return e, nil
		} else if len(all) == 0 {
			return nil, fmt.Errorf("there is no environment %q: declare it in %s", name, SettingsFile)
		}
		return nil, fmt.Errorf("there is no environment %q, only %s", name, strings.Join(t.Environments, ", "))
	}
	// Files that are only offered are not added to those that the user names.
	flags, _ := flagsOfEnv(t.Env, t.Dir)
	namesFiles := choices.State != "" || flags.State != "" || hasVarFile(choices.Vars) || hasVarFile(flags.Vars)
	if len(all) == 0 || !all[0].declared && namesFiles {
		return &environment{}, nil
	}
	// Whatever cannot be read here is reported when the chosen environment reads it.
	data := dataDir(t.Dir, t.Env)
	workspace, _ := selectedWorkspace(disk, data, t.Env)
	recorded, _ := backend.ReadRecorded(disk, data)
	var bound, possible []*environment
	for _, e := range all {
		values, _ := e.backendValues(disk)
		if e.workspace != "" && e.workspace != workspace || recorded.Type != "" && len(recorded.Differences(values)) > 0 {
			continue
		}
		possible = append(possible, e)
		if cmp.Or(e.workspace, e.name) == workspace && (e.declared || e.bound()) || recorded.Type != "" && len(values) > 0 {
			bound = append(bound, e)
		}
	}
	switch {
	case len(bound) == 1:
		return bound[0], nil
	case len(all) == 1 && len(possible) == 1 && all[0].declared:
		return all[0], nil
	case all[0].declared:
		t.leaveUndecided(possible, choices.Vars)
	default:
		for _, e := range all {
			for _, v := range e.vars {
				t.Offered = append(t.Offered, v.File)
			}
		}
	}
	return &environment{}, nil
}

// leaveUndecided notes what the environments would set, unless the user has named a var file in their place.
func (t *Target) leaveUndecided(possible []*environment, given []config.VarArg) {
	if flags, _ := flagsOfEnv(t.Env, t.Dir); hasVarFile(given) || hasVarFile(flags.Vars) {
		return
	}
	for _, e := range possible {
		if e.state != "" { // its variables go with another state
			continue
		}
		t.Undecided = append(t.Undecided, e.vars...)
		for name := range e.env {
			if variable, ok := strings.CutPrefix(name, "TF_VAR_"); ok {
				t.Undecided = append(t.Undecided, config.VarArg{Name: variable})
			}
		}
	}
}

// workspaceOf returns the workspace of an environment that names none. Where the selected one is named
// after one var file, as with env/staging.tfvars, each of the others has a workspace of its own too.
func workspaceOf(chosen *environment, all []*environment, selected string) string {
	if namesake := find(all, selected); namesake == nil || namesake.declared || chosen.name == "" || chosen.bound() {
		return selected
	}
	return chosen.name
}

// checkBinding warns when one environment's variables meet what looks like another's state, which
// would show a confident mass replacement.
func (t *Target) checkBinding(all []*environment, chosen *environment, choices Choices) {
	if asked := t.Env.Get("TF_WORKSPACE"); asked != "" && asked != t.Workspace {
		t.report(source.Warning, "The environment overrides TF_WORKSPACE", fmt.Sprintf(
			"TF_WORKSPACE is %q, but environment %q is bound to workspace %q, which the plan uses.", asked, chosen.name, t.Workspace))
	}
	if chosen.bound() {
		return
	}
	stateOf := t.environmentsOfState(all)
	given := slices.Concat(t.Flags.Vars, choices.Vars)
	var inUse []string
	for _, e := range all {
		if e == chosen || slices.ContainsFunc(e.vars, func(v config.VarArg) bool { return v.File != "" && slices.Contains(given, v) }) {
			inUse = append(inUse, e.name)
		}
	}
	switch {
	case slices.ContainsFunc(stateOf, func(name string) bool { return slices.Contains(inUse, name) }):
	case len(stateOf) > 0 && len(inUse) > 0:
		t.qualify(source.Warning, "The variables and the state may be of different environments", fmt.Sprintf(
			"The variables are those of %q, but the state (%s) looks like that of %q. "+
				"Bind each environment to its workspace or backend_config in %s.",
			inUse[0], t, stateOf[0], SettingsFile))
	case len(inUse) > 0 || len(given) > 0:
	case len(stateOf) > 0 && (all[0].declared || len(find(all, stateOf[0]).vars) > 0):
		t.qualify(source.Note, fmt.Sprintf("The variables of %q are not in use", stateOf[0]), fmt.Sprintf(
			"The state (%s) looks like that of environment %q. Select it in the editor, or with -env=%[2]s.", t, stateOf[0]))
	case len(all) > 0 && all[0].declared:
		t.report(source.Note, "No environment is selected", fmt.Sprintf(
			"%s declares %s. Select one in the editor, or with -env.", SettingsFile, strings.Join(t.Environments, ", ")))
	}
}

// environmentsOfState returns the environments after which the workspace, or else the state, is named.
func (t *Target) environmentsOfState(all []*environment) (names []string) {
	for _, e := range all {
		if cmp.Or(e.workspace, e.name) == t.Workspace {
			return []string{e.name}
		}
	}
	isSeparator := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(text, isSeparator), " ") + " "
	}
	place := t.Backend.Label()
	if t.StatePath != "" {
		place = t.Relative(t.StatePath)
	}
	for _, e := range all {
		if e.name != "terraform" && strings.Contains(words(place), words(e.name)) {
			names = append(names, e.name)
		}
	}
	return names
}
