package workspace

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"planls/internal/eval/config"
	"planls/internal/eval/engine"
	"planls/internal/eval/stacks"
	"planls/internal/explain/cause"
	"planls/internal/explain/fix"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/vfs"
)

// trialIdleTime is how long the engine that tries fixes keeps its memory after its last use.
const trialIdleTime = time.Minute

// An explainer gives a session's snapshots their causes and fixes. Those work only when asked, on
// the goroutine that asks, so they get nothing that a later plan changes.
type explainer struct {
	tracer cause.Tracer
	trials *trials
}

func (s *session) explain(snapshot *Snapshot, open *bufferSet) {
	e, p := &s.explainer, &s.pipeline
	in := fix.Inputs{Config: p.config}
	if snapshot.Plan != nil {
		loader, options := p.loader.Fork(), p.options
		if e.trials == nil {
			e.trials = newTrials()
		}
		inputs, disk, trials := p.inputs, s.inputs, e.trials
		inputs.Outside = s.frozenAnswers()
		values, prior := p.planner.record(inputs.State)
		in.Plan, in.Values = snapshot.Plan, values
		in.Plan.Causes = e.tracer.Trace(cause.Inputs{
			Plan: in.Plan, Config: in.Config, Files: inputs.Files, State: prior, Values: in.Values, Baseline: inputs.Baseline,
		})
		in.Try = func(ctx context.Context, texts map[string]string) (*plan.Plan, error) {
			return trials.plan(ctx, inputs, loader.Fork(), options, overlaid(disk, open, texts))
		}
	}
	snapshot.Fixer = fix.New(in)
}

// frozenAnswers returns answer as it is now, for use on other goroutines.
func (s *session) frozenAnswers() func(engine.Question) engine.Answer {
	frozen := &session{target: s.target, verified: s.verified, verifiedHolds: s.verifiedHolds, links: &linkKeeper{links: map[string]*link{}}}
	for detail, l := range s.links.links {
		frozen.links.links[detail] = &link{answer: l.answer}
	}
	return frozen.answer
}

// overlaid returns the files with some texts, by their paths in the plan, over the buffers.
func overlaid(disk *vfs.Disk, open *bufferSet, texts map[string]string) source.FS {
	buffers := make(map[string]string, len(open.texts)+len(texts))
	maps.Copy(buffers, open.texts)
	for path, text := range texts {
		buffers[vfs.Real(path)] = text
	}
	return vfs.NewOverlay(disk, buffers)
}

// trials plans edits that the user has not made. It has an engine of its own, so that it neither holds
// up a keystroke nor leaves a last good result behind, and shares the providers with their caches.
type trials struct {
	// free holds the engine while no trial runs.
	free chan *planner
	idle *time.Timer
}

func newTrials() *trials {
	t := &trials{free: make(chan *planner, 1)}
	t.free <- new(planner)
	t.idle = time.AfterFunc(trialIdleTime, func() {
		<-t.free
		t.free <- new(planner)
	})
	t.idle.Stop()
	return t
}

func (t *trials) plan(ctx context.Context, in stacks.Inputs, loader *config.Loader, options config.Options, view source.FS) (*plan.Plan, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case e := <-t.free:
		next := new(planner) // in place of one that a panic has left half done
		defer func() {
			t.free <- next
			t.idle.Reset(trialIdleTime)
		}()
		in.Config, in.Files = loader.Load(view, options), view
		result, err := e.plan(ctx, in)
		next = e
		return result, err
	}
}

func (b *baseline) currentHead() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.head
}

// A baselineFS is the files as they were before the user's edits. What no plan has read is as on disk.
type baselineFS struct {
	*vfs.Disk
	baseline *baseline
	dataDir  string
}

func (b baselineFS) ReadFile(path string) (string, error) {
	if vfs.Within(path, b.dataDir) { // git has none of those, and asking costs a process for each
		if seen, ok := b.baseline.firstSeen.Load(path); ok {
			text, _ := seen.(string)
			return text, nil
		}
	} else if text, ok := b.baseline.text(path); ok {
		return text, nil
	}
	return b.Disk.ReadFile(path)
}

// ReadDir also lists the files that have been deleted since HEAD, or since a plan read them.
func (b baselineFS) ReadDir(dir string) ([]source.Entry, error) {
	entries, err := b.Disk.ReadDir(dir)
	add := func(name string) {
		at, found := slices.BinarySearchFunc(entries, name, func(e source.Entry, name string) int { return strings.Compare(e.Name, name) })
		if err = nil; !found {
			entries = slices.Insert(slices.Clip(entries), at, source.Entry{Name: name, Kind: source.Regular})
		}
	}
	for key := range b.baseline.firstSeen.Range {
		if path, _ := key.(string); filepath.Dir(path) == dir {
			add(filepath.Base(path))
		}
	}
	if !vfs.Within(dir, b.dataDir) {
		for _, name := range b.baseline.committedIn(dir) {
			add(name)
		}
	}
	return entries, err
}
