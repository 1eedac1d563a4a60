package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/eval/standin"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// Without a state, one engine goes through the base as an apply would: it has each object planned from nothing, and
// gives it a stand-in for all that is left unknown. Other engines then plan against those objects.
//
// To an expression, a stand-in is a missing value with a symbol, so nothing is computed from one and no validation
// sees one. The same inputs give the same symbols, so an instance that no edit reaches is left as it was made.

// An Assumption has the engine plan with no real state.
type Assumption struct {
	// Gap is what every change rests on.
	Gap plan.Gap
	// Applying says that Inputs.State is empty, and that the plan is for Applied to read.
	Applying bool
	// Disk has the files that providers find, which are not the base's.
	Disk source.FS
	// Partial says that the plan which Inputs.State was made from has errors, so that it may lack objects.
	Partial bool
}

func (a *Assumption) mode() string {
	if a == nil {
		return ""
	}
	return string(sum.Input{}.Text(a.Gap.Reason).Bool(a.Applying).Bool(a.Partial))
}

// A madeUp implements state.Assumption. It is immutable.
type madeUp struct {
	// result is what a reference to the object gives.
	result *result
	// object and config are nil for a data source, and where no provider could say what the object is like.
	object, config *standin.Value
	// inputs covers the body, or all that it is computed from if there is no object.
	inputs   sum.Sum
	provider provider.Configured
	// recurs says that each plan of the same configuration may change it again, as for a call of uuid.
	recurs bool
}

func (m *madeUp) Symbols() cty.Value { return m.result.symbolic() }

// madeUpOf returns nil for an object that is real, or nil.
func madeUpOf(o *moves.Object) *madeUp {
	if o == nil {
		return nil
	}
	made, _ := o.Assumed.(*madeUp)
	return made
}

// Applied returns the state that a plan which was made with Assumption.Applying stands for. Recurs says that a
// plan of the same configuration against it may have changes.
func Applied(p *plan.Plan) (applied *state.State, recurs bool) {
	applied = &state.State{Outputs: map[string]state.Output{}}
	for _, c := range p.Changes() {
		if c.Leaves == nil {
			continue
		}
		o := *c.Leaves
		o.Addr = c.Addr // that of a component has the component in it
		made, _ := o.Assumed.(*madeUp)
		applied.Objects, recurs = append(applied.Objects, &o), recurs || made.recurs
	}
	for _, o := range p.Outputs {
		if !o.After.IsNull() || p.Stack != nil {
			applied.Outputs[o.Name] = state.Output{Value: o.After, Sensitive: o.Sensitive}
			recurs = recurs || len(o.Gaps) == 0
		}
	}
	if p.Stack != nil {
		applied.Components = map[addr.Module]*state.Component{}
		for _, c := range p.Stack.Components {
			if c.Action == plan.Create && c.Addr.IsExact() {
				applied.Components[c.Addr] = &state.Component{}
			}
		}
	}
	return applied, recurs
}

// planWithoutState is plan under an Assumption.
func (s *resourceEval) planWithoutState() *result {
	made := madeUpOf(s.prior)
	switch {
	case s.Assume.Applying:
		return s.makeUp()
	case s.skipped && made != nil:
		return made.result
	case s.skipped || s.addr.Resource.Mode != addr.Managed:
		return s.plan()
	case made != nil && made.object == nil && made.inputs == s.inputsOfText() && s.forced == plan.NoReason:
		s.commit(s.changeWithoutValues())
		return made.result
	}
	if gap, unseen := s.unseenInBase(made); unseen {
		return s.planUnseen(gap)
	}
	return s.plan()
}

// makeUp plans a new instance, and leaves in its change the object that an apply would make of it.
func (s *resourceEval) makeUp() *result {
	s.importing = nil // what is imported ends up as it is configured
	r := s.plan()
	if r.status != ready || s.addr.Resource.Mode == addr.Ephemeral {
		return r
	}
	made := s.made
	if made == nil || s.cell.change.Schema == noSchema {
		made = &madeUp{result: r, inputs: s.inputsOfText()}
	}
	if made.object == nil && s.addr.Resource.Mode == addr.Managed {
		made.result = missing(s.Assume.Gap).withSymbols(symbolic.Symbol("object " + s.ownAddress()))
	}
	c := s.cell.change
	if c == nil {
		c = s.newChange()
	}
	made.recurs = s.digest.unknown || c.Action == plan.Read || slices.ContainsFunc(s.decl.Functions, isUnpredictable)
	c.Action, c.Leaves = plan.NoOp, s.objectOf(c, made) // so that no data source waits for it
	s.cell.change = c
	return made.result
}

