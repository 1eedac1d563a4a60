package addr

import (
	"fmt"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"

	"planls/internal/model/dialect"
)

// A Provider is a provider's full source address, in lower case.
type Provider struct {
	Host, Namespace, Type string
}

// Builtin is the provider of terraform_data and terraform_remote_state.
var Builtin = Provider{"terraform.io", "builtin", "terraform"}

func (p Provider) String() string { return p.Host + "/" + p.Namespace + "/" + p.Type }

// Short returns the address as people write it, without a host.
func (p Provider) Short() string { return p.Namespace + "/" + p.Type }

// In returns the provider that a stored address means to a dialect. OpenTofu reads a state that
// Terraform wrote as if it named OpenTofu's registry.
func (p Provider) In(d dialect.Dialect) Provider {
	if d.IsTofu() && p.Host == dialect.Terraform.Registry() {
		p.Host = d.Registry()
	}
	return p
}

// ImpliedProvider returns the provider that a local name means when no requirement defines it.
func ImpliedProvider(localName, registry string) Provider {
	if localName == Builtin.Type {
		return Builtin
	}
	return Provider{registry, "hashicorp", strings.ToLower(localName)}
}

// ParseProvider reads a source address. One without a host belongs to registry.
func ParseProvider(source, registry string) (Provider, error) {
	parsed, err := tfaddr.ParseProviderSource(source)
	if err != nil {
		return Provider{}, fmt.Errorf("provider source %q: %w", source, err)
	}
	switch strings.Count(source, "/") {
	case 0:
		return ImpliedProvider(parsed.Type, registry), nil
	case 1:
		return Provider{registry, parsed.Namespace, parsed.Type}, nil
	default:
		return Provider{parsed.Hostname.ForDisplay(), parsed.Namespace, parsed.Type}, nil
	}
}

// A ProviderConfig is a provider block. Module has no keys. Key is set only for OpenTofu's provider
// blocks with for_each.
type ProviderConfig struct {
	Module   Module
	Provider Provider
	Alias    string
	Key      Key
}

func (c ProviderConfig) String() string {
	text := "provider[" + Quote(c.Provider.String()) + "]"
	if c.Alias != "" {
		text += "." + c.Alias
	}
	return c.Module.Qualify(text + c.Key.String())
}
