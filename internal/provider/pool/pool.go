// Package pool is the providers of one root module: the built-in one, and the plugins that init
// installed, run offline and kept warm. One that the user has connected also runs for real.
//
// Answers are remembered by the content of their requests, in memory only. In an untrusted folder
// no process ever starts.
//
// The error of a provider's method reads as a phrase that follows the provider's name ("crashed").
package pool

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/provider/builtin"
	"planls/internal/provider/fleet"
	"planls/internal/provider/installed"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
)

const (
	defaultMaxProcesses = 12
	maxConnected        = 4
	defaultDeadline     = 30 * time.Second
	replyCapacity       = 64 << 20
	// Enough answers are kept for a few versions of every object in state, and for some thousands of
	// new ones. Beyond that, a day of typing would only make memory grow.
	repliesPerObject, spareReplies = 8, 4000
)

// Options say where a root's providers are, and whether they may run.
type Options struct {
	// Dir is the root module, and DataDir its .terraform folder. Both are absolute.
	Dir, DataDir string
	// CacheDir is where schemas are kept between runs, or "" for nowhere.
	CacheDir string
	Trusted  bool
	Dialect  dialect.Dialect
	// Env is the user's environment, as os.Environ gives it. Only settings such as AWS_REGION are
	// taken from it, except by connected providers.
	Env []string
	// Connect names the providers that get their real configuration, as "helm" or "hashicorp/helm".
	Connect []string
	// Stack says that Dir holds a stack, whose providers may defer changes and may be in the plugin cache.
	Stack bool

	// MaxProcesses and Deadline, the time allowed for one call, have defaults.
	MaxProcesses int
	Deadline     time.Duration
}

// A Pool implements provider.Set. It is safe for concurrent use.
type Pool struct {
	opts Options
	// online runs the connected providers apart, so that a slow network never holds up a keystroke.
	fleet, online *fleet.Fleet
	// replies is keyed by executable, setup and request, so nothing in it ever goes stale.
	replies *memo.Cache[fleet.Reply]

	mu sync.Mutex
	// found holds the outcome of looking for each address, until Rescan.
	found map[addr.Provider]finding
	// plugins holds what found refers to, so that two addresses of one package share processes.
	plugins map[installed.Package]*plugin
	// hints comes from the last SetState, by profile. A profile that is absent has no objects.
	hints map[*offline.Profile]offline.Hints
	state *state.State
}

type finding struct {
	pkg installed.Package
	err error
}

// New returns a pool that has started nothing. The caller must close it.
func New(opts Options) *Pool {
	processes := func(limit int) *fleet.Fleet {
		return fleet.New(fleet.Options{
			Dir:          opts.Dir,
			Env:          opts.Env,
			CLIVersion:   opts.Dialect.Version(),
			Deferral:     opts.Stack,
			MaxProcesses: limit,
			Deadline:     cmp.Or(opts.Deadline, defaultDeadline),
		})
	}
	return &Pool{
		opts:    opts,
		fleet:   processes(cmp.Or(opts.MaxProcesses, defaultMaxProcesses)),
		online:  processes(maxConnected),
		replies: newReplies(),
		found:   map[addr.Provider]finding{},
		plugins: map[installed.Package]*plugin{},
	}
}

// Provider implements provider.Set. The value also changes when SetState changes what the provider
// would be configured with, so that what was planned with the old one is planned again.
func (p *Pool) Provider(source addr.Provider) (provider.Provider, error) {
	if source == addr.Builtin {
		return builtin.Provider{Dir: p.opts.Dir, Dialect: p.opts.Dialect, Confined: !p.opts.Trusted}, nil
	}
	if !p.opts.Trusted {
		return nil, fmt.Errorf("%s is %w", source.Short(), provider.ErrUntrusted)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	found, ok := p.found[source]
	if !ok {
		found = p.find(source)
	}
	if found.err != nil {
		return nil, found.err
	}
	if p.plugins[found.pkg] == nil {
		p.plugins[found.pkg] = newPlugin(p, found.pkg.Executable, offline.ProfileOf(found.pkg.Source), p.fleet)
	}
	plugin := p.plugins[found.pkg]
	hints, ok := p.hints[plugin.profile]
	if !ok {
		hints = plugin.profile.Hints(p.opts.Env, nil)
	}
	if p.connects(source) {
		return hinted{plugin: plugin, hints: hints, online: plugin.connectedTwin()}, nil
	}
	return hinted{plugin: plugin, hints: hints}, nil
}

func (p *Pool) locate(source addr.Provider) (installed.Package, error) {
	var caches []string
	if p.opts.Stack {
		caches = installed.Caches(p.opts.Env)
	}
	return installed.Find(p.opts.Dir, p.opts.DataDir, source, caches...)
}

func (p *Pool) find(source addr.Provider) finding {
	pkg, err := p.locate(source)
	p.found[source] = finding{pkg, err}
	return p.found[source]
}

// SetState gives the pool the state that is about to be planned against. Regions, accounts and
// projects come from it where provider blocks leave them to the environment.
func (p *Pool) SetState(s *state.State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s == p.state {
		return
	}
	p.state, p.hints = s, map[*offline.Profile]offline.Hints{}
	if s == nil {
		return
	}
	p.replies.KeepAtMost(spareReplies + repliesPerObject*len(s.Objects))
	objects := map[*offline.Profile][]*state.Object{}
	for _, o := range s.Objects {
		profile := offline.ProfileOf(o.Provider.Provider)
		objects[profile] = append(objects[profile], o)
	}
	for profile, own := range objects {
		p.hints[profile] = profile.Hints(p.opts.Env, own)
	}
}

// Warm loads a provider's schema and starts its process, in the background. It does that once
// for each installed package, and leaves a failure for the first real call to report.
func (p *Pool) Warm(source addr.Provider) {
	found, _ := p.Provider(source)
	if plugin, ok := found.(hinted); ok && !plugin.warmed.Swap(true) {
		go func() {
			// Close ends both of these.
			if _, err := plugin.schemas(context.Background()); err == nil {
				plugin.host.Warm(context.Background())
			}
		}()
	}
}

// Describe returns the installed version of a provider, and how it is run. The built-in provider
// has no version. It starts nothing, so it needs no trust.
func (p *Pool) Describe(source addr.Provider) (version string, mode offline.Mode, err error) {
	if source == addr.Builtin {
		return "", offline.Plain, nil
	}
	pkg, err := p.locate(source)
	if p.connects(source) {
		return pkg.Version, offline.Connected, err
	}
	return pkg.Version, offline.ProfileOf(source).Mode, err
}

// Rescan looks again at the lock file and the data folder. Providers that are installed as before
// keep their processes; the others' end.
func (p *Pool) Rescan() {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := map[installed.Package]bool{}
	for source := range p.found {
		current[p.find(source).pkg] = true
	}
	for pkg, plugin := range p.plugins {
		if !current[pkg] {
			plugin.host.Close()
			plugin.disconnect()
			delete(p.plugins, pkg)
		}
	}
}

// Calls returns how many calls have really been sent to plugins, by their names in protocol 6, such
// as "PlanResourceChange". "Start" counts the processes started.
func (p *Pool) Calls() map[string]int { return p.fleet.Counts() }

// Processes returns how many plugin processes there are.
func (p *Pool) Processes() int { return p.fleet.Processes() + p.online.Processes() }

// Close ends every process, and removes their temporary folders, before it returns.
func (p *Pool) Close() {
	p.fleet.Close()
	p.online.Close()
}
