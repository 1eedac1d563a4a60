package bounded

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
)

// IsSecret reports whether a value as a whole is sensitive or ephemeral.
func IsSecret(v cty.Value) bool { return v.HasMark(marks.Sensitive) || v.HasMark(marks.Ephemeral) }

// Withhold takes the detail out of each diagnostic that may quote a value. HCL lifts the marks off a
// collection before it iterates, so nothing inside a loop over a secret knows to be discreet.
func Withhold(diags hcl.Diagnostics) {
	for i, diag := range diags {
		switch diag.Summary {
		case "Invalid function argument", "Error in function call", "Duplicate object key":
			if !strings.Contains(diag.Detail, ErrLimit.Error()) {
				diags[i] = new(*diag)
				diags[i].Detail = "The reason is not shown, because it could reveal a sensitive value."
			}
		}
	}
}
