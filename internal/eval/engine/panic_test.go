package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/testing/lab"
)

// A trapped set of providers panics, within the engine's own goroutines, on an input that starts with "trap".
type trapped struct{ provider.Set }

type trappedProvider struct{ provider.Provider }

func (s trapped) Provider(source addr.Provider) (provider.Provider, error) {
	p, err := s.Set.Provider(source)
	return trappedProvider{p}, err
}

func (p trappedProvider) Validate(ctx context.Context, mode addr.Mode, typeName string, config cty.Value) (provider.Diagnostics, error) {
	if input := config.GetAttr("input"); input.IsKnown() && input.Type() == cty.String && strings.HasPrefix(input.AsString(), "trap") {
		panic("cannot handle " + strings.ToUpper(input.AsString()))
	}
	return p.Provider.Validate(ctx, mode, typeName, config)
}

func TestAPanicCostsOneBlock(t *testing.T) {
	t.Parallel()
	const text = `
resource "terraform_data" "struck" {
  count = 20
  input = sensitive("safe-hunter2")
}
resource "terraform_data" "bystander" { input = "old" }`
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": text})
	lab.Run(t, dialect.Terraform, r.dir, "apply", "-auto-approve")
	p := r.planner()
	p.providers = trapped{r.pool}
	r.write(map[string]string{"main.tf": strings.NewReplacer("safe", "trap", "old", "new").Replace(text)})

	result, err := p.try(t.Context())
	lab.Check(t, err)
	shown := r.describe(result, false)
	if len(result.Problems) != 1 || !strings.Contains(shown, "main.tf:2:1: Error: planls failed on terraform_data.struck") {
		t.Fatalf("the plan is\n%s", shown)
	}
	if detail := result.Problems[0].Detail; strings.Contains(detail, "HUNTER2") || !strings.Contains(detail, "trappedProvider.Validate") {
		t.Errorf("the error says: %s", detail)
	}
	if c := result.Counts; c.Update != 1 || c.Delete+c.Replace > 0 {
		t.Errorf("the plan is\n%s", shown)
	}

	r.write(map[string]string{"main.tf": text})
	if got, want := r.describe(p.plan(), true), r.describe(r.planner().plan(), true); got != want {
		t.Errorf("after the panic, the plan is\n%s\nand a fresh one\n%s", got, want)
	}
}
