package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
)

// failsValidation reports whether OpenTofu refuses an expression where nothing ephemeral may be, though its value may not be.
// While it validates, the instances of an ephemeral resource are one unknown value, which is ephemeral as a whole.
func (v *eval) failsValidation(expr *config.Expr) bool {
	isWhole := func(ref *config.Ref) bool {
		return ref.Kind == config.ToResource && ref.Resource.Mode == addr.Ephemeral && len(ref.Steps) == 0
	}
	if !v.isTofu() || !slices.ContainsFunc(expr.Refs, isWhole) {
		return false
	}
	scope := v.scope(expr.Refs).NewChild()
	scope.Variables = map[string]cty.Value{"ephemeral": cty.DynamicVal.Mark(marks.Ephemeral)}
	value, diags := bounded.Evaluate(expr, scope)
	return !diags.HasErrors() && value.HasMark(marks.Ephemeral)
}
