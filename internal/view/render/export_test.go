package render

import "planls/internal/model/plan"

// Summary is PlanSummary for a tally alone.
func Summary(c plan.Counts, health Health) string { return summarize(c, health, 0, 0) }
