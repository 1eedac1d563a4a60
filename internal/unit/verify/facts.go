package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/engine"
	"planls/internal/ingest/tfplan"
	"planls/internal/ingest/untyped"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// Facts are what a real plan saw of the world, in the forms that the engine takes. They are immutable.
type Facts struct {
	// Plan is the CLI's.
	Plan *plan.Plan
	// State is the stored one, with the objects as they were refreshed and the data sources as they
	// were read. Moves and imports are not applied to it.
	State *state.State

	// vanished holds the objects that the refresh found deleted, if the CLI does not list them as drift.
	vanished []*plan.Change
	// read holds the data sources that were read, and imported the objects found, by address.
	read     map[string]bool
	imported map[string]cty.Value
	// asked holds the questions that the planned files lead to. An answer is for those arguments and
	// IDs only. While it is nil, the files are known to be the planned ones.
	asked map[engine.Question]addr.Block
	stamp string
}

// Learn interprets a plan, as `show -json` prints it, that was made from a state. own is planls's plan
// from that state.
func Learn(ctx context.Context, text []byte, from *state.State, own *plan.Plan, providers provider.Set) (*Facts, error) {
	d := own.Dialect
	doc, err := tfplan.Parse(text)
	if err != nil {
		return nil, err
	}
	f := &Facts{
		State: new(*from), read: map[string]bool{}, imported: map[string]cty.Value{}, stamp: fmt.Sprintf("%x", sum.Of(string(text))),
	}
	f.Plan, err = doc.Plan(ctx, d, providers)
	if err != nil {
		return nil, err
	}
	prior, err := priorObjects(text)
	if err != nil {
		return nil, err
	}
	data, err := dataSources(ctx, prior, d, providers)
	if err != nil {
		return nil, err
	}
	if own.Destroy {
		f.vanished = vanished(own, f.Plan, prior)
	}
	f.refresh(slices.Concat(f.Plan.Saved.Drift, f.vanished, data))
	for _, c := range f.Plan.Changes() {
		if c.Importing == nil {
			continue
		}
		if value, ok := typed(c.Before, c.Schema.Type()); ok {
			f.imported[c.Addr.String()] = value
		}
	}
	return f, nil
}

// A priorObject is one of the state from which a JSON plan starts, after the refresh and the moves.
type priorObject struct {
	Address       string `json:"address"`
	Mode          string `json:"mode"`
	Provider      string `json:"provider_name"`
	SchemaVersion int64  `json:"schema_version"`
	Values        any    `json:"values"`
	Sensitive     any    `json:"sensitive_values"`
}

type priorModule struct {
	Resources []priorObject `json:"resources"`
	Children  []priorModule `json:"child_modules"`
}

func priorObjects(text []byte) (all []priorObject, err error) {
	var doc struct {
		Prior struct {
			Values struct {
				Root priorModule `json:"root_module"`
			} `json:"values"`
		} `json:"prior_state"`
	}
	if err := untyped.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	for modules := []priorModule{doc.Prior.Values.Root}; len(modules) > 0; modules = append(modules[1:], modules[0].Children...) {
		all = append(all, modules[0].Resources...)
	}
	return all, nil
}

// dataSources returns the result of each as the After of a change.
func dataSources(ctx context.Context, prior []priorObject, d dialect.Dialect, providers provider.Set) (all []*plan.Change, err error) {
	schemas := untyped.Schemas{Providers: providers}
	for _, r := range prior {
		if r.Mode != addr.Data.String() {
			continue
		}
		c := &plan.Change{Action: plan.Read, SchemaVersion: r.SchemaVersion, After: untyped.Value(r.Values, nil, r.Sensitive)}
		c.Addr, err = addr.ParseInstance(r.Address)
		if err != nil {
			return nil, err
		}
		c.Provider, err = addr.ParseProvider(r.Provider, d.Registry())
		if err != nil {
			return nil, err
		}
		c.Schema = schemas.Describe(ctx, c.Provider, c.Addr.Resource, nil, r.Values, nil).Block
		all = append(all, c)
	}
	return all, nil
}

