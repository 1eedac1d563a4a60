package query

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// Why explains the changes that an address covers, or with "" all of them. It returns nil if there is nothing to say.
func (q *Query) Why(address string) *hint.Explanation { return q.hints().Why(address) }

// WhyAt is Why for what stands at an offset in File.
func (q *Query) WhyAt(offset int) *hint.Explanation { return q.hints().WhyAt(offset) }

// CheckAddress says why a text cannot be an address in any plan, if it cannot.
func CheckAddress(address string) error {
	if err := hint.CheckAddress(address); err != nil {
		return fmt.Errorf("%q is not the address of a resource, a module or an input: %w", address, err)
	}
	return nil
}

// Explain is Why in words, which also says so if nothing changes there. The unit in view must have a plan.
func (q *Query) Explain(address string) (string, error) {
	u := q.first()
	subject, err := hint.ParseAddress(u.Plan, address)
	if err != nil {
		return "", fmt.Errorf("%q is not an address in this configuration: %w", address, err)
	}
	if found := q.Why(address); found != nil {
		return found.Text, nil
	}
	return whyNot(u.Plan, subject, source.HasErrors(u.Problems))
}

// ExplainAsText writes what Explain says.
func (q *Query) ExplainAsText(w io.Writer, address string) error {
	text, err := q.Explain(address)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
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
		static := addr.Target{Module: subject.Module.Static(), Resource: subject.Resource}
		if static.Contains(addr.Instance{Module: r.Block.Module, Resource: r.Block.Resource}) {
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
		return "", fmt.Errorf("there is no %s in the configuration or in state%s", subject, render.Suggestion("", subject.String(), blocks))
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
