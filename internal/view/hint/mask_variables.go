package hint

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

var (
	variableBlocks = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variable", LabelNames: []string{"name"}}}}
	variableFields = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: "default"}, {Name: "sensitive"}, {Name: "ephemeral"}}}
)

// maskVariables hides the values that a file gives to secret variables. It goes by their place, since
// the plan does not know one that another source overrides. Every line keeps its number.
func maskVariables(path, text string, plans []*plan.Plan) string {
	var file *hcl.File
	if filepath.Ext(path) == ".json" {
		file, _ = bounded.ParseJSON([]byte(text), path)
	} else {
		file, _ = bounded.ParseConfig([]byte(text), path, hcl.InitialPos) // what parses is still there
	}
	if file == nil || file.Body == nil {
		return text
	}
	values := secretDefaults(file.Body)
	if len(plans[0].Source.Declarations(path)) == 0 { // a var file
		given, _ := file.Body.JustAttributes()
		for name, attr := range given {
			// A plan lacks one that is ephemeral, or that only another root declares.
			if slices.ContainsFunc(plans, func(p *plan.Plan) bool {
				value, listed := p.Variables[name]
				return !listed || value.HasMark(marks.Sensitive)
			}) {
				values = append(values, attr.Expr.Range())
			}
		}
	}
	slices.SortFunc(values, func(a, b hcl.Range) int { return a.Start.Byte - b.Start.Byte })
	var out strings.Builder
	copied := 0
	for _, at := range values {
		if written := text[at.Start.Byte:at.End.Byte]; at.Start.Byte >= copied &&
			!slices.Contains([]string{"null", `""`, "[]", "{}"}, written) {
			out.WriteString(text[copied:at.Start.Byte] + placeholderFor(written))
			copied = at.End.Byte
		}
	}
	return out.String() + text[copied:]
}

func secretDefaults(body hcl.Body) (defaults []hcl.Range) {
	content, _, _ := body.PartialContent(variableBlocks)
	for _, block := range content.Blocks {
		fields, _, _ := block.Body.PartialContent(variableFields)
		isSet := func(name string) bool {
			if fields.Attributes[name] == nil {
				return false
			}
			value, _ := bounded.Evaluate(fields.Attributes[name].Expr, nil)
			return !value.RawEquals(cty.False)
		}
		if fallback := fields.Attributes["default"]; fallback != nil && (isSet("sensitive") || isSet("ephemeral")) {
			defaults = append(defaults, fallback.Expr.Range())
		}
	}
	return defaults
}

// placeholderFor returns what stands for a stretch of source, on as many lines.
func placeholderFor(written string) string {
	return secret.Placeholder + strings.Repeat("\n", strings.Count(written, "\n"))
}
