package live

import (
	"fmt"
	"path/filepath"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider/installed"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/target"
)

// providers is a unit's part of the process's providers.
type providers struct {
	// pool is nil until there is a target.
	pool *pool.Pool
	// key says when pool must be replaced, and installed when it must look again at what init installed.
	key, installed string
	// state is the last one that pool was told of.
	state *state.State
	// warm says that the providers installed now have been started.
	warm bool
	// aged says that the answers that depend on the time are yet to be asked for again.
	aged bool
}

// follow opens the pool for a target, or has it look again at what is installed.
func (p *providers) follow(spec unit.Spec, t *target.Target, kind Kind) {
	lockDir := t.LockDir(spec.Setup)
	mayInit := t.Driver != nil || len(t.Wrapper) > 0
	key := fmt.Sprintf("%q %q %q %q %q %q %q %q %t",
		lockDir, t.ModuleDir, t.WorkDir, t.DataDir, t.Dialect.Command(), t.Dialect.Version(), t.Env, t.Connect, mayInit)
	now := installation(spec.Setup, t)
	switch {
	case key != p.key:
		p.close()
		*p = providers{key: key, pool: spec.Providers.Open(pool.Options{
			Dir: t.WorkDir, LockDir: lockDir, DataDir: t.DataDir, Siblings: spec.Siblings, CacheDir: spec.Env.CacheDir(),
			KeyDir: keyDir(spec.Env), Copies: kind.Copies, ModuleDir: t.ModuleDir, MayInit: mayInit,
			Dialect: t.Dialect, Trusted: spec.Untrusted == "", Env: t.Env, Connect: t.Connect, Stack: kind.Defers, OneOff: !spec.Editor,
		})}
	case now != p.installed:
		p.pool.Rescan()
		p.warm = false
	}
	p.installed = now
}

// keyDir returns the folder of the key to the store of unchanged answers, or "" if the user wants no store.
func keyDir(env environ.Env) string {
	if env.Get("PLANLS_STORE") == "off" {
		return ""
	}
	return env.ConfigDir()
}

// installation returns text that changes when init installs other providers.
func installation(disk source.FS, t *target.Target) string {
	lock, _ := disk.ReadFile(filepath.Join(t.LockDir(disk), lockfile.Name))
	return lock + disk.Stamp(installed.ProvidersIn(t.DataDir))
}

// prepare starts the providers that a configuration needs. Prior is nil until the state has come.
func (p *providers) prepare(prior *state.State, c *config.Config) {
	if prior != nil && prior != p.state {
		p.state = prior
		p.pool.SetState(prior)
	}
	if !p.warm {
		p.warm = true
		for _, needed := range c.Providers() {
			p.pool.Warm(needed)
		}
	}
}

func (p *providers) rest() {
	if p.pool != nil {
		p.pool.Rest()
	}
}

func (p *providers) reconnect() {
	if p.pool != nil {
		p.pool.Reconnect()
	}
}

func (p *providers) close() {
	if p.pool != nil {
		p.pool.Close()
	}
}
