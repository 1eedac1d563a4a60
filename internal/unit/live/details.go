package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider/offline"
	"planls/internal/provider/pool"
	"planls/internal/unit"
	"planls/internal/unit/saved"
	"planls/internal/unit/target"
)

// details implements unit.Details. Of the planner it uses only what is safe for concurrent use.
type details struct {
	planner *Planner
	target  *target.Target
	result  *unit.Result
	config  *config.Config
	world   unit.World
	// pool is nil if the target has failed.
	pool *pool.Pool
}

func (d *details) Caption(now time.Time) unit.Caption {
	r := d.result
	c := unit.Caption{Label: r.ID.Environment, Target: r.Target, State: stateLabel(r.State, now), Ages: !r.State.AsOf.IsZero()}
	switch {
	case r.State.Fetching:
		c.Activity = "Fetching state"
	case r.State.Verifying:
		c.Activity = "Verifying"
	}
	if r.Plan != nil || r.State.Remote {
		c.Lens = unit.Offer{Title: c.Target + " · " + c.State, Command: unit.CommandReload}
	}
	return c
}

func stateLabel(state unit.StateInfo, now time.Time) string {
	var parts []string
	if !state.AsOf.IsZero() {
		parts = append(parts, "state "+state.Age(now))
	}
	if !state.Verified.IsZero() && !state.Verifying {
		parts = append(parts, "verified "+unit.Span(now.Sub(state.Verified))+" ago")
	}
	switch {
	case state.Verifying:
		parts = append(parts, "verifying…")
	case state.Fetching:
		parts = append(parts, "fetching state…")
	case state.Uninitialised:
		parts = append(parts, "not initialised")
	case state.Failed:
		parts = append(parts, "could not read state")
	case len(parts) == 0:
		return "no state"
	}
	return strings.Join(parts, " · ")
}

func (d *details) Offers() (offers []unit.Offer) {
	r := d.result
	switch {
	case r.Untrusted != "":
		offers = append(offers, unit.Offer{Title: "trust " + r.Untrusted, Command: unit.CommandTrust, Fixes: true})
	case r.State.Failed:
		offers = append(offers, unit.Offer{Title: "try again to read the state", Command: unit.CommandReload, Fixes: true})
	case r.State.Remote:
		offers = append(offers, unit.Offer{Title: "fetch the state again", Command: unit.CommandReload})
	}
	for _, name := range r.Environments {
		if name != r.ID.Environment {
			offers = append(offers, unit.Offer{
				Title: "plan the environment " + name, Command: unit.CommandSelectEnvironment, Arguments: []string{name},
			})
		}
	}
	if _, err := d.Task(unit.CommandVerify); err == nil && r.Plan != nil && !r.State.Failed && !r.State.Verifying {
		offers = append(offers, unit.Offer{Title: "verify with " + d.target.Dialect.Command() + " plan", Command: unit.CommandVerify})
	}
	return offers
}

func (d *details) Task(command unit.Command) (unit.Task, error) {
	p := d.planner
	switch {
	case command != unit.CommandVerify:
		return nil, errors.New("this is not a Pulumi project")
	case p.spec.Untrusted != "":
		return nil, errors.New("verifying runs a program, which needs a trusted folder")
	case p.spec.Editor && d.result.Absent:
		return nil, errors.New("there is no target to verify")
	case d.result.Plan != nil && plan.IfApplied(d.result.Plan.Gaps) != "":
		return nil, errors.New("there is no state to verify")
	case p.kind.Unverifiable != "":
		return nil, errors.New(p.kind.Unverifiable)
	}
	return func(ctx context.Context, dialog unit.Dialog) (*unit.Outcome, error) {
		return p.verify(ctx, d.world, dialog)
	}, nil
}

func (d *details) Load(ctx context.Context, path string) (unit.Kind, error) {
	own, options := newSeries(d.planner.kind), d.target.Options()
	return saved.Read(ctx, path, saved.Source{
		Target: d.target, Trusted: d.result.Untrusted == "", Providers: d.planner.spec.Providers, Place: Place, Live: d,
		Load: func(files source.FS) *config.Config {
			return own.load(Sources{Files: files, Target: d.target}, options).config
		},
	})
}

func (d *details) Examine(now time.Time) []unit.Finding {
	t := d.target
	if t.Failed() {
		return nil
	}
	found := []unit.Finding{{Topic: "Dialect", Text: t.Dialect.String() + " " + t.Dialect.Version()}, {Topic: "Target", Text: t.String()}}
	if t.Release.Origin != "" {
		found[0].Text += ", from " + t.Release.Origin
	}
	if t.Absent != "" {
		found[1].Remedies = []string{"An editor shows no plan. " + t.Absent}
	}
	if len(t.Environments) > 0 {
		found = append(found, unit.Finding{Topic: "Environments", Text: strings.Join(t.Environments, ", ")})
	}
	for _, v := range t.Vars {
		if v.File != "" {
			found = append(found, unit.Finding{Topic: "Var file", Text: t.Relative(v.File)})
		}
	}
	found = append(found, d.examineState(now)...)
	for _, needed := range d.config.Providers() {
		found = append(found, d.examineProvider(needed))
	}
	return found
}

func (d *details) examineState(now time.Time) []unit.Finding {
	t, info, hasBackend := d.target, d.result.State, d.planner.kind.ReadState == nil
	state := unit.Finding{Topic: "State", Text: info.Age(now)}
	switch {
	case !info.AsOf.IsZero():
		state.Text += fmt.Sprintf("; objects: %d", info.Objects)
	case !hasBackend && !info.Failed:
		state.Text = "none given"
	}
	if !info.Remote && (t.StatePath != "" || !hasBackend) {
		return []unit.Finding{state}
	}
	cli := unit.Finding{Topic: "CLI"}
	switch path, err := t.Env.LookPath(t.Dialect.Command()); {
	case len(t.Wrapper) > 0:
		cli.Text = t.Dialect.Command() + ", through " + t.Wrapper[0]
	case err == nil:
		cli.Text = path
	default:
		cli.Text, cli.Remedies = err.Error(), []string{"Install it, or set PATH in an environment's env in " + target.SettingsFile + "."}
	}
	return []unit.Finding{state, cli}
}

var modes = map[offline.Mode]string{
	offline.Plain:        "local, and configured as written",
	offline.Connected:    "connected: it has its real configuration on save, and is offline while you type",
	offline.Profiled:     "configured offline by its profile",
	offline.Placeholder:  "configured offline with placeholders; what it cannot plan is assumed",
	offline.Unconfigured: "not configured; what it cannot plan is assumed",
}

func (d *details) examineProvider(needed addr.Provider) unit.Finding {
	found := unit.Finding{Topic: "Provider"}
	version, mode, err := d.pool.Describe(needed)
	switch {
	case needed == addr.Builtin:
		found.Text = needed.Type + ": built in"
	case err != nil:
		found.Text, found.Remedies = err.Error(), []string{"Run `" + d.target.InitCommand() + "`."}
	default:
		found.Text = fmt.Sprintf("%s %s: %s", needed.Short(), version, modes[mode])
		remedy := fmt.Sprintf("If that matters, put `connect = [%q]` in %s", needed.Type, target.SettingsFile)
		if d.planner.kind.Unverifiable == "" {
			remedy += ", or run `planls plan -verify`"
		}
		if mode < offline.Profiled {
			found.Remedies = []string{remedy + "."}
		}
	}
	return found
}
