package engine

import (
	"maps"
	"slices"

	"planls/internal/model/marks"
	"planls/internal/model/secret"
	"planls/internal/model/state"
)

// secrets keeps the set of secrets, which is made anew only when they change.
type secrets struct {
	// stored holds those that state records. A block that is not planned, for an error or -target, adds
	// none of its own, while others may still show copies of them.
	state  *state.State
	stored map[string]bool
	// others holds the rest.
	others map[string]bool
	set    *secret.Set
}

func (s *secrets) update(p *pass) *secret.Set {
	if s.state != p.State {
		*s = secrets{state: p.State, stored: storedSecrets(p.State)}
	}
	others := make(map[string]bool, len(s.others))
	add := func(texts []string) {
		for _, text := range texts {
			if !s.stored[text] {
				others[text] = true
			}
		}
	}
	for _, n := range p.engine.graph.all {
		add(n.secrets)
		if n.faulty || n.lacksChanges {
			add(n.lastSecrets) // its last good result may be on show
		} else {
			n.lastSecrets = n.secrets
		}
	}
	if s.set == nil || !maps.Equal(others, s.others) {
		s.others = others
		s.set = secret.NewSet(slices.AppendSeq(slices.Collect(maps.Keys(others)), maps.Keys(s.stored)))
	}
	return s.set
}

func storedSecrets(stored *state.State) map[string]bool {
	var texts []string
	for _, output := range stored.Outputs {
		if output.Sensitive {
			texts = secret.Append(texts, output.Value.Mark(marks.Sensitive))
		}
	}
	for _, o := range stored.Objects {
		for _, value := range o.SensitiveValues() {
			texts = secret.Append(texts, value.Mark(marks.Sensitive))
		}
	}
	all := make(map[string]bool, len(texts))
	for _, text := range texts {
		all[text] = true
	}
	return all
}
