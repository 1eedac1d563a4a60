// Package lockfile reads which version of each provider `init` selected, and holds it to constraints.
package lockfile

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
)

// Name is that of the file, in a root module's folder.
const Name = ".terraform.lock.hcl"

// Parse returns the version of each provider. A version is safe to use as one element of a path.
func Parse(text string) (map[addr.Provider]string, error) {
	file, diags := bounded.ParseConfig([]byte(text), Name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	locked := map[addr.Provider]string{}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		attribute := block.Body.Attributes["version"]
		if block.Type != "provider" || len(block.Labels) != 1 || attribute == nil {
			continue
		}
		source, err := addr.ParseProvider(block.Labels[0], dialect.Terraform.Registry())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", block.DefRange(), err)
		}
		version, diags := attribute.Expr.Value(nil)
		if diags.HasErrors() || version.Type() != cty.String || version.IsNull() || !isOneName(version.AsString()) {
			return nil, fmt.Errorf("%s: invalid version", attribute.SrcRange)
		}
		locked[source] = version.AsString()
	}
	return locked, nil
}

// Checksums returns those that a lock file lists for a provider. Like the CLIs, it passes over a scheme that it does not know.
func Checksums(text string, source addr.Provider) (checksums []string) {
	file, diags := bounded.ParseConfig([]byte(text), Name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		attribute := block.Body.Attributes["hashes"]
		if attribute != nil && block.Type == "provider" && slices.Equal(block.Labels, []string{source.String()}) {
			_ = gohcl.DecodeExpression(attribute.Expr, nil, &checksums) // a list of something else has none
		}
	}
	return slices.DeleteFunc(checksums, func(sum string) bool { return !strings.HasPrefix(sum, "h1:") && !strings.HasPrefix(sum, "zh:") })
}

func isOneName(text string) bool { return filepath.IsLocal(text) && !strings.ContainsAny(text, `/\`) }

// hugeNumber matches what go-versions would panic on.
var hugeNumber = regexp.MustCompile(`\d{19}`)

// Unmet returns the indexes of the constraints that keep a version from being used, given all that a
// configuration has for the provider. What does not parse is reported elsewhere, and rules out nothing.
func Unmet(version string, constraints []string) []int {
	if hugeNumber.MatchString(version) || slices.ContainsFunc(constraints, hugeNumber.MatchString) {
		return nil
	}
	locked, err := versions.ParseVersion(version)
	if err != nil {
		return nil
	}
	together, err := versions.MeetingConstraintsStringRuby(strings.Join(constraints, ","))
	if err != nil || together.Has(locked) {
		return nil
	}
	var unmet []int
	for i, constraint := range constraints {
		if alone, err := versions.MeetingConstraintsStringRuby(constraint); err == nil && !alone.Has(locked) {
			unmet = append(unmet, i)
		}
	}
	return unmet
}
