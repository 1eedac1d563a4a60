package stackcases

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/testing/rpcapi"
)

// ownStumble is about Terraform's own workings. It follows the error about a provider block in a
// component's module, which is compared.
const ownStumble = "error: Called ValidateProviderConfig on an unconfigured provider"

// differences lists where planls departs from the recorded answer: "-" marks Terraform's side and
// "+" that of planls. The plan may be nil if there is an error among the problems.
func (c *Case) differences(dir string, p *plan.Plan, problems []source.Problem) (lines []string, err error) {
	recorded, _ := c.file(wantAnswer)
	var want, got answer
	if err := json.Unmarshal([]byte(recorded), &want); err != nil {
		return nil, fmt.Errorf("%s: %w", wantAnswer, err)
	}
	// Terraform's diagnostics must all be there, by place. planls may report more, but an error only
	// if Terraform has one too.
	fails := false
	for key := range want {
		if strings.HasPrefix(key, "error") || strings.HasPrefix(key, "warning") {
			delete(want, key)
			fails = fails || strings.HasPrefix(key, "error")
			if key != ownStumble && !slices.ContainsFunc(problems, func(p source.Problem) bool { return reports(dir, p, key) }) {
				lines = append(lines, "- "+key)
			}
		}
	}
	unmatched := len(lines) > 0
	for _, problem := range problems {
		if unmatched || problem.Severity == source.Error && !fails {
			lines = append(lines, fmt.Sprintf("+ %s at %s: %s: %s", problem.Severity, place(dir, problem), problem.Summary, problem.Detail))
		}
	}
	if fails || p == nil {
		return lines, nil
	}
	if err := json.Unmarshal([]byte(lab.JSON(answerOf(asTerraform(p)))), &got); err != nil {
		return nil, err
	}
	subjects := maps.Clone(want)
	maps.Copy(subjects, got)
	for _, key := range slices.Sorted(maps.Keys(subjects)) {
		w, wanted := want[key]
		g, found := got[key]
		// Of a new object that replaces an old one, Terraform marks only what the configuration does, and not the schema.
		if len(w.Actions) == 2 {
			g.AfterSensitive = slices.DeleteFunc(g.AfterSensitive, func(path string) bool {
				return !slices.Contains(w.AfterSensitive, path)
			})
		}
		if wanted && lab.JSON(w) != lab.JSON(g) {
			lines = append(lines, "- "+key+" "+lab.JSON(w))
		}
		if found && (!wanted || lab.JSON(w) != lab.JSON(g)) {
			lines = append(lines, "+ "+key+" "+lab.JSON(g))
		}
	}
	return lines, nil
}

// terraformsWords gives Terraform's summary for each of planls's that says the same in other words.
var terraformsWords = map[string]string{
	"The mapping's target is not declared": "Resource mapped to non-existent target",
	"These depend on each other":           "Self-dependent items in configuration",
}

// reports matches a recorded diagnostic by its place or, if it has none, by its summary.
func reports(dir string, p source.Problem, key string) bool {
	isError := p.Severity == source.Error
	if theirs, reworded := terraformsWords[p.Summary]; reworded {
		p.Summary = theirs
	}
	return p.Severity != source.Note &&
		(strings.HasPrefix(key, diagnosticKey(isError, place(dir, p), "")) && p.Range.File != nil ||
			key == diagnosticKey(isError, "", p.Summary))
}

func place(dir string, p source.Problem) string {
	if p.Range.File == nil {
		return ""
	}
	path, _ := filepath.Rel(dir, p.Range.File.Path)
	line, _ := p.Range.Position()
	return fmt.Sprintf("%s:%d", filepath.ToSlash(path), line)
}

// asTerraform gives the plan of a stack in the shape of Terraform's.
func asTerraform(p *plan.Plan) *rpcapi.Plan {
	out := &rpcapi.Plan{}
	for _, c := range p.Stack.Components {
		out.Components = append(out.Components, rpcapi.Component{Address: c.Addr.String(), Complete: c.Deferred == ""})
	}
	for _, r := range p.Resources {
		for _, c := range r.Changes {
			out.Resources = append(out.Resources, resourceOf(c, c.Addr.String(), ""))
		}
		for _, d := range r.DeferredChanges {
			out.Resources = append(out.Resources, resourceOf(d.Change, d.Address, d.Reason))
		}
	}
	for _, o := range p.Outputs {
		mark := func(v cty.Value) rpcapi.Value {
			if o.Sensitive && !v.IsNull() {
				v = v.Mark(marks.Sensitive)
			}
			return valueOf(v)
		}
		out.Outputs = append(out.Outputs, rpcapi.Output{
			Name: o.Name, Change: rpcapi.Change{Actions: o.Action.Steps(), Before: mark(o.Before), After: mark(o.After)},
		})
	}
	return out
}

func resourceOf(c *plan.Change, address, deferred string) rpcapi.Resource {
	component, _, _ := c.Addr.Module.Component()
	r := rpcapi.Resource{
		Component: component.String(), Address: within(component, address), Deposed: c.Deposed, Deferred: deferred,
		Change: rpcapi.Change{Actions: c.Action.Steps(), Before: valueOf(c.Before), After: valueOf(c.After)},
		Reason: string(c.Reason), ReplacePaths: c.ReplacePaths,
	}
	if c.MovedFrom != nil {
		from, _, _ := c.MovedFrom.Module.Component()
		r.MovedFrom = objectKey(from.String(), within(from, c.MovedFrom.String()), "")
	}
	if c.Importing != nil {
		r.Importing, r.ImportID = true, c.Importing.ID
	}
	return r
}

func within(component addr.Module, address string) string {
	return strings.TrimPrefix(address, component.String()+".")
}

func valueOf(v cty.Value) rpcapi.Value {
	v, marked := v.UnmarkDeepWithPaths()
	return rpcapi.Value{Value: v, Sensitive: marks.Paths(marked, marks.Sensitive)}
}
