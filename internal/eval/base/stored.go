package base

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/provider"
)

// provider returns an installed provider and its schema, which is nil if it cannot be had.
func (q query) provider(source addr.Provider) (provider.Provider, provider.Schema) {
	installed, err := q.in.Providers.Provider(source)
	q.providers[source] = installed
	if err != nil {
		return nil, nil
	}
	schema, err := installed.Schema(q.ctx)
	if err != nil {
		q.unsound = q.unsound || !errors.Is(err, provider.ErrUntrusted) && !errors.Is(err, provider.ErrNotInstalled)
		return nil, nil
	}
	return installed, schema
}

// Object returns what a reference to an object of the state gives. That is a symbol if it cannot be decoded.
func (v *Values) Object(ctx context.Context, o *state.Object) cty.Value {
	return v.ask(ctx, v.given, func(q query) cty.Value { return q.object(o) })
}

func (q query) object(o *state.Object) cty.Value {
	if o.Assumed != nil {
		return o.Assumed.Symbols()
	}
	if _, schemas := q.provider(o.Provider.Provider.In(q.in.Host.Dialect)); schemas != nil {
		if schema := schemas.Resource(o.Addr.Resource.Mode, o.Addr.Resource.Type); schema != nil {
			if value, ok := o.Decode(schema.Block.Type()); ok {
				return schema.Block.NormalizeLegacy(value)
			}
		}
	}
	return symbolic.Symbol("object " + o.Addr.String())
}

// resource returns the objects of a block. They may be where the baseline's own moves have yet to take them from.
func (q query) resource(at site, decl *config.Resource) cty.Value {
	block, kind := addr.Block{Module: at.in.Static(), Resource: decl.Addr}, decl.Repetition.Kind
	var keys []addr.Key
	var group *moves.Group
	for _, layout := range []*moves.Layout{q.in.Stored, q.in.Moved} {
		group = layout.Groups[block]
		for _, o := range objectsIn(group, at.in) {
			if o.Deposed == "" && o.At.Key.Kind == kind {
				keys = append(keys, o.At.Key)
			}
		}
		if len(keys) > 0 {
			break
		}
	}
	if len(keys) == 0 && decl.Repetition.Value == nil {
		return symbolic.Changing
	}
	return gather(kind, keys, func(key addr.Key) cty.Value {
		return q.object(group.Current(addr.Instance{Module: at.in, Resource: decl.Addr, Key: key}).Object)
	})
}

// objectsIn returns those of a group's objects that are in one instance of their module.
func objectsIn(group *moves.Group, in addr.Module) []*moves.Object {
	all := group.All()
	start, _ := slices.BinarySearchFunc(all, in, func(o *moves.Object, in addr.Module) int { return o.At.Module.Compare(in) })
	end := start
	for end < len(all) && all[end].At.Module == in {
		end++
	}
	return all[start:end]
}

// storedKeys lists in order the instances of a call in which the state has something.
func (q query) storedKeys(in addr.Module, call *config.Call) []addr.Key {
	found := map[addr.Key]bool{}
	note := func(module addr.Module) {
		at := module.Ancestor(in.Depth() + 1)
		if at.Depth() > in.Depth() && at.Parent() == in && at.Last().Name == call.Label && at.Last().Key.Kind == call.Repetition.Kind {
			found[at.Last().Key] = true
		}
	}
	for block, group := range q.in.Moved.Groups {
		if in.Static().Child(call.Label, addr.Key{}).Contains(block.Module) {
			for _, o := range group.Objects {
				note(o.At.Module)
			}
		}
	}
	for _, component := range q.in.Components {
		note(component)
	}
	return slices.SortedFunc(maps.Keys(found), addr.Key.Compare)
}