// objectOf returns the entry in state for what has been made up.
func (s *resourceEval) objectOf(c *plan.Change, made *madeUp) *state.Object {
	o := &state.Object{
		Addr: s.addr, Provider: s.providerInState(), SchemaVersion: c.SchemaVersion, JSON: []byte("{}"),
		CreateBeforeDestroy: s.node.createFirst, SkipDestroy: s.decl.SkipDestroy, Assumed: made,
	}
	for _, n := range reach(map[*node]bool{}, upstream, s.node.deps...) {
		if n.kind == resourceNode {
			o.Dependencies = append(o.Dependencies, n.block.String())
		}
	}
	in := sum.Input{}.Add(made.result.sum).Add(made.inputs).Text(o.Provider.String())
	if made.object != nil {
		o.Sensitive = marks.Paths(s.marked, marks.Sensitive)
		if s.Config.Options.Dialect.Has(dialect.SchemaMarksInState) {
			o.Sensitive = append(o.Sensitive, c.Schema.SensitivePaths(made.object.Sent())...)
		}
		if encoded, err := ctyjson.Marshal(made.object.Sent(), c.Schema.Type()); err == nil {
			o.JSON = encoded
		}
		hasIdentities := s.Config.Options.Dialect.Has(dialect.ImportIdentity)
		if identity := s.node.plugin.loaded().schema.Identity(s.addr.Resource.Type); identity != nil && c.LegacySDK && hasIdentities {
			o.IdentityJSON, o.IdentityVersion = madeUpIdentity(identity.Block), identity.Version
		}
		in = in.Int(s.provider.serial)
	}
	o.Sum = in.Sum()
	return o
}

// madeUpIdentity returns some identity. For an object that has none, the legacy SDK overlooks a change of its timeouts.
func madeUpIdentity(block *schema.Block) []byte {
	attrs := block.Empty().AsValueMap()
	for name, attr := range attrs {
		if attr.Type() == cty.String {
			attrs[name] = cty.StringVal("stand-in")
		}
	}
	encoded, _ := ctyjson.Marshal(cty.ObjectVal(attrs), block.Type()) // it is known, and of that type
	return encoded
}

func (s *resourceEval) providerInState() addr.ProviderConfig {
	block := s.node.provider
	stored := addr.ProviderConfig{Module: block.module, Provider: s.node.source, Alias: block.alias}
	if decl, ok := block.decl.(*config.Provider); ok {
		stored.Alias = decl.Local.Alias
	}
	if instances := block.resultAt(s.id.module.Ancestor(block.module.Depth())); s.provider != nil {
		if at := slices.IndexFunc(instances.members, func(r *result) bool { return r.provider == s.provider }); at >= 0 {
			stored.Key = instances.keys[at]
		}
	}
	return stored
}

// ownAddress is the instance's address as it reads from outside a component.
func (s *resourceEval) ownAddress() string {
	if s.Component == nil {
		return s.addr.String()
	}
	return s.Component.Addr.Qualify(s.addr.String())
}

// inputsOfText covers the block's text, and the values and the files that it reads, for an instance that has no evaluated body.
func (s *resourceEval) inputsOfText() sum.Sum {
	in := sum.Input{}.Add(s.env.read(reading{}, s.refs, s.site).sum)
	for _, name := range symbolic.Names(config.Layers(s.decl.Body)...) {
		in = in.Text(name).Add(s.decl.SumOf(name)).Add(symbolic.Sum(s.versions().now.argument(name)))
	}
	return in.Sum()
}

// unseenInBase reports whether the base may have left an object here of which nothing is known, and why.
func (s *resourceEval) unseenInBase(made *madeUp) (why plan.Gap, unseen bool) {
	if made != nil && made.object == nil && s.node.schema() != nil {
		return plan.Gap{Subject: s.qualified(s.addr.Block().String()), Reason: "could not be planned in the base"}, true
	}
	if made != nil {
		return plan.Gap{}, false
	}
	s.useBase()
	was := baseConfig(s.Baseline, s.Component)
	if was == nil {
		return plan.Gap{}, false
	}
	for depth := range s.addr.Module.Depth() {
		if tree := was.Root.Find(s.addr.Module.Ancestor(depth + 1)); tree != nil && tree.Uninstalled != "" {
			reason := "has another source or version in the base, which is not installed"
			return plan.Gap{Subject: s.qualified(tree.Path.String()), Reason: reason}, true
		}
	}
	if s.Assume.Partial && len(s.node.objects.All()) == 0 && s.inBase(nil) != nil {
		return plan.Gap{Subject: s.qualified(s.addr.Block().String()), Reason: "could not be planned in the base"}, true
	}
	return plan.Gap{}, false
}

