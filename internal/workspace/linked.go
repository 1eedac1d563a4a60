package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/sys/bug"
	"planls/internal/sys/sum"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
)

// maxLinkFetches is how many CLIs fetch linked states at once.
const maxLinkFetches = 4

// A linkKeeper holds the outputs of the remote states that a root reads with terraform_remote_state.
// Only its root's goroutine may use it, except that answer is safe while nothing else is called.
type linkKeeper struct {
	// base is what all the fetches have in common.
	base backend.Request
	// links is keyed by the detail of the engine's question.
	links map[string]*link
	// fetched receives the result of each fetch that was not abandoned.
	fetched chan linkResult
	slots   chan struct{}
	running sync.WaitGroup
}

type link struct {
	request backend.Request
	block   addr.Block
	// answer is the last good one, and err says why the last fetch failed.
	answer engine.Answer
	err    error
	tried  time.Time
	// cancel is set while a fetch is under way.
	cancel context.CancelFunc
}

type linkResult struct {
	link   *link
	answer engine.Answer
	err    error
}

// A linkPlace is the arguments of a terraform_remote_state that say which state it reads.
type linkPlace struct {
	Backend, Workspace string
	Config             map[string]any
}

func newLinkKeeper() *linkKeeper {
	return &linkKeeper{links: map[string]*link{}, fetched: make(chan linkResult), slots: make(chan struct{}, maxLinkFetches)}
}

// retarget forgets what was fetched with other credentials.
func (k *linkKeeper) retarget(t *target.Target) {
	if base := (backend.Request{Dir: t.Dir, Dialect: t.Dialect, Env: t.Env, Wrapper: t.Wrapper}); !reflect.DeepEqual(base, k.base) {
		k.follow(nil)
		k.base = base
	}
}

// wanted picks the states that may be fetched from among what a plan asked. Merely opening most
// backends creates the state that is named, so those must be known from stored to have been read.
func (k *linkKeeper) wanted(asked map[engine.Question]addr.Block, stored *state.State) map[string]*link {
	wanted := map[string]*link{}
	for q, block := range asked {
		var place linkPlace
		if q.Topic != engine.RemoteState || json.Unmarshal([]byte(q.Detail), &place) != nil {
			continue
		}
		l := &link{request: k.base, block: block}
		l.request.Workspace = cmp.Or(place.Workspace, backend.DefaultWorkspace)
		l.request.Backend = backend.Choice{Settings: backend.NewSettings(place.Backend, place.Config), Initialised: wasRead(place, stored)}
		if first := wanted[q.Detail]; l.request.Backend.CanOpen() && (first == nil || block.Compare(first.block) < 0) {
			wanted[q.Detail] = l
		}
	}
	return wanted
}

func wasRead(place linkPlace, stored *state.State) bool {
	return slices.ContainsFunc(stored.Objects, func(o *state.Object) bool {
		var read struct {
			Backend, Workspace string
			Config             struct{ Value map[string]any }
		}
		return o.Addr.Resource.Type == "terraform_remote_state" && json.Unmarshal(o.JSON, &read) == nil &&
			read.Backend == place.Backend && read.Workspace == place.Workspace &&
			reflect.DeepEqual(backend.NewSettings("", read.Config.Value), backend.NewSettings("", place.Config))
	})
}

// lacks reports whether following would start a fetch.
func (k *linkKeeper) lacks(wanted map[string]*link) bool {
	for key := range wanted {
		if k.links[key] == nil {
			return true
		}
	}
	return false
}

// follow starts to fetch the states that are new, and forgets those that are no longer wanted.
func (k *linkKeeper) follow(wanted map[string]*link) {
	maps.DeleteFunc(k.links, func(key string, l *link) bool {
		if wanted[key] == nil && l.cancel != nil {
			l.cancel()
		}
		return wanted[key] == nil
	})
	for key, l := range wanted {
		if known := k.links[key]; known != nil {
			known.block = l.block
		} else {
			k.links[key] = l
			k.start(l)
		}
	}
}

// fetch fetches again each state that was last tried at least so long ago.
func (k *linkKeeper) fetch(age time.Duration) {
	for _, l := range k.links {
		if l.cancel == nil && time.Since(l.tried) >= age {
			k.start(l)
		}
	}
}

func (k *linkKeeper) start(l *link) {
	ctx, cancel := context.WithCancel(context.Background())
	l.cancel, l.tried = cancel, time.Now()
	k.running.Go(func() {
		defer cancel()
		select {
		case k.slots <- struct{}{}:
		case <-ctx.Done():
			return
		}
		answer, err := bug.Try(func() (engine.Answer, error) { return pullOutputs(ctx, l.request) })
		<-k.slots
		select {
		case k.fetched <- linkResult{l, answer, err}:
		case <-ctx.Done():
		}
	})
}

func pullOutputs(ctx context.Context, request backend.Request) (engine.Answer, error) {
	text, err := backend.Pull(ctx, request)
	if err != nil {
		return engine.Answer{}, err
	}
	if text == "" {
		return engine.Answer{}, errors.New("there is no such state, so a real plan would fail")
	}
	pulled, err := state.Parse([]byte(text))
	if err != nil {
		return engine.Answer{}, err
	}
	outputs := map[string]cty.Value{}
	for name, output := range pulled.Outputs {
		if outputs[name] = output.Value; output.Sensitive {
			outputs[name] = output.Value.Mark(marks.Sensitive)
		}
	}
	return engine.Answer{Stamp: fmt.Sprintf("%x", sum.Of(text)), Value: cty.ObjectVal(outputs)}, nil
}

// receive takes what came from k.fetched.
func (k *linkKeeper) receive(result linkResult) {
	l := result.link
	if l.cancel, l.err = nil, result.err; l.err == nil {
		l.answer = result.answer
	}
}

func (k *linkKeeper) answer(q engine.Question) engine.Answer {
	if l := k.links[q.Detail]; l != nil {
		return l.answer
	}
	return engine.Answer{}
}

func (k *linkKeeper) fetching() bool {
	for _, l := range k.links {
		if l.cancel != nil {
			return true
		}
	}
	return false
}

// problems gives one message however many fetches failed, since one expired login fails them all.
func (k *linkKeeper) problems(p *plan.Plan) []source.Problem {
	var failed []*link
	for _, l := range k.links {
		if l.err != nil {
			failed = append(failed, l)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	first := slices.MinFunc(failed, func(a, b *link) int { return a.block.Compare(b.block) })
	detail := first.err.Error() + "\nIts outputs are taken from this root's own state, if they are there."
	if first.answer.Stamp != "" {
		detail = first.err.Error() + "\nIts outputs are those that were last fetched."
	}
	if len(failed) > 1 {
		detail += fmt.Sprintf(" %d more could not be fetched either.", len(failed)-1)
	}
	return []source.Problem{{
		Severity: source.Warning, Summary: SummaryFetchFailed, Detail: p.Secrets.Mask(detail), Address: first.block.String(),
		Range: p.Source.Anchor(first.block.Module, first.block.Resource.String()),
	}}
}

// close returns once no fetch has a process or a private folder left.
func (k *linkKeeper) close() {
	k.follow(nil)
	k.running.Wait()
}
