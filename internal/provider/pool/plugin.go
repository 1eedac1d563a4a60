package pool

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/catalog"
	"planls/internal/provider/fleet"
	"planls/internal/provider/installed"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// A plugin is one installed package, as one unit uses it.
type plugin struct {
	pool    *Pool
	pkg     installed.Package
	profile *offline.Profile
	loaded  *memo.Cache[*schemas] // holds one entry, for good
	// copied says that the executable is to be run from a copy.
	copied bool
	// epoch changes when Recheck finds that time has changed an answer. No two plugins have the same.
	epoch  atomic.Int64
	warmed atomic.Bool
	// twin is the same package with its real configuration, if that has been needed. It is guarded by Pool.mu.
	twin *plugin

	// mu is taken after Pool.mu, and before the locks of builds.
	mu     sync.Mutex
	closed bool
	// claimed is the build, once the executable has been identified. A twin relies on the other's claim.
	claimed *build
	// runners holds the claimed runners, by whether they work in the unit's folder.
	runners map[bool]claimedRunner
	// configurations makes equal setups one value for as long as any caller holds it. Each keystroke
	// in a provider block makes another, and being dropped is the only sign that one is obsolete.
	configurations map[configurationKey]weak.Pointer[configured]
	// timed holds the latest plans that depend on the time, by a hash of the object.
	timed map[memo.Key][]timedPlan
}

type configurationKey struct {
	setup memo.Key
	epoch int64
}

type claimedRunner struct {
	*runner
	build *build
}

// pluginProvider implements provider.Provider. It compares unequal once its hints or its epoch are others.
type pluginProvider struct {
	*plugin
	hints offline.Hints
	epoch int64
	// online is the twin of a connected provider, and saved says whether it may be asked.
	online *plugin
	saved  bool
}

// newPlugin needs Pool.mu held.
func newPlugin(pool *Pool, pkg installed.Package, profile *offline.Profile) *plugin {
	p := &plugin{
		pool:           pool,
		pkg:            pkg,
		profile:        profile,
		loaded:         keepAll[*schemas](),
		closed:         pool.closed,
		runners:        map[bool]claimedRunner{},
		configurations: map[configurationKey]weak.Pointer[configured]{},
		timed:          map[memo.Key][]timedPlan{},
	}
	p.epoch.Store(epochs.Add(1))
	return p
}

// identify returns the plugin's build. The first call may have to read the executable.
func (p *plugin) identify() (*build, error) {
	builds := p.pool.shared.builds
	b := builds.claim(p.pkg.Executable, catalog.Disk(p.pool.opts.CacheDir))
	if p.copied {
		b.runFromCopy(catalog.Disk(p.pool.opts.CacheDir))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.claimed != nil {
		builds.release(b, false)
	} else {
		p.claimed = b
	}
	if p.closed {
		return nil, fleet.ErrClosed
	}
	return p.claimed, nil
}

// runner returns the runner for a call, given whether the call is known to open files.
func (p *plugin) runner(b *build, opensFiles bool) (*runner, error) {
	inFolder := opensFiles || p.profile.NeedsFolder()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, fleet.ErrClosed
	}
	if _, claimed := p.runners[inFolder]; !claimed {
		p.runners[inFolder] = claimedRunner{b.claimRunner(p.surroundings(inFolder), p.pool), b}
	}
	return p.runners[inFolder].runner, nil
}

// close gives up the plugin's claims. It is superseded if the unit now has another package in its place.
func (p *plugin) close(superseded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.closed = true
	for inFolder, r := range p.runners {
		r.build.releaseRunner(p.surroundings(inFolder))
	}
	if p.claimed != nil {
		p.pool.shared.builds.release(p.claimed, superseded)
	}
}

// ask makes a call, or recalls its answer.
func (p *plugin) ask(ctx context.Context, s *schemas, q question) (fleet.Reply, error) {
	r, err := p.runner(s.build, q.files != "")
	if err != nil {
		return fleet.Reply{}, err
	}
	return r.ask(ctx, p.pool.caller, q)
}

// recall is ask that makes no call.
func (p *plugin) recall(_ context.Context, s *schemas, q question) (fleet.Reply, error) {
	r, err := p.runner(s.build, q.files != "")
	if err != nil {
		return fleet.Reply{}, err
	}
	return r.recall(q)
}

// filesNamed returns a question's files, given the configuration that it is about.
func (p *plugin) filesNamed(config cty.Value) string {
	var stamps strings.Builder
	for _, path := range p.profile.FilesNamed(p.pool.opts.Dir, config) {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprintf(&stamps, "%q %d %d\n", path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamps.String()
}

// believable returns a reply's diagnostics, unless it failed after being kept from the network.
func believable(reply fleet.Reply) (provider.Diagnostics, error) {
	diags := reply.Diagnostics()
	if diags.HasErrors() && len(reply.Refused) > 0 {
		return nil, provider.ErrOffline
	}
	return diags, nil
}

// objectType returns the type of the objects of a resource type.
func (s *schemas) objectType(mode addr.Mode, typeName string) (cty.Type, error) {
	resource := s.Resource(mode, typeName)
	if resource == nil {
		return cty.NilType, fmt.Errorf("has no %s resource type %q", mode, typeName)
	}
	return resource.Block.Type(), nil
}

// Validate implements provider.Provider.
func (p *plugin) Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) (provider.Diagnostics, error) {
	s, err := p.schemas(ctx)
	if err != nil {
		return nil, err
	}
	typ, err := s.objectType(mode, typeName)
	if err != nil {
		return nil, err
	}
	request := wire.ValidateRequest(mode, typeName, wire.Typed{Value: config, Type: typ})
	q := question{Request: request, files: p.filesNamed(config)}
	e := s.ledger.entry(q, nil)
	if e.has(accepted) {
		return nil, nil
	}
	reply, err := p.ask(ctx, s, q)
	if err != nil {
		return nil, err
	}
	if len(reply.Diagnostics()) == 0 {
		e.add(accepted)
	}
	return believable(reply)
}

// Call implements provider.Provider.
func (p *plugin) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	s, err := p.schemas(ctx)
	if err != nil {
		return cty.NilVal, err
	}
	function := s.Functions()[name]
	if function == nil {
		return cty.NilVal, fmt.Errorf("has no function %q", name)
	}
	typed := make([]wire.Typed, len(args))
	for i, arg := range args {
		switch {
		case i < len(function.Parameters):
			typed[i] = wire.Typed{Value: arg, Type: function.Parameters[i].Type}
		case function.Variadic != nil:
			typed[i] = wire.Typed{Value: arg, Type: function.Variadic.Type}
		default:
			return cty.NilVal, &provider.FunctionError{Text: "too many arguments", Argument: i}
		}
	}
	reply, err := p.ask(ctx, s, question{Request: wire.CallRequest(name, typed), files: p.filesNamed(cty.TupleVal(args))})
	if err != nil {
		return cty.NilVal, err
	}
	if len(reply.Refused) > 0 {
		return cty.NilVal, provider.ErrOffline
	}
	if failure := reply.FunctionError(); failure != nil {
		return cty.NilVal, failure
	}
	return reply.Value().Decode(function.Returns)
}

// Local implements provider.Provider.
func (p *plugin) Local(mode addr.Mode, typeName string, config cty.Value) (bool, []string) {
	return p.profile.Local(mode, typeName, config)
}
