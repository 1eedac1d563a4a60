package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// usersOfTable reads a long map in each of the ways that have a shortcut.
const usersOfTable = `
variable "unset" { type = string }
resource "terraform_data" "base" { input = local.base }
resource "terraform_data" "main" {
  for_each = local.table
  input    = [each.value.size, local.shared]
}
resource "terraform_data" "peer" {
  for_each = terraform_data.main
  input    = [each.value.input, local.table[each.key].note]
}
resource "terraform_data" "counted" {
  count = length(local.table)
  input = element([for r in terraform_data.main : r.input], count.index + 1)
}
`

// A table is the text of a long map, a row to a string.
type table struct {
	rows         []string
	shared, base int
}

func row(key int, size string) string {
	return fmt.Sprintf("    k%02d = { size = %s, note = %q }\n", key, size, strings.Repeat("n", 100))
}

func newTable() *table {
	t := &table{}
	for i := range 40 {
		t.rows = append(t.rows, row(2*i, "1"))
	}
	return t
}

// text wraps the map in the given brackets. Parentheses make it an ordinary expression.
func (t *table) text(open, end string) string {
	return fmt.Sprintf("locals {\n  shared = %d\n  base = %d\n  table = %s\n%s  %s\n}\n%s", t.shared, t.base, open, strings.Join(t.rows, ""), end, usersOfTable)
}

func TestEditOfOneRowEvaluatesItAndItsInstances(t *testing.T) {
	t.Parallel()
	e := newEditor(t, newTable().text("{", "}"), nil)
	e.plan()
	_, got := e.replace(`k10 = { size = 1, note = "n`, `k10 = { size = 1, note = "edited`)
	e.expect("a note", got, []string{`local.table["k10"]`, `terraform_data.peer["k10"]`}, nil)
}

func TestATableIsPlannedAsAnyOtherMap(t *testing.T) {
	t.Parallel()
	random, current := rand.New(rand.NewPCG(1, 2)), newTable()
	r := newRoot(t, dialect.Terraform, map[string]string{"main.tf": current.text("{", "}")})
	r.baseline = config.NewBaseline(new(config.Loader), lab.Snapshot(t, t.TempDir()), r.options()) // so both spellings count as edited
	lab.Run(t, r.dialect, r.dir, "apply", "-auto-approve", "-var=unset=x")
	incremental := r.planner()
	sizes := []string{"1", "2", "null", "sensitive(3)", "local.base", "terraform_data.base.output", "var.unset", `upper("a")`}
	for step := range 40 {
		switch i := random.IntN(len(current.rows)); random.IntN(8) {
		case 0:
			current.rows = slices.Delete(current.rows, i, i+1)
		case 1:
			current.rows = slices.Insert(current.rows, i, row(random.IntN(80), "1"))
		case 2:
			current.shared++
		case 3:
			current.base = random.IntN(2)
		default:
			key, _, _ := strings.Cut(current.rows[i], "{")
			_, value, _ := strings.Cut(row(0, sizes[random.IntN(len(sizes))]), "{")
			current.rows[i] = key + "{" + value
		}
		if random.IntN(3) == 0 { // a slip on the way, and a plan cut short
			slip := []string{`size = "`, "size = local.absent, x", `size = 1 + "a", x`}[random.IntN(3)]
			r.write(map[string]string{"main.tf": strings.Replace(current.text("{", "}"), "size", slip, 1)})
			incremental.plan()
			r.write(map[string]string{"main.tf": current.text("{", "}")})
			f := newFuse(t.Context(), random.IntN(60))
			_, _ = incremental.try(f)
			f.cancel()
		}
		r.write(map[string]string{"main.tf": current.text("({", "})")})
		want := r.describe(r.planner().plan(), true)
		r.write(map[string]string{"main.tf": current.text("{", "}")})
		if diff := cmp.Diff(want, r.describe(incremental.plan(), true)); diff != "" {
			t.Fatalf("step %d (-fresh and whole +incremental by rows):\n%s", step, diff)
		}
	}
}
