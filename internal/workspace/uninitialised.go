package workspace

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"planls/internal/config"
	"planls/internal/plan"
	"planls/internal/provider"
	"planls/internal/source"
)

// maxListed is how many names of one kind a notice gives.
const maxListed = 5

// outdatedModules notes, at its call, each module that is installed but no longer the one called for,
// as when its version is edited.
func (s *session) outdatedModules(p *plan.Plan) (notes []source.Problem) {
	if len(p.Gaps) == 0 {
		return nil
	}
	s.pipeline.config.Root.Walk(func(tree *config.Tree) {
		for _, child := range tree.Children {
			if child.Uninstalled == "" || child.Uninstalled == config.NotInstalled {
				continue
			}
			call, _ := p.Source.Find(tree.Path, child.Path.Last().Call())
			notes = append(notes, source.Problem{
				Severity: source.Note, Range: call.Header, Summary: child.Path.String() + " " + child.Uninstalled,
				Detail: fmt.Sprintf("Run `%s init` to see what it would change. Until then, what rests on it is assumed.", s.target.Dialect.Command()),
			})
		}
	})
	return source.Tidy(notes)
}

// initNotice says what `init` would add, if the plan lacks any of it. A fresh clone is no fault, so
// only a command that cannot print its plan calls it an error.
func (s *session) initNotice(snapshot *Snapshot) []source.Problem {
	noState := snapshot.State.Uninitialised
	if !noState && (!s.editor || snapshot.Plan == nil || len(snapshot.Plan.Gaps) == 0) {
		return nil
	}
	var providers, modules, adds []string
	for _, needed := range s.pipeline.config.Providers() {
		if _, err := s.providers.Provider(needed); errors.Is(err, provider.ErrNotInstalled) {
			providers = append(providers, needed.Short())
		}
	}
	s.pipeline.config.Root.Walk(func(tree *config.Tree) {
		for _, label := range slices.Sorted(maps.Keys(tree.Children)) {
			if child := tree.Children[label]; child.Uninstalled == config.NotInstalled {
				modules = append(modules, child.Path.String())
			}
		}
	})
	if noState {
		adds = append(adds, "the state in "+s.target.Backend.Label())
	}
	for _, names := range [][]string{providers, modules} {
		if len(names) > maxListed {
			names = append(names[:maxListed], fmt.Sprintf("%d more", len(names)-maxListed))
		}
		if len(names) > 0 {
			adds = append(adds, strings.Join(names, ", "))
		}
	}
	if len(adds) == 0 {
		return nil
	}

	notice := source.Problem{Severity: source.Note, Summary: SummaryUninitialised}
	notice.Detail = fmt.Sprintf("`%s` would add: %s.\n", s.target.InitCommand(), strings.Join(adds, "; "))
	switch {
	case !noState:
		notice.Detail += "Until then, what rests on those is assumed."
	case s.target.Environment == "" && len(s.target.Environments) > 0:
		notice.Detail += "Run it, with any -backend-config that your team uses, and select an environment."
	default:
		notice.Detail += "Run it, with any -backend-config that your team uses."
	}
	if noState && !s.editor {
		notice.Severity = source.Error
	}
	return []source.Problem{notice}
}
