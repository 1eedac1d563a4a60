package live

import (
	"context"

	"planls/internal/unit"
)

// followTime asks again for the answers that depend on the time, if the news is that some has passed.
// News comes only once, so what an edit cuts short is left for the next plan.
func (p *providers) followTime(ctx context.Context, news unit.News) {
	p.aged = p.aged || news.Has(unit.Returned|unit.Reload|unit.TimePassed)
	if p.aged && p.pool != nil {
		p.pool.Recheck(ctx) // the engine notices a new answer by itself
		p.aged = ctx.Err() != nil
	}
}
