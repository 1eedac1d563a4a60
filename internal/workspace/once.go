package workspace

import (
	"context"

	"planls/internal/provider/pool"
	"planls/internal/workspace/environ"
	"planls/internal/workspace/target"
)

// A Folder is a root opened by a command: nothing is watched, and it is trusted, since running the
// command is consent. It is not safe for concurrent use.
type Folder struct{ session *session }

// OpenFolder finds the target of the root in dir, which is absolute, and starts to fetch its state.
func OpenFolder(dir string, env environ.Env, choices target.Choices, options PlanOptions) *Folder {
	dir = target.RootDir(dir)
	s := newSession(setting{dir: dir, scope: target.Scope(dir, nil), env: env, options: options})
	s.retarget(choices)
	return &Folder{s}
}

// Target returns what the folder is planned against.
func (f *Folder) Target() *target.Target { return f.session.target }

// Providers returns the root's providers, or nil if Target has failed.
func (f *Folder) Providers() *pool.Pool { return f.session.providers }

// Plan plans the saved files. Its only error is ctx's.
func (f *Folder) Plan(ctx context.Context) (*Snapshot, error) {
	s := f.session
	snapshot, err := s.plan(ctx, &bufferSet{})
	if err != nil || s.state.fetched == nil {
		return snapshot, err
	}
	// That first pass set the providers starting, which takes as long as a fetch.
	select {
	case result := <-s.state.fetched:
		s.state.receive(result)
		return s.plan(ctx, &bufferSet{})
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Close ends every process that the folder started.
func (f *Folder) Close() { f.session.close() }
