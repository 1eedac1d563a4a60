package rpcapi

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
)

// A Component is the plan of one component instance.
type Component struct {
	Address  string // stack.a["k"].component.b, with [*] for an unknown key
	Complete bool
}

// A Resource is the change of one object. Words are spelled as in an ordinary JSON plan.
type Resource struct {
	Component, Address, Deposed string
	Change
	Reason       string
	ReplacePaths []cty.Path
	MovedFrom    string // the component, a space and the address
	Importing    bool
	ImportID     string // empty while it is unknown
	Deferred     string // the reason, if the change is put off
}

// An Output is the change of one of the stack's outputs.
type Output struct {
	Name string
	Change
}

// A Change is what resources and outputs have in common.
type Change struct {
	Actions       []string
	Before, After Value
}

// A Value has no marks.
type Value struct {
	Value     cty.Value
	Sensitive []cty.Path
}

type description struct {
	Component *struct {
		Addr     wireAddress
		Complete bool `json:"plan_complete"`
	} `json:"component_instance_planned"`
	Resource *wireResource `json:"resource_instance_planned"`
	Deferred *struct {
		Resource wireResource `json:"resource_instance"`
		Deferred struct{ Reason string }
	} `json:"resource_instance_deferred"`
	Output *struct {
		Name string
		wireChange
	} `json:"output_value_planned"`
}

type wireAddress struct {
	Component string `json:"component_instance_addr"`
	Resource  string `json:"resource_instance_addr"`
	Deposed   string `json:"deposed_key"`
}

type wireResource struct {
	Addr wireAddress
	wireChange
	Mode         string     `json:"resource_mode"`
	Type         string     `json:"resource_type"`
	Provider     string     `json:"provider_addr"`
	Reason       string     `json:"action_reason"`
	ReplacePaths []wirePath `json:"replace_paths"`
	Moved        *struct {
		From wireAddress `json:"prev_addr"`
	}
	Imported *struct {
		ID string `json:"import_id"`
	}
}

type wireChange struct {
	Actions []string
	Values  struct{ Old, New wireValue }
}

type wireValue struct {
	Msgpack   []byte
	Sensitive []wirePath
}

type wirePath struct {
	Steps []struct {
		Name  *string `json:"attribute_name"`
		Key   *string `json:"element_key_string"`
		Index int64   `json:"element_key_int,string"`
	}
}

func (d description) addTo(ctx context.Context, p *Plan, types resourceTypes) (err error) {
	switch {
	case d.Component != nil:
		p.Components = append(p.Components, Component{d.Component.Addr.Component, d.Component.Complete})
	case d.Resource != nil:
		return d.Resource.addTo(ctx, p, types, "")
	case d.Deferred != nil:
		return d.Deferred.Resource.addTo(ctx, p, types, strings.ToLower(d.Deferred.Deferred.Reason))
	case d.Output != nil:
		output := Output{Name: d.Output.Name}
		output.Change, err = d.Output.decode(cty.DynamicPseudoType)
		p.Outputs = append(p.Outputs, output)
	}
	return err
}

func (w wireResource) addTo(ctx context.Context, p *Plan, types resourceTypes, deferred string) error {
	t, err := types.of(ctx, w.Provider, w.Mode == "DATA", w.Type)
	if err != nil {
		return err
	}
	r := Resource{
		Component: w.Addr.Component, Address: w.Addr.Resource, Deposed: w.Addr.Deposed,
		Reason: spellReason(w.Reason), ReplacePaths: decodePaths(w.ReplacePaths), Deferred: deferred,
	}
	r.Change, err = w.decode(t)
	if err != nil {
		return fmt.Errorf("%s of %s: %w", r.Address, r.Component, err)
	}
	if w.Moved != nil {
		r.MovedFrom = w.Moved.From.Component + " " + w.Moved.From.Resource
	}
	if w.Imported != nil {
		r.Importing, r.ImportID = true, w.Imported.ID
	}
	p.Resources = append(p.Resources, r)
	return nil
}

func (w wireChange) decode(t cty.Type) (Change, error) {
	before, errBefore := w.Values.Old.decode(t)
	after, errAfter := w.Values.New.decode(t)
	c := Change{Before: before, After: after}
	for _, action := range w.Actions {
		c.Actions = append(c.Actions, strings.Replace(strings.ToLower(action), "noop", "no-op", 1))
	}
	return c, errors.Join(errBefore, errAfter)
}

func (w wireValue) decode(t cty.Type) (Value, error) {
	if w.Msgpack == nil {
		return Value{Value: cty.NullVal(t)}, nil
	}
	value, err := msgpack.Unmarshal(w.Msgpack, t)
	return Value{value, decodePaths(w.Sensitive)}, err
}

func decodePaths(wire []wirePath) []cty.Path {
	paths := make([]cty.Path, len(wire))
	for i, w := range wire {
		for _, step := range w.Steps {
			switch {
			case step.Name != nil:
				paths[i] = paths[i].GetAttr(*step.Name)
			case step.Key != nil:
				paths[i] = paths[i].IndexString(*step.Key)
			default:
				paths[i] = paths[i].Index(cty.NumberIntVal(step.Index))
			}
		}
	}
	return paths
}

var capital = regexp.MustCompile(`\B[A-Z]`)

// spellReason turns ResourceInstanceReplaceByTriggers into replace_by_triggers.
func spellReason(name string) string {
	if name == "ResourceInstanceChangeNoReason" {
		return ""
	}
	return strings.ToLower(capital.ReplaceAllString(strings.TrimPrefix(name, "ResourceInstance"), "_$0"))
}
