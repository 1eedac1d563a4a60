package target

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

// A Stack is what the target of a stack has in place of a workspace and a backend. With neither
// Target.StatePath nor ComponentStates, its state is not known.
type Stack struct {
	// Deployments are those of the saved files. Deployment names the one in force, if any.
	Deployments *deploy.Set
	Deployment  string
	// ComponentStates holds the path of an ordinary state file for each component, by its address.
	ComponentStates map[string]string
	// Modules and Resources say where a migration puts those of an ordinary state.
	Modules, Resources map[string]string
}

// IsStack reports whether a folder is planned as a stack. One that is also an ordinary root, with a
// state or a backend, has yet to be migrated, and is not.
func IsStack(disk source.FS, dir string) bool {
	entries, _ := disk.ReadDir(dir)
	if !slices.ContainsFunc(entries, func(e source.Entry) bool { return config.IsStackFile(e.Name) || deploy.IsFile(e.Name) }) {
		return false
	}
	return !isModule(entries) || missing(disk, filepath.Join(dir, "terraform.tfstate")) &&
		missing(disk, filepath.Join(dir, "terraform.tfstate.d")) && backend.ReadDeclared(disk, dir, dialect.Terraform).Type == ""
}

// stackEnvironments returns an environment for each deployment, with the settings of that name, and
// then the others that are declared. Those above the stack's folder are probably meant for other roots.
func (t *Target) stackEnvironments(disk source.FS, settings []*environment, last *Target) (all []*environment) {
	var known *deploy.Set
	if last != nil && last.Stack != nil {
		known = last.Stack.Deployments
	}
	t.Stack = &Stack{Deployments: deploy.Read(disk, t.Dir, known)}
	settings = slices.DeleteFunc(settings, func(e *environment) bool { return !e.declared })
	for _, d := range t.Stack.Deployments.Deployments {
		all = append(all, cmp.Or(find(settings, d.Name), &environment{name: d.Name}))
	}
	if len(all) == 0 { // else the plan reports them, from the text as it is typed
		t.Problems = append(t.Problems, t.Stack.Deployments.Problems...)
	}
	alone := len(all) == 0
	for _, e := range settings {
		if find(all, e.name) == nil && (e.ownsRoot || alone) {
			all = append(all, e)
		}
	}
	return all
}

// resolveStack takes the first environment if none is named, since a stack has no selected workspace.
func (t *Target) resolveStack(disk source.FS, all []*environment, choices Choices) error {
	chosen := &environment{}
	switch {
	case choices.Environment != "":
		var err error
		if chosen, err = t.choose(disk, all, choices); err != nil {
			return err
		}
	case len(all) > 1 && choices.State != "":
		return fmt.Errorf("the state could be that of any deployment: choose one of %s with -env", strings.Join(t.Environments, ", "))
	case len(all) > 0:
		chosen = all[0]
	}
	if d := cmp.Or(choices.Dialect, chosen.dialect); d != nil && !d.IsTerraform() {
		return fmt.Errorf("this folder is a stack, which %s cannot plan", *d)
	}
	t.Environment, t.Extras, t.Env = chosen.name, t.under(chosen.extras), t.Env.With(chosen.env)
	t.Vars, t.DataDir, t.Workspace = slices.Concat(chosen.vars, choices.Vars), dataDir(t.Dir, t.Env), backend.DefaultWorkspace
	t.Stack.Modules, t.Stack.Resources = chosen.migratedModules, chosen.migratedResources
	if t.Stack.Deployments.Deployment(chosen.name) != nil {
		t.Stack.Deployment = chosen.name
	}

	t.StateNamed, t.StatePath = true, cmp.Or(choices.State, chosen.state)
	if t.StatePath == "" {
		t.Stack.ComponentStates = chosen.componentStates
	} else if entries, err := disk.ReadDir(t.StatePath); err == nil {
		t.Stack.ComponentStates, err = componentStatesIn(t.StatePath, entries)
		t.StatePath = ""
		return err
	} else if missing(disk, t.StatePath) {
		t.report(source.Warning, "The state file does not exist", t.StatePath+" is not there, so the plan assumes that nothing exists yet.")
	}
	return nil
}

