package target

import (
	"path/filepath"
	"regexp"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

// IsReusable reports whether the folder has neither a backend nor a state, and is a module for others to call or an
// example of one. Any other such folder may be a root that has yet to be applied, whose plan rightly creates everything.
func (t *Target) IsReusable(disk source.FS, scope []string) bool {
	dir := t.Dir
	if t.Failed() || t.Driver != nil || t.Stack != nil || t.StateNamed || t.StatePath == "" || !missing(disk, t.StatePath) ||
		backend.ReadDeclared(disk, dir, t.Dialect).Type != "" {
		return false
	}
	holdsModules := func(folder string) bool {
		return filepath.Base(folder) == "modules" || filepath.Base(folder) == "examples"
	}
	if slices.ContainsFunc(scope[:max(0, len(scope)-1)], holdsModules) || !missing(disk, filepath.Join(dir, "examples")) {
		return true
	}
	// This is the layout that the registries ask of a module. A root has values for its variables, or providers to configure.
	for _, name := range []string{"main.tf", "variables.tf", "outputs.tf"} {
		if missing(disk, filepath.Join(dir, name)) {
			return false
		}
	}
	return len(AutomaticVarFiles(disk, dir)) == 0 && !anyFileMatches(disk, dir, providerBlock)
}

var providerBlock = regexp.MustCompile(`(?m)^\x{FEFF}?provider\s`)

// anyFileMatches reports whether a pattern is found in one of a folder's own configuration files.
func anyFileMatches(disk source.FS, dir string, pattern *regexp.Regexp) bool {
	entries, _ := disk.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry source.Entry) bool {
		if !config.IsConfigFile(entry.Name, dialect.OpenTofu) {
			return false
		}
		text, _ := disk.ReadFile(filepath.Join(dir, entry.Name))
		return pattern.MatchString(text)
	})
}
