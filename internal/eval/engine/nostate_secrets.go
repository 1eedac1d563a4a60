package engine

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/symbolic"
)

// The text of a stand-in is made from a symbolic value, which has no marks. Where the real value is marked sensitive, views
// hide that text. But some operations, such as try, drop the marks of an unknown.

// discreet returns the symbolic form of a value that was computed from a secret. Each unknown that is not marked
// sensitive has nothing but a symbol there.
func discreet(value, symbols cty.Value) cty.Value {
	sensitive := sensitivePaths(value)
	var unmarkedUnknowns []cty.Path
	_ = cty.Walk(unmarked(value), func(at cty.Path, part cty.Value) (bool, error) { // which never fails
		if isOpen(part) && !slices.ContainsFunc(sensitive, at.HasPrefix) {
			unmarkedUnknowns = append(unmarkedUnknowns, at.Copy())
		}
		return !isOpen(part), nil
	})
	return symbolic.Hide(symbols, unmarkedUnknowns)
}

// withoutSecrets returns the symbolic value of a result with a symbol for each sensitive part, for where its marks are lost.
func (r *result) withoutSecrets() cty.Value {
	if !r.secret {
		return r.symbolic()
	}
	return symbolic.Hide(r.symbolic(), sensitivePaths(r.whole()))
}
