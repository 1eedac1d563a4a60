package terragrunt

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
)

// generatedSecrets returns the secrets that have gone into the module's generated files. It also reports whether the module
// can compute anything from one, which it cannot from the settings of a provider or a backend.
func (e *evaluation) generatedSecrets(m *Module) (found []string, readable bool) {
	if m == nil || len(m.secretFiles) == 0 {
		return nil, false
	}
	var texts []string
	for _, path := range m.secretFiles {
		text, _ := m.Files.ReadFile(path) // another block may have removed it
		texts = append(texts, text)
		readable = readable || !hasOnlySettings(path, text)
	}
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(e.secretParts()))) {
		if slices.ContainsFunc(texts, secret.NewSet([]string{candidate}).RevealedBy) {
			found = append(found, candidate)
		}
	}
	return found, readable
}

// secretParts returns every sensitive string from which a sensitive attribute was put together.
func (e *evaluation) secretParts() (parts []string) {
	for _, f := range slices.Clone(e.frames) {
		for expr, result := range maps.Clone(f.results) {
			if result == nil || !result.HasMarkDeep(marks.Sensitive) {
				continue
			}
			parts = secret.Append(parts, result.Value)
			for _, part := range partsOf(expr) {
				// One within a loop fails for want of its variables, but what the loop is over does not.
				parts = secret.Append(parts, f.evaluate(part, &report{e: e}).Value)
			}
		}
	}
	return parts
}

// partsOf lists the references and calls within an expression.
func partsOf(expr hcl.Expression) (parts []hcl.Expression) {
	for _, traversal := range expr.Variables() {
		parts = append(parts, &hclsyntax.ScopeTraversalExpr{Traversal: traversal, SrcRange: traversal.SourceRange()})
	}
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && hcl.Expression(call) != expr {
				parts = append(parts, call)
			}
			return nil
		})
	}
	return parts
}

func hasOnlySettings(path, text string) bool {
	if extension := filepath.Ext(path); extension != ".tf" && extension != ".tofu" {
		return false
	}
	parsed, diags := bounded.ParseConfig([]byte(text), path, hcl.InitialPos)
	if diags.HasErrors() {
		return false
	}
	_, diags = parsed.Body.Content(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "terraform"}, {Type: "provider", LabelNames: []string{"name"}},
	}})
	return !diags.HasErrors()
}
