package pool

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"planls/internal/provider/fleet"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// surroundings is all that sets the processes of one build apart, other than their provider block.
// Units whose surroundings are equal share processes and answers.
type surroundings struct {
	profile *offline.Profile
	// dir is the working folder, or "" for an empty one that is no unit's.
	dir string
	// inherited is the variables that the profile takes from the user's environment.
	inherited  string
	cliVersion string
	deferral   bool
	// reconfigurable says that a process may take one configuration after another.
	reconfigurable bool
	// owner is set for a connected provider, which has one unit's credentials and so serves no other.
	owner *plugin
}

// A runner is a build in certain surroundings.
type runner struct {
	host    *fleet.Host
	replies *memo.Cache[fleet.Reply]
	// name tells this runner's answers from the others in replies.
	name string
	// users counts the plugins that have claimed the runner. It is guarded by build.mu.
	users int
}

// surroundings returns those of the plugin's processes that work in its unit's folder, or of those that need not.
func (p *plugin) surroundings(inFolder bool) surroundings {
	opts := p.pool.opts
	s := surroundings{
		profile:        p.profile,
		inherited:      strings.Join(p.profile.Inherited(opts.Env), "\x00"),
		cliVersion:     opts.Dialect.Version(),
		deferral:       opts.Stack,
		reconfigurable: p.profile.Reconfigurable(p.pkg.Version),
	}
	if inFolder {
		s.dir = opts.Dir
	}
	if p.profile.Mode == offline.Connected {
		s.owner = p
	}
	return s
}

// claimRunner returns the runner for some surroundings, which the caller must release.
func (b *build) claimRunner(s surroundings, pool *Pool) *runner {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.runners[s] == nil {
		b.runners[s] = b.newRunner(s, pool)
	}
	b.runners[s].users++
	return b.runners[s]
}

func (b *build) newRunner(s surroundings, pool *Pool) *runner {
	program := fleet.Program{
		Locate:         b.locate,
		SchemaOptional: b.schemaOptional.Load,
		Size:           b.size,
		Profile:        s.profile,
		Dir:            s.dir,
		Env:            s.profile.Inherited(pool.opts.Env),
		CLIVersion:     s.cliVersion,
		Deferral:       s.deferral,
		Reconfigurable: s.reconfigurable,
	}
	if s.owner != nil {
		program.Env = pool.opts.Env
		return &runner{host: pool.shared.online.Host(program), replies: newReplies()}
	}
	name := fmt.Sprintf("%d %p %q %q %q %t", b.id, s.profile, s.dir, s.inherited, s.cliVersion, s.deferral)
	return &runner{host: pool.shared.offline.Host(program), replies: pool.shared.replies, name: name}
}

// releaseRunner gives up a claim. Processes in a unit's folder end with the last claim on them, and
// the others stay for the next unit.
func (b *build) releaseRunner(s surroundings) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.runners[s]
	r.users--
	if r.users == 0 && s.dir != "" {
		r.host.Close()
		delete(b.runners, s)
	}
}

// A question is a request, with what else its answer depends on.
type question struct {
	wire.Request
	// setup is nil if any process will do.
	setup *offline.Setup
	// files describes the files in the unit's folder that the provider may open to answer, or is "".
	files string
	// epoch is set if the answer depends on the time.
	epoch int64
}

// ask makes a call, or recalls its answer.
func (r *runner) ask(ctx context.Context, caller *fleet.Caller, q question) (fleet.Reply, error) {
	if q.Err != nil {
		return fleet.Reply{}, q.Err
	}
	return r.replies.Do(ctx, r.keyOf(q), func(ctx context.Context) (fleet.Reply, error) {
		return r.host.Call(ctx, caller, q.setup, q.Request)
	})
}

// recall is ask that makes no call.
func (r *runner) recall(q question) (fleet.Reply, error) {
	if reply, found := r.replies.Recall(r.keyOf(q)); found && q.Err == nil {
		return reply, nil
	}
	return fleet.Reply{}, errNotAsked
}

func (r *runner) keyOf(q question) memo.Key {
	var setupKey memo.Key
	if q.setup != nil {
		setupKey = q.setup.Key
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %x %q %d %d ", r.name, setupKey, q.files, q.epoch, q.Method)
	hash.Write(q.Body)
	return memo.Key(hash.Sum(nil))
}
