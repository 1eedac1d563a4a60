package engine

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// readPlanned returns nil unless the data source reads something that another plan is to change. What that
// plan leaves unknown is unknown here too, which no CLI could say.
func (s *resourceEval) readPlanned(gaps []plan.Gap) *result {
	if s.addr.Resource.Mode != addr.Data {
		return nil
	}
	planned, ok := s.askOutside(Planned, "")
	if !ok {
		return nil
	}
	s.noteSecrets(planned) // the CLIs drop these marks, so only the set of secrets can hide them
	attrs := s.config.AsValueMap()
	maps.Copy(attrs, unmarked(planned).AsValueMap())
	return s.plannedResult(s.haveRead(cty.ObjectVal(attrs), gaps), planned)
}
