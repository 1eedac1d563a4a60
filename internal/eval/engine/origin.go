package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/planjson"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/schema"
)

// An origin implements plan.Origin.
type origin struct {
	record    *Record
	state     *state.State
	providers provider.Set
	baseline  *config.Baseline
}

// Origin returns what the record's plan was made from, given its inputs.
func (r *Record) Origin(in Inputs) plan.Origin { return origin{r, in.State, in.Providers, in.Baseline} }

func (o origin) BaseSource() source.Map {
	if o.baseline == nil {
		return nil
	}
	return o.baseline.Config().Source
}

func (o origin) Configuration() planjson.Configuration { return o.record.config.Describe(o.schemas) }

// schemas returns nil for a provider that is not to be had. A plan loads none that only an unused block names.
func (o origin) schemas(source addr.Provider) provider.Schema {
	if loaded := o.record.entry(recordID{name: "provider " + source.String()}).results[addr.Root]; loaded != nil && loaded.plugin != nil {
		return loaded.plugin.schema
	}
	installed, err := o.providers.Provider(source)
	if err != nil {
		return nil
	}
	schemas, err := installed.Schema(context.Background())
	if err != nil {
		return nil
	}
	return schemas
}

func (o origin) schemaOf(source addr.Provider, r addr.Resource) *schema.Resource {
	if schemas := o.schemas(source); schemas != nil {
		return schemas.Resource(r.Mode, r.Type)
	}
	return nil
}

// An objectID names an object of a state.
type objectID struct {
	instance addr.Instance
	deposed  string
}

func (o origin) Prior(p *plan.Plan) ([]plan.Object, map[string]state.Output) {
	// Each stored object is taken out once the plan has had its say on it.
	untouched := map[objectID]*state.Object{}
	for _, stored := range o.state.Objects {
		untouched[objectID{stored.Addr, stored.Deposed}] = stored
	}
	var objects []plan.Object
	unread, dependencies := map[addr.Instance]bool{}, map[addr.Block][]string{}
	for _, c := range p.Changes() {
		id := objectID{*cmp.Or(c.MovedFrom, &c.Addr), c.Deposed}
		stored := untouched[id]
		switch {
		case c.Action == plan.Read:
			unread[c.Addr] = c.Reason != plan.ReadBecauseCheckNested
		case c.Before == cty.NilVal || c.Before.IsNull():
		case stored != nil && c.Schema == noSchema:
			objects = append(objects, o.asStored(stored, c.Addr))
			delete(untouched, id)
		default:
			objects = append(objects, o.before(c, stored, dependencies))
			delete(untouched, id)
		}
	}
	for _, result := range o.results() {
		if !unread[result.Addr] {
			objects = append(objects, result)
		}
		delete(untouched, objectID{instance: result.Addr})
	}
	for _, stored := range untouched {
		// A whole plan forgets the results that it has not read again.
		if stored.Addr.Resource.Mode == addr.Managed || (p.Targeted || p.Destroy) && !unread[stored.Addr] {
			objects = append(objects, o.asStored(stored, stored.Addr))
		}
	}
	slices.SortFunc(objects, compareObjects)
	return objects, o.outputs(p)
}

// before returns the object that a change starts from, which is not stored if it is imported. It remembers
// the answers of dependenciesOf in known.
func (o origin) before(c *plan.Change, stored *state.Object, known map[addr.Block][]string) plan.Object {
	record := *cmp.Or(stored, &state.Object{})
	if c.Importing != nil && o.record.config.Options.Dialect.Has(dialect.ImportIdentity) {
		record.IdentityJSON, record.IdentityVersion = c.Importing.FoundIdentity, c.Importing.IdentityVersion
	}
	// Applying will not touch the object, so planning records what it now depends on.
	if block := c.Addr.Block(); c.Action == plan.NoOp {
		if _, done := known[block]; !done {
			known[block] = o.dependenciesOf(block)
		}
		record.Dependencies = known[block]
	}
	return plan.Object{Addr: c.Addr, Provider: c.Provider, SchemaVersion: c.SchemaVersion, Value: c.Before, Stored: &record}
}

