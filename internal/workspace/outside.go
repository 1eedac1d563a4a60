package workspace

import (
	"context"
	"maps"
	"strings"

	"planls/internal/eval/engine"
	"planls/internal/provider"
	"planls/internal/vfs"
)

// answer implements engine.Inputs.Outside.
func (s *session) answer(q engine.Question) engine.Answer {
	switch {
	case q.Topic == engine.RemoteState:
		return s.links.answer(q)
	case q.Topic == engine.StandIn:
		for _, address := range []string{q.Address, q.Detail} {
			if value, given := s.target.StandIns[address]; given {
				return engine.Answer{Stamp: value.GoString(), Value: value}
			}
		}
	case s.facts() != nil:
		return s.facts().Answer(q)
	}
	return engine.Answer{}
}

func (s *session) receiveState(result fetchResult) {
	s.state.receive(result)
	s.saves.relink = true
}

// receiveLink takes a linked state, whose outputs may name further ones.
func (s *session) receiveLink(result linkResult) {
	s.links.receive(result)
	s.saves.relink = true
}

// refetch asks anew for all that came over the network, as the user has told it to.
func (s *session) refetch() {
	s.state.fetch()
	s.links.fetch(0)
	if s.providers != nil {
		s.providers.Reconnect()
	}
	s.saves.saved()
}

func (s *session) refetchOld() {
	s.state.fetchIfOld()
	s.links.fetch(staleAfter)
}

// A saveWatch tells the plans that follow a save from those that follow a keystroke. Only the first
// kind may lead to the network.
type saveWatch struct {
	// connect says that nothing has been typed since the last save.
	connect bool
	// relink says that the linked states have not been worked out since the last save.
	relink bool
	// read maps the key of each buffer that a plan has read to a path by which it did.
	read map[string]string
}

// saved notes that the files on disk, or the states, may have changed.
func (w *saveWatch) saved() { w.connect, w.relink = true, true }

// unsaved reports whether a buffer that plans read differs from its file.
func (s *session) unsaved(open *bufferSet, overlay *vfs.Overlay) bool {
	maps.Copy(s.saves.read, overlay.Used())
	// Editors drop a byte order mark, and may add a last newline.
	bare := func(text string) string { return strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n") }
	for key, path := range s.saves.read {
		text, isOpen := open.texts[key]
		if !isOpen {
			delete(s.saves.read, key)
		} else if saved, err := s.inputs.ReadFile(path); err != nil || bare(saved) != bare(text) {
			return true
		}
	}
	return false
}

// providersFor returns those for a plan of some buffers, which may connect only if it follows a save.
func (s *session) providersFor(open *bufferSet, overlay *vfs.Overlay) provider.Set {
	if s.saves.connect = s.saves.connect && len(s.target.Connect) > 0 && !s.unsaved(open, overlay); s.saves.connect {
		return s.providers.Saved()
	}
	return s.providers
}

// followLinks fetches the states that the saved files name, given the plan that has just been made.
// Its only error is ctx's.
func (s *session) followLinks(ctx context.Context, open *bufferSet, overlay *vfs.Overlay) error {
	if len(s.target.Connect) > 0 {
		maps.Copy(s.saves.read, overlay.Used()) // templates, which only the engine reads
	}
	if !s.saves.relink || s.untrusted != "" {
		return nil
	}
	wanted := s.links.wanted(s.pipeline.planner.asked(), s.priorState())
	switch unsaved := s.unsaved(open, overlay); {
	case !unsaved:
		s.links.follow(wanted)
	case s.links.lacks(wanted): // what is new may only have been typed
		var saved pipeline
		view := vfs.NewOverlay(s.inputs, nil)
		saved.load(view, s.target)
		if _, err := saved.plan(ctx, view, s, s.providers, engine.Priority{}); err != nil {
			return err
		}
		s.links.follow(s.links.wanted(saved.planner.asked(), s.priorState()))
	}
	s.saves.relink = false
	return nil
}
