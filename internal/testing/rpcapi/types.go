package rpcapi

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// resourceTypes gives the types that packed values are read with. It asks the server, and not
// planls, whose reading of schemas is under test.
type resourceTypes struct {
	stack      *Stack
	byProvider map[string]providerSchema
}

type providerSchema struct {
	Managed map[string]struct{ Block wireBlock } `json:"managed_resource_types"`
	Data    map[string]struct{ Block wireBlock } `json:"data_resource_types"`
}

// A wireBlock is a block, or the object of a nested attribute.
type wireBlock struct {
	Nesting    string
	Attributes []struct {
		Name   string
		Type   []byte
		Nested *wireBlock `json:"nested_type"`
	}
	Blocks []struct {
		Name    string `json:"type_name"`
		Nesting string
		Block   wireBlock
	} `json:"block_types"`
}

func (r resourceTypes) of(ctx context.Context, provider string, data bool, name string) (cty.Type, error) {
	if _, ok := r.byProvider[provider]; !ok {
		var response struct{ Schema providerSchema }
		request := object{"provider_addr": provider, "provider_version": r.stack.versions[provider], "provider_cache_handle": r.stack.cache}
		if err := r.stack.server.call(ctx, dependenciesService+".GetProviderSchema", &response, request); err != nil {
			return cty.NilType, err
		}
		r.byProvider[provider] = response.Schema
	}
	schemas := r.byProvider[provider].Managed
	if data {
		schemas = r.byProvider[provider].Data
	}
	schema, ok := schemas[name]
	if !ok {
		return cty.NilType, fmt.Errorf("%s has no schema for %s", provider, name)
	}
	return schema.Block.impliedType()
}

func (b wireBlock) impliedType() (cty.Type, error) {
	fields := map[string]cty.Type{}
	for _, a := range b.Attributes {
		var t cty.Type
		var err error
		if a.Nested != nil {
			t, err = a.Nested.impliedType()
			t = nest(a.Nested.Nesting, t)
		} else {
			err = json.Unmarshal(a.Type, &t)
		}
		if err != nil {
			return cty.NilType, err
		}
		fields[a.Name] = t
	}
	for _, nested := range b.Blocks {
		t, err := nested.Block.impliedType()
		if err != nil {
			return cty.NilType, err
		}
		fields[nested.Name] = nest(nested.Nesting, t)
	}
	return cty.Object(fields), nil
}

func nest(nesting string, element cty.Type) cty.Type {
	switch nesting {
	case "LIST":
		return cty.List(element)
	case "SET":
		return cty.Set(element)
	case "MAP":
		return cty.Map(element)
	default:
		return element
	}
}
