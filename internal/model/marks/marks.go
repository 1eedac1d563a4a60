// Package marks holds the cty marks that the language defines.
//
// Values carry other marks too (the engine marks what rests on a missing input), so code that
// removes one of these must keep the rest.
package marks

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/values"
)

// A Mark is a property of a value that spreads to whatever is computed from it.
type Mark string

const (
	// Sensitive values are never shown.
	Sensitive Mark = "sensitive"
	// Ephemeral values are never stored in a plan or in state.
	Ephemeral Mark = "ephemeral"
)

// Paths returns the paths among marked that carry mark.
func Paths(marked []cty.PathValueMarks, mark Mark) []cty.Path {
	var paths []cty.Path
	for _, m := range marked {
		if _, ok := m.Marks[mark]; ok {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// Apply marks the parts of v at paths. A path that v lacks is skipped.
func Apply(v cty.Value, mark Mark, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return v
	}
	return values.MarkWithPaths(v, At(mark, paths))
}

// At returns a mark for each path, in the form that cty takes.
func At(mark Mark, paths []cty.Path) []cty.PathValueMarks {
	marked := make([]cty.PathValueMarks, len(paths))
	for i, path := range paths {
		marked[i] = cty.PathValueMarks{Path: path, Marks: cty.NewValueMarks(mark)}
	}
	return marked
}

// WithoutSecrecy takes the language's own marks off a value as a whole, and leaves any other.
func WithoutSecrecy(v cty.Value) cty.Value {
	if !v.IsMarked() {
		return v
	}
	plain, found := v.Unmark()
	delete(found, Sensitive)
	delete(found, Ephemeral)
	return plain.WithMarks(found)
}
