package states

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/engine"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/sys/sum"
	"planls/internal/unit"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
)

// Links holds the outputs of the remote states that a unit reads with terraform_remote_state.
type Links struct {
	fetcher *Fetcher
	// base is what all the fetches have in common.
	base  backend.Request
	links Wanted
}

// Wanted is some linked states, by the detail of the engine's question.
type Wanted map[string]*link

type link struct {
	request backend.Request
	block   addr.Block
	// answer is the last good one, and err says why the last fetch failed.
	answer engine.Answer
	err    error
	tried  time.Time
	// pending is the fetch under way, or nil.
	pending *Fetch[engine.Answer]
}

// A linkPlace is the arguments of a terraform_remote_state that say which state it reads.
type linkPlace struct {
	Backend, Workspace string
	Config             map[string]any
}

// NewLinks returns links to no state.
func NewLinks(fetcher *Fetcher) *Links { return &Links{fetcher: fetcher, links: Wanted{}} }

// Retarget forgets what was fetched with other credentials.
func (ls *Links) Retarget(t *target.Target) {
	if base := (backend.Request{Dir: t.WorkDir, Dialect: t.Dialect, Env: t.Env, Wrapper: t.Wrapper}); !reflect.DeepEqual(base, ls.base) {
		ls.Follow(nil)
		ls.base = base
	}
}

// Wanted picks the states that may be fetched from among what a plan asked. Merely opening most
// backends creates the state that is named, so those must be known from stored to have been read.
func (ls *Links) Wanted(asked map[engine.Question]addr.Block, stored *state.State) Wanted {
	wanted := Wanted{}
	for q, block := range asked {
		var place linkPlace
		if q.Topic != engine.RemoteState || json.Unmarshal([]byte(q.Detail), &place) != nil {
			continue
		}
		l := &link{request: ls.base, block: block}
		l.request.Workspace = cmp.Or(place.Workspace, backend.DefaultWorkspace)
		l.request.Backend.Settings = backend.NewSettings(place.Backend, place.Config)
		l.request.Backend.Initialised = wasRead(place, stored)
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

// Lacks reports whether following would start a fetch.
func (ls *Links) Lacks(wanted Wanted) bool {
	for key := range wanted {
		if ls.links[key] == nil {
			return true
		}
	}
	return false
}

// Follow starts to fetch the states that are new, and forgets those that are no longer wanted.
func (ls *Links) Follow(wanted Wanted) {
	maps.DeleteFunc(ls.links, func(key string, l *link) bool {
		if wanted[key] == nil && l.pending != nil {
			l.pending.Cancel()
		}
		return wanted[key] == nil
	})
	for key, l := range wanted {
		if known := ls.links[key]; known != nil {
			known.block = l.block
		} else {
			ls.links[key] = l
			ls.start(l)
		}
	}
}

// Fetch fetches again each state that was last tried at least so long ago.
func (ls *Links) Fetch(age time.Duration) {
	for _, l := range ls.links {
		if l.pending == nil && ls.fetcher.since(l.tried) >= age {
			ls.start(l)
		}
	}
}

func (ls *Links) start(l *link) {
	l.tried = ls.fetcher.Now()
	l.pending = Start(ls.fetcher, func(ctx context.Context) (engine.Answer, error) { return pullOutputs(ctx, l.request) })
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
		outputs[name] = output.Marked()
	}
	return engine.Answer{Stamp: fmt.Sprintf("%x", sum.Of(text)), Value: cty.ObjectVal(outputs)}, nil
}

// Receive takes the results of the fetches that have ended, and reports whether there was one.
func (ls *Links) Receive() (received bool) {
	for _, l := range ls.links {
		if l.pending == nil || !l.pending.Done() {
			continue
		}
		answer, err := l.pending.Result()
		l.pending, l.err, received = nil, err, true
		if err == nil {
			l.answer = answer
		}
	}
	return received
}

// Answers returns the outputs that have been fetched so far, by the detail of the engine's question.
func (ls *Links) Answers() map[string]engine.Answer {
	if len(ls.links) == 0 {
		return nil
	}
	answers := make(map[string]engine.Answer, len(ls.links))
	for detail, l := range ls.links {
		answers[detail] = l.answer
	}
	return answers
}

// Describe adds to the description of a unit's own state what its links mean for it.
func (ls *Links) Describe(info *unit.StateInfo) {
	for _, l := range ls.links {
		info.Remote = true
		info.Fetching = info.Fetching || l.pending != nil
	}
}

// Problems gives one message however many fetches failed, since one expired login fails them all.
func (ls *Links) Problems(p *plan.Plan) []source.Problem {
	var failed []*link
	for _, l := range ls.links {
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
		Severity: source.Warning, Summary: unit.SummaryFetchFailed, Detail: p.Secrets.Mask(detail), Address: first.block.String(),
		Range: p.Source.Anchor(first.block.Module, first.block.Resource.String()),
	}}
}
