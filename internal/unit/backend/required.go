package backend

import (
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

var requiredSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "required_version"}}}

// ReadRequiredVersion returns what the saved files of the root in dir ask of the CLI's version.
// Loading the configuration reports a constraint that is not valid.
func ReadRequiredVersion(disk source.FS, dir string, d dialect.Dialect) (all version.Constraints) {
	for _, file := range readModule(disk, dir, d) {
		if !strings.Contains(file.text, "required_version") {
			continue
		}
		body, _ := file.parse()
		top, _, _ := body.PartialContent(topSchema)
		var found version.Constraints
		for _, block := range top.Blocks {
			settings, _, _ := block.Body.PartialContent(requiredSchema)
			var text string
			if attr, ok := settings.Attributes["required_version"]; ok && !gohcl.DecodeExpression(attr.Expr, nil, &text).HasErrors() {
				constraints, _ := version.NewConstraint(text)
				found = append(found, constraints...)
			}
		}
		if config.IsOverride(file.name) && found != nil {
			all = nil
		}
		all = append(all, found...)
	}
	return all
}
