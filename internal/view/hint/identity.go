package hint

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/view/render"
)

// identityWidth bounds what identity returns.
const identityWidth = 28

// identityPaths are tried in order. An id is not among them, since most tell a reader nothing.
var identityPaths = []cty.Path{
	cty.GetAttrPath("name"), cty.GetAttrPath("tags").IndexString("Name"), cty.GetAttrPath("display_name"),
	cty.GetAttrPath("bucket"), cty.GetAttrPath("email"), cty.GetAttrPath("input"), cty.GetAttrPath("triggers_replace"),
}

// identity says which object a change destroys, where its address has only a number: `"bob"`. It is otherwise empty.
func (v *View) identity(c *plan.Change) string {
	if c.Action != plan.Delete || c.Addr.Key.Kind != addr.Counted {
		return ""
	}
	for _, path := range identityPaths {
		value, err := path.Apply(c.Before)
		if err != nil || value.Type() != cty.String {
			continue
		}
		if n := v.compare(value, cty.NilVal); n != nil && n.Kind == diff.Scalar && isString(n.Old) && n.Old.AsString() != "" {
			return render.Was(n, identityWidth)
		}
	}
	return ""
}

// identified is address, with any identity: `aws_iam_user.u[1] ("bob")`.
func (v *View) identified(c *plan.Change) string {
	if identity := v.identity(c); identity != "" {
		return v.address(c.Addr) + " (" + identity + ")"
	}
	return v.address(c.Addr)
}