// planUnseen checks an instance as a new one, and then says that anything may happen to it.
func (s *resourceEval) planUnseen(why plan.Gap) *result {
	c := s.changeWithoutValues()
	s.prior, s.importing = nil, nil
	if r := s.plan(); r.status != ready {
		return r
	}
	c.Action, c.Maybe, c.MayReplace, c.Gaps = plan.Update, true, true, []plan.Gap{why}
	s.commit(c)
	return missing(c.Gaps...)
}

// changeWithoutValues returns a change that does nothing to an object of which nothing can be shown.
func (s *resourceEval) changeWithoutValues() *plan.Change {
	c := s.newChange()
	c.Schema, c.Before, c.After, c.Maybe = noSchema, cty.EmptyObjectVal, cty.EmptyObjectVal, false
	if s.node.schema() == nil {
		c.Gaps = plan.JoinGaps(c.Gaps, s.node.plugin.loaded().gap)
	}
	return c
}

// restOnAssumption gives a change the gap of the assumed state. One that does nothing has no need to say so.
func (e *env) restOnAssumption(c *plan.Change) {
	switch {
	case e.Assume == nil:
	case c.Action != plan.NoOp || c.Maybe || c.MovedFrom != nil || c.Importing != nil:
		c.Gaps = plan.JoinGaps(c.Gaps, e.Assume.Gap)
	default:
		c.Gaps = plan.OtherGaps(c.Gaps)
	}
}

// showMadeUp fills in a made-up object that goes. No provider is asked, since it might refuse the stand-ins.
func (v *eval) showMadeUp(c *plan.Change, o *moves.Object) {
	if object := madeUpOf(o).object; object != nil && o.Addr.Resource.Type == v.node.block.Resource.Type {
		c.Schema, c.SchemaVersion = v.node.schema().Block, v.node.schema().Version
		c.Before = v.withSensitive(object.Shown(false), o.Sensitive)
	}
}

// settled returns a symbolic value in which nothing is Changing or has Failed. Such a part gets a symbol for the text
// that gives it and for all that the text reads, so that it is the same unless one of those has changed.
func (v *eval) settled(value cty.Value, text sum.Sum, refs []*config.Ref) cty.Value {
	if !symbolic.IsUnsettled(value) {
		return value
	}
	inputs := sum.Input{}.Add(text).Add(v.read(reading{}, refs, v.site).sum).Sum()
	return symbolic.Settle(value, symbolic.Symbol(fingerprint(inputs)))
}

// writtenArgument returns the symbolic value of an argument. Only what is known after apply is Changing in it.
func (s *resourceEval) writtenArgument(name string) cty.Value {
	written, refs := s.versions().now.argument(name), s.withoutUndeclared(s.decl.RefsIn(name))
	isEvaluated := s.config != cty.NilVal && s.config.Type().HasAttribute(name)
	if isEvaluated && s.reading.secret && s.env.read(reading{}, refs, s.site).secret {
		written = discreet(remark(s.config, s.marked).GetAttr(name), written)
	}
	if s.isPending(name) {
		if !symbolic.IsUnsettled(written) {
			return symbolic.Changing
		}
		return written
	}
	// The mark of a gap covers all of a set or a string, and so hides a timestamp() beside what is missing.
	if slices.ContainsFunc(s.decl.Functions, isUnpredictable) && symbolic.MayBeNew(written) {
		return written
	}
	return s.settled(written, s.decl.SumOf(name), refs)
}

func (s *resourceEval) withoutUndeclared(refs []*config.Ref) []*config.Ref {
	return slices.DeleteFunc(refs, func(ref *config.Ref) bool { return ref.Kind.IsDeclared() && s.node.home.named[ref.Name] == nil })
}

// isPending reports whether some part of an argument is known only after apply.
func (s *resourceEval) isPending(name string) bool {
	if !s.digest.unknown || !s.config.Type().HasAttribute(name) {
		return false
	}
	d, _ := digestOf(remark(s.config, s.marked).GetAttr(name))
	return d.unknown
}
