package config

import (
	"sync"

	"planls/internal/model/source"
)

// A Baseline is the configuration that the user's work starts from. It is loaded on first use, and it
// is safe for concurrent use.
type Baseline struct {
	files source.FS
	load  func() loadedBaseline
}

type loadedBaseline struct {
	config *Config
	// modules finds a module even if its call has been renamed.
	modules map[folder]*Module
}

// NewBaseline returns the baseline that some files hold. They are a whole file system, so a file that
// they lack does not exist, and they must not change. It takes the loader for its own: a fork of the
// one that loads the current files spares it from parsing what is the same.
func NewBaseline(loader *Loader, files source.FS, opts Options) *Baseline {
	return &Baseline{files, sync.OnceValue(func() loadedBaseline {
		loaded := loadedBaseline{loader.Load(files, opts), map[folder]*Module{}}
		loaded.config.Root.Walk(func(t *Tree) { loaded.modules[t.Module.folder()] = t.Module })
		return loaded
	})}
}

// Files returns the files of the baseline.
func (b *Baseline) Files() source.FS { return b.files }

// Config returns the configuration of the baseline.
func (b *Baseline) Config() *Config { return b.load().config }

// Module returns what the folder of a module holds in the baseline, or nil if nothing calls it there.
func (b *Baseline) Module(now *Module) *Module { return b.load().modules[now.folder()] }

// NameIn returns the name that one of the module's blocks had in an earlier version of it. That is
// the same, unless a moved block says that it has been renamed since.
func (m *Module) NameIn(earlier *Module, name string) string {
	if m == nil || earlier == nil || earlier.Decl(name) != nil {
		return name
	}
	for _, decl := range m.Decls {
		if moved, ok := decl.(*Moved); ok && moved.To.String() == name && earlier.Decl(moved.From.String()) != nil {
			return moved.From.String()
		}
	}
	return name
}

// Paths lists the module's files.
func (m *Module) Paths() []string {
	paths := make([]string, len(m.files))
	for i, f := range m.files {
		paths[i] = f.Path
	}
	return paths
}
