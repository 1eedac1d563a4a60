// Package saved is the kind of unit that is a plan which a real CLI saved, laid over a root's source.
package saved

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider/pool"
	"planls/internal/unit"
	"planls/internal/unit/target"
)

const backToLive = "back to the live plan"

// A Source is the live unit that a saved plan is shown over.
type Source struct {
	Target    *target.Target
	Trusted   bool
	Providers *pool.Shared
	// Load returns the unit's configuration as some files have it. Calls never overlap.
	Load func(source.FS) *config.Config
	// Place gives a range to each problem that has none.
	Place func(*config.Config, []source.Problem) []source.Problem
	// Live is what that unit said of itself when the plan was loaded.
	Live unit.Details
}

// A kind has one unit, which is one file's plan.
type kind struct {
	name string
	plan *plan.Plan
	over Source
}

func (*kind) Name() string { return "saved" }

func (k *kind) NewPlanner(spec unit.Spec) unit.Planner { return &planner{kind: k, spec: spec} }

type planner struct {
	kind *kind
	spec unit.Spec
	// loaded is the configuration over which the plan was first shown.
	loaded *config.Config
}

func (*planner) Shrink() {}
func (*planner) Close()  {}

// Plan only follows the source. The state and the live plan's problems have no bearing on a saved one.
func (p *planner) Plan(_ context.Context, world unit.World) (*unit.Result, error) {
	k, t := p.kind, p.kind.over.Target
	now := k.over.Load(world.Files)
	if p.loaded == nil {
		p.loaded = now
	}
	shown := *k.plan
	shown.Dir, shown.Source = t.Dir, now.Source
	shown.Overlay = &plan.Overlay{Name: k.name, Edits: editsSince(p.loaded, now)}
	problems := slices.Concat(shown.Problems, undeclared(&shown, p.loaded.Source))
	return &unit.Result{
		ID: unit.ID{Dir: t.Dir, Environment: t.Environment}, Environments: t.Environments, DataDir: t.DataDir,
		Target: "saved plan " + k.name, Untrusted: p.spec.Untrusted,
		Plan: &shown, Problems: k.over.Place(now, problems), Printed: problems, Details: details{k.over.Live, k.name, p.spec.Untrusted},
		NoRename: "a saved plan is shown; go back to the live plan to rename",
	}, nil
}

// details leaves loading and examining to the live unit.
type details struct {
	unit.Details
	name, untrusted string
}

var closing = unit.Offer{Title: backToLive, Command: unit.CommandLoadPlan, Arguments: []string{""}}

// Caption names no environment, since the plan may be of any.
func (d details) Caption(time.Time) unit.Caption {
	return unit.Caption{Label: "saved plan", Target: "saved plan " + d.name, Lens: closing}
}

func (d details) Offers() []unit.Offer {
	if d.untrusted != "" {
		return []unit.Offer{{Title: "trust " + d.untrusted, Command: unit.CommandTrust, Fixes: true}, closing}
	}
	return []unit.Offer{closing}
}

func (d details) Task(command unit.Command) (unit.Task, error) {
	if _, err := d.Details.Task(command); err != nil {
		return nil, err
	}
	return nil, errors.New("a saved plan is shown; go back to the live plan to verify that")
}

func editsSince(loaded, now *config.Config) []plan.Edit {
	var edits []plan.Edit
	edited, removed := now.EditedSince(loaded)
	for _, d := range edited {
		edits = append(edits, plan.Edit{Name: d.Name, Header: d.Header, Whole: d.Whole})
	}
	for _, d := range removed {
		// What went with its module's call is covered by that call's own edit.
		if i := slices.IndexFunc(d.Modules, func(m addr.Module) bool { return now.Root.Find(m) != nil }); i >= 0 {
			at := now.Source.Anchor(d.Modules[i], d.Name)
			edits = append(edits, plan.Edit{Name: d.Name, Header: at, Whole: at, Removed: true})
		}
	}
	return edits
}

// undeclared warns of the changes that no hint can show, since the plan was made from other source.
func undeclared(p *plan.Plan, loaded source.Map) []source.Problem {
	const named = 5
	var names []string
	for _, r := range p.Resources {
		if c := r.Counts; c.Create+c.Update+c.Replace+c.Read == 0 {
			continue
		}
		if _, declared := loaded.Find(r.Block.Module, r.Block.Resource.String()); !declared {
			names = append(names, r.Block.String())
		}
	}
	if names == nil {
		return nil
	}
	list := strings.Join(names[:min(len(names), named)], ", ")
	if len(names) > named {
		list += fmt.Sprintf(" and %d more", len(names)-named)
	}
	return []source.Problem{{
		Severity: source.Warning, Summary: "The saved plan changes blocks that are not in this source",
		Detail: "They are " + list + ". It was made from another version or root, or their module is not installed.",
	}}
}
