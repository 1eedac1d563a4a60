package base

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
)

// A variable is loose if a flag or the environment sets it. The baseline has the value of this run, since no
// revision records that of the last apply. Only the state can show whether the two are the same.

// Candidates returns each way in which the block may have been applied. The first is the block itself. There
// is a second if some loose variable may have had another value then.
func (b *Block) Candidates(ctx context.Context) []*Block {
	v := b.values
	v.mu.Lock()
	defer v.mu.Unlock()
	earlier := v.earlier
	if earlier == nil {
		earlier = newVariant(query{v, v.given, ctx}.doubtedVariables())
	}
	if ctx.Err() == nil {
		v.earlier = earlier
	}
	if len(earlier.variables) == 0 {
		return []*Block{b}
	}
	return []*Block{b, {v, earlier, b.site, b.decl}}
}

// doubtedVariables returns an earlier value for each loose variable that may have changed. That is a symbol
// if the state refutes the value of this run. It is the baseline's own value if a flag overrides that, and
// nothing in the state speaks for the flag.
func (q query) doubtedVariables() map[string]cty.Value {
	cfg := q.in.Config()
	if q.in.Variable != nil || cfg.Options.Stack {
		return nil
	}
	symbols, overridden := map[string]cty.Value{}, map[string]cty.Value{}
	for name, given := range cfg.Given {
		decl, declared := cfg.Root.Module.Decl("var." + name).(*config.Variable)
		if !declared || !given.Loose {
			continue
		}
		symbols[name] = symbolic.Symbol("earlier " + decl.Name)
		if given.Flag && (given.Overrides != nil || !decl.Required()) {
			overridden[name] = RootVariable(decl, given.Overrides, false)
		}
	}
	if len(symbols) == 0 {
		return nil
	}
	agreeing, refuting := q.witnesses()
	maps.DeleteFunc(overridden, func(name string, own cty.Value) bool {
		without := q.with(map[string]cty.Value{name: own})
		return symbolic.HasSymbols(own) || slices.ContainsFunc(agreeing, without.isRefutedBy)
	})
	for _, name := range q.refutedVariables(symbols, refuting) {
		overridden[name] = symbols[name]
	}
	return overridden
}

// refutedVariables lists the variables whose values account for what some witnesses refute.
func (q query) refutedVariables(symbols map[string]cty.Value, refuting []witness) (refuted []string) {
	withoutEach := map[string]query{}
	for name, symbol := range symbols {
		withoutEach[name] = q.with(map[string]cty.Value{name: symbol})
	}
	for _, w := range slices.DeleteFunc(refuting, q.with(symbols).isRefutedBy) {
		var alone, together []string
		for name, without := range withoutEach {
			if !without.isRefutedBy(w) {
				alone = append(alone, name)
			} else if symbolic.Sum(without.valueOf(w)) != symbolic.Sum(q.valueOf(w)) {
				together = append(together, name)
			}
		}
		if len(alone) == 0 {
			alone = together
		}
		refuted = append(refuted, alone...)
	}
	return refuted
}

// with returns a query in which some variables of the root have other values.
func (q query) with(variables map[string]cty.Value) query {
	return query{q.Values, newVariant(variables), q.ctx}
}

// A witness is an argument of a resource, with what the state holds for it.
type witness struct {
	block   *Block
	name    string
	stored  cty.Value
	matcher symbolic.Matcher
}

func (q query) valueOf(w witness) cty.Value {
	return q.scope(w.block.site).Argument(w.block.bodies(), w.name)
}

func (q query) isRefutedBy(w witness) bool {
	return w.matcher.Fit(q.valueOf(w), w.stored) == symbolic.Contradicted
}

// witnesses sorts the arguments of the baseline by whether the state allows their values. It takes one
// object of each block, so that its cost follows the configuration and not the number of instances.
func (q query) witnesses() (agreeing, refuting []witness) {
	for _, group := range q.in.Stored.Groups {
		o := group.Objects[0]
		block := q.Find(o.Addr.Module, o.Addr.Resource.String(), o.Addr.Key)
		if block == nil || o.Assumed != nil || o.Addr.Resource.Mode != addr.Managed {
			continue
		}
		stored, matcher := q.object(o.Object), symbolic.Matcher{Verbatim: o.Provider.Provider == addr.Builtin}
		for _, name := range block.Names() {
			if !stored.Type().IsObjectType() || !stored.Type().HasAttribute(name) || block.ignores(name) {
				continue
			}
			w := witness{block, name, stored.GetAttr(name), matcher}
			if q.isRefutedBy(w) {
				refuting = append(refuting, w)
			} else {
				agreeing = append(agreeing, w)
			}
		}
	}
	return agreeing, refuting
}

// ignores reports whether ignore_changes lets any part of an argument differ from the state.
func (b *Block) ignores(argument string) bool {
	decl, _ := b.decl.(*config.Resource)
	return decl.IgnoreAll || slices.ContainsFunc(decl.Ignore, func(path hcl.Traversal) bool { return addr.StepName(path[0]) == argument })
}
