// Package pulumi is the kind of unit that is one stack of a Pulumi project. planls does not evaluate a
// program, so the plan is a preview that the user has run or loaded, laid over the source.
package pulumi

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// Kind implements unit.FolderKind.
type Kind struct {
	// loaded, if set, is shown in place of any preview that is run.
	loaded *preview
}

// Name implements unit.Kind.
func (Kind) Name() string { return "pulumi" }

// IsSource implements unit.FolderKind. No edit of a program changes its preview.
func (Kind) IsSource(string) bool { return false }

// Claims implements unit.FolderKind.
func (Kind) Claims(files source.FS, dir string) bool { return program.ProjectFile(files, dir) != "" }

// Home implements unit.FolderKind. It is the nearest project at or above the file.
func (k Kind) Home(site unit.Site, name string) string {
	if !program.IsSource(name) {
		return ""
	}
	if at := slices.IndexFunc(site.Scope, func(dir string) bool { return k.Claims(site.Files, dir) }); at >= 0 {
		return site.Scope[at]
	}
	return ""
}

// Survey implements unit.FolderKind.
func (Kind) Survey(unit.Site) unit.Folder { return unit.Folder{Role: unit.Stateful, Opaque: true} }

// Discover implements unit.FolderKind.
func (Kind) Discover(site unit.Site) (all []unit.Found) {
	for _, name := range program.Stacks(site.Files, site.Dir) {
		all = append(all, unit.Found{ID: unit.ID{Dir: site.Dir, Environment: name}})
	}
	if all == nil {
		all = []unit.Found{{ID: unit.ID{Dir: site.Dir}, Automatic: true}}
	}
	return all
}

// NewPlanner implements unit.Kind.
func (k Kind) NewPlanner(spec unit.Spec) unit.Planner {
	return &planner{spec: spec, loaded: k.loaded, runner: &runner{}}
}

// A preview is immutable.
type preview struct {
	// placed is nil if Pulumi printed no preview, and refusal then says why.
	placed  *pulumiplan.Placed
	refusal source.Problem
	// name is that of the file from which it was loaded. Otherwise started says when it was run.
	name    string
	started time.Time
}

type planner struct {
	spec   unit.Spec
	loaded *preview
	runner *runner
}

func (*planner) Shrink() {}
func (*planner) Close()  {}

func (p *planner) Plan(_ context.Context, world unit.World) (*unit.Result, error) {
	id := p.spec.ID
	result := &unit.Result{ID: id, Environments: program.Stacks(p.spec.Setup, id.Dir), Untrusted: p.spec.Untrusted}
	ran, running := p.runner.status()
	about := &details{planner: p, result: result, stack: id.Environment, running: running}
	switch shown := cmp.Or(p.loaded, ran); {
	case !p.spec.Editor:
		detail := "planls does not run its program. Try: pulumi preview --json | planls show -"
		result.Problems = []source.Problem{{Summary: "This is a Pulumi project", Detail: detail}}
	case shown == nil:
	case shown.placed == nil:
		path := program.ProjectFile(world.Files, id.Dir)
		text, _ := world.Files.ReadFile(path)
		file := &source.File{Path: path, Text: text}
		result.Problems = []source.Problem{shown.refusal}
		result.Problems[0].Range = source.Range{File: file, End: file.LineEnd(0)}
	default:
		result.Plan = shown.placed.Over(world.Files)
		if shown.name != "" {
			result.Plan.Overlay = &plan.Overlay{Name: shown.name}
		}
		result.Problems = result.Plan.Problems
		about.stack, about.started = cmp.Or(result.Plan.Preview.Stack, id.Environment), shown.started
	}
	result.Printed, result.Details = result.Problems, about
	if p.spec.Editor {
		result.Target = about.Caption(time.Time{}).Target
	}
	return result, nil
}

// ReadProgram returns the saved source of the project in a folder. It follows no link out of there.
func ReadProgram(dir string) (*program.Program, error) {
	inside := vfs.Real(dir)
	found := program.Read(vfs.NewDisk(vfs.Options{Allow: func(path string) bool { return source.Within(path, inside) }}), dir)
	if found == nil {
		return nil, fmt.Errorf("there is no Pulumi.yaml to read in %s", dir)
	}
	return found, nil
}
