// Package stack is the kind of unit that is one deployment of a Terraform stack.
package stack

import (
	"planls/internal/eval/config"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/live"
	"planls/internal/unit/module"
	"planls/internal/unit/target"
)

// Kind implements unit.FolderKind.
type Kind struct{}

// Name implements unit.Kind.
func (Kind) Name() string { return "stack" }

// NewPlanner implements unit.Kind.
func (Kind) NewPlanner(spec unit.Spec) unit.Planner {
	return live.New(live.Kind{
		Resolve: module.Resolve, NewEvaluator: newEvaluator, ReadState: readState, Defers: true,
		Unverifiable: "a stack cannot be verified here, since only HCP Terraform plans one",
	}, spec)
}

// IsSource implements unit.FolderKind.
func (Kind) IsSource(name string) bool { return config.IsStackFile(name) || deploy.IsFile(name) }

// Claims implements unit.FolderKind.
func (Kind) Claims(files source.FS, dir string) bool { return target.IsStack(files, dir) }

// Home implements unit.FolderKind.
func (k Kind) Home(site unit.Site, name string) string {
	if k.IsSource(name) {
		return site.Dir
	}
	return ""
}

// Survey implements unit.FolderKind. A stack needs nothing more to be planned, unless another embeds it.
func (k Kind) Survey(site unit.Site) unit.Folder {
	// The folder may hold a module too, which a component calls.
	text := live.Search(site, func(name string) bool { return k.IsSource(name) || config.IsConfigFile(name, dialect.Terraform) })
	switch {
	case live.HasFile(site.Files, site.Dir, deploy.IsFile) || live.Has(site, target.SettingsFile):
		text.Role = unit.Stateful
	case text.Prepared:
		text.Role = unit.Initialised
	default:
		text.Role = unit.Standalone
	}
	return text.Folder
}

// Discover implements unit.FolderKind.
func (Kind) Discover(site unit.Site) []unit.Found {
	return module.Discover(site, func(*target.Target, *unit.Found) {})
}
