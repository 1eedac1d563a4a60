package offline

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/state"
	"planls/internal/sys/environ"
)

// A setting is something that shapes plans, and that a real run may learn from its environment or
// its credentials: a region, an account, a project.
type setting struct {
	// name is what messages call it, and the provider's argument if it has one.
	name string
	// configured finds it elsewhere in the provider block. It may be nil.
	configured func(config cty.Value) string
	env        []string
	// stored finds it in an object of the state, or returns "".
	stored func(o *state.Object, attributes storedAttributes) string
	// incidental says that objects often have a value of their own, so state never settles it.
	incidental bool
	fallback   string
}

// storedAttributes are the attributes that settings are found in.
type storedAttributes struct {
	ID        string `json:"id"`
	ARN       string `json:"arn"`
	AccountID string `json:"account_id"`
	Region    string `json:"region"`
	Project   string `json:"project"`
	Zone      string `json:"zone"`
}

// A hint is a value for a setting.
type hint struct {
	value string
	sure  bool
}

// Hints holds what the surroundings say of each ambient setting of a profile, in order. It is
// comparable, and does not change as objects of the usual region or project come and go.
type Hints [3]hint

// Hints consults the user's environment and then the provider's objects in state. State settles a
// setting only if all its objects agree and not all are an alias's; otherwise the commonest value is a guess.
func (p *Profile) Hints(env []string, objects []*state.Object) Hints {
	var hints Hints
	if len(p.ambient) == 0 {
		return hints
	}
	attributes := make([]storedAttributes, len(objects))
	for i, o := range objects {
		// An attribute of another type is skipped, and the rest are still decoded.
		_ = json.Unmarshal(o.JSON, &attributes[i])
	}
	for i, s := range p.ambient {
		if value := lookup(env, s.env); value != "" {
			hints[i] = hint{value, true}
		} else {
			hints[i] = s.fromState(objects, attributes)
		}
	}
	return hints
}

// lookup returns the first of the named variables that is set.
func lookup(env environ.Env, names []string) string {
	for _, name := range names {
		if value := env.Get(name); value != "" {
			return value
		}
	}
	return ""
}

func (s setting) fromState(objects []*state.Object, attributes []storedAttributes) hint {
	votes := map[string]int{}
	// An alias usually has a region or an account of its own, so its objects alone settle nothing.
	hasDefault := false
	for i, o := range objects {
		if value := s.stored(o, attributes[i]); value != "" {
			// It is nearly always the default configuration that leaves things to the environment.
			weight := 1
			if o.Provider.Alias == "" {
				weight, hasDefault = len(objects), true
			}
			votes[value] += weight
		}
	}
	if len(votes) == 0 {
		return hint{value: s.fallback}
	}
	winner := slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return cmp.Compare(votes[a], votes[b]) })
	return hint{winner, len(votes) == 1 && hasDefault && !s.incidental}
}

// resolve lets the provider block overrule the surroundings.
func (s setting) resolve(config cty.Value, surroundings hint) hint {
	if value := text(config, s.name); value != "" {
		return hint{value, true}
	}
	if s.configured != nil {
		if value := s.configured(config); value != "" {
			return hint{value, true}
		}
	}
	surroundings.sure = surroundings.sure && attribute(config, s.name).IsKnown()
	return surroundings
}
