package pool

import (
	"context"
	"errors"
	"fmt"

	"planls/internal/provider"
	"planls/internal/provider/catalog"
	"planls/internal/provider/fleet"
	"planls/internal/provider/installed"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
	process "planls/internal/provider/plugin"
	"planls/internal/provider/wire"
	"planls/internal/schema"
)

// schemas is a catalog whose provider block is the one that users are held to.
type schemas struct {
	*catalog.Catalog
	config *schema.Block
	build  *build
	// ledger is nil if no answer may be kept between runs.
	ledger *ledger
}

func (s *schemas) Config() *schema.Block { return s.config }

// Schema implements provider.Provider.
func (p *plugin) Schema(ctx context.Context) (provider.Schema, error) {
	s, err := p.schemas(ctx)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (p *plugin) schemas(ctx context.Context) (*schemas, error) {
	return p.loaded.Do(ctx, memo.Key{}, func(context.Context) (*schemas, error) {
		b, err := p.identify()
		if err != nil {
			return nil, err
		}
		r, err := p.runner(b, false)
		if err != nil {
			return nil, err
		}
		c, err := p.catalog(b, r)
		if err != nil {
			return nil, err
		}
		if c.Capabilities().SchemaOptional {
			b.schemaOptional.Store(true)
		}
		if p.profile.Mode == offline.Plain {
			return &schemas{c, c.Config(), b, p.openLedger(b)}, nil
		}
		return &schemas{c, withoutRequired(c.Config()), b, p.openLedger(b)}, nil
	})
}

// catalog is never abandoned: whatever is typed next needs it too.
func (p *plugin) catalog(b *build, r *runner) (*catalog.Catalog, error) {
	load := func(ctx context.Context) (*catalog.Catalog, error) {
		disk := catalog.Disk(p.pool.opts.CacheDir)
		// The user's own build may be a script, whose digest says nothing of the code that it runs.
		if disk == "" || p.pkg.Version == installed.Development {
			return fetchCatalog(ctx, r.host)
		}
		content, err := b.digest(disk)
		if err != nil { // A program may be run though it cannot be read.
			return fetchCatalog(ctx, r.host)
		}
		if c := disk.Load(content); c != nil {
			return c, nil
		}
		c, err := fetchCatalog(ctx, r.host)
		if err == nil {
			_ = disk.Store(content, c) // Without the cache, the next run is only slower.
		}
		return c, err
	}
	c, err := b.catalog.Do(context.Background(), memo.Key{}, load)
	if errors.Is(err, fleet.ErrClosed) { // The unit that asked first may have been closed meanwhile.
		return b.catalog.Do(context.Background(), memo.Key{}, load)
	}
	return c, err
}

func fetchCatalog(ctx context.Context, host *fleet.Host) (*catalog.Catalog, error) {
	reply, err := host.Call(ctx, nil, nil, wire.Request{Method: wire.GetSchema})
	if err != nil {
		return nil, err
	}
	for _, d := range reply.Diagnostics() {
		if !d.Warning {
			return nil, fmt.Errorf("could not give its schema: %s", d.Summary)
		}
	}
	identities, err := host.Call(ctx, nil, nil, wire.Request{Method: wire.GetIdentities})
	if err != nil && !errors.Is(err, process.ErrUnsupported) {
		return nil, err
	}
	c, err := catalog.New(reply.Protocol, reply.Schemas(), identities.Identities())
	if err != nil {
		return nil, fmt.Errorf("gave an invalid schema: %w", err)
	}
	return c, nil
}

// withoutRequired makes a provider block's arguments optional. The older SDK calls an argument
// required unless the environment supplies it, and here the environment is empty.
func withoutRequired(block *schema.Block) *schema.Block {
	attributes := map[string]*schema.Attribute{}
	for name, attribute := range block.Attributes {
		relaxed := *attribute
		relaxed.Required, relaxed.Optional = false, attribute.Optional || attribute.Required
		attributes[name] = &relaxed
	}
	return &schema.Block{Attributes: attributes, Blocks: block.Blocks, Deprecated: block.Deprecated}
}
