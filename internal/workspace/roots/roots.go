// Package roots finds the root modules in which a file takes effect.
//
// It keeps no index. A folder that is plainly a root costs a look at that folder; for any other, the
// search spreads outwards from the file and stops at a fixed budget.
package roots

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/stacks/deploy"
	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

const (
	// budget is how many folders and files one search may read.
	budget = 4000
	// maxDepth is how far below each ancestor of the file the search goes.
	maxDepth = 4
	// looseAncestors is how far it climbs from a file that is in no repository or editor's folder.
	looseAncestors = 2
)

// localSource finds the source of a local module, in either syntax, outside a line comment.
var localSource = regexp.MustCompile(`(?m)^(?:[^#/\n]*[\s{",])?source"?\s*[=:]\s*"(\.\.?(?:[/\\][^"$]*)?)"`)

// A Search says where roots may be.
type Search struct {
	// Folders are those that the editor has open, and Open the roots that it is planning.
	Folders, Open []string
	// DataDir is the value of TF_DATA_DIR.
	DataDir string
	// Confined says that nothing may be read outside Folders and the file's own folder.
	Confined bool
}

// Find returns the roots in which a file takes effect, best first. A configuration file always has
// one: its own folder, if nothing calls that. Other files have none, apart from var files and
// the source of a Pulumi project.
func (s Search) Find(path string) []string {
	f := s.newFinder(filepath.Dir(path))
	name := filepath.Base(path)
	switch {
	case isConfigFile(name):
		return f.rootsOfModule()
	case program.IsSource(name):
		return f.pulumiProject()
	case name == target.SettingsFile && f.isModule(f.home):
		return []string{f.home}
	case strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tfvars"):
		// As far as environments/prod/prod.tfvars is from its root.
		for _, dir := range f.ancestors[:min(len(f.ancestors), 3)] {
			if f.isModule(dir) { // which may only hold files that roots link to
				return s.newFinder(dir).rootsOfModule()
			}
		}
	}
	return nil
}

func isConfigFile(name string) bool {
	return config.IsConfigFile(name, dialect.OpenTofu) || config.IsStackFile(name) || deploy.IsFile(name)
}

type finder struct {
	Search
	disk *vfs.Disk
	// home is the file's folder, and ancestors runs from there to the edge of the search.
	home      string
	ancestors []string
	spent     int
	scanned   map[string]bool
	// callers maps a folder, free of links, to the folders that call it or link to its files.
	callers map[string][]string
}

func (s Search) newFinder(dir string) *finder {
	f := &finder{Search: s, home: target.RootDir(dir), scanned: map[string]bool{}, callers: map[string][]string{}}
	home := vfs.Real(f.home)
	allowed := []string{home}
	for _, folder := range s.Folders {
		allowed = append(allowed, vfs.Real(folder))
	}
	inside := func(path string) bool {
		return slices.ContainsFunc(allowed, func(folder string) bool { return vfs.Within(path, folder) })
	}
	var opts vfs.Options
	if s.Confined {
		opts.Allow = inside
	}
	f.disk = vfs.NewDisk(opts)

	repository := target.Repository(f.home)
	loose := repository == "" && !slices.ContainsFunc(allowed[1:], func(folder string) bool { return vfs.Within(home, folder) })
	f.ancestors = []string{f.home}
	for at := f.home; at != repository && at != filepath.Dir(at); {
		at = filepath.Dir(at)
		if loose && len(f.ancestors) > looseAncestors || !loose && repository == "" && !inside(vfs.Real(at)) || target.IsShared(at) {
			break
		}
		f.ancestors = append(f.ancestors, at)
	}
	return f
}

