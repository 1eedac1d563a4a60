package offline

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/values"
	"planls/internal/provider"
)

// A Preparation says how one object can be planned offline. The zero value lets it be planned as it is.
type Preparation struct {
	// Refusal, if set, says why the provider must not be asked, as a phrase that follows its name.
	Refusal string
	// Attribute, if set, is an argument that the provider would go to the network for. Replace gives
	// what it is shown instead, which is equal only for equal values.
	Attribute string
	Replace   func(string) string
	// Doubt is provider.PlanResponse's.
	Doubt string
}

// Prepare looks at a request of the unit whose working folder is dir.
func (s *Setup) Prepare(dir string, request provider.PlanRequest) Preparation {
	if s.profile.prepare == nil {
		return Preparation{}
	}
	return s.profile.prepare(s, dir, request)
}

// Apply returns the request as the provider is to see it.
func (p Preparation) Apply(request provider.PlanRequest) provider.PlanRequest {
	for _, object := range []*cty.Value{&request.Prior.Value, &request.Config, &request.Proposed} {
		if value := text(*object, p.Attribute); value != "" {
			*object = values.WithAttribute(*object, p.Attribute, cty.StringVal(p.Replace(value)))
		}
	}
	return request
}

// Undo puts the user's own argument back into a planned object.
func (p Preparation) Undo(planned, config cty.Value) cty.Value {
	if text(planned, p.Attribute) == "" {
		return planned
	}
	return values.WithAttribute(planned, p.Attribute, config.GetAttr(p.Attribute))
}
