package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
)

// ErrSuperseded is the error of a preview whose place a newer one has taken.
var ErrSuperseded = errors.New("a newer preview was started")

// A previewRun is one run of the CLI.
type previewRun struct {
	cancel context.CancelCauseFunc
	// done is closed when its processes, and those of the runs before it, have ended.
	done chan struct{}
}

// Preview runs `pulumi preview`, and with it the user's program, in place of any run under way. It
// returns the snapshot that shows the result, which may be a failure. Cancelling keeps the last one.
func (r *Root) Preview(ctx context.Context) (*Snapshot, error) {
	snapshot, err := r.Settle(ctx) // so that trust which has just been withdrawn is noticed
	switch {
	case err != nil:
		return nil, err
	case snapshot.Pulumi == nil:
		return nil, errors.New("this is not a Pulumi project")
	case snapshot.Untrusted != "":
		return nil, fmt.Errorf("a preview runs the program, and this folder is not trusted; to allow it, run `planls trust` in %s", snapshot.Untrusted)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run := &previewRun{cancel, make(chan struct{})}

	w := r.w
	w.mu.Lock()
	if w.roots[r.dir] != r {
		w.mu.Unlock()
		return nil, ErrReleased
	}
	previous, stack := r.previews.running, w.environments[r.dir]
	r.previews.running = run
	r.signal(0)
	w.loops.Add(1) // so that Close waits for the CLI to end
	w.mu.Unlock()

	if err := r.preview(ctx, run, previous, stack); err != nil {
		return nil, err
	}
	return r.Wait(ctx)
}

func (r *Root) preview(ctx context.Context, run, previous *previewRun, stack string) (err error) {
	var result *preview
	defer r.w.loops.Done()
	defer close(run.done)
	defer func() {
		r.w.mu.Lock()
		defer r.w.mu.Unlock()
		if r.previews.running != run {
			err = ErrSuperseded
			return
		}
		if r.previews.running = nil; result != nil {
			r.previews.ran, r.previews.loaded = result, nil
		}
		r.signal(recheckDisk)
	}()
	go func() {
		select {
		case <-r.done:
			run.cancel(ErrReleased)
		case <-ctx.Done():
		}
	}()
	if previous != nil {
		previous.cancel(ErrSuperseded)
		<-previous.done
	}
	result, err = runPreview(ctx, r.w.opts.Env, r.dir, stack)
	return err
}

// runPreview reads the source first, so that what is saved while the program runs counts as an edit.
func runPreview(ctx context.Context, env environ.Env, dir, stack string) (*preview, error) {
	result := &preview{choice: stack, started: time.Now()}
	in, err := ReadProgram(dir)
	if err != nil {
		return nil, err
	}
	// The last two give the order of a replacement, and the components around a resource.
	args := []string{"preview", "--json", "--non-interactive", "--show-replacement-steps", "--show-sames"}
	if stack != "" {
		args = append(args, "--stack="+stack)
	}
	// These would print secrets, or another format.
	env = env.Without(func(name string) bool {
		return name == "PULUMI_OPTION_SHOW_SECRETS" || name == "PULUMI_ENABLE_STREAMING_JSON_PREVIEW"
	}).With(map[string]string{"PULUMI_SKIP_UPDATE_CHECK": "true"})
	var output limitedBuffer
	err = env.Stream(ctx, &output, dir, "pulumi", args...)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	complaint := ""
	if failure, ran := errors.AsType[*environ.Failure](err); ran {
		complaint = strings.TrimSpace(failure.Stderr)
	}
	doc, unread := pulumiplan.Parse(output.data.Bytes())
	switch {
	case output.full:
		result.refusal = source.Problem{Summary: "The preview is over the limit of planls"}
	case unread == nil:
		result.placed = doc.Exited(err == nil, complaint).Place(in)
	case err != nil:
		result.refusal = pulumiplan.Refusal(err.Error(), in)
	default:
		result.refusal = source.Problem{Summary: "Cannot read what pulumi preview printed", Detail: unread.Error()}
	}
	return result, nil
}

// A limitedBuffer refuses more than a saved plan may hold.
type limitedBuffer struct {
	data bytes.Buffer
	full bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.full = b.full || int64(b.data.Len())+int64(len(p)) > stateLimit; b.full {
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(p)
}
