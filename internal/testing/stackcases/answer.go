package stackcases

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/testing/lab"
	"planls/internal/testing/rpcapi"
)

// An answer has an entry for each component ("component.a"), object ("component.a terraform_data.b"),
// output ("output.c") and diagnostic ("error at main.tfcomponent.hcl:3: Its summary").
type answer map[string]entry

// An entry is what is compared about one subject.
type entry struct {
	Complete     *bool    `json:"complete,omitempty"`
	Actions      []string `json:"actions,omitempty"`
	Deferred     string   `json:"deferred,omitempty"`
	Reason       string   `json:"reason,omitempty"`
	ReplacePaths []string `json:"replace_paths,omitempty"`
	MovedFrom    string   `json:"moved_from,omitempty"`
	ImportID     string   `json:"import_id,omitempty"`
	// Before and After have the string unknown in place of each unknown value.
	Before          any      `json:"before,omitempty"`
	After           any      `json:"after,omitempty"`
	BeforeSensitive []string `json:"before_sensitive,omitempty"`
	AfterSensitive  []string `json:"after_sensitive,omitempty"`
}

const unknown = "(unknown)"

// answerOf keeps only the diagnostics of a plan that failed, since how far it got varies.
func answerOf(p *rpcapi.Plan) answer {
	a := answer{}
	for _, d := range p.Diagnostics {
		a[diagnosticKey(d.IsError(), d.At(), d.Summary)] = entry{}
	}
	if p.Diagnostics.Err() != nil {
		return a
	}
	for _, c := range p.Components {
		a[c.Address] = entry{Complete: &c.Complete}
	}
	for _, r := range p.Resources {
		e := entryOf(r.Change)
		e.Deferred, e.Reason, e.ReplacePaths = r.Deferred, r.Reason, spellPaths(r.ReplacePaths)
		e.MovedFrom, e.ImportID = r.MovedFrom, r.ImportID
		if r.Importing && r.ImportID == "" {
			e.ImportID = unknown
		}
		a[objectKey(r.Component, r.Address, r.Deposed)] = e
	}
	for _, o := range p.Outputs {
		a["output."+o.Name] = entryOf(o.Change)
	}
	return a
}

func diagnosticKey(isError bool, at, summary string) string {
	key := "warning"
	if isError {
		key = "error"
	}
	if at != "" {
		key += " at " + at
	}
	return key + ": " + summary
}

func objectKey(component, address, deposed string) string {
	return strings.TrimSpace(component + " " + address + " " + deposed)
}

func entryOf(c rpcapi.Change) entry {
	return entry{
		Actions: c.Actions, Before: plain(c.Before.Value), After: plain(c.After.Value),
		BeforeSensitive: spellPaths(c.Before.Sensitive), AfterSensitive: spellPaths(c.After.Sensitive),
	}
}

// plain gives a value as JSON would decode it. It leaves out null attributes, which most are.
func plain(v cty.Value) any {
	switch t := v.Type(); {
	case !v.IsKnown():
		return unknown
	case v.IsNull():
		return nil
	case t.IsPrimitiveType():
		return ctyjson.SimpleJSONValue{Value: v}
	case t.IsObjectType() || t.IsMapType():
		members := map[string]any{}
		for name, member := range v.AsValueMap() {
			if !member.IsNull() {
				members[name] = plain(member)
			}
		}
		return members
	default:
		elements := []any{}
		for _, element := range v.AsValueSlice() {
			elements = append(elements, plain(element))
		}
		return elements
	}
}

// spellPaths writes each path as .name.key.0, and the empty one as a dot.
func spellPaths(paths []cty.Path) (spelled []string) {
	for _, path := range paths {
		var steps []string
		for _, step := range path {
			switch step := step.(type) {
			case cty.GetAttrStep:
				steps = append(steps, step.Name)
			case cty.IndexStep:
				steps = append(steps, strings.Trim(lab.JSON(plain(step.Key)), `"`))
			}
		}
		spelled = append(spelled, "."+strings.Join(steps, "."))
	}
	slices.Sort(spelled)
	return slices.Compact(spelled)
}

// oneLineEach writes a JSON object with its members in order.
func oneLineEach[V any](members map[string]V) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		lines = append(lines, fmt.Sprintf("\n%s:%s", lab.JSON(name), lab.JSON(members[name])))
	}
	return "{" + strings.Join(lines, ",") + "\n}\n"
}
