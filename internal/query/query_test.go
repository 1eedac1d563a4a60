package query

import (
	"testing"

	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
)

func TestARequestThatOutlastsItsUnitLeavesNothingInTheCache(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": `resource "terraform_data" "a" {}`}))
	var cache Cache
	p := project.New(project.Options{Env: lab.Env(t), Released: cache.Forget})
	member := p.View(unit.ID{Dir: dir}, nil)
	snapshot, err := member.Settle(t.Context())
	lab.Check(t, err)
	q := cache.Of(member.Around(snapshot, false), "")
	p.Close()
	if len(q.Tree()) != 1 || len(cache.hints) > 0 {
		t.Errorf("the tree is %v, and the cache has %d units", q.Tree(), len(cache.hints))
	}
}
