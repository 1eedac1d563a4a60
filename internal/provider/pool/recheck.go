package pool

import (
	"context"
	"crypto/sha256"
	"maps"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
)

// timeSensitive matches the attributes of objects that a provider may replace as time passes, such as a
// certificate's early_renewal_hours. A false match only costs a call on each Recheck.
var timeSensitive = regexp.MustCompile(`renew|days_remaining|not_after|validity_end|^rotation_rfc3339$|^expir(ation|y|es)`)

// versionsPerObject covers an object's last few edits, the base, and the trials of fixes.
const versionsPerObject = 8

func dependsOnTime(prior cty.Value) bool {
	if prior.IsNull() {
		return false
	}
	for name := range prior.Type().AttributeTypes() {
		if mentionsTime(name) && !prior.GetAttr(name).IsNull() {
			return true
		}
	}
	return false
}

// namesSeen holds the verdict on each attribute's name, which spares each plan a match for every attribute.
// A verdict rests on the name alone and providers have only so many, so none is ever dropped.
var namesSeen sync.Map

func mentionsTime(name string) bool {
	matches, seen := namesSeen.Load(name)
	if !seen {
		matches = timeSensitive.MatchString(name)
		namesSeen.Store(name, matches)
	}
	return matches.(bool)
}

// epochs numbers the spans of time within which a plugin's answers are taken to hold.
var epochs atomic.Int64

// A timedPlan is an answer that may change with time, and the way to ask for it again.
type timedPlan struct {
	key      memo.Key
	runner   *runner
	question question
	answer   provider.PlanResponse
}

// noteTimed remembers a plan of the object whose stored form is prior.
func (c *configured) noteTimed(q question, prior cty.Value, answer provider.PlanResponse) {
	r, err := c.plugin.runner(c.schemas.build, q.files != "")
	if err != nil {
		return
	}
	plan := timedPlan{r.keyOf(q), r, q, answer}
	object := sha256.Sum256([]byte(prior.GoString()))
	p := c.plugin
	p.mu.Lock()
	defer p.mu.Unlock()
	plans := slices.DeleteFunc(p.timed[object], func(other timedPlan) bool { return other.key == plan.key })
	plans = append(plans, plan)
	p.timed[object] = plans[max(0, len(plans)-versionsPerObject):]
}

// Recheck asks again about the objects whose plans depend on the time, such as a certificate that falls
// due for renewal. If it returns true, an answer has changed, and the next plan will have the new one.
//
// It makes no call if there is no such object, and never asks a connected provider.
func (p *Pool) Recheck(ctx context.Context) bool {
	p.mu.Lock()
	plugins := slices.Collect(maps.Values(p.plugins))
	p.mu.Unlock()
	changed := false
	for _, plugin := range plugins {
		if plugin.recheck(ctx) {
			changed = true
		}
	}
	return changed
}

func (p *plugin) recheck(ctx context.Context) bool {
	p.mu.Lock()
	plans := slices.Concat(slices.Collect(maps.Values(p.timed))...)
	closed := p.closed
	p.mu.Unlock()
	if closed || !slices.ContainsFunc(plans, func(plan timedPlan) bool { return plan.outdated(ctx) }) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.timed)
	p.epoch.Store(epochs.Add(1))
	return true
}

// outdated is false if the provider gives no answer now, so that the one it gave stands.
func (t timedPlan) outdated(ctx context.Context) bool {
	reply, err := t.runner.host.Call(ctx, nil, t.question.setup, t.question.Request)
	if err != nil {
		return false
	}
	now, err := reply.Plan(t.answer.Planned.Type())
	return err == nil && (!now.Planned.RawEquals(t.answer.Planned) || len(now.RequiresReplace) != len(t.answer.RequiresReplace))
}

// watchesTime reports whether Recheck is to cover the plans of an object.
func (c *configured) watchesTime(prior cty.Value) bool {
	return c.plugin.profile.Mode != offline.Connected && dependsOnTime(prior)
}
