package pool

import (
	"context"
	"runtime"
	"slices"
	"weak"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// Configure implements provider.Provider. Only diagnostics about what the user wrote are
// returned, since the rest are about the profile.
func (h pluginProvider) Configure(ctx context.Context, config cty.Value) (provider.Configured, provider.Diagnostics, error) {
	c, diags, err := h.configureOffline(ctx, config)
	if c == nil {
		return nil, diags, err
	}
	if h.online == nil && c.schemas.ledger != nil {
		return withLedger{c}, diags, ctx.Err()
	}
	best, warnings := h.connect(ctx, c, config)
	return best, append(diags, warnings...), ctx.Err()
}

func (h pluginProvider) configureOffline(ctx context.Context, config cty.Value) (*configured, provider.Diagnostics, error) {
	s, err := h.schemas(ctx)
	if err != nil {
		return nil, nil, err
	}
	setup, err := h.profile.Setup(s.Config(), config, h.hints)
	if err != nil {
		return nil, nil, err
	}
	c := h.intern(s, setup, h.epoch)
	if h.profile.Mode == offline.Unconfigured {
		return c, nil, nil
	}
	e := s.ledger.entry(question{Request: wire.Request{Method: wire.Configure}, setup: setup}, nil)
	if e.has(accepted) {
		return c, nil, nil
	}

	reply, err := h.ask(ctx, s, question{Request: wire.ValidateProviderRequest(setup.ToValidate())})
	if err != nil {
		return nil, nil, err
	}
	diags := slices.DeleteFunc(reply.Diagnostics(), func(d provider.Diagnostic) bool { return !setup.Owns(d.Path) })
	if diags.HasErrors() {
		return nil, diags, nil
	}

	if reply, err = h.ask(ctx, s, question{Request: wire.Request{Method: wire.Configure}, setup: setup}); err != nil {
		return nil, nil, err
	}
	outcome := reply.Diagnostics()
	own := slices.DeleteFunc(slices.Clone(outcome), func(d provider.Diagnostic) bool { return !setup.Blames(d) })
	switch {
	case !outcome.HasErrors():
		if len(diags)+len(own) == 0 {
			e.add(accepted)
		}
		return c, append(diags, own...), nil
	case own.HasErrors() && len(reply.Refused) == 0:
		return nil, append(diags, own...), nil
	}
	return nil, nil, offlineError("could not be configured offline")
}

// An offlineError is one that only the network, or credentials, could cure.
type offlineError string

func (e offlineError) Error() string { return string(e) }

func (offlineError) Is(target error) bool { return target == provider.ErrOffline }

// intern returns the one live value for a setup in an epoch. When nobody holds one any longer, its process goes.
func (p *plugin) intern(s *schemas, setup *offline.Setup, epoch int64) *configured {
	key := configurationKey{setup.Key, epoch}
	p.mu.Lock()
	defer p.mu.Unlock()
	if c := p.configurations[key].Value(); c != nil {
		return c
	}
	c := &configured{plugin: p, schemas: s, setup: setup, epoch: epoch}
	p.configurations[key] = weak.Make(c)
	s.build.hold(setup)
	runtime.AddCleanup(c, func(b *build) { p.forget(b, key, setup) }, s.build)
	return c
}

func (p *plugin) forget(b *build, key configurationKey, setup *offline.Setup) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.configurations[key].Value() == nil {
		delete(p.configurations, key)
	}
	b.drop(setup, !p.closed)
}
