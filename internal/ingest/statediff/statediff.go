// Package statediff compares two states, and tells real differences from the legacy SDK's noise.
// It works without providers too, and then hides whatever looks like a secret.
package statediff

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/ingest/untyped"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
)

// Compare returns what differs between two states. Providers supplies schemas, and may be nil.
func Compare(ctx context.Context, before, after *state.State, providers provider.Set) (*plan.Comparison, []source.Problem, error) {
	c := comparer{schemas: untyped.Schemas{Providers: providers}}
	result := &plan.Comparison{}
	for _, p := range pairs(before, after) {
		change, err := c.object(ctx, p)
		if err != nil {
			return nil, nil, err
		}
		if change == nil {
			continue
		}
		switch tree := diff.Clear(change, nil); {
		case tree.Changed() || change.Action != plan.Update:
			result.Real = append(result.Real, change)
		case tree.Op != diff.Keep:
			result.Noise = append(result.Noise, change)
		}
		result.Remarks = append(result.Remarks, p.remarks()...)
	}
	result.Outputs = c.outputs(before.Outputs, after.Outputs)
	result.Secrets = c.secrets.Set()
	notes := c.schemas.Notes("Its sets are compared as lists, " +
		"and only values that the state marks, or whose names suggest a secret, are hidden.\n" +
		"For exact results, run this in the initialised folder.")
	return result, notes, ctx.Err()
}

// A pair is an object in each state. One of them may be nil.
type pair struct{ before, after *state.Object }

func (p pair) either() *state.Object {
	if p.after != nil {
		return p.after
	}
	return p.before
}

// remarks lists what differs beside the attributes.
func (p pair) remarks() []plan.Remark {
	if p.before == nil || p.after == nil {
		return nil
	}
	var all []plan.Remark
	if p.before.Tainted != p.after.Tainted {
		all = append(all, plan.Remark{Addr: p.after.Addr, Text: fmt.Sprintf("tainted = %t -> %t", p.before.Tainted, p.after.Tainted)})
	}
	old, now := p.before.Provider, p.after.Provider
	old.Provider.Host = now.Provider.Host // the CLIs imply different registries
	if old != now {
		all = append(all, plan.Remark{Addr: p.after.Addr, Text: fmt.Sprintf("%s -> %s", p.before.Provider, now)})
	}
	return all
}

func pairs(before, after *state.State) []pair {
	type key struct {
		instance addr.Instance
		deposed  string
	}
	found := map[key]pair{}
	for _, o := range before.Objects {
		found[key{o.Addr, o.Deposed}] = pair{before: o}
	}
	for _, o := range after.Objects {
		found[key{o.Addr, o.Deposed}] = pair{found[key{o.Addr, o.Deposed}].before, o}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b pair) int {
		return plan.CompareChanges(&plan.Change{Addr: a.either().Addr, Deposed: a.either().Deposed},
			&plan.Change{Addr: b.either().Addr, Deposed: b.either().Deposed})
	})
}

type comparer struct {
	schemas untyped.Schemas
	secrets secret.Ledger
}

// object returns a pair as a change, or nil if it is plainly unchanged. Either way its secrets are
// noted, since a copy may differ elsewhere.
func (c *comparer) object(ctx context.Context, p pair) (*plan.Change, error) {
	o := p.either()
	before, err := attributes(p.before)
	if err != nil {
		return nil, err
	}
	after, err := attributes(p.after)
	if err != nil {
		return nil, err
	}
	described := c.schemas.Describe(ctx, o.Provider.Provider, o.Addr.Resource, before, after, nil)
	change := &plan.Change{
		Addr: o.Addr, Deposed: o.Deposed, Provider: o.Provider.Provider, Action: plan.Update,
		Schema: described.Block, LegacySDK: described.LegacySDK,
		Before: c.value(before, p, described), After: c.value(after, p, described),
	}
	c.noteSecrets(p, change, described)
	switch {
	case p.before == nil:
		change.Action = plan.Create
	case p.after == nil:
		change.Action = plan.Delete
	case p.before.JSON != nil && bytes.Equal(p.before.JSON, p.after.JSON) && p.remarks() == nil:
		return nil, nil
	}
	return change, nil
}