// dependenciesOf lists the resources that a block depends on, directly or not.
func (o origin) dependenciesOf(block addr.Block) (names []string) {
	seen := map[*node]bool{}
	for queue := slices.Clone(o.record.declaration(block.Module, block.Resource.String()).deps); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !seen[n] {
			seen[n], queue = true, append(queue, o.record.entry(n.recordID()).deps...)
			if n.kind == resourceNode {
				names = append(names, n.module.Qualify(n.name))
			}
		}
	}
	slices.Sort(names)
	return names
}

func compareObjects(a, b plan.Object) int {
	deposed := func(o plan.Object) string { return cmp.Or(o.Stored, &state.Object{}).Deposed }
	return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(deposed(a), deposed(b)))
}

// asStored returns an object that no provider has looked at.
func (o origin) asStored(stored *state.Object, at addr.Instance) plan.Object {
	source := stored.Provider.Provider.In(o.record.config.Options.Dialect)
	object := plan.Object{Addr: at, Provider: source, SchemaVersion: stored.SchemaVersion, Stored: stored}
	if s := o.schemaOf(source, stored.Addr.Resource); s != nil {
		if value, ok := stored.Decode(s.Block.Type()); ok {
			object.Value = marks.Apply(value, marks.Sensitive, slices.Concat(stored.Sensitive, s.Block.SensitivePaths(value)))
			return object
		}
	}
	plain := ctyjson.SimpleJSONValue{Value: cty.EmptyObjectVal}
	_ = plain.UnmarshalJSON(stored.JSON) // a state from before Terraform 0.12 has none
	object.Value = marks.Apply(plain.Value, marks.Sensitive, stored.Sensitive)
	return object
}

// results returns those of the data sources that have one. What rests on something missing has not been read.
func (o origin) results() (objects []plan.Object) {
	o.record.config.Root.Walk(func(t *config.Tree) {
		for _, decl := range t.Module.Decls {
			r, ok := decl.(*config.Resource)
			if !ok || r.Addr.Mode != addr.Data {
				continue
			}
			object := plan.Object{Provider: t.Module.Provider(r.Provider.Name)}
			if s := o.schemaOf(object.Provider, r.Addr); s != nil {
				object.SchemaVersion = s.Version
			}
			for module := range o.record.entry(recordID{module: t.Path, name: r.Name}).results {
				for key, value := range o.instances(module, r) {
					if value.IsWhollyKnown() && !value.IsNull() {
						object.Addr, object.Value = addr.Instance{Module: module, Resource: r.Addr, Key: key}, value
						objects = append(objects, object)
					}
				}
			}
		}
	})
	return objects
}

// instances returns the values of a block's instances in one instance of its module.
func (o origin) instances(module addr.Module, r *config.Resource) map[addr.Key]cty.Value {
	whole, ok := o.record.Value(module, r.Name)
	if !ok || !whole.IsKnown() || whole.IsNull() {
		return nil
	}
	if r.Repetition.Kind == addr.Single {
		return map[addr.Key]cty.Value{{}: whole}
	}
	values := map[addr.Key]cty.Value{}
	whole, _ = whole.Unmark()
	for index, value := range whole.Elements() {
		key, _ := addr.KeyOf(index)
		values[key] = value
	}
	return values
}

// outputs returns the stored ones, with each that is already known put in, as the CLIs do while they plan.
func (o origin) outputs(p *plan.Plan) map[string]state.Output {
	outputs := map[string]state.Output{}
	maps.Copy(outputs, o.state.Outputs)
	for _, planned := range p.Outputs {
		declared, ok := o.record.config.Root.Module.Decl("output." + planned.Name).(*config.Output)
		switch {
		case !ok || planned.Action == plan.Delete || !planned.After.IsWhollyKnown():
		case planned.After.IsNull():
			delete(outputs, planned.Name)
		default:
			outputs[planned.Name] = state.Output{Value: planned.After, Sensitive: declared.Sensitive}
		}
	}
	return outputs
}
