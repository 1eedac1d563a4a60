// Package module is the kind of unit that is a root module in one environment.
package module

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/live"
	"planls/internal/unit/target"
)

// varFileDepth is how far above itself a var file may find its root, as from environments/prod/prod.tfvars.
const varFileDepth = 2

// Kind implements unit.FolderKind.
type Kind struct{}

// Name implements unit.Kind.
func (Kind) Name() string { return "module" }

// NewPlanner implements unit.Kind.
func (Kind) NewPlanner(spec unit.Spec) unit.Planner {
	return live.New(live.Kind{Resolve: Resolve, NewEvaluator: NewEvaluator, States: States}, spec)
}

// Resolve is live.Kind.Resolve for a folder that holds its own module.
func Resolve(spec unit.Spec, scope []string, choices target.Choices) *target.Target {
	return target.Resolve(spec.Setup, spec.ID.Dir, scope, spec.Env, choices)
}

// States returns the names by which terraform_remote_state and tfe_outputs know a target's state.
func States(t *target.Target) []unit.StateID {
	if identity := t.StateIdentity(); identity != "" {
		return []unit.StateID{unit.StateID(identity)}
	}
	return nil
}

func isConfig(name string) bool { return config.IsConfigFile(name, dialect.OpenTofu) }

func isVarFile(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars")
}

// IsSource implements unit.FolderKind.
func (Kind) IsSource(name string) bool { return isConfig(name) }

// Claims implements unit.FolderKind.
func (Kind) Claims(files source.FS, dir string) bool { return live.HasFile(files, dir, isConfig) }

// Home implements unit.FolderKind. An installed module belongs to the root that installed it.
func (k Kind) Home(site unit.Site, name string) string {
	isModule := func(dir string) bool { return k.Claims(site.Files, dir) || target.IsStack(site.Files, dir) }
	switch {
	case isConfig(name):
		const separator = string(filepath.Separator)
		marker := separator + filepath.Join(live.DataDir(site), "modules") + separator
		if root, _, installed := strings.Cut(site.Dir, marker); installed && isModule(root) {
			return root
		}
		return site.Dir
	case name == target.SettingsFile && isModule(site.Dir):
		return site.Dir
	case isVarFile(name):
		near := site.Scope[:min(len(site.Scope), varFileDepth+1)]
		if at := slices.IndexFunc(near, isModule); at >= 0 {
			return near[at]
		}
	}
	return ""
}

// Survey implements unit.FolderKind.
func (Kind) Survey(site unit.Site) unit.Folder {
	text := live.Search(site, isConfig)
	hasSettings := live.Has(site, target.SettingsFile)
	switch {
	case live.Has(site, "terraform.tfstate") || live.Has(site, "terraform.tfstate.d"),
		backend.ReadDeclared(site.Files, site.Dir, dialect.OpenTofu).Type != "",
		hasSettings && target.NamesAState(site.Files, site.Dir):
		text.Role = unit.Stateful
	case text.Prepared:
		text.Role = unit.Initialised
	case hasSettings:
		text.Role = unit.Standalone
	case isAmongModules(site):
	case text.HasProvider || live.Has(site, lockfile.Name) || len(target.AutomaticVarFiles(site.Files, site.Dir)) > 0,
		len(text.Calls) > 0 && !text.HasVariable:
		text.Role = unit.Unprepared
	}
	return text.Folder
}

// isAmongModules reports whether a folder lies where teams keep their libraries.
func isAmongModules(site unit.Site) bool {
	return slices.ContainsFunc(site.Scope[1:], func(dir string) bool { return filepath.Base(dir) == "modules" })
}

// Discover implements unit.FolderKind.
func (Kind) Discover(site unit.Site) []unit.Found {
	var loader config.Loader // environments share what is parsed
	return Discover(site, func(t *target.Target, found *unit.Found) {
		if t.Failed() {
			return
		}
		if t.Unbound == "" {
			found.States = States(t)
		}
		for _, guess := range t.LikelyStateIdentities() {
			found.States = append(found.States, unit.StateID(guess))
		}
		if site.ReadsOutputs {
			found.Links = LinksWithoutState(site.Files, loader.Load(site.Files, t.Options()))
		}
	})
}

// Discover lists the units of a folder that holds its own module, and has complete add to each.
func Discover(site unit.Site, complete func(*target.Target, *unit.Found)) (all []unit.Found) {
	automatic, targets := target.Units(site.Files, site.Dir, site.Scope, site.Env, site.Workspaces)
	for _, t := range targets {
		found := unit.Found{ID: unit.ID{Dir: site.Dir, Environment: t.Environment}, Automatic: t == automatic, DataDir: t.DataDir}
		paths := append(target.AutomaticVarFiles(site.Files, site.Dir), filepath.Join(site.Dir, lockfile.Name))
		for _, v := range t.Vars {
			if v.File != "" {
				paths = append(paths, v.File)
			}
		}
		for _, path := range append(paths, t.Settings...) {
			found.Files = append(found.Files, site.Files.Real(path))
		}
		complete(t, &found)
		all = append(all, found)
	}
	return all
}
