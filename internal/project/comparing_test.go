package project_test

import (
	"context"
	"path/filepath"
	"sync/atomic"
	"testing"

	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// slowBase is a kind of unit whose own plans are instant, and whose base's wait until they are let through.
type slowBase struct {
	probe
	begun, through chan struct{}
	finished       *atomic.Int32
}

func (k slowBase) NewPlanner(unit.Spec) unit.Planner { return k }

func (k slowBase) Plan(ctx context.Context, world unit.World) (*unit.Result, error) {
	result, err := k.probe.Plan(ctx, world)
	result.Plan = &plan.Plan{}
	result.Try = func(ctx context.Context, _ unit.Trial) (*plan.Plan, error) {
		select {
		case <-k.through:
			k.finished.Add(1)
			return &plan.Plan{}, nil
		case k.begun <- struct{}{}:
			<-ctx.Done()
			return nil, ctx.Err()
		}
	}
	return result, err
}

func TestTheBasesPlanGivesWayToEditsAndOutlastsThem(t *testing.T) {
	dir := folder(t, tree{"main.tf": ""})
	lab.Commit(t, dir)
	path := filepath.Join(dir, "main.tf")
	reads := func(world unit.World) { _, _ = world.Files.ReadFile(path) }
	kind := slowBase{reads, make(chan struct{}), make(chan struct{}), &atomic.Int32{}}
	p := open(t, project.Options{Editor: true})
	buffers := new(vfs.Buffers).With(path, vfs.Buffer{Real: path})
	p.Edit(buffers, path)
	m := p.View(unit.ID{Dir: dir}, kind)
	edit := func(text string) {
		t.Helper()
		p.Edit(buffers.With(path, vfs.Buffer{Real: path, Text: text}), path)
		s, err := m.Wait(t.Context())
		if lab.Check(t, err); s == nil || !s.Unsaved {
			t.Fatalf("the edit %q is not planned", text)
		}
	}
	wantFinished := func(when string, want int32) {
		t.Helper()
		s, err := m.Settle(t.Context())
		if lab.Check(t, err); kind.finished.Load() != want || s.Base.Name != "main" {
			t.Errorf("%s, the base %+v has been planned %d times, want %d", when, s.Base, kind.finished.Load(), want)
		}
	}

	<-kind.begun // this plan of the base ends only if it is cancelled
	close(kind.through)
	edit("a")
	wantFinished("after an interruption", 1)
	for _, text := range []string{"ab", "abc"} {
		edit(text)
	}
	wantFinished("after more edits", 1)
	m.Tell(unit.Reload)
	wantFinished("after a reload", 2)
}
