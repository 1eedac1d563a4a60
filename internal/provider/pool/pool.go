// Package pool is the providers of one unit: the built-in one, and the plugins that init
// installed, run offline and kept warm. One that the user has connected also runs for real.
//
// Pools that are opened from one Shared share the processes, schemas and answers of each provider that
// they have the same build of and configure alike. A call that may open files is made in its own
// unit's folder, and a connected provider serves only its own unit.
//
// Answers are remembered by the content of their requests, in memory only. Between runs, all that is
// kept is which of them were "no change". In an untrusted folder no process ever starts.
//
// The error of a provider's method reads as a phrase that follows the provider's name ("crashed").
package pool

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/provider/builtin"
	"planls/internal/provider/catalog"
	"planls/internal/provider/fleet"
	"planls/internal/provider/installed"
	"planls/internal/provider/offline"
)

// Options say where a unit's providers are, and whether they may run.
type Options struct {
	// Dir is the working folder, and DataDir its .terraform folder. Both are absolute.
	Dir, DataDir string
	// LockDir holds the lock file. The default is Dir.
	LockDir string
	// Siblings, if set, lists the data folders of other units, all of which must be trusted. A provider that
	// DataDir lacks is then borrowed from one of them or from the plugin cache, in the version that the
	// lock file names. It is called with no lock held.
	Siblings func() []string
	// ModuleDir, if set, is the folder from which relative paths start, where that is not on disk and Dir stands in for it.
	ModuleDir string
	// Copies is set if Dir is in a copy of the unit's files.
	Copies Copies
	// MayInit says that a program may run `init` before the real plan, which adds the checksums that the lock file lacks.
	MayInit bool
	// CacheDir is where schemas and copies of providers are kept between runs, or "" for nowhere.
	CacheDir string
	// KeyDir is where the key is kept that guards the store of unchanged answers in CacheDir, or "" for no store.
	KeyDir  string
	Trusted bool
	Dialect dialect.Dialect
	// Env is the user's environment, as os.Environ gives it. Only settings such as AWS_REGION are
	// taken from it, except by connected providers.
	Env []string
	// Connect names the providers that get their real configuration, as "helm" or "hashicorp/helm".
	Connect []string
	// Stack says that Dir holds a stack, whose providers may defer changes and may be in the plugin cache.
	Stack bool
	// OneOff says that the program ends after a plan or so. It then runs providers where they are, and not
	// from the copies that keep a server out of the way of `init`.
	OneOff bool
}

// A Pool implements provider.Set. It is safe for concurrent use.
type Pool struct {
	opts   Options
	shared *Shared
	// private says that no other pool uses shared.
	private bool
	// caller stands for the unit in the fleet.
	caller *fleet.Caller

	// mu guards the rest.
	mu sync.Mutex
	// found holds the outcome of looking for each address, until Rescan.
	found map[addr.Provider]finding
	// plugins holds what found refers to, so that two addresses of one package share processes.
	plugins map[installed.Package]*plugin
	// hints comes from the last SetState, by profile. A profile that is absent has no objects.
	hints  map[*offline.Profile]offline.Hints
	state  *state.State
	closed bool
}

// Open returns one unit's pool, which costs next to nothing until it is used. The caller must close it.
func (s *Shared) Open(opts Options) *Pool {
	return &Pool{
		opts: opts, shared: s, caller: s.offline.Caller(),
		found: map[addr.Provider]finding{}, plugins: map[installed.Package]*plugin{},
	}
}

// New returns a pool that shares nothing, for a command about one unit. The caller must close it.
func New(opts Options) *Pool {
	p := NewShared(Limits{}).Open(opts)
	p.private = true
	return p
}

