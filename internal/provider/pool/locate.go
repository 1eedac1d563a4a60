package pool

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"planls/internal/model/addr"
	"planls/internal/provider/installed"
	"planls/internal/provider/offline"
)

// A finding is the outcome of looking for a provider.
type finding struct {
	pkg installed.Package
	err error
	// overridden says that dev_overrides names the provider, and copied that it is to be run from a copy.
	overridden, copied bool
	// lost says that the provider has been found before, and so may only be missing while it is unpacked.
	lost bool
	// unlisted is installed.Places.Unlisted, asked once. It is nil if there is no package.
	unlisted func() bool
}

// lookFor makes sure that found has an entry for source, and that its executable has not been replaced.
// Nothing announces that `init` in another root has unpacked it again, or that its author has rebuilt it.
func (p *Pool) lookFor(source addr.Provider) {
	p.mu.Lock()
	found, known := p.found[source]
	p.mu.Unlock()
	if known {
		if found.err == nil && !found.pkg.Executable.Current() || found.err != nil && (found.overridden || found.lost) {
			p.Rescan()
		}
		return
	}
	found = p.locate(source)
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := p.found[source]; !known {
		p.found[source] = found
	}
}

func (p *Pool) locate(source addr.Provider) finding {
	config := installed.ReadCLIConfig(p.opts.Env, p.opts.Dialect, p.opts.Dir)
	places := installed.Places{
		LockDir:   cmp.Or(p.opts.LockDir, p.opts.Dir),
		DataDir:   p.opts.DataDir,
		Overrides: config.Overrides,
		Spare:     func() []string { return p.spareFolders(config) },
	}
	pkg, err := places.Find(source)
	_, overridden := config.Overrides[source]
	mayCopy := err == nil && !overridden && !p.opts.OneOff && p.opts.CacheDir != ""
	found := finding{pkg: pkg, err: err, overridden: overridden, copied: mayCopy && pkg.Executable.NeedsCopy(config)}
	if err == nil {
		found.unlisted = sync.OnceValue(func() bool { return places.Unlisted(pkg, p.digest) })
	}
	return found
}

// spareFolders lists where a provider may be borrowed from.
func (p *Pool) spareFolders(config installed.CLIConfig) []string {
	if p.opts.Siblings == nil && !p.opts.Stack {
		return nil
	}
	folders := config.Caches
	if p.opts.Siblings != nil {
		for _, dataDir := range p.opts.Siblings() {
			folders = append(folders, installed.ProvidersIn(dataDir))
		}
	}
	return folders
}

// Overridden implements provider.Overrider.
func (p *Pool) Overridden(source addr.Provider) bool {
	p.lookFor(source)
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.found[source].overridden
}

// Describe returns the installed version of a provider, and how it is run. The built-in provider
// has no version. It starts nothing, so it needs no trust.
func (p *Pool) Describe(source addr.Provider) (version string, mode offline.Mode, err error) {
	if source == addr.Builtin {
		return "", offline.Plain, nil
	}
	found := p.locate(source)
	if p.connects(source) {
		return found.pkg.Version, offline.Connected, found.err
	}
	return found.pkg.Version, offline.ProfileOf(source).Mode, found.err
}

// Rescan looks again at the lock file and the data folder. Providers that are installed as before
// keep their processes. The others' end, unless another unit uses them.
func (p *Pool) Rescan() {
	p.mu.Lock()
	sources := slices.Collect(maps.Keys(p.found))
	p.mu.Unlock()
	findings := map[addr.Provider]finding{}
	for _, source := range sources {
		findings[source] = p.locate(source)
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	for source, found := range findings {
		found.lost = found.err != nil && (p.found[source].err == nil || p.found[source].lost)
		p.found[source] = found
	}
	current := map[installed.Package]bool{}
	for _, found := range p.found {
		current[found.pkg] = true
	}
	for pkg, plugin := range p.plugins {
		if !current[pkg] {
			plugin.disconnect()
			plugin.close(true)
			delete(p.plugins, pkg)
		}
	}
}
