// Package plan is the result of planning, as plain data.
//
// A Plan and all that it points to are immutable. Successive plans of one root share each Resource
// that did not change, so a pointer to one is a sound cache key.
package plan

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/planjson"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// A Plan is what `terraform plan -refresh=false` would do.
type Plan struct {
	Dialect dialect.Dialect
	// Dir is the absolute path of the root module.
	Dir string
	// Destroy says that this is a plan made with -destroy.
	Destroy bool
	// Targeted says that -target left part of the configuration out.
	Targeted bool
	// Resources has an entry for each block, declared or deleted, that has something to show. They
	// are in address order.
	Resources []*Resource
	// Opened lists the instances of ephemeral resources. Only OpenTofu's JSON plan has them.
	Opened []Opened
	// Outputs are those of the root module, in name order, unchanged ones included.
	Outputs []*Output
	// Variables are the root module's values. An unset one is absent; a sensitive one is marked.
	Variables map[string]cty.Value
	// Counts is the sum over Resources, and Pending the part of it that is marked as pending.
	Counts, Pending Counts
	// Gaps is everything that planls lacked, once each and in order of subject.
	Gaps []Gap
	// Caveats say, in a sentence each, why this may not be the plan of the state and the variables that were meant.
	Caveats []string
	// Problems are in order of file and offset, with secrets masked.
	Problems []source.Problem
	// Stale says that some source does not parse or evaluate, and its last good result stands in.
	Stale bool
	// Verified says that the plan starts from what a real plan refreshed and read.
	Verified bool
	// Secrets holds every string that is marked sensitive anywhere in the plan or its inputs.
	Secrets *secret.Set
	// Source says where the declarations stand. It is nil for a plan that has no configuration.
	Source source.Map
	// Causes says where the changes come from. It is nil unless planls made the plan.
	Causes Causes
	// Origin is set where planls made the plan of a root module.
	Origin Origin
	// Saved is set for a plan that a real CLI made and planls only read.
	Saved *Saved
	// Overlay is set as well while an editor shows that plan over Source.
	Overlay *Overlay
	// Stack is set for the plan of a stack.
	Stack *Stack
	// Preview is set, as is Saved, for a plan that Pulumi made.
	Preview *Preview
}

// An Opened is an instance of an ephemeral resource.
type Opened struct {
	Addr     addr.Instance
	Provider addr.Provider
}

// Saved is what only a real CLI's plan holds.
type Saved struct {
	// Version is that of the CLI.
	Version string
	// Drift is what a refresh found changed outside, in address order. Each action is Update or
	// Delete, or NoOp for a move.
	Drift []*Change
	// Relevant lists, by instance, the attributes that the plan's changes were computed from. Drift
	// elsewhere is left out of the CLI's own format. An empty path is the whole object.
	Relevant map[addr.Instance][]cty.Path
	// Deferred are the changes that the CLI put off to a later plan.
	Deferred []DeferredChange
	// Invocations are the actions that applying the plan would run.
	Invocations []Invocation
	// Configuration and Prior are as the CLI's JSON has them, and are not masked.
	Configuration planjson.Configuration
	Prior         planjson.State
	// RefreshOnly says that applying the plan would only record the drift.
	RefreshOnly bool
	// Errored says that planning stopped at an error, and Incomplete that another plan must follow.
	Errored, Incomplete bool
}

// A DeferredChange is a sketch of a change that cannot be planned yet.
type DeferredChange struct {
	// Address may hold [*] where a key is unknown.
	Address string
	// Reason is as a JSON plan spells it: "instance_count_unknown".
	Reason string
	Change *Change
}

// Why returns the reason as a clause.
func (d DeferredChange) Why() string {
	switch d.Reason {
	case InstanceCountUnknown:
		return "the number of resource instances is unknown"
	case ResourceConfigUnknown:
		return "the resource configuration is unknown"
	case ProviderConfigUnknown:
		return "the provider configuration is unknown"
	case DeferredPrereq:
		return "a prerequisite for this resource is deferred"
	case AbsentPrereq:
		return "a prerequisite for this resource has not yet been created"
	default:
		return "of an unknown reason"
	}
}

// Failed reports whether the real CLI would refuse to plan. The blocks that the errors do not
// touch are planned all the same.
func (p *Plan) Failed() bool {
	return p.Saved != nil && p.Saved.Errored || source.HasErrors(p.Problems)
}

// Resource returns the entry for a block, or nil.
func (p *Plan) Resource(block addr.Block) *Resource {
	i, found := slices.BinarySearchFunc(p.Resources, block, func(r *Resource, b addr.Block) int { return r.Block.Compare(b) })
	if !found {
		return nil
	}
	return p.Resources[i]
}

// Change returns the change of an instance's current object, or nil.
func (p *Plan) Change(instance addr.Instance) *Change {
	return p.Resource(instance.Block()).change(&Change{Addr: instance})
}

// Changes lists the change of every instance, no-ops included, in the order of a printed plan.
func (p *Plan) Changes() []*Change {
	var all []*Change
	for _, r := range p.Resources {
		all = append(all, r.Changes...)
	}
	slices.SortStableFunc(all, CompareChanges)
	return all
}

// SetChanges fills in Resources and Counts, for a plan that is being built from a flat list.
func (p *Plan) SetChanges(changes []*Change) {
	byBlock := map[addr.Block]*Resource{}
	for _, c := range slices.SortedStableFunc(slices.Values(changes), CompareChanges) {
		r := byBlock[c.Addr.Block()]
		if r == nil {
			r = &Resource{Block: c.Addr.Block()}
			byBlock[r.Block], p.Resources = r, append(p.Resources, r)
		}
		r.Changes = append(r.Changes, c)
		r.Counts.Count(c)
		p.Counts.Count(c)
	}
	slices.SortFunc(p.Resources, func(a, b *Resource) int { return a.Block.Compare(b.Block) })
}

// CompareChanges orders changes by address, with the current object before deposed ones.
func CompareChanges(a, b *Change) int {
	return cmp.Or(a.Addr.Compare(b.Addr), cmp.Compare(a.Deposed, b.Deposed))
}

// A Resource is the changes of one block, across all instances of its module.
type Resource struct {
	Block addr.Block
	// Changes are in address order, no-ops included. A data source has one only if it is read
	// during apply.
	Changes []*Change
	// Deferred says why some of the block's instances are not known until apply, if that is so.
	Deferred string
	// DeferredChanges are, in a stack, those that are put off to a later plan, in address order.
	// They are not among Changes, and Counts has them only as Deferred.
	DeferredChanges []DeferredChange
	// Gaps is what the block's instances or their number rest on and planls lacks.
	Gaps []Gap
	// Incomplete says that the block may have other instances than those in Changes. They rest on a
	// gap, and neither the state nor the baseline shows that they are as they were.
	Incomplete bool
	// Stale says that this is the last good result; each change then has that certainty.
	Stale  bool
	Counts Counts
}

// An Output is the change of one output of the root module.
type Output struct {
	Name   string
	Action Action // NoOp, Create, Update or Delete
	// Before and After are unmarked. Sensitive says that either side is to be hidden, whole.
	Before, After cty.Value
	Sensitive     bool
	Certainty     Certainty
	Gaps          []Gap
	// Awaits and Pending are as in Change.
	Awaits  []string
	Pending bool
}
