// Package offline decides how a provider is configured so that it plans with no credentials and no
// network, and judges what that does to its answers.
//
// A profile lists the arguments that may be passed. Nothing else in a provider block reaches the
// process, so a new way to authenticate is dropped without anyone having to know of it.
package offline

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/schema"
)

// A Mode is how closely a provider's offline configuration follows the real one.
type Mode int

// The modes, from the least faithful.
const (
	// Unconfigured providers get no configuration call. Their errors are not believed.
	Unconfigured Mode = iota
	// Placeholder providers are configured with made-up settings. Their errors are not believed.
	Placeholder
	// Profiled providers get all that shapes a plan, and made-up credentials.
	Profiled
	// Plain providers are purely local, and get the user's configuration as it is.
	Plain
	// Connected providers get the user's configuration, environment and network, because the user asked.
	Connected
)

func (m Mode) String() string {
	return [...]string{"not configured", "placeholder settings", "offline profile", "local", "connected"}[m]
}

// A Profile is what planls knows about running one provider offline. It is immutable.
type Profile struct {
	Mode Mode

	// keep names the arguments and blocks that are passed on.
	keep []string
	// withhold names dropped arguments that are known to shape plans.
	withhold []string
	// placeholders gives arguments their made-up values. Those that the schema lacks are skipped.
	placeholders func(listener string, block *schema.Block) map[string]cty.Value
	// toValidate returns the configuration less the parts in which validation finds no fault, whatever they hold. It may be nil.
	toValidate func(config cty.Value) cty.Value
	// ambient lists the settings that a provider block may leave to its surroundings.
	ambient []setting

	env     func(listener string) []string
	inherit []string // prefixes of the user's variables that shape plans and hold no secret

	// answer replies to a request that reached the listener, or leaves it to be refused.
	answer func(s *Setup, operation string, w http.ResponseWriter) bool
	// doubt says how refusing an operation could have altered a plan, or "" if it could not have.
	// Without it, every refusal could have.
	doubt func(operation string, prior, planned cty.Value) string

	// reconfigurableBefore is the first major version whose processes are not known to forget one
	// configuration when they are given the next.
	reconfigurableBefore int

	files fileUse
	// impliedFiles lists the files that a plan depends on though no argument is their path. It may be nil.
	impliedFiles func(dir string, config cty.Value) []string
	// prepare is Setup.Prepare. It may be nil.
	prepare func(s *Setup, dir string, request provider.PlanRequest) Preparation

	sources    map[source]reader
	allSources bool
}

// Reconfigurable reports whether a process of that version answers as a new one would, once it is configured again.
func (p *Profile) Reconfigurable(version string) bool {
	major, _, _ := strings.Cut(version, ".")
	n, err := strconv.Atoi(major)
	return err == nil && n < p.reconfigurableBefore
}

// Real is the profile of a connected provider.
var Real = &Profile{Mode: Connected}

var unconfigured = &Profile{Mode: Unconfigured}

// profiles is keyed by namespace and type, so that a mirror's host makes no difference.
var profiles = map[string]*Profile{
	"hashicorp/aws":         aws,
	"hashicorp/azurerm":     azurerm,
	"hashicorp/google":      google,
	"hashicorp/google-beta": google,

	"hashicorp/azuread":    azuread,
	"hashicorp/helm":       helm,
	"hashicorp/kubernetes": kubernetes,
	"hashicorp/vault":      vault,

	"hashicorp/archive":   {Mode: Plain, sources: map[source]reader{data(archiveType): readsPaths("source_file", "source_dir")}},
	"hashicorp/assert":    {Mode: Plain, files: noFile},
	"hashicorp/cloudinit": {Mode: Plain, files: noFile, sources: pure(data("cloudinit_config"))},
	"hashicorp/external":  {Mode: Plain, files: noFile},
	"hashicorp/local":     local,
	"hashicorp/null":      {Mode: Plain, files: noFile, sources: pure(data("null_data_source"))},
	"hashicorp/random":    {Mode: Plain, files: noFile, sources: pure(ephemeral("random_bytes"), ephemeral("random_password"))},
	"hashicorp/template":  {Mode: Plain, sources: pure(data("template_cloudinit_config"), data("template_file"))},
	"hashicorp/time":      {Mode: Plain, files: noFile},
	"hashicorp/tls":       tls,
}

// testProviders is the profile of the providers that planls tests itself with.
var testProviders = &Profile{Mode: Plain, files: noFile, allSources: true}

// ProfileOf returns the profile of a provider. One that planls does not know is Unconfigured.
func ProfileOf(source addr.Provider) *Profile {
	switch source.Namespace {
	case "planls":
		return testProviders
	case "opentofu": // OpenTofu's builds of HashiCorp's providers
		source.Namespace = "hashicorp"
	}
	if profile, ok := profiles[source.Short()]; ok {
		return profile
	}
	return unconfigured
}