// Provider implements provider.Set. The value also changes when SetState changes what the provider
// would be configured with, or Recheck finds a new answer, so that what was planned with the old one
// is planned again.
func (p *Pool) Provider(source addr.Provider) (provider.Provider, error) {
	if source == addr.Builtin {
		return builtin.Provider{Dir: cmp.Or(p.opts.ModuleDir, p.opts.Dir), Dialect: p.opts.Dialect, Confined: !p.opts.Trusted}, nil
	}
	if !p.opts.Trusted {
		return nil, fmt.Errorf("%s is %w", source.Short(), provider.ErrUntrusted)
	}
	p.lookFor(source)
	p.mu.Lock()
	defer p.mu.Unlock()
	found := p.found[source]
	if found.err != nil {
		return nil, found.err
	}
	if p.plugins[found.pkg] == nil {
		p.plugins[found.pkg] = newPlugin(p, found.pkg, offline.ProfileOf(found.pkg.Source))
		p.plugins[found.pkg].copied = found.copied
	}
	plugin := p.plugins[found.pkg]
	hints, ok := p.hints[plugin.profile]
	if !ok {
		hints = plugin.profile.Hints(p.opts.Env, nil)
	}
	handle := pluginProvider{plugin: plugin, hints: hints, epoch: plugin.epoch.Load()}
	if p.connects(source) {
		handle.online = plugin.connectedTwin()
	}
	return handle, nil
}

// Unlisted implements provider.Checker. With no cache it checks nothing, since each run would read every executable.
func (p *Pool) Unlisted(source addr.Provider) bool {
	if !p.opts.Trusted || p.opts.CacheDir == "" || p.opts.MayInit {
		return false
	}
	p.lookFor(source)
	p.mu.Lock()
	unlisted := p.found[source].unlisted
	p.mu.Unlock()
	return unlisted != nil && unlisted()
}

func (p *Pool) digest(file installed.Executable) (installed.Digest, error) {
	return p.shared.builds.digest(file, catalog.Disk(p.opts.CacheDir))
}

func objectsIn(s *state.State) int {
	if s == nil {
		return 0
	}
	return len(s.Objects)
}

// SetState gives the pool the state that is about to be planned against. Regions, accounts and
// projects come from it where provider blocks leave them to the environment.
func (p *Pool) SetState(s *state.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s == p.state || p.closed {
		return
	}
	p.shared.addObjects(objectsIn(s) - objectsIn(p.state))
	p.state, p.hints = s, map[*offline.Profile]offline.Hints{}
	if s == nil {
		return
	}
	objects := map[*offline.Profile][]*state.Object{}
	for _, o := range s.Objects {
		profile := offline.ProfileOf(o.Provider.Provider)
		objects[profile] = append(objects[profile], o)
	}
	for profile, own := range objects {
		p.hints[profile] = profile.Hints(p.opts.Env, own)
	}
}

// Warm loads a provider's schema in the background, and starts its process unless earlier runs may spare
// that. It does so once for each installed package, and leaves a failure for the first real call to report.
func (p *Pool) Warm(source addr.Provider) {
	found, _ := p.Provider(source)
	if plugin, ok := found.(pluginProvider); ok && !plugin.warmed.Swap(true) {
		go func() {
			// Closing the fleet ends both of these.
			if s, err := plugin.schemas(context.Background()); err == nil && s.ledger == nil {
				if r, err := plugin.runner(s.build, false); err == nil {
					r.host.Warm(context.Background())
				}
			}
		}()
	}
}

// Rest says that the unit is not about to ask more, so that its processes may be configured for another.
func (p *Pool) Rest() { p.caller.Rest() }

// Calls is Shared.Calls, so it also counts the calls of other units.
func (p *Pool) Calls() map[string]int { return p.shared.Calls() }

// Processes is Shared.Processes.
func (p *Pool) Processes() int { return p.shared.Processes() }

// Close gives up the pool's claims, and later calls fail. Processes that could serve no other unit end.
// For a pool from New, all have ended, and their temporary folders are gone, before it returns.
func (p *Pool) Close() {
	p.mu.Lock()
	if !p.closed {
		p.closed = true
		p.shared.addObjects(-objectsIn(p.state))
	}
	for _, plugin := range p.plugins {
		plugin.disconnect()
		plugin.close(false)
	}
	p.mu.Unlock()
	p.Rest()
	if p.private {
		p.shared.Close()
	}
}