// componentStatesIn takes each file of a folder for the state of the component that it is named after.
func componentStatesIn(dir string, entries []source.Entry) (map[string]string, error) {
	states := map[string]string{}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, ".tfstate"); ok && entry.Kind != source.Folder {
			if err := addComponentState(states, name, filepath.Join(dir, entry.Name)); err != nil {
				return nil, fmt.Errorf("%s: %w", filepath.Join(dir, entry.Name), err)
			}
		}
	}
	if len(states) == 0 {
		return nil, fmt.Errorf("%s holds no state named after a component, such as app.tfstate", dir)
	}
	return states, nil
}

func addComponentState(states map[string]string, component, path string) error {
	at, err := parseInStack(component)
	switch {
	case err != nil || !at.IsModule() || !at.Module.Last().IsComponent():
		return errors.New(`a state must be named after a component, as app, app["eu"] or stack.net.component.vpc`)
	case states[at.Module.String()] != "":
		return fmt.Errorf("there is another state for %s", at.Module)
	}
	states[at.Module.String()] = path
	return nil
}

// parseInStack reads an address in a stack. For a component of the stack itself, its name is enough.
func parseInStack(text string) (addr.Target, error) {
	if !strings.HasPrefix(text, "component.") && !strings.HasPrefix(text, "stack.") {
		text = addr.ComponentStep(text)
	}
	return addr.ParseStackTarget(text)
}

func (r *settingsReader) componentStates(value cty.Value) (map[string]string, error) {
	states := map[string]string{}
	return states, eachMember(value, func(component string, member cty.Value) error {
		path, err := asString(member)
		if err != nil {
			return err
		}
		return addComponentState(states, component, r.path(path))
	})
}

// readMigration sorts a map from old addresses to new into that of modules and that of resources.
func (e *environment) readMigration(value cty.Value) error {
	e.migratedModules, e.migratedResources = map[string]string{}, map[string]string{}
	return eachMember(value, func(old string, member cty.Value) error {
		text, err := asString(member)
		if err != nil {
			return err
		}
		from, errFrom := addr.ParseTarget(old)
		to, errTo := parseInStack(text)
		switch {
		case errFrom != nil || errTo != nil:
			return errors.New(`the address of a module or a resource must map to one in the stack, as "module.net" = "component.network"`)
		case !from.IsModule():
			e.migratedResources[from.String()] = to.String()
		case !isPlainCall(from.Module) || !to.IsModule() || !isPlainCall(to.Module) || !to.Module.Last().IsComponent():
			return errors.New("a module of the root maps to a component of the stack, both without keys")
		default:
			e.migratedModules[from.Module.Last().Name] = strings.TrimPrefix(to.Module.Last().Name, addr.ComponentStep(""))
		}
		return nil
	})
}

// describe names the deployment and the state of a stack's target.
func (s *Stack) describe(t *Target) string {
	parts := []string{"stack"}
	if s.Deployment != "" {
		parts = []string{"deployment " + s.Deployment}
	} else if t.Environment != "" {
		parts = append(parts, "environment "+t.Environment)
	}
	if t.StatePath != "" {
		parts = append(parts, t.Relative(t.StatePath))
	} else if len(s.ComponentStates) > 0 {
		parts = append(parts, "a state per component")
	}
	return strings.Join(parts, " · ")
}

// InitCommand returns the command that installs the folder's providers and modules.
func (t *Target) InitCommand() string {
	if t.Stack != nil {
		return "terraform stacks init"
	}
	if t.Driver != nil {
		return t.Driver.Name + " init"
	}
	return t.Dialect.Command() + " init"
}

// StateParts returns the files that make up a state which is kept in several, or nil.
func (t *Target) StateParts() map[string]string {
	if t.Stack == nil {
		return nil
	}
	return t.Stack.ComponentStates
}

// isPlainCall reports whether an address is that of a call in the root, with no key.
func isPlainCall(m addr.Module) bool { return m.Depth() == 1 && m == m.Static() }
