package plan

import (
	"slices"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// A Stack is what only the plan of a stack holds. The changes of all its components are in
// Plan.Resources, with the component as the first part of their Module.
type Stack struct {
	// Components are in address order. One that state has and no block claims is a problem instead.
	Components []*Component
	// Migration says that the state is an ordinary one, mapped to the components. Unclaimed then
	// lists, in order, the objects of that state which the mapping gives to no resource of the stack.
	Migration bool
	Unclaimed []Unclaimed
	// Deployments are in the order in which they are written.
	Deployments []Deployment
}

// A Component is what happens to one instance of a component.
type Component struct {
	// Addr has addr.AnyKey in it if the instances are not known yet.
	Addr addr.Module
	// Action is Create, Update, Delete or Forget. Whatever state has and stays is an Update, even if
	// nothing in it changes.
	Action Action
	// At is the header of its component block, or of the removed block that claims it.
	At source.Range
	// Counts is the sum over its resources.
	Counts Counts
	// Deferred says why another plan must follow this one, if it must.
	Deferred string
	// Gaps is what its plan rests on and planls lacks.
	Gaps []Gap
	// Failed says that an error keeps some of it from being planned, and Stale that a last good
	// result stands in.
	Failed, Stale bool
}

// An Unclaimed is an object that a migration would leave out of the stack's state.
type Unclaimed struct {
	// Addr is its address in the ordinary state.
	Addr addr.Instance
	// Why is a clause: "no component is named network".
	Why string
}

// Component returns the entry for an instance, or nil.
func (s *Stack) Component(at addr.Module) *Component {
	i, found := slices.BinarySearchFunc(s.Components, at, func(c *Component, at addr.Module) int { return c.Addr.Compare(at) })
	if !found {
		return nil
	}
	return s.Components[i]
}

// The reasons of a DeferredChange.
const (
	InstanceCountUnknown  = "instance_count_unknown"
	ResourceConfigUnknown = "resource_config_unknown"
	ProviderConfigUnknown = "provider_config_unknown"
	DeferredPrereq        = "deferred_prereq"
	AbsentPrereq          = "absent_prereq"
)
