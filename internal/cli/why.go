package cli

import (
	"context"
	"errors"
	"flag"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/unit"
	"planls/internal/view/render"
)

var whyCommand = command{
	name: "why", operands: "ADDRESS [DIR]", minOperands: 1, maxOperands: 2,
	summary: "say why a resource changes",
	about: `Prints the chain of causes of each change at ADDRESS, which is a resource, one of its instances or a
module, with file:line at each step. Given an edited input such as local.cidr, it prints what that changes.
It plans as "planls plan" does. The exit code is 0, or 1 on an error.`,
	define: defineWhy,
}

func defineWhy(flags *flag.FlagSet, p Process) action {
	var (
		target  targetFlags
		options unit.Flags
		base    string
	)
	defineBase(flags, &base)
	target.define(flags)
	definePlanOptions(flags, &options)
	asJSON := flags.Bool("json", false, "print as JSON, with the causes and effects as graphs")
	var noColor bool
	defineNoColor(flags, &noColor)

	return func(ctx context.Context, operands []string) error {
		address := operands[0]
		if err := query.CheckAddress(address); err != nil {
			return err
		}
		if err := checkPlanOptions(options); err != nil {
			return err
		}
		id, choices, err := target.resolve(p, operands[1:])
		if err != nil {
			return err
		}
		if options.AssumeApplied && choices.State != "" {
			return errors.New("-assume-applied reads no state, so it cannot be used with -state")
		}
		options.Choices = choices
		planned, err := p.openWithBase(project.Options{Flags: options, Base: base}, id.Dir)
		if err != nil {
			return err
		}
		defer planned.Close()
		member := planned.View(id, nil)
		snapshot, err := member.Settle(ctx)
		if err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, id.Dir, snapshot.Problems, p.style(p.Stderr, noColor)); err != nil {
			return err
		}
		if snapshot.Plan == nil {
			return exitFailed
		}
		group := member.Around(snapshot, false)
		if base != "" {
			group, err = query.WithPending(ctx, planned, member, query.Scope{Dir: id.Dir, WorkingDir: p.Dir})
			if err != nil {
				return err
			}
		}
		q := new(query.Cache).Of(group, "")
		explain := q.ExplainAsText
		if *asJSON {
			explain = q.ExplainAsJSON
		}
		if err := explain(p.Stdout, address); err != nil {
			return err
		}
		if source.HasErrors(snapshot.Problems) {
			return exitFailed
		}
		return nil
	}
}
