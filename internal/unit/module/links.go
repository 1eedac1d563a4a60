package module

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/unit"
	"planls/internal/unit/backend"
)

// The data sources that read another unit's outputs.
const (
	remoteState = "terraform_remote_state"
	tfeOutputs  = "tfe_outputs"
)

// outputAttributes are those of theirs that hold the outputs.
var outputAttributes = []string{"outputs", "values", "nonsensitive_values"}

var readerSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
	{Name: "backend"}, {Name: "config"}, {Name: "workspace"}, {Name: "defaults"}, {Name: "organization"},
}}

// A reader is one instance of such a data source, whose state is known.
type reader struct {
	instance addr.Instance
	state    unit.StateID
	// defaults stand in for the outputs that the state lacks.
	defaults map[string]cty.Value
}

// result returns the attributes that the data source would have, given all the outputs.
func (r reader) result(outputs cty.Value) cty.Value {
	all := map[string]cty.Value{}
	maps.Copy(all, r.defaults)
	maps.Copy(all, outputs.AsValueMap())
	if r.instance.Resource.Type == remoteState {
		return cty.ObjectVal(map[string]cty.Value{"outputs": cty.ObjectVal(all)})
	}
	open := maps.Clone(all)
	maps.DeleteFunc(open, func(_ string, value cty.Value) bool { return value.HasMark(marks.Sensitive) })
	return cty.ObjectVal(map[string]cty.Value{"values": cty.ObjectVal(all), "nonsensitive_values": cty.ObjectVal(open)})
}

func isReader(decl config.Declaration) (*config.Resource, bool) {
	r, ok := decl.(*config.Resource)
	return r, ok && r.Addr.Mode == addr.Data && (r.Addr.Type == remoteState || r.Addr.Type == tfeOutputs) && r.Body != nil
}

// A linkFinder finds the readers of one plan after another. The zero value is ready.
type linkFinder struct {
	// known holds the readers of each block for as long as its version in the record is the same.
	known map[addr.Block]versioned
}

type versioned struct {
	version any
	readers []reader
}

// find returns the readers in address order. Relative paths start at dir.
func (f *linkFinder) find(c *config.Config, record *engine.Record, dir string) (all []reader) {
	known := map[addr.Block]versioned{}
	eachReader(c, func(block addr.Block, decl *config.Resource) {
		found := f.known[block]
		if version := record.Version(block.Module, decl.Name); version != found.version {
			found = versioned{version, readersOf(record, block, decl, dir)}
		}
		known[block], all = found, append(all, found.readers...)
	})
	f.known = known
	slices.SortFunc(all, func(a, b reader) int { return a.instance.Compare(b.instance) })
	return all
}

func eachReader(c *config.Config, visit func(addr.Block, *config.Resource)) {
	c.Root.Walk(func(tree *config.Tree) {
		for _, decl := range tree.Module.Decls {
			if r, ok := isReader(decl); ok {
				visit(addr.Block{Module: tree.Path, Resource: r.Addr}, r)
			}
		}
	})
}

// instancesOf lists the instances of a module that is given without keys.
func instancesOf(record *engine.Record, module addr.Module) (all []addr.Module) {
	if module.IsRoot() {
		return []addr.Module{addr.Root}
	}
	for _, parent := range instancesOf(record, module.Parent()) {
		keys, _ := record.Keys(parent, module.Last().Call())
		for _, key := range keys {
			all = append(all, parent.Child(module.Last().Name, key))
		}
	}
	return all
}

func readersOf(record *engine.Record, block addr.Block, decl *config.Resource, dir string) (all []reader) {
	content, _, _ := decl.Body.PartialContent(readerSchema)
	for _, in := range instancesOf(record, block.Module) {
		keys, _ := record.Keys(in, decl.Name)
		for _, key := range keys {
			arguments := map[string]cty.Value{}
			for name, attribute := range content.Attributes {
				value, _ := record.Evaluate(in, decl.Name, key, attribute.Expr, nil) // what fails is unknown
				arguments[name], _ = value.UnmarkDeep()
			}
			r := reader{instance: addr.Instance{Module: in, Resource: decl.Addr, Key: key}, defaults: membersOf(arguments["defaults"])}
			r.state = unit.StateID(identityOf(decl.Addr.Type, arguments, dir))
			if r.state != "" {
				all = append(all, r)
			}
		}
	}
	return all
}

// placeArguments have a default, so that one which is not known must not pass for one that is not set.
var placeArguments = []string{
	"path", "workspace_dir", "workspace_key_prefix", "prefix", "workspaces", "schema_name", "namespace", "address",
}

