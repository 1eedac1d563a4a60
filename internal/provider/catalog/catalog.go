// Package catalog holds a provider's schemas, and keeps them on disk between runs.
//
// Each schema stays compressed until it is first asked for, so a provider with thousands of types
// costs a few megabytes. Schemas hold nothing of the user's.
package catalog

import (
	"bytes"
	"compress/flate"
	"io"
	"maps"
	"slices"
	"sync"

	"planls/internal/model/addr"
	"planls/internal/provider/wire"
	"planls/internal/schema"
)

// contents is what the cache file holds. Changing it needs a new fileVersion.
type contents struct {
	Protocol   int
	Schemas    wire.Schemas // with each of Resources compressed
	Identities map[string][]byte
}

// A Catalog implements provider.Schema. A schema that cannot be decoded counts as absent.
type Catalog struct {
	contents

	config, meta *schema.Block
	functions    map[string]*schema.Function
	// Each of these decodes once, and the maps never change.
	resources  [3]map[string]func() *schema.Resource
	identities map[string]func() *schema.Identity
}

// New builds a catalog from a provider's answers, of which it keeps no part.
func New(protocol int, schemas wire.Schemas, identities map[string][]byte) (*Catalog, error) {
	var buffer bytes.Buffer
	compressor, err := flate.NewWriter(&buffer, flate.BestSpeed)
	if err != nil {
		return nil, err
	}
	// Writes to a bytes.Buffer cannot fail.
	compress := func(data []byte) []byte {
		buffer.Reset()
		compressor.Reset(&buffer)
		_, _ = compressor.Write(data)
		_ = compressor.Close()
		return bytes.Clone(buffer.Bytes())
	}
	for mode, types := range schemas.Resources {
		schemas.Resources[mode] = mapValues(types, compress)
	}
	schemas.Config, schemas.Meta = bytes.Clone(schemas.Config), bytes.Clone(schemas.Meta)
	schemas.Functions = mapValues(schemas.Functions, bytes.Clone)
	return open(contents{protocol, schemas, mapValues(identities, bytes.Clone)})
}

func mapValues[T any](in map[string][]byte, convert func([]byte) T) map[string]T {
	out := make(map[string]T, len(in))
	for name, value := range in {
		out[name] = convert(value)
	}
	return out
}

func open(from contents) (*Catalog, error) {
	c := &Catalog{contents: from, functions: map[string]*schema.Function{}}
	config, err := wire.DecodeResource(c.Schemas.Config, c.Protocol)
	if err != nil {
		return nil, err
	}
	c.config = config.Block
	if len(c.Schemas.Meta) > 0 {
		meta, err := wire.DecodeResource(c.Schemas.Meta, c.Protocol)
		if err != nil {
			return nil, err
		}
		c.meta = meta.Block
	}
	for name, encoded := range c.Schemas.Functions {
		c.functions[name], err = wire.DecodeFunction(encoded)
		if err != nil {
			return nil, err
		}
	}
	for mode, types := range c.Schemas.Resources {
		c.resources[mode] = onDemand(types, c.decodeResource)
	}
	c.identities = onDemand(c.Identities, wire.DecodeIdentity)
	return c, nil
}

func onDemand[T any](encoded map[string][]byte, decode func([]byte) (*T, error)) map[string]func() *T {
	return mapValues(encoded, func(data []byte) func() *T {
		return sync.OnceValue(func() *T {
			decoded, err := decode(data)
			if err != nil {
				return nil
			}
			return decoded
		})
	})
}

func (c *Catalog) decodeResource(compressed []byte) (*schema.Resource, error) {
	encoded, err := io.ReadAll(flate.NewReader(bytes.NewReader(compressed)))
	if err != nil {
		return nil, err
	}
	return wire.DecodeResource(encoded, c.Protocol)
}

// Capabilities returns what the provider said that it supports.
func (c *Catalog) Capabilities() wire.Capabilities { return c.Schemas.Capabilities }

// Config implements provider.Schema.
func (c *Catalog) Config() *schema.Block { return c.config }

// Meta implements provider.Schema.
func (c *Catalog) Meta() *schema.Block { return c.meta }

// Functions implements provider.Schema.
func (c *Catalog) Functions() map[string]*schema.Function { return c.functions }

// Types implements provider.Schema.
func (c *Catalog) Types(mode addr.Mode) []string { return slices.Sorted(maps.Keys(c.resources[mode])) }

// Resource implements provider.Schema.
func (c *Catalog) Resource(mode addr.Mode, typeName string) *schema.Resource {
	if decode, ok := c.resources[mode][typeName]; ok {
		return decode()
	}
	return nil
}

// Identity implements provider.Schema.
func (c *Catalog) Identity(typeName string) *schema.Identity {
	if decode, ok := c.identities[typeName]; ok {
		return decode()
	}
	return nil
}
