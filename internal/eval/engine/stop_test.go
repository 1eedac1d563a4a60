package engine_test

import (
	"context"
	"testing"
	"time"

	"planls/internal/model/dialect"
)

// Whenever the cancellations come, none may leave its mark on the plan that ends.
func TestAStoppedLoopIsNotRemembered(t *testing.T) {
	t.Parallel()
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": `
		locals { some = range(200) }
		resource "terraform_data" "a" {
			count = 8
			input = [count.index, length([for a in local.some : [for b in local.some : a]])]
		}`})
	p := r.planner()
	for patience := time.Millisecond; ; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		result, err := p.try(ctx)
		if cancel(); err != nil {
			continue
		}
		if len(result.Problems) > 0 || result.Counts.Create != 8 {
			t.Errorf("the plan is\n%s", r.describe(result, false))
		}
		return
	}
}
