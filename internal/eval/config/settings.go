package config

import (
	"maps"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
)

// Settings are what a module's terraform blocks say.
type Settings struct {
	Decl
	// Required maps local names to providers.
	Required map[string]addr.Provider
	// Aliases lists the provider configurations that a caller must pass, such as "aws.east".
	Aliases []ProviderRef
	// Meta holds the provider_meta blocks, by local name.
	Meta    map[string]hcl.Body
	Backend *Backend
	// Encryption is the text of OpenTofu's encryption block, as Backend.Text is of the backend.
	Encryption string
	// Newer says that required_version asks for a later release than the one that planls knows.
	Newer bool

	requiredAt *hcl.Range
	// versions has an entry for each name in Required, so that an override file can also lift a constraint.
	versions map[string]Constraint
	// constrained says that there is a required_version, and unmet is what is wrong with it. An override file replaces both.
	constrained bool
	unmet       hcl.Diagnostics
}

func newSettings() *Settings {
	return &Settings{Required: map[string]addr.Provider{}, Meta: map[string]hcl.Body{}, versions: map[string]Constraint{}}
}

func (d *decoder) settingsBlock() *Settings {
	s := newSettings()
	d.begin(&s.Decl, "terraform")
	content := d.content(d.Body, "required_version", "experiments", "language", "required_providers{}", "provider_meta{provider}",
		"backend{type}", "cloud{}", d.since(dialect.StateStore, "state_store{type}"), d.since(dialect.Encryption, "encryption{}"))
	if attr, ok := content.Attributes["required_version"]; ok && (d.piece.inTofuFile || !d.dialect.Has(dialect.OwnRequiredVersion)) {
		d.requiredVersion(s, attr.Expr)
	}
	if !d.dialect.Has(dialect.LanguageBlock) { // which takes these two over
		d.edition(content.Attributes["language"], "TF2021")
		d.experiments(content)
	}
	for _, b := range content.Blocks {
		switch b.Type {
		case "required_providers":
			d.requiredProviders(s, b)
		case "provider_meta":
			d.providerMeta(s, b)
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

func (d *decoder) providerMeta(s *Settings, b *hcl.Block) {
	name := b.Labels[0]
	d.localName(name, b.DefRange)
	if s.Meta[name] != nil {
		d.fail(b.DefRange, "Duplicate provider_meta block", "A module has one for each provider.")
	}
	s.Meta[name] = b.Body
	attrs, diags := b.Body.JustAttributes()
	d.report(diags...)
	for _, attr := range inSourceOrder(attrs) {
		_, diags := bounded.Evaluate(attr.Expr, nil)
		d.report(diags...)
	}
}

// Faults returns what is wrong with the arguments of a local backend. Those of any other are for the CLI to judge, in a fetch.
func (b *Backend) Faults() hcl.Diagnostics {
	if b == nil || b.Type != "local" {
		return nil
	}
	content, faults := b.Body.Content(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "path"}, {Name: "workspace_dir"}}})
	for _, attr := range inSourceOrder(content.Attributes) {
		value, diags := bounded.Evaluate(attr.Expr, nil)
		if diags.HasErrors() || value.IsNull() { // what is no constant is evaluated where the state is looked for
			continue
		}
		if text, err := convert.Convert(value, cty.String); err != nil || text.RawEquals(cty.StringVal("")) {
			faults = append(faults, errorAt(attr.Expr.Range(), "Invalid backend argument", "%s must be a path.", attr.Name))
		}
	}
	return faults
}

func duplicateBackend(first *Backend, second hcl.Range) *hcl.Diagnostic {
	return errorAt(second, "Duplicate backend configuration",
		"A module has one backend or cloud block. There is already one at %s.", first.header)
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

// constraints reads a version constraint. It returns nil after reporting that it is none.
func (d *decoder) constraints(expr hcl.Expression) version.Constraints {
	var text string
	if diags := gohcl.DecodeExpression(expr, nil, &text); diags.HasErrors() {
		d.report(diags...)
		return nil
	}
	constraints, err := version.NewConstraint(text)
	if err != nil && text != "" {
		d.fail(expr.Range(), "Invalid version constraint", "%q is not a version constraint.", text)
	}
	return constraints
}

// localName checks the name by which a module knows a provider.
func (d *decoder) localName(name string, at hcl.Range) {
	if normal, err := tfaddr.ParseProviderPart(name); err != nil || normal != name {
		d.fail(at, "Invalid provider local name", "A provider's name is in lower case, and holds only letters, digits and dashes.")
	}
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
		s.versions[attr.Name] = Constraint{}
		d.localName(attr.Name, attr.NameRange)
		pairs, diags := hcl.ExprMap(attr.Expr)
		if diags.HasErrors() { // a bare version constraint
			s.versions[attr.Name] = d.providerConstraint(attr.Expr)
		}
		for _, pair := range pairs {
			switch key := literalKey(pair); key {
			case "source":
				d.providerSource(s, attr.Name, pair.Value)
			case "version":
				s.versions[attr.Name] = d.providerConstraint(pair.Value)
			case "configuration_aliases":
				for _, alias := range d.traversals(pair.Value, hcl.AbsTraversalForExpr) {
					if alias.RootName() != attr.Name || len(alias) > 2 {
						d.fail(alias.SourceRange(), "Invalid configuration_aliases value",
							"An alias here is %s, a dot and a name.", attr.Name)
					} else if len(alias) == 2 {
						s.Aliases = append(s.Aliases, ProviderRef{
							Name: attr.Name, Alias: addr.StepName(alias[1]), Range: alias.SourceRange(),
						})
					}
				}
			default:
				d.fail(pair.Key.Range(), "Invalid required_providers object",
					"It can have source, version and configuration_aliases, but not %q.", key)
			}
		}
	}
}

func duplicateRequirements(first, second hcl.Range) *hcl.Diagnostic {
	return errorAt(second, "Duplicate required providers configuration",
		"A module has one required_providers block. There is already one at %s.", first)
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
	s.Aliases = append(s.Aliases, other.Aliases...)
	if override && other.constrained {
		s.unmet = nil
	}
	s.unmet = append(s.unmet, other.unmet...)
	maps.Copy(s.Required, other.Required)
	maps.Copy(s.versions, other.versions)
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
