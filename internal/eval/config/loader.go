package config

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// maxModules bounds the tree of calls, which doubles with each level that calls a module twice.
const maxModules = 50_000

// A Loader loads one root again and again. It parses only what changed, and remembers the last text
// that parsed. The zero Loader is ready. It is not safe for concurrent use.
type Loader struct {
	dialect dialect.Dialect
	// These hold what the last Load used, by path. An entry is reused while its text is equal.
	files    map[string]*file
	modules  map[folder]*Module
	manifest *manifest
	sources  *bundle
}

// A load is one call of Load.
type load struct {
	source.FS
	Options
	last     Loader
	next     *Loader
	config   *Config
	diags    hcl.Diagnostics
	numCalls int
}

// Load reads the configuration. It always returns one: what is wrong is among its problems.
func (l *Loader) Load(files source.FS, opts Options) *Config {
	root := l.loadRoot(files, opts)
	ld := root.load
	ld.descend(root)

	for _, f := range l.files {
		ld.diags = append(ld.diags, f.diags...)
	}
	for _, m := range l.modules {
		ld.diags = append(ld.diags, m.diags...)
	}
	for _, diag := range ld.diags {
		ld.config.Problems = append(ld.config.Problems, ld.config.places.problem(diag))
	}
	ld.config.Problems = source.Tidy(ld.config.Problems)
	return ld.config
}

// loadRoot begins a load with the root module and the values of its variables.
func (l *Loader) loadRoot(files source.FS, opts Options) *earlyScope {
	if l.dialect != opts.Dialect {
		*l = Loader{}
	}
	ld := &load{FS: files, Options: opts, last: *l, next: l}
	*l = Loader{dialect: opts.Dialect, files: map[string]*file{}, modules: map[folder]*Module{}}
	places := &sourceMap{dir: opts.Dir, files: l.files, users: map[folder][]addr.Module{}, copies: map[string][]string{}}
	ld.config = &Config{Options: opts, Source: places, places: places}

	top := folder{opts.Dir, opts.Stack}
	root, err := ld.module(top)
	if err != nil {
		ld.problem("Failed to read the module's folder", "%s.", err)
		root = assemble(top, nil, opts.Dialect, nil)
		root.Broken = true
	}
	ld.config.Root = &Tree{Dir: ".", Module: root}
	places.root = ld.config.Root
	ld.config.Given = ld.given(root)
	return &earlyScope{load: ld, tree: ld.config.Root}
}

// problem reports an error that has no place in any file.
func (ld *load) problem(summary, format string, args ...any) {
	ld.diags = append(ld.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...)})
}

// module loads the module in a folder, once per load.
func (ld *load) module(at folder) (*Module, error) {
	if m, ok := ld.next.modules[at]; ok {
		return m, nil
	}
	entries, err := ld.ReadDir(at.dir)
	if err != nil {
		return nil, err
	}
	var files []*file
	complete := true
	for _, entry := range entries {
		if entry.Kind == source.Folder || !at.holds(entry.Name, ld.Dialect) || ld.hidden(entry.Name, entries) {
			continue
		}
		f, err := ld.file(filepath.Join(at.dir, entry.Name), func(text *source.File, previous *file) *file {
			return parseFile(text, previous, ld.Dialect)
		})
		if err != nil {
			ld.problem("Failed to read file", "%s.", err)
			complete = false
			continue
		}
		files = append(files, f)
	}
	m := ld.last.modules[at]
	if m == nil || !slices.Equal(m.files, files) || m.complete != complete {
		m = assemble(at, files, ld.Dialect, m)
		m.complete = complete
		m.Broken = m.Broken || !complete
	}
	ld.next.modules[at] = m
	return m, nil
}

// hidden reports whether a .tofu file takes the place of the named one.
func (ld *load) hidden(name string, entries []source.Entry) bool {
	if !ld.Dialect.Accepts(dialect.TofuFiles) {
		return false
	}
	twin := tofuTwin(name)
	return slices.ContainsFunc(entries, func(e source.Entry) bool { return e.Name == twin })
}

// file reads a file, and parses it unless its text is that of the last load.
func (ld *load) file(path string, parse func(text *source.File, previous *file) *file) (*file, error) {
	origin := path
	if ld.Origin != nil {
		origin = ld.Origin(path)
	}
	if copies := ld.config.places.copies; origin != path && !slices.Contains(copies[origin], path) {
		copies[origin] = append(copies[origin], path)
	}
	if f, ok := ld.next.files[origin]; ok {
		return f, nil
	}
	text, err := ld.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f := ld.last.files[origin]
	if f == nil || f.Text != text {
		f = parse(&source.File{Path: origin, Text: text}, f)
	}
	ld.next.files[origin] = f
	return f, nil
}

