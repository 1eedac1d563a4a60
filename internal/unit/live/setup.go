package live

import (
	"context"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/unit"
	"planls/internal/unit/cliversion"
	"planls/internal/unit/states"
)

// takeNews brings the target, the states and the providers up to date. It does nothing for a keystroke.
func (p *Planner) takeNews(world unit.World) {
	news := world.News
	if news.Has(unit.Reload) {
		p.workspaces.Refresh()
	}
	if p.verifier.takeFresh() {
		news |= unit.Reload // its facts are of a state that may be newer than this one
	}
	listed := p.workspaces.Receive()
	if p.target == nil || listed || news.Has(unit.SetupChanged|unit.Reload) {
		p.retarget(world)
	}
	if p.state.Receive() {
		p.mayRelink = true
		if p.followWriter() {
			p.providers.follow(p.spec, p.target, p.kind)
		}
	}
	if p.links.Receive() { // whose outputs may name further ones
		p.mayRelink = true
	}
	if news.Has(unit.FilesSaved) {
		p.mayConnect, p.mayRelink = true, true
	}
	switch {
	case news.Has(unit.Reload):
		p.state.Fetch(0)
		p.links.Fetch(0)
		p.providers.reconnect()
	case news.Has(unit.Returned) && p.hadChanges && world.Viewer != nil:
		p.state.Fetch(states.StaleAfterWithChanges)
		p.links.Fetch(states.StaleAfter)
	case news.Has(unit.Returned):
		p.state.Fetch(states.StaleAfter)
		p.links.Fetch(states.StaleAfter)
	}
}

// retarget works out the target, its state and its providers anew.
func (p *Planner) retarget(world unit.World) {
	defer p.spec.Setup.Sweep()
	choices := p.spec.Flags.Choices
	choices.Environment, choices.Workspaces, choices.Last = p.spec.ID.Environment, p.workspaces.Names(), p.target
	if choices.Workspaces == nil { // another unit of the folder may have asked
		choices.Workspaces = world.Workspaces
	}
	t := p.kind.Resolve(p.spec, world.Scope, choices)
	trusted := p.spec.Untrusted == ""
	if trusted && (!p.spec.Editor || t.Absent == "") {
		t = cliversion.Confirm(t)
	}
	p.target, p.options, p.stateIDs = t, t.Options(), nil
	for _, path := range t.Offered {
		p.options.Offered = append(p.options.Offered, config.VariablesIn(p.spec.Setup, path)...)
	}
	p.reusable = p.spec.Editor && t.IsReusable(p.spec.Setup, world.Scope)
	if t.Failed() || p.spec.Editor && t.Absent != "" && !p.reusable {
		p.stopFetching()
		return
	}
	if trusted && !p.spec.Flags.AssumeApplied && (t.AwaitsWorkspaces || t.AsksWorkspaces && p.spec.FindsUnits) {
		p.workspaces.Ask(states.RequestFor(p.spec.Setup, t, ""))
	}
	if p.spec.Flags.AssumeApplied || t.Unlocated != "" || t.AwaitsWorkspaces && p.workspaces.Pending() {
		p.state.Forget()
	} else {
		p.state.Follow(p.spec.Setup, t, trusted)
	}
	if p.kind.States != nil {
		p.stateIDs = p.kind.States(t)
	}
	p.links.Retarget(t)
	p.followWriter()
	p.providers.follow(p.spec, p.target, p.kind)
	p.mayConnect, p.mayRelink = true, true
}

// followWriter lets a fetched state tell the release, where nothing better does. It reports whether the target changed.
func (p *Planner) followWriter() bool {
	stored, before := p.state.Good().State, p.target
	if stored == nil || before.Failed() {
		return false
	}
	p.target = before.WithWriter(stored.TerraformVersion)
	p.options.Dialect = p.target.Dialect
	return p.target != before
}

// flags returns what the command line and the environment ask of the plan.
func (p *Planner) flags() unit.Flags {
	flags, more := p.spec.Flags, p.target.Flags
	flags.Targets, flags.Replace = slices.Concat(more.Targets, flags.Targets), slices.Concat(more.Replace, flags.Replace)
	flags.Destroy = flags.Destroy || more.Destroy
	return flags
}

func (p *Planner) stopFetching() {
	p.state.Stop()
	p.links.Follow(nil)
}

// followLinks fetches the states that the saved files name, given the plan that has just been made.
// Its only error is ctx's.
func (p *Planner) followLinks(ctx context.Context, world unit.World, frozen *frozen) error {
	if !p.mayRelink || p.spec.Untrusted != "" || frozen.assumed != nil {
		return nil
	}
	wanted := p.links.Wanted(p.own.evaluator.Asked(), frozen.inputs.State)
	switch {
	case len(wanted) > 0 && !p.spec.Fetch.Admits():
	case !world.Unsaved():
		p.links.Follow(wanted)
	case p.links.Lacks(wanted): // what is new may only have been typed
		saved := newSeries(p.kind)
		if _, err := saved.plan(ctx, frozen, world.Saved, nil); err != nil {
			return err
		}
		p.links.Follow(p.links.Wanted(saved.evaluator.Asked(), frozen.inputs.State))
	}
	p.mayRelink = false
	return nil
}
