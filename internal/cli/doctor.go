package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/provider/offline"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/view/render"
	"planls/internal/workspace"
	"planls/internal/workspace/trust"
)

var doctorCommand = command{
	name: "doctor", operands: "[DIR]", maxOperands: 1,
	summary: "say what was found, and what is missing",
	about: `Reports the root, its target, its state, how each provider is run and all that is assumed, with the
remedy for each. Like the language server, it runs programs only in a trusted folder.
The exit code is 1 if the plan has an error.`,
	define: func(flags *flag.FlagSet, p Process) action {
		var chosen targetFlags
		chosen.define(flags)
		return func(ctx context.Context, operands []string) error {
			root, err := chosen.resolve(p, operands)
			if err != nil {
				return err
			}
			return doctor(ctx, p, root)
		}
	},
}

func doctor(ctx context.Context, p Process, root workspace.FolderOptions) error {
	list, listErr := trust.Read(vfs.NewDisk(vfs.Options{}), trust.Path(p.Env))
	trustedBy := list.Covering(root.Dir)
	root.Trusted = root.Trusted || trustedBy != ""
	if repository := target.Repository(root.Dir); repository != "" {
		root.Folders = []string{repository}
	} else if vfs.Within(vfs.Real(root.Dir), vfs.Real(p.Dir)) {
		root.Folders = []string{p.Dir}
	}
	folder := workspace.OpenFolder(root)
	defer folder.Close()
	snapshot, err := folder.Plan(ctx)
	if err != nil {
		return err
	}

	var r report
	t := snapshot.Target
	r.add("Root", snapshot.Dir)
	switch {
	case trustedBy != "":
		r.add("Trust", "trusted, as part of "+trustedBy)
	case root.Trusted:
		r.add("Trust", "trusted by the editor")
	default:
		r.add("Trust", "not on your trust list, so no provider is started and no state is fetched")
		if listErr != nil {
			r.remedy(listErr.Error())
		}
		r.remedy("Run `planls trust` in " + snapshot.Untrusted + ", or trust the folder in your editor.")
	}
	if !t.Failed() {
		r.describeTarget(t)
		r.describeState(t, snapshot)
		for _, needed := range folder.Providers() {
			r.describeProvider(t, needed)
		}
	}
	if snapshot.Plan != nil {
		r.add("Plan", render.PlanSummary(snapshot.Plan))
		for _, gap := range snapshot.Plan.Gaps {
			r.add("Assumed", gap.String())
			r.remedy(gap.Remedy)
		}
	}
	if _, err := io.WriteString(p.Stdout, r.String()); err != nil {
		return err
	}
	problems := slices.DeleteFunc(slices.Clone(snapshot.Problems), func(p source.Problem) bool {
		return p.Summary == workspace.SummaryUntrusted || p.Severity == source.Note && strings.Contains(r.String(), p.Summary)
	})
	if err := render.Problems(p.Stderr, snapshot.Dir, problems, p.style(p.Stderr, false)); err != nil {
		return err
	}
	if hasError(problems) {
		return exitFailed
	}
	return nil
}

// A report is findings in two columns.
type report struct{ strings.Builder }

func (r *report) add(topic, finding string) {
	fmt.Fprintf(r, "%-12s %s\n", topic, render.Printable(finding))
}

func (r *report) remedy(text string) {
	if text != "" {
		r.add("", "→ "+text)
	}
}

func (r *report) describeTarget(t *target.Target) {
	r.add("Dialect", t.Dialect.String()+" "+t.Dialect.Version())
	r.add("Target", t.String())
	if t.Absent != "" {
		r.remedy("An editor shows no plan. " + t.Absent)
	}
	if len(t.Environments) > 0 {
		r.add("Environments", strings.Join(t.Environments, ", "))
	}
	for _, v := range t.Vars {
		if v.File != "" {
			r.add("Var file", t.Relative(v.File))
		}
	}
}

func (r *report) describeState(t *target.Target, snapshot *workspace.Snapshot) {
	info := snapshot.State
	switch {
	case t.Stack != nil && info.AsOf.IsZero() && !info.Failed:
		r.add("State", "none given")
	case info.AsOf.IsZero():
		r.add("State", info.Age(time.Now()))
	default:
		r.add("State", fmt.Sprintf("%s; objects: %d", info.Age(time.Now()), info.Objects))
	}
	if !info.Remote && (t.StatePath != "" || t.Stack != nil) {
		return
	}
	command := t.Dialect.Command()
	if len(t.Wrapper) > 0 {
		r.add("CLI", command+", through "+t.Wrapper[0])
	} else if path, err := t.Env.LookPath(command); err == nil {
		r.add("CLI", path)
	} else {
		r.add("CLI", err.Error())
		r.remedy("Install it, or set PATH in an environment's env in " + target.SettingsFile + ".")
	}
}

var modes = map[offline.Mode]string{
	offline.Plain:        "local, and configured as written",
	offline.Connected:    "connected: it has its real configuration on save, and is offline while you type",
	offline.Profiled:     "configured offline by its profile",
	offline.Placeholder:  "configured offline with placeholders; what it cannot plan is assumed",
	offline.Unconfigured: "not configured; what it cannot plan is assumed",
}

func (r *report) describeProvider(t *target.Target, p workspace.ProviderInfo) {
	switch {
	case p.Source == addr.Builtin:
		r.add("Provider", p.Source.Type+": built in")
	case p.Err == nil:
		r.add("Provider", fmt.Sprintf("%s %s: %s", p.Source.Short(), p.Version, modes[p.Mode]))
		if p.Mode < offline.Profiled && t.Stack != nil {
			r.remedy(fmt.Sprintf("If that matters, put `connect = [%q]` in %s.", p.Source.Type, target.SettingsFile))
		} else if p.Mode < offline.Profiled {
			r.remedy(fmt.Sprintf("If that matters, put `connect = [%q]` in %s, or run `planls plan -verify`.", p.Source.Type, target.SettingsFile))
		}
	default:
		r.add("Provider", p.Err.Error())
		r.remedy("Run `" + t.InitCommand() + "`.")
	}
}
