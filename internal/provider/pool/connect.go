package pool

import (
	"context"
	"errors"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/offline"
	"planls/internal/provider/wire"
)

// errNotAsked is the failure of a question that a connected provider has not answered before, at a
// time when it may not be asked.
var errNotAsked = errors.New("has not been asked")

// connects reports whether the user has opted a provider in to its real configuration. A purely
// local one has that anyway.
func (p *Pool) connects(source addr.Provider) bool {
	return offline.ProfileOf(source).Mode != offline.Plain &&
		(slices.Contains(p.opts.Connect, source.Type) || slices.Contains(p.opts.Connect, source.Short()))
}

// Saved returns the providers for a plan of files that have just been saved. Only through these is a
// connected provider asked anything. Through the pool itself, it gives the answers that it gave before.
func (p *Pool) Saved() provider.Set { return savedSet{p} }

type savedSet struct{ pool *Pool }

func (s savedSet) Overridden(source addr.Provider) bool { return s.pool.Overridden(source) }

func (s savedSet) Unlisted(source addr.Provider) bool { return s.pool.Unlisted(source) }

func (s savedSet) Provider(source addr.Provider) (provider.Provider, error) {
	found, err := s.pool.Provider(source)
	if h, ok := found.(pluginProvider); ok && h.online != nil {
		h.saved = true
		return h, nil
	}
	return found, err
}

// Reconnect ends the connected providers, and forgets their answers.
func (p *Pool) Reconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, plugin := range p.plugins {
		plugin.disconnect()
	}
}

// disconnect needs Pool.mu held.
func (p *plugin) disconnect() {
	if p.twin != nil {
		p.twin.close(false)
		p.twin = nil
	}
}

// connectedTwin returns the same package, run in the user's own surroundings. It needs Pool.mu held.
func (p *plugin) connectedTwin() *plugin {
	if p.twin == nil {
		p.twin = newPlugin(p.pool, p.pkg, offline.Real)
	}
	return p.twin
}

// connect returns c with the twin in front of it, or else c alone.
func (h pluginProvider) connect(ctx context.Context, c *configured, config cty.Value) (provider.Configured, provider.Diagnostics) {
	// With an argument unknown, a provider falls back on its defaults, and so on some other cluster.
	if h.online == nil || !config.IsWhollyKnown() {
		return c, nil
	}
	setup, err := h.online.profile.Setup(c.schemas.Config(), config, offline.Hints{})
	if err != nil {
		return c, nil
	}
	both := connected{c, h.online.intern(c.schemas, setup, 0), h.saved}
	_, diags, err := both.online().ask(ctx, wire.Request{Method: wire.Configure})
	if why := failure(diags, err); why != "" {
		return c, provider.Diagnostics{{Warning: true, Summary: "The provider could not connect", Detail: why + "\nIt is used offline."}}
	} else if err != nil {
		return c, nil
	}
	return both, nil
}

// failure says why a connected provider gave no answer, unless it gave one or was not asked.
func failure(diags provider.Diagnostics, err error) string {
	if err != nil && !errors.Is(err, errNotAsked) {
		return "It " + err.Error() + "."
	}
	for _, d := range diags {
		if !d.Warning {
			return d.Summary // the detail is likelier to quote a credential
		}
	}
	return ""
}

// connected implements provider.Configured. Plans go to the process that has the real configuration,
// and where that gives no answer, like all other calls, to the offline one.
type connected struct {
	*configured
	twin  *configured
	saved bool
}

func (c connected) online() *configured {
	online := *c.twin
	online.recalling = !c.saved
	return &online
}

// Upgrade implements provider.Configured.
func (c connected) Upgrade(ctx context.Context, typeName string, stored provider.Stored) (cty.Value, provider.Diagnostics, error) {
	value, diags, err := c.online().Upgrade(ctx, typeName, stored)
	if err == nil && !diags.HasErrors() {
		return value, diags, nil
	}
	why := failure(diags, err)
	value, diags, err = c.configured.Upgrade(ctx, typeName, stored)
	return value, diags, withCause(err, why)
}

// Plan implements provider.Configured. An error of the connected provider is only passed on as a
// warning: it may come from a login that has expired, or from a token that state holds.
func (c connected) Plan(ctx context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	response, err := c.online().Plan(ctx, request)
	if err == nil && !response.Diagnostics.HasErrors() {
		return response, nil
	}
	why := failure(response.Diagnostics, err)
	if response, err = c.configured.Plan(ctx, request); why != "" && err == nil && !response.Diagnostics.HasErrors() {
		response.Diagnostics = append(slices.Clip(response.Diagnostics), provider.Diagnostic{
			Warning: true, Summary: "The connected provider could not plan this", Detail: why + "\nIt is planned offline.",
		})
	}
	return response, withCause(err, why)
}

// withCause lets the connected provider's reason stand for the offline one's, which says less.
func withCause(err error, why string) error {
	if err != nil && why != "" && !errors.Is(err, context.Canceled) {
		return offlineError("failed when connected: " + why)
	}
	return err
}
