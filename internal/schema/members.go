package schema

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// MadeType returns a block's type or, for a dynamic block, the type that it makes.
func MadeType(blockType string, labels []string) string {
	if blockType == "dynamic" && len(labels) == 1 {
		return labels[0]
	}
	return blockType
}

// MemberNames lists the arguments and the types of nested blocks in some bodies, sorted. JSON cannot
// tell the two apart without a schema, so all its dynamic blocks are one member, named "dynamic".
func MemberNames(bodies ...hcl.Body) []string {
	var names []string
	for _, body := range bodies {
		attrs, _ := body.JustAttributes() // it objects to nested blocks, and still lists the arguments
		names = slices.AppendSeq(names, maps.Keys(attrs))
		if native, ok := body.(*hclsyntax.Body); ok {
			for _, b := range native.Blocks {
				names = append(names, MadeType(b.Type, b.Labels))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
