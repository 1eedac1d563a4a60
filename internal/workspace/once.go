package workspace

import (
	"context"

	"planls/internal/model/addr"
	"planls/internal/provider/offline"
	"planls/internal/sys/environ"
	"planls/internal/unit/target"
)

// A Folder is a root opened by a command, for which nothing is watched. It is not safe for
// concurrent use.
type Folder struct{ session *session }

// FolderOptions say which plan a Folder makes.
type FolderOptions struct {
	// Dir is as target.RootDir gives it.
	Dir     string
	Env     environ.Env
	Choices target.Choices
	Plan    PlanOptions
	// Without Trusted, no program is run and nothing is read outside Dir and Folders.
	Trusted bool
	Folders []string
}

// OpenFolder finds a root's target, and starts to fetch its state.
func OpenFolder(opts FolderOptions) *Folder {
	given := setting{dir: opts.Dir, scope: target.Scope(opts.Dir, opts.Folders), env: opts.Env, options: opts.Plan}
	if !opts.Trusted {
		given.untrusted, given.confinement = confine(opts.Dir, opts.Folders)
	}
	s := newSession(given)
	s.retarget(opts.Choices)
	return &Folder{s}
}

// Target returns what the folder is planned against.
func (f *Folder) Target() *target.Target { return f.session.target }

// ProviderInfo says how a provider is run, or in Err why it cannot be.
type ProviderInfo struct {
	Source  addr.Provider
	Version string
	Mode    offline.Mode
	Err     error
}

// Providers describes those that the configuration needed at the last Plan. Target must not have failed.
func (f *Folder) Providers() (all []ProviderInfo) {
	for _, source := range f.session.pipeline.config.Providers() {
		version, mode, err := f.session.providers.Describe(source)
		all = append(all, ProviderInfo{source, version, mode, err})
	}
	return all
}

// Plan plans the saved files. Its only error is ctx's.
func (f *Folder) Plan(ctx context.Context) (*Snapshot, error) {
	s := f.session
	// The first pass sets the providers starting, which takes as long as a fetch.
	for {
		snapshot, err := s.plan(ctx, &bufferSet{})
		if err != nil || !snapshot.State.Fetching {
			return snapshot, err
		}
		for s.state.fetched != nil || s.links.fetching() {
			select {
			case result := <-s.state.fetched:
				s.receiveState(result)
			case result := <-s.links.fetched:
				s.receiveLink(result)
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
}

// Close ends every process that the folder started.
func (f *Folder) Close() { f.session.close() }