// noteSecrets notes what, beside the marks of a pair, tells which texts are secrets.
func (c *comparer) noteSecrets(p pair, change *plan.Change, described untyped.Description) {
	block := change.Addr.Block().String()
	c.secrets.Read(block, p.either().Dependencies...)
	if change.Addr.Resource.Mode == addr.Managed && !described.Inferred {
		c.secrets.Print(block, change.Before, change.After)
	}
	// No state records a variable, so a secret within a longer text shows only by having changed.
	for _, rotation := range secret.Rotations(change.Before, change.After) {
		old, now := rotation.Words()
		if len(old) >= minRotated && len(now) >= minRotated {
			c.secrets.Hold(block, cty.TupleVal([]cty.Value{cty.StringVal(old), cty.StringVal(now)}).Mark(marks.Sensitive))
		}
	}
}

// minRotated is the length from which a word that changes within a sensitive text is taken for a secret.
const minRotated = 8

// value hides on each side what either side calls sensitive. CLIs differ in how much of that they
// record, which is no difference between the objects.
func (c *comparer) value(doc any, p pair, described untyped.Description) cty.Value {
	if doc == nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	sensitive := untyped.FlagSensitive(nil, doc, described.Block)
	for _, o := range []*state.Object{p.before, p.after} {
		if o != nil {
			sensitive = untyped.FlagAll(sensitive, doc, o.Sensitive)
		}
	}
	c.secrets.Hold(p.either().Addr.Block().String(), untyped.Value(doc, nil, sensitive))
	if described.Inferred {
		sensitive = untyped.FlagAll(sensitive, doc, suspects(doc, nil))
	}
	return untyped.Value(doc, nil, sensitive)
}

// suspects returns the strings in doc whose names suggest a secret.
func suspects(doc any, path cty.Path) []cty.Path {
	var all []cty.Path
	switch doc := doc.(type) {
	case []any:
		for i, element := range doc {
			all = append(all, suspects(element, path.IndexInt(i))...)
		}
	case map[string]any:
		for name, element := range doc {
			if _, isText := element.(string); secret.SuggestedBy(name) && (isText || element == nil) {
				all = append(all, path.GetAttr(name))
			}
			all = append(all, suspects(element, path.GetAttr(name))...)
		}
	}
	return all
}

// attributes decodes an object, which may be nil.
func attributes(o *state.Object) (any, error) {
	if o == nil {
		return nil, nil
	}
	doc := map[string]any{}
	for key, text := range o.Flat {
		doc[key] = text
	}
	if o.JSON != nil {
		if err := untyped.Unmarshal(o.JSON, &doc); err != nil {
			return nil, fmt.Errorf("%s: %w", o.Addr, err)
		}
	}
	for name, v := range doc {
		doc[name] = unwrapped(v)
	}
	return doc, nil
}

// unwrapped returns the value of a dynamically typed attribute, which state stores beside its type.
func unwrapped(doc any) any {
	wrapper, _ := doc.(map[string]any)
	inner, hasValue := wrapper["value"]
	if len(wrapper) != 2 || !hasValue || wrapper["type"] == nil {
		return doc
	}
	var ty cty.Type
	if encoded, err := json.Marshal(wrapper["type"]); err != nil || ty.UnmarshalJSON(encoded) != nil {
		return doc
	}
	return inner
}

func (c *comparer) outputs(before, after map[string]state.Output) []*plan.Output {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	var all []*plan.Output
	for _, name := range slices.Compact(names) {
		old, had := before[name]
		now, has := after[name]
		o := &plan.Output{Name: name, Action: plan.Update, Before: old.Value, After: now.Value, Sensitive: old.Sensitive || now.Sensitive}
		for _, v := range []cty.Value{o.Before, o.After} {
			if o.Sensitive && v.Type().IsPrimitiveType() {
				c.secrets.Hold("output."+name, v.Mark(marks.Sensitive))
			}
		}
		switch {
		case !had:
			o.Action = plan.Create
		case !has:
			o.Action = plan.Delete
		case old.Sensitive == now.Sensitive && diff.ClearOutput(o, nil).Op == diff.Keep:
			continue
		}
		all = append(all, o)
	}
	return all
}
