package pulumi

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"planls/internal/ingest/pulumiplan"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit"
)

// A runner runs the previews of one stack, each in place of any that is under way. It is safe for concurrent use.
type runner struct {
	mu sync.Mutex
	// last is the last to finish, and running the one whose result is awaited. Either may be nil.
	last    *preview
	running *run
}

// A run is one run of the CLI.
type run struct {
	cancel context.CancelCauseFunc
	// done is closed when its processes, and those of the runs before it, have ended.
	done chan struct{}
}

func (r *runner) status() (last *preview, running bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last, r.running != nil
}

// run runs `pulumi preview`, and with it the user's program. What it keeps may be a failure. Cancelling keeps the last result.
func (r *runner) run(ctx context.Context, spec unit.Spec) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	own := &run{cancel, make(chan struct{})}
	defer close(own.done)
	r.mu.Lock()
	previous := r.running
	r.running = own
	r.mu.Unlock()
	spec.Wake()
	defer spec.Wake()

	if previous != nil {
		previous.cancel(unit.ErrSuperseded)
		<-previous.done
	}
	result, err := runPreview(ctx, spec.Env, spec.ID.Dir, spec.ID.Environment)

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.running != own {
		return unit.ErrSuperseded
	}
	r.running = nil
	if err == nil {
		r.last = result
	}
	return err
}

// runPreview reads the source first, so that what is saved while the program runs counts as an edit.
func runPreview(ctx context.Context, env environ.Env, dir, stack string) (*preview, error) {
	result := &preview{started: time.Now()}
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
	b.full = b.full || int64(b.data.Len())+int64(len(p)) > unit.StateLimit
	if b.full {
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(p)
}
