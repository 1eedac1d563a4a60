package target

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

var (
	// varFolders are where teams keep var files, in a root or above it. Those may have a folder for
	// each environment.
	varFolders = []string{"env", "envs", "environments", "vars", "tfvars", "variables", "workspaces"}
	// sampleFolders hold var files that stand for nothing that is deployed.
	sampleFolders = []string{"example", "examples", "test", "tests", "fixtures"}
)

// An offer collects the environments that files suggest, where no settings declare any.
type offer struct {
	disk  source.FS
	root  string
	found []*environment
}

// offeredEnvironments makes one of each var file that the CLI does not load by itself and of each
// .tfbackend file, from the nearest folder of the scope that has any. Files of one name go together.
func offeredEnvironments(disk source.FS, dir string, scope []string) []*environment {
	o := &offer{disk: disk, root: dir}
	entries, _ := disk.ReadDir(dir)
	o.addFiles(dir, entries, "")
	for _, entry := range entries {
		if entry.Kind == source.Folder && !strings.HasPrefix(entry.Name, ".") && !slices.Contains(sampleFolders, entry.Name) {
			o.addFolder(filepath.Join(dir, entry.Name))
		}
	}
	for _, above := range scope[1:] {
		if len(o.found) > 0 {
			break
		}
		for _, name := range varFolders {
			o.addFolder(filepath.Join(above, name))
		}
	}
	slices.SortFunc(o.found, func(a, b *environment) int { return cmp.Compare(a.name, b.name) })
	return o.found
}

// isModule reports whether a folder has configuration. The var files beside that are its own.
func isModule(entries []source.Entry) bool {
	return slices.ContainsFunc(entries, func(e source.Entry) bool { return config.IsConfigFile(e.Name, dialect.OpenTofu) })
}

func (o *offer) addFolder(folder string) {
	entries, _ := o.disk.ReadDir(folder)
	if !isModule(entries) {
		o.addFiles(folder, entries, "")
	}
	for _, entry := range entries {
		if entry.Kind != source.Folder || !slices.Contains(varFolders, filepath.Base(folder)) {
			continue
		}
		inner := filepath.Join(folder, entry.Name)
		if files, _ := o.disk.ReadDir(inner); !isModule(files) {
			o.addFiles(inner, o.forThisRoot(files), entry.Name)
		}
	}
}

// forThisRoot sorts out an environment's folder that several roots share. It drops the files that are
// named after another root, and puts the one that is named after this root last, where it wins.
func (o *offer) forThisRoot(entries []source.Entry) (kept []source.Entry) {
	var own []source.Entry
	for _, entry := range entries {
		stem, _, _ := strings.Cut(entry.Name, ".")
		sibling, _ := o.disk.ReadDir(filepath.Join(filepath.Dir(o.root), stem))
		switch {
		case stem == filepath.Base(o.root):
			own = append(own, entry)
		case !isModule(sibling):
			kept = append(kept, entry)
		}
	}
	return append(kept, own...)
}

// addFiles adds each file to the named environment or, with no name, to the one that it is named after.
func (o *offer) addFiles(folder string, entries []source.Entry, name string) {
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name)
		stem, isVars := strings.CutSuffix(strings.TrimSuffix(entry.Name, ".json"), ".tfvars")
		switch automatic := stem == "terraform" || strings.HasSuffix(stem, ".auto"); {
		case entry.Kind != source.Regular || strings.HasPrefix(entry.Name, "."):
		case isVars && (!automatic || folder != o.root):
			if e := o.named(cmp.Or(name, stem)); len(e.vars) == 0 || filepath.Dir(e.vars[0].File) == folder {
				e.vars = append(e.vars, config.VarArg{File: path})
			}
		case strings.HasSuffix(entry.Name, ".tfbackend"):
			stem, _, _ = strings.Cut(entry.Name, ".") // prod.s3.tfbackend
			if e := o.named(cmp.Or(name, stem)); e.backendConfig == nil {
				e.backendConfig = []backendItem{{file: path}}
			}
		}
	}
}

func (o *offer) named(name string) *environment {
	e := find(o.found, name)
	if e == nil {
		e = &environment{name: name}
		o.found = append(o.found, e)
	}
	return e
}

// AutomaticVarFiles lists the var files that the CLI loads by itself from a folder, the weakest first.
func AutomaticVarFiles(disk source.FS, dir string) []string {
	entries, _ := disk.ReadDir(dir)
	var plain, auto []string
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name, ".json"); {
		case name == "terraform.tfvars":
			plain = append(plain, filepath.Join(dir, entry.Name))
		case strings.HasSuffix(name, ".auto.tfvars"):
			auto = append(auto, filepath.Join(dir, entry.Name))
		}
	}
	return append(plain, auto...)
}
