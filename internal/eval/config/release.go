package config

// This file holds what a configuration may say in some releases of the CLIs and not in others.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/dialect"
)

// arrival says when a feature that the dialect lacks came, or nothing if its CLI has none such.
func arrival(d dialect.Dialect, f dialect.Feature) string {
	first, ok := d.First(f)
	if !ok {
		return ""
	}
	return fmt.Sprintf(" It came with %s %d.%d, and this plan follows %s.", d, first.Major, first.Minor, d.Version())
}

// since returns a name for grammar if the release accepts it, and otherwise the empty name.
func (d *decoder) since(f dialect.Feature, name string) string {
	if d.dialect.Accepts(f) {
		return name
	}
	if d.withheld == nil {
		d.withheld = map[string]dialect.Feature{}
	}
	bare, _, _ := strings.Cut(name, "{")
	d.withheld[`"`+bare+`"`] = f
	return ""
}

// explainWithheld adds to HCL's complaint about a name which release brought it, if one did.
func (d *decoder) explainWithheld(diag *hcl.Diagnostic) {
	if f, ok := d.withheld[quotedName.FindString(diag.Detail)]; ok {
		diag.Detail += arrival(d.dialect, f)
	}
}

// require reports an error if the release lacks what is used at a place.
func (d *decoder) require(f dialect.Feature, at hcl.Range, summary, what string) {
	if !d.dialect.Accepts(f) {
		d.fail(at, summary, "%s does not have %s.%s", d.dialect, what, arrival(d.dialect, f))
	}
}

// checkNamespaces refuses a call such as provider::aws::arn_parse in a release that cannot parse one.
func (d *decoder) checkNamespaces() {
	if d.dialect.Accepts(dialect.ProviderFunctions) {
		return
	}
	for _, m := range d.members {
		for _, s := range m.exprs {
			if native, ok := s.expr.(hclsyntax.Expression); ok {
				_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
					if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.Contains(call.Name, "::") {
						d.require(dialect.ProviderFunctions, call.NameRange, "Invalid function name", "the functions of providers")
					}
					return nil
				})
			}
		}
	}
}

// topLevel lists the blocks of a configuration file.
func (d *decoder) topLevel() *hcl.BodySchema {
	return d.grammar("terraform{}", "locals{}", "moved{}", "import{}", "provider{name}", "variable{name}", "output{name}",
		"module{name}", "check{name}", "resource{type name}", "data{type name}",
		d.since(dialect.RemovedBlocks, "removed{}"), d.since(dialect.Ephemerals, "ephemeral{type name}"),
		d.since(dialect.Actions, "action{type name}"), d.since(dialect.LanguageBlock, "language{}"))
}

// requiredVersion holds the release to a constraint. One that is only presumed cannot be blamed, so
// it is then an error only if no 1.x release meets the constraint.
func (d *decoder) requiredVersion(s *Settings, expr hcl.Expression) {
	summary := "Unsupported " + d.dialect.String() + " Core version"
	constraints := d.constraints(expr)
	s.constrained = true
	nearest, possible := d.dialect.Nearest(constraints)
	switch {
	case slices.ContainsFunc(constraints, (*version.Constraint).Prerelease):
		s.unmet = append(s.unmet, errorAt(expr.Range(), "Invalid version constraint", "It cannot name a prerelease of the CLI."))
	case d.dialect.Confirmed() && !d.dialect.Release().Meets(constraints):
		s.unmet = append(s.unmet, errorAt(expr.Range(), summary, "Your release is %s, which does not meet this constraint.",
			d.dialect.Version()))
	case !possible:
		s.unmet = append(s.unmet, errorAt(expr.Range(), summary, "No 1.x release meets this constraint."))
	default:
		s.Newer = d.dialect.Predates(nearest.String())
	}
}

// languageBlock reads OpenTofu's own place for a version constraint.
func (d *decoder) languageBlock() *Settings {
	s := &Settings{}
	d.begin(&s.Decl, "language")
	content := d.content(d.Body, "edition", "experiments", "compatible_with{}")
	d.edition(content.Attributes["edition"], "tofu2024")
	d.experiments(content)
	if b := d.atMostOne(content, "compatible_with"); b != nil {
		own, _, diags := b.Body.PartialContent(d.grammar("opentofu")) // the rest is for other programs
		d.report(diags...)
		if attr, ok := own.Attributes["opentofu"]; ok {
			d.requiredVersion(s, attr.Expr)
		}
	}
	d.finish()
	return s
}

func (d *decoder) edition(attr *hcl.Attribute, only string) {
	if attr != nil && hcl.ExprAsKeyword(attr.Expr) != only {
		d.fail(attr.Expr.Range(), "Unsupported language edition", "The only edition is %s.", only)
	}
}

// experiments refuses the argument, even when it is empty. Only a language block may have an empty one.
func (d *decoder) experiments(content *hcl.BodyContent) {
	attr, ok := content.Attributes["experiments"]
	if !ok {
		return
	}
	if items, diags := hcl.ExprList(attr.Expr); d.Type != "language" || len(items) > 0 || diags.HasErrors() {
		d.fail(attr.NameRange, "Module uses experimental features", "No released CLI has an experiment to turn on.")
	}
}

// triesWholeValues reports whether an expression calls a try or a can that looks at all that its references
// lead to, so that no index after them narrows what is read.
func (d *decoder) triesWholeValues(s scopedExpr) bool {
	if d.dialect.Has(dialect.PreciseTry) {
		return false
	}
	called := functionsOf([]member{{exprs: []scopedExpr{s}}})
	return slices.Contains(called, "try") || slices.Contains(called, "can")
}
