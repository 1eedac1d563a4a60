package addr

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// PathString spells a path within a value as it would follow a reference: .tags["Name"]. An element
// of a set, which has no key, is [...].
func PathString(path cty.Path) string {
	var out strings.Builder
	for _, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			out.WriteString("." + step.Name)
		case cty.IndexStep:
			unmarked, _ := step.Key.Unmark()
			if key, ok := KeyOf(unmarked); ok {
				out.WriteString(key.String())
			} else {
				out.WriteString("[...]")
			}
		}
	}
	return out.String()
}
