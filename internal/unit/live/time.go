package live

import (
	"context"

	"planls/internal/unit"
)

// followTime asks again for the answers that depend on the time, if the news is that some has passed.
// News comes only once, so what an edit cuts short is left for the next plan.
func (p *Planner) followTime(ctx context.Context, news unit.News) {
	hasPassed := news.Has(unit.Returned | unit.Reload | unit.TimePassed)
	if hasPassed || p.planTime.IsZero() {
		p.planTime = p.spec.Now()
	}
	p.providers.aged = p.providers.aged || hasPassed
	if p.providers.aged && p.providers.pool != nil {
		p.providers.pool.Recheck(ctx) // the engine notices a new answer by itself
		p.providers.aged = ctx.Err() != nil
	}
}
