package pulumi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/unit"
	"planls/internal/unit/saved"
)

var (
	running = unit.Offer{Title: "run pulumi preview", Command: unit.CommandPreview}
	closing = unit.Offer{Title: "close the saved preview", Command: unit.CommandLoadPlan, Arguments: []string{""}}
)

// details implements unit.Details.
type details struct {
	planner *planner
	result  *unit.Result
	// stack is the one that was previewed, else the one that the user picked. It is empty if neither is known.
	stack string
	// started is zero unless the preview that is shown was run here.
	started time.Time
	running bool
}

func (d *details) Caption(now time.Time) unit.Caption {
	c := unit.Caption{
		Label: d.stack, Target: "the selected stack", Ages: !d.started.IsZero(),
		Brief: "no preview", Summary: "No preview yet", Previews: true,
	}
	if loaded := d.planner.loaded; loaded != nil {
		c.Label, c.Target, c.Lens = "saved plan", "saved plan "+loaded.name, closing
		return c
	}
	if d.stack != "" {
		c.Target = "stack " + d.stack
	}
	c.Lens = running
	switch {
	case d.running:
		c.State, c.Activity = "previewing…", "Previewing"
		c.Lens.Title = c.Target + " · " + c.State
	case c.Ages:
		c.State = "previewed " + unit.Span(now.Sub(d.started)) + " ago"
		c.Lens.Title = c.Target + " · " + c.State + " · run again"
	}
	if d.result.Untrusted != "" {
		c.Lens = unit.Offer{}
	}
	return c
}

func (d *details) Offers() []unit.Offer {
	offers := []unit.Offer{running}
	if untrusted := d.result.Untrusted; untrusted != "" {
		// Unlike in Terraform's files, it is no quick fix, or a bulb would light on every line of code.
		offers[0] = unit.Offer{Title: "trust " + untrusted, Command: unit.CommandTrust}
	}
	if d.planner.loaded != nil {
		return append(offers, closing)
	}
	for _, name := range d.result.Environments {
		if name != cmp.Or(d.result.ID.Environment, d.stack) {
			offers = append(offers, unit.Offer{
				Title: "select the stack " + name, Command: unit.CommandSelectEnvironment, Arguments: []string{name},
			})
		}
	}
	return offers
}

func (*details) Examine(time.Time) []unit.Finding { return nil }

func (d *details) Task(command unit.Command) (unit.Task, error) {
	p := d.planner
	switch {
	case !p.spec.Editor: // the result's own problem says what to do
		return func(context.Context, unit.Dialog) (*unit.Outcome, error) {
			return &unit.Outcome{Problems: d.result.Problems, Summary: "Nothing was verified."}, nil
		}, nil
	case command != unit.CommandPreview:
		return nil, errors.New("a Pulumi project has nothing to verify; run a preview")
	case p.spec.Untrusted != "":
		return nil, fmt.Errorf("a preview runs the program, and this folder is not trusted; to allow it, run `planls trust` in %s",
			p.spec.Untrusted)
	}
	return func(ctx context.Context, _ unit.Dialog) (*unit.Outcome, error) {
		return &unit.Outcome{}, p.runner.run(ctx, p.spec)
	}, nil
}

// Load runs nothing, so it needs no trust.
func (d *details) Load(_ context.Context, path string) (unit.Kind, error) {
	text, err := saved.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := pulumiplan.Parse(text)
	if err != nil {
		return nil, err
	}
	in, err := ReadProgram(d.result.ID.Dir)
	if err != nil {
		return nil, err
	}
	return Kind{loaded: &preview{placed: doc.Place(in), name: filepath.Base(path)}}, nil
}
