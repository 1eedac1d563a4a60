package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	tfaddr "github.com/hashicorp/terraform-registry-address"

	"planls/internal/model/addr"
)

// Settings are what a module's terraform blocks say.
type Settings struct {
	Decl
	// Required maps local names to providers.
	Required map[string]addr.Provider
	// Aliases lists the provider configurations that a caller must pass, such as "aws.east".
	Aliases []string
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
	if attr, ok := content.Attributes["required_version"]; ok {
		s.Newer = d.requiredVersion(attr.Expr)
	}
	if attr, ok := content.Attributes["language"]; ok && hcl.ExprAsKeyword(attr.Expr) != "TF2021" {
		d.fail(attr.Expr.Range(), "Unsupported language edition", "The only edition is TF2021.")
	}
	if attr, ok := content.Attributes["experiments"]; ok {
		if items, _ := hcl.ExprList(attr.Expr); len(items) > 0 {
			d.fail(attr.NameRange, "Module uses experimental features", "No released CLI has an experiment to turn on.")
		}
	}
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

var versionPattern = regexp.MustCompile(`\d+(\.\d+)*(-[\w.]+)?`)

// requiredVersion reports whether required_version is met only by releases later than the one that
// planls knows. Which release the user has is not known, so it is an error only if no 1.x meets it.
func (d *decoder) requiredVersion(expr hcl.Expression) (newer bool) {
	constraints := d.constraints(expr)
	candidates := []string{d.dialect.Version(), "1.0.0"}
	for _, c := range constraints {
		if named, err := version.NewVersion(versionPattern.FindString(c.String())); err == nil {
			s := named.Segments()
			candidates = append(candidates, named.String(), fmt.Sprintf("%d.%d.%d", s[0], s[1], s[2]+1),
				fmt.Sprintf("%d.%d.0", s[0], s[1]+1))
		}
	}
	meeting := slices.DeleteFunc(candidates, func(release string) bool {
		v, err := version.NewVersion(release)
		return err != nil || v.Segments()[0] != 1 || !constraints.Check(v)
	})
	if len(meeting) == 0 {
		d.fail(expr.Range(), "Unsupported "+d.dialect.String()+" Core version", "No 1.x release meets this constraint.")
	}
	return len(meeting) > 0 && !slices.ContainsFunc(meeting, func(release string) bool { return !d.dialect.Predates(release) })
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
		d.localName(attr.Name, attr.NameRange)
		pairs, diags := hcl.ExprMap(attr.Expr)
		if diags.HasErrors() { // a bare version constraint
			d.constraints(attr.Expr)
		}
		for _, pair := range pairs {
			switch key := literalKey(pair); key {
			case "source":
				d.providerSource(s, attr.Name, pair.Value)
			case "version":
				d.constraints(pair.Value)
			case "configuration_aliases":
				for _, alias := range d.traversals(pair.Value, hcl.AbsTraversalForExpr) {
					if alias.RootName() != attr.Name || len(alias) > 2 {
						d.fail(alias.SourceRange(), "Invalid configuration_aliases value",
							"An alias here is %s, a dot and a name.", attr.Name)
					} else if len(alias) == 2 {
						s.Aliases = append(s.Aliases, attr.Name+"."+addr.StepName(alias[1]))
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
