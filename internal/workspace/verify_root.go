package workspace

import (
	"context"
	"errors"
	"slices"

	"planls/internal/model/source"
	"planls/internal/unit/target"
	"planls/internal/unit/verify"
)

// Verify is Folder.Verify for a root, which goes on planning edits meanwhile. It returns a line for
// the user once a snapshot rests on what was found.
func (r *Root) Verify(ctx context.Context, opts VerifyOptions) (string, error) {
	snapshot, err := r.Wait(ctx)
	if err != nil {
		return "", err
	}
	w := r.w
	w.mu.Lock()
	switch {
	case snapshot.Pulumi != nil:
		err = errors.New("a Pulumi project has nothing to verify; run a preview")
	case snapshot.Untrusted != "":
		err = errUntrustedVerify
	case snapshot.Target.Absent != "":
		err = errors.New("there is no target to verify")
	case r.saved != nil:
		err = errors.New("a saved plan is shown; go back to the live plan to verify that")
	case w.roots[r.dir] != r:
		err = ErrReleased
	case r.verifying:
		err = errors.New("a verify of this root is under way")
	}
	if err != nil {
		w.mu.Unlock()
		return "", err
	}
	root := FolderOptions{Dir: r.dir, Env: w.opts.Env, Choices: target.Choices{Environment: w.environments[r.dir]}, Trusted: true, Folders: w.folders}
	r.verifying = true
	r.signal(0)
	w.loops.Add(1) // so that Close waits for the CLI to end, and for its plan file to go
	w.mu.Unlock()

	summary, err := r.verify(ctx, root, opts)
	if _, refused := errors.AsType[*verify.Refusal](err); err == nil || refused {
		if _, err := r.Settle(ctx); err != nil {
			return "", err
		}
	}
	return summary, err
}

// A delivery is what a verify leaves for a root's loop.
type delivery struct {
	// verified is nil if the CLI refused to plan. refused then holds those of its errors that have a place.
	verified *verified
	refused  []source.Problem
}

// verify works in a Folder of its own, which shares nothing with the loop.
func (r *Root) verify(ctx context.Context, root FolderOptions, opts VerifyOptions) (string, error) {
	var (
		found  *delivery
		chores chore
	)
	defer r.w.loops.Done()
	defer func() {
		r.w.mu.Lock()
		defer r.w.mu.Unlock()
		if r.verifying = false; found != nil {
			r.delivered = found
		}
		r.signal(chores)
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-r.done:
			cancel(ErrReleased)
		case <-ctx.Done():
		}
	}()

	folder := OpenFolder(root)
	defer folder.Close()
	result, err := folder.Verify(ctx, opts)
	if refusal, ok := errors.AsType[*verify.Refusal](err); ok {
		found = &delivery{refused: slices.DeleteFunc(slices.Clone(refusal.Problems), func(p source.Problem) bool {
			return p.Severity != source.Error || p.Range.File == nil || folder.session.state.good == nil
		})}
	}
	if err != nil {
		return "", err
	}
	// The facts are of the state that was fetched just now, which may be newer than the loop's.
	found, chores = &delivery{verified: folder.session.verified}, recheckDisk|refetchState
	return result.Summary, nil
}

func (s *session) deliver(d *delivery) {
	if s.refused = d.refused; d.verified != nil {
		s.verified = d.verified
	}
}
