package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"time"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// PulumiInfo describes a root that is a Pulumi project, whose plan is a preview that was run or loaded.
type PulumiInfo struct {
	// Stack is the one that was previewed, else the one that the user picked. It is empty if neither is known.
	Stack string
	// AsOf is when the preview was started. It is zero if it was loaded, or if there is none.
	AsOf    time.Time
	Running bool
}

// previews are those of one root.
type previews struct {
	// loaded is shown in place of ran, if it is set.
	ran, loaded *preview
	// running is the run whose result is awaited, if any.
	running *previewRun
}

// A preview is immutable.
type preview struct {
	// placed is nil if Pulumi printed no preview, and refusal then says why.
	placed  *pulumiplan.Placed
	refusal source.Problem
	// name is that of the file from which it was loaded.
	name string
	// choice is the stack that the user had picked, and started when it was run.
	choice  string
	started time.Time
}

// pulumiTarget stands for a project, whose stacks are its environments. There is nothing to evaluate.
func (s *session) pulumiTarget(choices target.Choices) *target.Target {
	return &target.Target{
		Dir: s.dir, Env: s.env, Environment: choices.Environment, Environments: program.Stacks(s.setup, s.dir),
		Problems: []source.Problem{{
			Summary: "This is a Pulumi project", Detail: "planls does not run its program. Try: pulumi preview --json | planls show -",
		}},
	}
}

// showPreview is plan for a Pulumi project.
func (s *session) showPreview(open *bufferSet) *Snapshot {
	info := &PulumiInfo{Stack: s.target.Environment, Running: s.previews.running != nil}
	snapshot := &Snapshot{Dir: s.dir, Target: s.target, Untrusted: s.untrusted, Pulumi: info}
	shown := s.previews.loaded
	if ran := s.previews.ran; shown == nil && ran != nil && ran.choice == s.target.Environment {
		shown = ran
	}
	overlay := vfs.NewOverlay(s.inputs, open.texts)
	switch {
	case shown == nil:
	case shown.placed == nil:
		path := program.ProjectFile(overlay, s.dir)
		text, _ := overlay.ReadFile(path)
		file := &source.File{Path: path, Text: text}
		snapshot.Problems = []source.Problem{shown.refusal}
		snapshot.Problems[0].Range = source.Range{File: file, End: file.LineEnd(0)}
	default:
		snapshot.Plan = shown.placed.Over(overlay)
		snapshot.Problems, info.Stack, info.AsOf = snapshot.Plan.Problems, cmp.Or(snapshot.Plan.Preview.Stack, shown.choice), shown.started
		if shown.name != "" {
			snapshot.Plan.Overlay = &plan.Overlay{Name: shown.name}
		}
	}
	snapshot.unplaced = snapshot.Problems
	snapshot.buffers, snapshot.editorPaths = open.versions(overlay.Used())
	return snapshot
}

// ReadProgram returns the saved source of the Pulumi project in a folder. It follows no link out of there.
func ReadProgram(dir string) (*program.Program, error) {
	inside := vfs.Real(dir)
	found := program.Read(vfs.NewDisk(vfs.Options{Allow: func(path string) bool { return vfs.Within(path, inside) }}), dir)
	if found == nil {
		return nil, fmt.Errorf("there is no Pulumi.yaml to read in %s", dir)
	}
	return found, nil
}

// readPreview is readPlan for a Pulumi project. It runs nothing, so it needs no trust.
func readPreview(dir, path string) (*preview, error) {
	text, err := readSaved(path)
	if err != nil {
		return nil, err
	}
	doc, err := pulumiplan.Parse(text)
	if err != nil {
		return nil, err
	}
	in, err := ReadProgram(dir)
	if err != nil {
		return nil, err
	}
	return &preview{placed: doc.Place(in), name: filepath.Base(path)}, nil
}
