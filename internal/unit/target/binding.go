package target

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

// A Binding says how surely a target's state is that of its environment.
type Binding struct {
	// Unbound, if set, says why the variables and the state are not known to go together.
	Unbound string
	// AsksWorkspaces says that the backend's list of workspaces could tell of further environments, or
	// of their states. AwaitsWorkspaces says that this environment's own state rests on it.
	AsksWorkspaces, AwaitsWorkspaces bool

	// ownsState says that the environment names its state, or that the state is named after it.
	ownsState bool
	// bareWorkspace says that the environment is no more than its workspace.
	bareWorkspace bool
	// declared says that the folder's environments come from settings.
	declared bool
}

// MayBeUnused reports whether the target is a default workspace that has environments beside it, so that
// having no state would mean that nobody uses it.
func (t *Target) MayBeUnused() bool {
	return t.Environment == "" && len(t.Environments) > 0 && t.StatePath == ""
}

// bindToWorkspaces gives each environment that names no state the workspace that is named after it, if that
// exists. Unless settings list the environments, it adds one for each other workspace.
func (t *Target) bindToWorkspaces(disk source.FS, all []*environment, choices Choices) []*environment {
	t.declared = len(all) > 0 && all[0].declared
	isUnbound := func(e *environment) bool { return !e.bound() }
	selected, err := selectedWorkspace(disk, t.DataDir, t.Env)
	// The only environment that is declared stands for whatever the folder has selected.
	if err != nil || choices.State != "" || t.declared && (len(all) == 1 || !slices.ContainsFunc(all, isUnbound)) {
		return all
	}
	recorded, _ := backend.ReadRecorded(disk, t.DataDir)
	// Whatever is wrong here is reported when the state is looked for.
	base, err := backend.Choose(backend.ReadDeclared(disk, t.Dir, dialect.OpenTofu), recorded, nil)
	if err != nil || !base.HasWorkspaces() {
		return all
	}

	existing := choices.Workspaces
	switch {
	case base.Type == "local":
		existing = localWorkspaces(disk, t.Dir, base.Settings)
	case existing == nil && selected != backend.DefaultWorkspace:
		existing = []string{selected}
	}
	if base.Type != "local" && choices.Workspaces == nil && base.CanOpen() {
		t.AsksWorkspaces = slices.ContainsFunc(all, isUnbound) || len(all) == 0 && (len(existing) > 0 || usesWorkspace(disk, t.Dir))
	}
	for _, e := range all {
		for _, name := range workspaceNames(t.Dir, e.name) {
			if !e.bound() && slices.Contains(existing, name) {
				e.workspace = name
			}
		}
	}
	if t.declared {
		return all
	}
	for _, name := range existing {
		isTaken := func(e *environment) bool { return e.name == name || e.workspace == name }
		if (name != backend.DefaultWorkspace || name != selected) && !slices.ContainsFunc(all, isTaken) {
			all = append(all, &environment{name: name, workspace: name, bare: true})
		}
	}
	// One that may turn out to be a workspace can be asked for before the list has come.
	if name := choices.Environment; t.AsksWorkspaces && name != "" && find(all, name) == nil {
		all = append(all, &environment{name: name, bare: true})
	}
	slices.SortStableFunc(all, func(a, b *environment) int { return cmp.Compare(a.name, b.name) })
	return all
}

// workspaceNames lists what a team may call the workspace of a root's environment. A server has one list for all roots.
func workspaceNames(dir, environment string) []string {
	root := filepath.Base(dir)
	return []string{environment, root + "-" + environment, environment + "-" + root}
}

// localWorkspaces has the default one only if that has a state, since it always exists.
func localWorkspaces(disk source.FS, dir string, local backend.Settings) (names []string) {
	if !missing(disk, local.LocalPath(dir, backend.DefaultWorkspace)) {
		names = append(names, backend.DefaultWorkspace)
	}
	entries, _ := disk.ReadDir(filepath.Dir(filepath.Dir(local.LocalPath(dir, "any"))))
	for _, entry := range entries {
		if entry.Kind == source.Folder {
			names = append(names, entry.Name)
		}
	}
	return names
}

// usesWorkspace reports whether a root's own files read the name of their workspace.
func usesWorkspace(disk source.FS, dir string) bool {
	return anyFileMatches(disk, dir, workspaceReference)
}

var workspaceReference = regexp.MustCompile(`(terraform|tofu)\.workspace`)

// describeBinding follows the search for the state. Named says that the user named its file.
func (t *Target) describeBinding(all []*environment, chosen *environment, named bool) {
	t.bareWorkspace = chosen.bare
	t.ownsState = named || chosen.bound() || slices.Equal(t.environmentsOfState(all), []string{chosen.name})
	t.AwaitsWorkspaces = t.AsksWorkspaces && chosen.name != "" && !t.ownsState
	hasOwnVars := func(e *environment) bool { return len(e.vars) > 0 && e.workspace != "" }
	switch {
	case chosen.bare && !chosen.bound() && !t.AwaitsWorkspaces:
		t.report(source.Error, unknownState, "There is no workspace "+chosen.name+".")
	case chosen.bare && slices.ContainsFunc(all, hasOwnVars):
		t.Unbound = "no var file is named after its workspace"
	case chosen.name != "" && !t.ownsState && len(all) > 1:
		t.Unbound = "no workspace or backend file is named after it"
	}
}
