package offline

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/model/values"
	"planls/internal/provider"
	"planls/internal/provider/wire"
	"planls/internal/schema"
)

// NoListener stands in for a listener's address where no connection will be made.
const NoListener = "127.0.0.1:1"

// A Setup is a provider block as its profile rewrites it. It is immutable, and holds nothing that
// the profile dropped.
type Setup struct {
	// Key is equal for setups that configure a process, and judge its answers, in the same way.
	Key [sha256.Size]byte

	profile  *Profile
	block    *schema.Block
	kept     map[string]cty.Value
	settings Hints
	// withheld names a dropped argument that probably shapes plans.
	withheld string
}

// shapesPlans matches the usual names of provider arguments that reach into every resource.
var shapesPlans = regexp.MustCompile(`^(default|ignore)_|^defaults$|tags$|labels$|prefix$`)

// Setup rewrites a provider block, which may hold unknowns.
func (p *Profile) Setup(block *schema.Block, config cty.Value, hints Hints) (*Setup, error) {
	s := &Setup{profile: p, block: block, kept: map[string]cty.Value{}}
	blank := block.Empty().AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(blank)) {
		s.kept[name] = blank[name]
		switch value := attribute(config, name); {
		case value.IsNull() || value.RawEquals(blank[name]):
		case p.Mode >= Plain || slices.Contains(p.keep, name):
			s.kept[name] = value
		case p.Mode < Profiled && s.withheld == "" && (shapesPlans.MatchString(name) || slices.Contains(p.withhold, name)):
			s.withheld = name
		}
	}
	for i, setting := range p.ambient {
		s.settings[i] = setting.resolve(config, hints[i])
		s.put(s.kept, setting.name, cty.StringVal(s.settings[i].value))
	}
	request := wire.ValidateProviderRequest(s.Config(NoListener))
	s.Key = sha256.Sum256(fmt.Appendf(nil, "%#v %q %s", s.settings, s.withheld, request.Body))
	return s, request.Err
}

// Config returns the configuration for a process whose listener has the given address.
func (s *Setup) Config(listener string) wire.Typed {
	arguments := maps.Clone(s.kept)
	if s.profile.placeholders != nil {
		for name, value := range s.profile.placeholders(listener, s.block) {
			s.put(arguments, name, value)
		}
	}
	return wire.Typed{Value: cty.ObjectVal(arguments), Type: s.block.Type()}
}

// ToValidate returns the configuration that the provider is to check. Setups that differ only in what it
// never faults have the same, and so need only one call between them.
func (s *Setup) ToValidate() wire.Typed {
	config := s.Config(NoListener)
	if s.profile.toValidate != nil {
		config.Value = s.profile.toValidate(config.Value)
	}
	return config
}

// put sets an argument, if this version of the provider has one that the value fits.
func (s *Setup) put(arguments map[string]cty.Value, name string, value cty.Value) {
	if _, ok := arguments[name]; !ok {
		return
	}
	if converted, err := convert.Convert(value, s.block.Type().AttributeType(name)); err == nil {
		arguments[name] = converted
	}
}

// Owns reports whether a diagnostic about the configuration, at path, is about something that the
// user wrote and not about what the profile added or dropped.
func (s *Setup) Owns(path cty.Path) bool {
	if s.profile.Mode == Plain {
		return true
	}
	if len(path) == 0 {
		return false
	}
	step, ok := path[0].(cty.GetAttrStep)
	return ok && slices.Contains(s.profile.keep, step.Name)
}

// Blames reports whether a diagnostic from configuring is the user's: it is about an argument of theirs,
// or quotes a setting that they gave, as "invalid AWS Region: eu-wst-1" does.
func (s *Setup) Blames(d provider.Diagnostic) bool {
	return s.Owns(d.Path) || slices.ContainsFunc(s.settings[:], func(setting hint) bool {
		return setting.sure && strings.HasSuffix(d.Summary, ": "+setting.value)
	})
}

// Guessed names a setting that is only a guess and that the provider put into result, given what it
// was asked about. It returns "" if there is none.
func (s *Setup) Guessed(asked, result cty.Value) string {
	for i, setting := range s.profile.ambient {
		if guess := s.settings[i]; !guess.sure && mentions(result, guess.value) > mentions(asked, guess.value) {
			return setting.name
		}
	}
	return ""
}

// mentions counts the strings in v that contain part.
func mentions(v cty.Value, part string) int {
	switch {
	case v.IsNull() || !v.IsKnown():
	case v.Type() == cty.String && strings.Contains(v.AsString(), part):
		return 1
	case v.CanIterateElements():
		count := 0
		for _, element := range values.Elements(v) {
			count += mentions(element, part)
		}
		return count
	}
	return 0
}

// Doubt returns provider.PlanResponse's Doubt, for a plan during which the listener refused the
// given operations.
func (s *Setup) Doubt(prior, proposed, planned cty.Value, refused []string) string {
	if name := s.Guessed(proposed, planned); name != "" {
		return fmt.Sprintf("could only guess the %s, which its configuration does not give", name)
	}
	for _, operation := range refused {
		doubt := unreachable
		if s.profile.doubt != nil {
			doubt = s.profile.doubt(operation, prior, planned)
		}
		if doubt != "" {
			return doubt
		}
	}
	if s.withheld != "" && !planned.IsNull() {
		return "was not given its " + s.withheld
	}
	return ""
}

const unreachable = "could not reach its API while planning"