func (f *finder) rootsOfModule() []string {
	marker := string(filepath.Separator) + filepath.Join(cmp.Or(f.DataDir, ".terraform"), "modules") + string(filepath.Separator)
	if root, _, installed := strings.Cut(f.home, marker); installed && f.isModule(root) {
		return []string{root}
	}
	if f.hasState(f.home) {
		return []string{f.home}
	}
	for _, dir := range f.Open {
		f.scan(dir)
	}
	for _, dir := range f.ancestors {
		f.walk(dir, 0)
	}
	for _, dir := range f.Folders {
		f.walk(target.RootDir(dir), 0)
	}

	var found []string
	for queue, at := []string{f.home}, 0; at < len(queue); at++ {
		dir := queue[at]
		// A stack needs nothing more to be planned, unless another embeds it.
		if f.hasState(dir) || f.isInitialised(dir) || len(f.callers[vfs.Real(dir)]) == 0 && target.IsStack(f.disk, dir) {
			found = append(found, dir)
		}
		for _, caller := range f.callers[vfs.Real(dir)] {
			if !slices.Contains(queue, caller) {
				queue = append(queue, caller)
			}
		}
	}
	if len(found) == 0 {
		return []string{f.home}
	}
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(slices.Compare(f.rank(a), f.rank(b)), cmp.Compare(a, b)) })
	return found
}

// rank puts first a root that is being planned, and then one that is ready to be.
func (f *finder) rank(dir string) []int {
	var rank []int
	for _, merit := range []bool{dir != f.home && slices.Contains(f.Open, dir), f.hasState(dir), dir == f.home, f.isInitialised(dir)} {
		if merit {
			rank = append(rank, 0)
		} else {
			rank = append(rank, 1)
		}
	}
	return rank
}

func (f *finder) walk(dir string, depth int) {
	if f.spent >= budget {
		return
	}
	f.scan(dir)
	if depth == maxDepth {
		return
	}
	entries, _ := f.disk.ReadDir(dir)
	for _, entry := range entries {
		if entry.Kind == source.Folder && !strings.HasPrefix(entry.Name, ".") && entry.Name != "node_modules" {
			f.walk(filepath.Join(dir, entry.Name), depth+1)
		}
	}
}

// scan records what a folder calls, and what those folders call in turn.
func (f *finder) scan(dir string) {
	resolved := vfs.Real(dir)
	if f.scanned[resolved] || f.spent >= budget {
		return
	}
	f.scanned[resolved] = true
	f.spent++
	entries, _ := f.disk.ReadDir(dir)
	name := ""
	for _, entry := range entries {
		if entry.Kind != source.Regular || !isConfigFile(entry.Name) {
			continue
		}
		if name == "" {
			name = target.RootDir(dir)
		}
		f.spent++
		path := filepath.Join(name, entry.Name)
		called := []string{filepath.Dir(vfs.Real(path))}
		text, _ := f.disk.ReadFile(path)
		for _, match := range localSource.FindAllStringSubmatch(text, -1) {
			called = append(called, filepath.Join(name, match[1]))
		}
		for _, module := range called {
			if key := vfs.Real(module); key != resolved {
				f.callers[key] = append(f.callers[key], name)
				f.scan(module)
			}
		}
	}
}

func (f *finder) isModule(dir string) bool {
	entries, _ := f.disk.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e source.Entry) bool { return isConfigFile(e.Name) })
}

func (f *finder) isInitialised(dir string) bool {
	return f.has(dir, cmp.Or(f.DataDir, ".terraform"))
}

// hasState reports whether a folder has a state, or says where its state is, as a deployment does.
func (f *finder) hasState(dir string) bool {
	entries, _ := f.disk.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e source.Entry) bool { return deploy.IsFile(e.Name) }) ||
		f.has(dir, "terraform.tfstate") || f.has(dir, "terraform.tfstate.d") || f.has(dir, target.SettingsFile) ||
		backend.ReadDeclared(f.disk, dir, dialect.OpenTofu).Type != ""
}

func (f *finder) has(dir, name string) bool {
	_, err := f.disk.Stat(filepath.Join(dir, name))
	return err == nil
}
