package cli

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/view/hint"
	"planls/internal/view/render"
	"planls/internal/workspace"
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
		options workspace.PlanOptions
	)
	target.define(flags)
	definePlanOptions(flags, &options)
	noColor := flags.Bool("no-color", false, "print no colour; so does setting NO_COLOR")

	return func(ctx context.Context, operands []string) error {
		address := operands[0]
		_, err := addr.ParseTarget(address)
		if _, notInStack := addr.ParseStackTarget(address); err != nil && notInStack != nil {
			return fmt.Errorf("%q is not the address of a resource, a module or an input: %w", address, err)
		}
		root, err := target.resolve(p, operands[1:])
		if err != nil {
			return err
		}
		root.Trusted, root.Plan = true, options // running the command is consent
		folder := workspace.OpenFolder(root)
		defer folder.Close()
		snapshot, err := folder.Plan(ctx)
		if err != nil {
			return err
		}
		if err := render.Problems(p.Stderr, snapshot.Dir, snapshot.Problems, p.style(p.Stderr, *noColor)); err != nil {
			return err
		}
		if snapshot.Plan == nil {
			return exitFailed
		}
		subject, err := hint.ParseAddress(snapshot.Plan, address)
		if err != nil {
			return fmt.Errorf("%q is not an address in this configuration: %w", address, err)
		}
		failed := hasError(snapshot.Problems)
		var text string
		if found := new(hint.Cache).View(snapshot.Plan).Why(address); found != nil {
			text = found.Text
		} else if text, err = whyNot(snapshot.Plan, subject, failed); err != nil {
			return err
		}
		if _, err := io.WriteString(p.Stdout, text); err != nil || !failed {
			return err
		}
		return exitFailed
	}
}

// whyNot speaks of an address that has no change to explain.
func whyNot(p *plan.Plan, subject addr.Target, failed bool) (string, error) {
	name := subject.Resource.String()
	holder := subject.Module
	if subject.IsModule() {
		holder, name = subject.Module.Parent(), subject.Module.Last().Call()
	}
	_, declared := p.Source.Find(holder, name)
	exists, doubts := false, []string{}
	var blocks []string
	for _, r := range p.Resources {
		blocks = append(blocks, r.Block.String())
		exists = exists || slices.ContainsFunc(r.Changes, func(c *plan.Change) bool { return subject.Contains(c.Addr) })
		if static := (addr.Target{Module: subject.Module.Static(), Resource: subject.Resource}); static.Contains(addr.Instance{Module: r.Block.Module, Resource: r.Block.Resource}) {
			if r.Deferred != "" {
				doubts = append(doubts, "Deferred: "+r.Deferred+".")
			}
			for _, gap := range r.Gaps {
				doubts = append(doubts, "Assumed: "+gap.String()+". "+gap.Remedy)
			}
		}
	}
	var verdict string
	switch {
	case !declared:
		return "", fmt.Errorf("there is no %s in the configuration or in state%s", subject, suggestion("", subject.String(), blocks))
	case strings.HasPrefix(name, "var.") || strings.HasPrefix(name, "local.") || strings.HasPrefix(name, "output."):
		verdict = " has no edit that causes a change."
	case failed || len(doubts) > 0:
		verdict = " has no known change."
	case exists || subject.Resource.Mode != addr.Managed:
		verdict = " does not change."
	default:
		verdict = " has no instance, in the configuration or in state."
	}
	slices.Sort(doubts)
	var text strings.Builder
	for _, line := range slices.Insert(slices.Compact(doubts), 0, subject.String()+verdict) {
		text.WriteString(render.Printable(p.Secrets.Mask(line)) + "\n")
	}
	return text.String(), nil
}