// identityOf returns the identity of the state that a reader's arguments name, or "" if that is not known.
func identityOf(typeName string, arguments map[string]cty.Value, dir string) string {
	text := func(name string) string {
		if value := arguments[name]; value != cty.NilVal && value.IsKnown() && !value.IsNull() && value.Type() == cty.String {
			return value.AsString()
		}
		return ""
	}
	isUnknown := func(value cty.Value) bool { return value != cty.NilVal && !value.IsWhollyKnown() }
	if typeName == tfeOutputs {
		return backend.ServerIdentity(text("organization"), text("workspace"))
	}
	if given := arguments["config"]; isUnknown(arguments["workspace"]) || given != cty.NilVal && !given.IsKnown() {
		return ""
	}
	values := map[string]any{}
	for name, value := range membersOf(arguments["config"]) {
		if !isUnknown(value) {
			values[name] = backend.Plain(value)
		} else if slices.Contains(placeArguments, name) {
			return ""
		}
	}
	return backend.NewSettings(text("backend"), values).Identity(dir, text("workspace"))
}

func membersOf(value cty.Value) map[string]cty.Value {
	if value == cty.NilVal || !value.IsKnown() || value.IsNull() || !value.Type().IsObjectType() && !value.Type().IsMapType() {
		return nil
	}
	return value.AsValueMap()
}

// linksOf says where a configuration refers to the outputs that some readers give.
func linksOf(c *config.Config, readers []reader) (links []unit.Link) {
	refs := map[addr.Module][]placedRef{}
	for _, r := range readers {
		module := r.instance.Module.Static()
		if _, listed := refs[module]; !listed {
			refs[module] = refsToReaders(c, module)
		}
		link := unit.Link{State: r.state}
		for _, ref := range refs[module] {
			if output, ok := outputOf(ref.Ref, r.instance); ok {
				link.Uses = append(link.Uses, unit.Use{Output: output, At: ref.at})
			}
		}
		links = append(links, link)
	}
	return links
}

type placedRef struct {
	*config.Ref
	at source.Range
}

func refsToReaders(c *config.Config, module addr.Module) (refs []placedRef) {
	m := c.Root.Find(module).Module
	for _, decl := range m.Decls {
		for _, ref := range config.AllRefs(decl) {
			if _, ok := isReader(m.Decl(ref.Name)); ok {
				refs = append(refs, placedRef{ref, c.Locate(module, decl.Common().Name, ref.Range)})
			}
		}
	}
	return refs
}

// outputOf returns the output of an instance that a reference names, which is "" for all of them.
func outputOf(ref *config.Ref, instance addr.Instance) (output string, reads bool) {
	steps := ref.Steps
	if ref.Resource != instance.Resource {
		return "", false
	}
	if instance.Key != (addr.Key{}) && len(steps) > 0 {
		if name := nameOf(steps[0]); name != "" && name != instance.Key.Name {
			return "", false
		}
		steps = steps[1:]
	}
	if len(steps) > 0 && steps[0].Fixed != nil && !slices.Contains(outputAttributes, nameOf(steps[0])) {
		return "", false
	}
	if len(steps) < 2 {
		return "", true
	}
	return nameOf(steps[1]), true
}

// nameOf returns the attribute or the key that a step names, or "" if that is computed or a number.
func nameOf(step config.Step) string {
	if index, ok := step.Fixed.(hcl.TraverseIndex); ok && index.Key.Type() == cty.String && !index.Key.IsNull() {
		return index.Key.AsString()
	}
	return addr.StepName(step.Fixed)
}

// noProviders is a provider.Set that starts nothing.
type noProviders struct{}

func (noProviders) Provider(addr.Provider) (provider.Provider, error) {
	return nil, provider.ErrNotInstalled
}

// LinksWithoutState evaluates only as much of a configuration as says which states it reads.
func LinksWithoutState(files source.FS, c *config.Config) []unit.Link {
	in := engine.Inputs{Config: c, Files: files, State: &state.State{}, Providers: noProviders{}}
	eachReader(c, func(block addr.Block, _ *config.Resource) {
		in.Targets = append(in.Targets, addr.Target{Module: block.Module, Resource: block.Resource})
	})
	if len(in.Targets) == 0 {
		return nil
	}
	e := engine.New()
	if _, err := e.Plan(context.Background(), in); err != nil {
		return nil
	}
	readers := new(linkFinder).find(c, e.Record(), c.Options.Dir)
	links := linksOf(c, readers)
	if !areAll(readers, c, e.Record()) {
		links = append(links, unit.Link{State: unit.AnyState})
	}
	return links
}

// areAll reports whether some readers are known to be all that a configuration has.
func areAll(readers []reader, c *config.Config, record *engine.Record) bool {
	count, known := 0, true
	eachReader(c, func(block addr.Block, decl *config.Resource) {
		modules := instancesOf(record, block.Module)
		known = known && len(modules) > 0
		for _, in := range modules {
			keys, expanded := record.Keys(in, decl.Name)
			count, known = count+len(keys), known && expanded
		}
	})
	return known && count == len(readers)
}
