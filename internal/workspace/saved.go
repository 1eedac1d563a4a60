package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/ingest/pulumiplan"
	"planls/internal/ingest/tfplan"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/provider/pool"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
	"planls/internal/unit/verify"
	"planls/internal/vfs"
)

// A savedPlan is one that the user has laid over a root.
type savedPlan struct {
	name string
	plan *plan.Plan
	// loaded is the configuration over which it was first shown. Only the root's loop touches it.
	loaded *config.Config
}

// LoadPlan shows a saved plan in place of the live one, or with "" goes back to that. A relative path
// starts at the root. It returns once the change is published, and changes nothing if it fails.
func (r *Root) LoadPlan(ctx context.Context, path string) error {
	var (
		shown  *savedPlan
		loaded *preview
	)
	if path != "" {
		snapshot, err := r.Wait(ctx)
		if err != nil {
			return err
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(r.dir, path)
		}
		if snapshot.Pulumi != nil {
			loaded, err = readPreview(r.dir, path)
		} else {
			shown = &savedPlan{name: filepath.Base(path)}
			shown.plan, err = readPlan(ctx, snapshot, path)
		}
		if err != nil {
			return fmt.Errorf("cannot load %s: %w", filepath.Base(path), err)
		}
	}
	r.w.mu.Lock()
	r.saved, r.previews.loaded = shown, loaded
	r.signal(recheckDisk)
	r.w.mu.Unlock()
	_, err := r.Wait(ctx)
	return err
}

func readSaved(path string) ([]byte, error) {
	text, err := vfs.NewDisk(vfs.Options{Limit: stateLimit}).ReadFile(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, failure.Err
	}
	return []byte(text), err
}

// readPlan starts no program in an untrusted folder, where the schemas are then inferred.
func readPlan(ctx context.Context, root *Snapshot, path string) (*plan.Plan, error) {
	data, err := readSaved(path)
	if err != nil {
		return nil, err
	}
	if pulumiplan.Detect(data) {
		return nil, errors.New("it is from Pulumi, and this folder is not a Pulumi project")
	}
	t, trusted := root.Target, root.Untrusted == ""
	if tfplan.IsBinary(data) {
		if !trusted {
			return nil, errors.New("only the CLI can read a binary plan, and planls runs none in a folder that is not trusted")
		}
		if data, err = ShowJSON(ctx, t.Env, root.Dir, t.Wrapper, path, dialect.Terraform, dialect.OpenTofu); err != nil {
			return nil, fmt.Errorf("only the CLI that made a binary plan can read it, in its initialised folder:\n%w", err)
		}
	}
	doc, err := tfplan.Parse(data)
	if err != nil {
		return nil, err
	}
	providers := pool.New(pool.Options{Dir: root.Dir, DataDir: root.DataDir, CacheDir: t.Env.CacheDir(), Trusted: trusted, Dialect: doc.Dialect(), Env: t.Env})
	defer providers.Close()
	return doc.Plan(ctx, doc.Dialect(), providers)
}

// ShowJSON has a binary plan converted by the first of the CLIs that can. Each refuses a plan from
// any other version, so the wrong one cannot succeed. Wrapper is a command to put before the CLI's.
func ShowJSON(ctx context.Context, env environ.Env, dir string, wrapper []string, path string, clis ...dialect.Dialect) ([]byte, error) {
	var failures []error
	env = backend.CLIEnv(env, env.Get("TF_WORKSPACE"))
	for _, d := range clis {
		argv := slices.Concat(wrapper, []string{d.Command(), "show", "-json", "-no-color", path})
		text, err := env.Run(ctx, dir, argv[0], argv[1:]...)
		if err == nil {
			return verify.PlanIn(text, d)
		}
		failures = append(failures, fmt.Errorf("%s: %w", d.Command(), err))
	}
	return nil, errors.Join(failures...)
}

// over returns a snapshot of the saved plan, over the source that the live one was made from. The
// state and the live plan's problems have no bearing on it.
func (s *savedPlan) over(live *Snapshot, p *pipeline) *Snapshot {
	if s.loaded == nil {
		s.loaded = p.config
	}
	shown := *s.plan
	shown.Dir, shown.Source = live.Dir, p.config.Source
	shown.Overlay = &plan.Overlay{Name: s.name, Edits: editsSince(s.loaded, p.config)}
	problems := slices.Concat(shown.Problems, strangers(&shown, s.loaded.Source))
	return &Snapshot{
		Dir: live.Dir, DataDir: live.DataDir, Target: live.Target, Untrusted: live.Untrusted,
		Plan: &shown, Problems: p.place(problems), unplaced: problems, buffers: live.buffers, editorPaths: live.editorPaths,
	}
}

func editsSince(loaded, now *config.Config) []plan.Edit {
	var edits []plan.Edit
	edited, removed := now.EditedSince(loaded)
	for _, d := range edited {
		edits = append(edits, plan.Edit{Name: d.Name, Header: d.Header, Whole: d.Whole})
	}
	for _, d := range removed {
		// What went with its module's call is covered by that call's own edit.
		if i := slices.IndexFunc(d.Modules, func(m addr.Module) bool { return now.Root.Find(m) != nil }); i >= 0 {
			at := now.Source.Anchor(d.Modules[i], d.Name)
			edits = append(edits, plan.Edit{Name: d.Name, Header: at, Whole: at, Removed: true})
		}
	}
	return edits
}

// strangers warns of the changes that no hint can show, since the plan was made from other source.
func strangers(p *plan.Plan, loaded source.Map) []source.Problem {
	const named = 5
	var names []string
	for _, r := range p.Resources {
		if c := r.Counts; c.Create+c.Update+c.Replace+c.Read == 0 {
			continue
		}
		if _, declared := loaded.Find(r.Block.Module, r.Block.Resource.String()); !declared {
			names = append(names, r.Block.String())
		}
	}
	if names == nil {
		return nil
	}
	list := strings.Join(names[:min(len(names), named)], ", ")
	if len(names) > named {
		list += fmt.Sprintf(" and %d more", len(names)-named)
	}
	return []source.Problem{{
		Severity: source.Warning, Summary: "The saved plan changes blocks that are not in this source",
		Detail: "They are " + list + ". It was made from another version or root, or their module is not installed.",
	}}
}
