package pool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/fleet"
	"planls/internal/provider/installed"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// A plugin is one installed package.
type plugin struct {
	pool       *Pool
	executable installed.Executable
	profile    *offline.Profile
	host       *fleet.Host
	loaded     *memo.Cache[*schemas] // holds one entry, for good
	warmed     atomic.Bool
	// replies is keyed by executable, setup and request. Offline plugins share the pool's.
	replies *memo.Cache[fleet.Reply]
	// twin is the connected one, if that has been needed. It is guarded by Pool.mu.
	twin *plugin

	mu sync.Mutex
	// configurations makes equal setups one value for as long as any caller holds it. Each keystroke
	// in a provider block makes another, and being dropped is the only sign that one is obsolete.
	configurations map[memo.Key]weak.Pointer[configured]
}

// hinted implements provider.Provider.
type hinted struct {
	*plugin
	hints offline.Hints
	// online is the twin of a connected provider, and saved says whether it may be asked.
	online *plugin
	saved  bool
}

func newPlugin(pool *Pool, executable installed.Executable, profile *offline.Profile, processes *fleet.Fleet) *plugin {
	return &plugin{
		pool:           pool,
		executable:     executable,
		profile:        profile,
		host:           processes.Host(executable.Path, profile),
		replies:        pool.replies,
		loaded:         memo.New(math.MaxInt, func(*schemas) int { return 0 }),
		configurations: map[memo.Key]weak.Pointer[configured]{},
	}
}

// ask makes a call, or recalls its answer. With a nil setup, any process will do.
func (p *plugin) ask(ctx context.Context, setup *offline.Setup, request wire.Request) (fleet.Reply, error) {
	if request.Err != nil {
		return fleet.Reply{}, request.Err
	}
	return p.replies.Do(ctx, p.keyOf(setup, request), func(ctx context.Context) (fleet.Reply, error) {
		return p.host.Call(ctx, setup, request)
	})
}

// recall is ask that makes no call.
func (p *plugin) recall(_ context.Context, setup *offline.Setup, request wire.Request) (fleet.Reply, error) {
	if reply, found := p.replies.Recall(p.keyOf(setup, request)); found && request.Err == nil {
		return reply, nil
	}
	return fleet.Reply{}, errNotAsked
}

func (p *plugin) keyOf(setup *offline.Setup, request wire.Request) memo.Key {
	var setupKey memo.Key
	if setup != nil {
		setupKey = setup.Key
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v %x %d ", p.executable, setupKey, request.Method)
	hash.Write(request.Body)
	return memo.Key(hash.Sum(nil))
}

// verdict returns a reply's diagnostics, unless it failed after being kept from the network.
func verdict(reply fleet.Reply) (provider.Diagnostics, error) {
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
	reply, err := p.ask(ctx, nil, wire.ValidateRequest(mode, typeName, wire.Typed{Value: config, Type: typ}))
	if err != nil {
		return nil, err
	}
	return verdict(reply)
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
	reply, err := p.ask(ctx, nil, wire.CallRequest(name, typed))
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
