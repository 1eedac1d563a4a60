package stacks

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/state"
)

// A Record is what the declarations of a stack and of its modules evaluated to in one plan. It has the
// methods of engine.Record, for addresses within the stack, and like that it is immutable.
type Record struct {
	// State is what the plan started from. In a migration, that is the state as it would be after it.
	State *state.State

	stack     *engine.Record
	instances map[addr.Module]*engine.Record
	// blocks lists the same by component, without keys.
	blocks map[addr.Module][]*engine.Record
}

// Record returns the values behind the last plan that was finished.
func (pl *Planner) Record() *Record { return pl.record }

func (p *pass) keepRecord() {
	r := &Record{
		State: p.prior.whole, stack: p.stack.Record(),
		instances: map[addr.Module]*engine.Record{}, blocks: map[addr.Module][]*engine.Record{},
	}
	for _, at := range slices.SortedFunc(maps.Keys(p.instances), addr.Module.Compare) {
		if own := p.instances[at].record; own != nil {
			r.instances[at], r.blocks[at.Static()] = own, append(r.blocks[at.Static()], own)
		}
	}
	p.record = r
}

// find returns the record that has a module instance, which may be nil, and the address that it has there.
func (r *Record) find(in addr.Module) (*engine.Record, addr.Module) {
	if component, within, ok := in.Component(); ok {
		return r.instances[component], within
	}
	return r.stack, in
}

// Version is as in engine.Record.
func (r *Record) Version(module addr.Module, name string) any {
	component, within, ok := module.Component()
	if !ok {
		return r.stack.Version(module, name)
	}
	var version any
	for _, own := range r.blocks[component] {
		version = [2]any{version, own.Version(within, name)}
	}
	return version
}

// Value is as in engine.Record.
func (r *Record) Value(in addr.Module, name string) (cty.Value, bool) {
	if own, in := r.find(in); own != nil {
		return own.Value(in, name)
	}
	return cty.NilVal, false
}

// Member is as in engine.Record.
func (r *Record) Member(in addr.Module, name string, key addr.Key) (cty.Value, bool) {
	if own, in := r.find(in); own != nil {
		return own.Member(in, name, key)
	}
	return cty.NilVal, false
}

// Keys is as in engine.Record.
func (r *Record) Keys(in addr.Module, name string) ([]addr.Key, bool) {
	if own, in := r.find(in); own != nil {
		return own.Keys(in, name)
	}
	return nil, false
}

// Evaluate is as in engine.Record.
func (r *Record) Evaluate(in addr.Module, name string, key addr.Key, expr hcl.Expression, bound map[string]cty.Value) (cty.Value, bool) {
	if own, in := r.find(in); own != nil {
		return own.Evaluate(in, name, key, expr, bound)
	}
	return cty.NilVal, false
}

// Waits is as in engine.Record.
func (r *Record) Waits(block addr.Block) (waits []addr.Block) {
	component, within, _ := block.Module.Component()
	if all := r.blocks[component]; len(all) > 0 {
		for _, awaited := range all[0].Waits(addr.Block{Module: within, Resource: block.Resource}) {
			waits = append(waits, blockIn(component, awaited))
		}
	}
	return waits
}

// Provider names the stack's provider block that the first instance of a resource's component gives it.
func (r *Record) Provider(block addr.Block) (module addr.Module, name string) {
	component, within, _ := block.Module.Component()
	if all := r.blocks[component]; len(all) > 0 {
		return all[0].Provider(addr.Block{Module: within, Resource: block.Resource})
	}
	return addr.Root, ""
}