// descend loads the modules that a loaded module calls.
func (ld *load) descend(scope *earlyScope) {
	t := scope.tree
	users := ld.config.places.users
	if at := t.Module.folder(); !ld.Stack || !slices.Contains(users[at], t.Path) { // a removed block shares its component's place
		users[at] = append(users[at], t.Path)
	}
	if len(t.Module.Calls) > 0 {
		t.Children = make(map[string]*Tree, len(t.Module.Calls))
	}
	for _, call := range t.Module.Calls {
		child := &Tree{Path: pathOf(t, call)}
		t.Children[call.Label] = child
		ld.locate(child, call, scope)
		if child.Dir == "" {
			continue
		}
		if diag := ld.open(child, call, scope); diag != nil {
			ld.diags = append(ld.diags, diag)
		} else if child.Module != nil {
			ld.descend(&earlyScope{load: ld, tree: child, call: call, caller: scope})
		}
	}
}

// locate sets the folder of a called module or, if it has none, says why.
func (ld *load) locate(child *Tree, call *Call, scope *earlyScope) {
	if call.Source == nil {
		return
	}
	from, ok := scope.text(call.Source, child)
	if !ok {
		return
	}
	child.source = from
	record, installed := ld.installed(child.Path)
	if isLocalSource(from) && call.Version != nil {
		ld.diags = append(ld.diags, errorAt(call.Source.Range(), "Invalid registry module source address",
			"Only a module from a registry can have a version."))
		return
	}
	if isLocalSource(from) {
		from = path.Clean(strings.ReplaceAll(from, `\`, "/"))
		child.Dir = path.Join(scope.tree.Dir, from)
		// init has followed symbolic links, which shows in path.module.
		if installed && path.Clean(record.Source) == from && scope.recorded() {
			child.Dir = record.Dir
		}
		return
	}
	var constraint string
	if call.Version != nil {
		constraint, ok = scope.text(call.Version, child)
		if !ok {
			return
		}
	}
	child.constraint = constraint
	if ld.Stack {
		ld.locateInBundle(child, from, constraint)
		return
	}
	if diag := checkSource(from, call); diag != nil {
		ld.diags = append(ld.diags, diag)
		return
	}
	child.Uninstalled = NotInstalled
	if installed {
		child.Uninstalled = record.mismatch(from, constraint)
	}
	if child.Uninstalled == "" {
		child.Dir = record.Dir
	}
}

func isLocalSource(from string) bool {
	return slices.ContainsFunc([]string{"./", "../", `.\`, `..\`}, func(prefix string) bool { return strings.HasPrefix(from, prefix) })
}

// open loads a module whose folder is known.
func (ld *load) open(child *Tree, call *Call, scope *earlyScope) *hcl.Diagnostic {
	dir := filepath.FromSlash(child.Dir)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(ld.Dir, dir)
	}
	at := folder{dir, call.Stack != nil && !call.Stack.Component}
	for s := scope; s != nil; s = s.caller {
		if s.tree.Module.folder() == at {
			return errorAt(call.Source.Range(), "Module calls itself",
				"%s is the folder of a module that leads here, so the calls would have no limit.", child.Dir)
		}
	}
	ld.numCalls++
	if ld.numCalls > maxModules {
		return errorAt(call.Header, "Too many modules", "The tree of module calls is over the limit of %d.", maxModules)
	}
	m, err := ld.module(at)
	switch installed := strings.HasPrefix(dir, ld.DataDir+string(filepath.Separator)); {
	case err == nil && len(m.files) > 0:
		child.Module = m
	case installed:
		child.Uninstalled = NotInstalled
	case err == nil && call.Stack != nil:
		return errorAt(call.Source.Range(), "No configuration at this source",
			"%s has no configuration files of the right kind.", child.Dir)
	case err == nil:
		// While a source is being typed it passes through folders that hold no module. Terraform
		// would plan to destroy what was in it, but only after an init that accepted the folder.
		if record, ok := ld.installed(child.Path); ok && record.Dir == child.Dir {
			child.Module = m
		} else {
			child.Uninstalled = "has no configuration files in " + child.Dir
		}
	default:
		return errorAt(call.Header, "Unreadable module directory", "%s.", err)
	}
	return nil
}
