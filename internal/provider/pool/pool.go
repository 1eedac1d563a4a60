// Package pool holds the providers of one root module.
package pool

import (
	"fmt"

	"planls/internal/addr"
	"planls/internal/dialect"
	"planls/internal/provider"
	"planls/internal/provider/builtin"
	"planls/internal/state"
)

// Options say where a root's providers are, and whether they may run.
type Options struct {
	Dir, DataDir, CacheDir string
	Trusted                bool
	Dialect                dialect.Dialect
	Getenv                 func(name string) string
}

// A Pool implements provider.Set.
type Pool struct{ opts Options }

// New returns a pool that has started nothing.
func New(opts Options) *Pool { return &Pool{opts} }

// Provider implements provider.Set.
func (p *Pool) Provider(source addr.Provider) (provider.Provider, error) {
	if source == addr.Builtin {
		return builtin.Provider{Dir: p.opts.Dir, Dialect: p.opts.Dialect, Confined: !p.opts.Trusted}, nil
	}
	return nil, fmt.Errorf("%s is %w", source.Short(), provider.ErrNotInstalled)
}

// SetState gives the pool the root's state.
func (p *Pool) SetState(*state.State) {}

// Warm starts a provider in the background.
func (p *Pool) Warm(addr.Provider) {}

// Rescan looks again at what is installed.
func (p *Pool) Rescan() {}

// Close ends every process.
func (p *Pool) Close() {}
