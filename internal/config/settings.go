package config

import (
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/addr"
	"planls/internal/dialect"
)

// Settings are what a module's terraform blocks say.
type Settings struct {
	Decl
	// Required maps local names to providers.
	Required map[string]addr.Provider
	// Meta holds the provider_meta blocks, by local name.
	Meta    map[string]hcl.Body
	Backend *Backend
	// Encryption is the text of OpenTofu's encryption block, as Backend.Text is of the backend.
	Encryption string
	// Newer says that required_version asks for a later release than the one that planls knows.
	Newer bool

	requiredAt *hcl.Range
}

func (d *decoder) settingsBlock() *Settings {
	s := &Settings{Required: map[string]addr.Provider{}, Meta: map[string]hcl.Body{}}
	d.begin(&s.Decl, "terraform")
	content := d.content(d.Body, "required_version", "experiments", "language", "required_providers{}", "provider_meta{provider}",
		"backend{type}", "cloud{}", "terraform:state_store{type}", "tofu:encryption{}")
	var constraint string
	d.constant(content, "required_version", &constraint)
	s.Newer = asksForNewer(constraint, d.dialect)
	for _, b := range content.Blocks {
		switch b.Type {
		case "required_providers":
			d.requiredProviders(s, b)
		case "provider_meta":
			s.Meta[b.Labels[0]] = b.Body
		case "encryption":
			s.Encryption = d.blockText(b)
		default:
			if s.Backend != nil {
				d.report(duplicateBackend(s.Backend, b.DefRange))
			}
			s.Backend = &Backend{Type: b.Type, Body: b.Body, Text: d.blockText(b), header: b.DefRange}
			if b.Type == "backend" {
				s.Backend.Type = b.Labels[0]
			}
		}
	}
	d.finish()
	return s
}

func duplicateBackend(first *Backend, second hcl.Range) *hcl.Diagnostic {
	return errorAt(second, "Duplicate backend configuration", "A module has one backend or cloud block. There is already one at %s.", first.header)
}

func (d *decoder) blockText(b *hcl.Block) string {
	return d.piece.slice(wholeRange(b))
}

// wholeRange returns a block from its header to its closing brace.
func wholeRange(b *hcl.Block) hcl.Range {
	if native, ok := b.Body.(*hclsyntax.Body); ok {
		return hcl.RangeBetween(b.DefRange, native.SrcRange)
	}
	return hcl.RangeOver(b.DefRange, b.Body.MissingItemRange())
}

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*`)

// asksForNewer reports whether a version constraint rules out the release that planls knows and
// names a later one.
func asksForNewer(constraint string, d dialect.Dialect) bool {
	constraints, err := version.NewConstraint(constraint)
	known := version.Must(version.NewVersion(d.Version()))
	if err != nil || constraints.Check(known) {
		return false
	}
	return slices.ContainsFunc(constraints, func(c *version.Constraint) bool {
		named, err := version.NewVersion(versionPattern.FindString(c.String()))
		return err == nil && !c.Check(known) && d.Predates(named.String())
	})
}

func (d *decoder) requiredProviders(s *Settings, b *hcl.Block) {
	if s.requiredAt != nil {
		d.report(duplicateRequirements(*s.requiredAt, b.DefRange))
	}
	s.requiredAt = &b.DefRange
	attrs, diags := b.Body.JustAttributes()
	d.report(diags...)
	for _, attr := range inSourceOrder(attrs) {
		s.Required[attr.Name] = addr.ImpliedProvider(attr.Name, d.dialect.Registry())
		pairs, diags := hcl.ExprMap(attr.Expr)
		if diags.HasErrors() { // a bare version constraint
			d.report(gohcl.DecodeExpression(attr.Expr, nil, new(string))...)
		}
		for _, pair := range pairs {
			switch key := literalKey(pair); key {
			case "source":
				d.providerSource(s, attr.Name, pair.Value)
			case "version", "configuration_aliases":
			default:
				d.fail(pair.Key.Range(), "Invalid required_providers object", "It can have source, version and configuration_aliases, but not %q.", key)
			}
		}
	}
}

func duplicateRequirements(first, second hcl.Range) *hcl.Diagnostic {
	return errorAt(second, "Duplicate required providers configuration", "A module has one required_providers block. There is already one at %s.", first)
}

func (d *decoder) providerSource(s *Settings, name string, expr hcl.Expression) {
	var text string
	if diags := gohcl.DecodeExpression(expr, nil, &text); diags.HasErrors() {
		d.report(diags...)
		return
	}
	provider, err := addr.ParseProvider(text, d.dialect.Registry())
	if err != nil {
		d.fail(expr.Range(), "Invalid provider source string", "%s.", err)
		return
	}
	s.Required[name] = provider
}

// merge adds another terraform block. One from an override file may repeat what others have set.
func (s *Settings) merge(other *Settings, override bool) {
	s.Diags = append(s.Diags, other.Diags...)
	s.Unplanned = append(s.Unplanned, other.Unplanned...)
	s.Newer = s.Newer || other.Newer
	maps.Copy(s.Required, other.Required)
	maps.Copy(s.Meta, other.Meta)
	if other.requiredAt != nil {
		if s.requiredAt != nil && !override {
			s.Diags = append(s.Diags, duplicateRequirements(*s.requiredAt, *other.requiredAt))
		}
		s.requiredAt = other.requiredAt
	}
	if other.Backend != nil {
		if s.Backend != nil && !override {
			s.Diags = append(s.Diags, duplicateBackend(s.Backend, other.Backend.header))
		}
		s.Backend = other.Backend
	}
	if other.Encryption != "" {
		s.Encryption = other.Encryption
	}
}