// vanished returns the objects that planls would destroy and that the CLI no longer has. A plan to
// destroy starts from a refreshed state too, but does not say what the refresh found.
func vanished(own, cli *plan.Plan, prior []priorObject) []*plan.Change {
	known := map[addr.Instance]bool{}
	for _, r := range prior {
		if instance, err := addr.ParseInstance(r.Address); err == nil {
			known[instance] = true
		}
	}
	for _, c := range cli.Saved.Drift {
		known[c.Addr] = true
	}
	return slices.DeleteFunc(own.Changes(), func(c *plan.Change) bool {
		return c.Action != plan.Delete || c.Deposed != "" || known[c.Addr]
	})
}

type objectID struct {
	addr    addr.Instance
	deposed string
}

// refresh puts what was found in place of what is stored. An object that cannot be converted stays
// as it is, and the comparison of the two plans shows what comes of that.
func (f *Facts) refresh(found []*plan.Change) {
	objects := slices.Clone(f.State.Objects)
	index := make(map[objectID]int, len(objects))
	for i, o := range objects {
		index[objectID{o.Addr, o.Deposed}] = i
	}
	for _, c := range found {
		id := objectID{c.Addr, c.Deposed}
		if c.MovedFrom != nil {
			id.addr = *c.MovedFrom
		}
		i, stored := index[id]
		switch {
		case c.Action == plan.Read && !stored:
			if o := refreshed(&state.Object{Addr: c.Addr, Provider: addr.ProviderConfig{Provider: c.Provider}}, c); o != nil {
				objects, f.read[c.Addr.String()] = append(objects, o), true
			}
		case !stored:
		case c.Action == plan.Delete:
			objects[i] = nil
		case id.addr.Resource.Type == c.Addr.Resource.Type:
			if o := refreshed(objects[i], c); o != nil {
				objects[i], f.read[c.Addr.String()] = o, c.Action == plan.Read
			}
		}
	}
	f.State.Objects = slices.DeleteFunc(objects, func(o *state.Object) bool { return o == nil })
}

// refreshed returns an object with the attributes that a change ends with, or nil.
func refreshed(old *state.Object, c *plan.Change) *state.Object {
	ty := c.Schema.Type()
	value, ok := cty.NilVal, false
	// A JSON plan does not say whether a dynamic attribute holds a list or a tuple. State does.
	if before, err := ctyjson.Unmarshal(old.JSON, ty); err == nil && ty.HasDynamicTypes() {
		value, ok = typed(c.After, before.Type())
	}
	if !ok {
		if value, ok = typed(c.After, ty); !ok {
			return nil
		}
	}
	value, marked := value.UnmarkDeepWithPaths()
	text, err := ctyjson.Marshal(value, ty)
	if err != nil {
		return nil
	}
	o := new(*old)
	o.JSON, o.Flat, o.SchemaVersion, o.Sensitive = text, nil, c.SchemaVersion, marks.Paths(marked, marks.Sensitive)
	o.Sum = sum.Input{}.Add(old.Sum).Text(string(text)).Text(fmt.Sprintf("%d %#v", o.SchemaVersion, o.Sensitive)).Sum()
	return o
}

// typed converts a value of a JSON plan, unless that would change what it holds.
func typed(value cty.Value, ty cty.Type) (cty.Value, bool) {
	converted, err := convert.Convert(value, ty)
	return converted, err == nil && !converted.IsNull() && converted.IsWhollyKnown() && same(converted, value)
}

// Pin returns facts that hold only for the given questions, which are those of the planned files.
func (f *Facts) Pin(asked map[engine.Question]addr.Block) *Facts {
	pinned := *f
	pinned.asked = asked
	return &pinned
}

// Covers reports whether a state is still the one that was refreshed.
func (f *Facts) Covers(s *state.State) bool {
	return s != nil && s.Lineage == f.State.Lineage && s.Serial == f.State.Serial
}

// Answer answers the engine's questions about reads and imports.
func (f *Facts) Answer(q engine.Question) engine.Answer {
	_, asPlanned := f.asked[q]
	asPlanned = asPlanned || f.asked == nil
	switch object, found := f.imported[q.Address]; {
	case q.Topic == engine.FreshRead && f.read[q.Address] && asPlanned:
		return engine.Answer{Stamp: "same", Value: cty.True}
	case q.Topic == engine.FreshRead && f.read[q.Address]:
		return engine.Answer{Stamp: "other", Value: cty.False}
	case q.Topic == engine.Imported && found && asPlanned:
		return engine.Answer{Stamp: f.stamp, Value: object}
	}
	return engine.Answer{}
}
