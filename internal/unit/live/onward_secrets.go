package live

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
)

// markCopies marks the secrets in a value, so that even the CLI's own format hides them. No CLI has printed them yet.
func markCopies(value cty.Value, secrets *secret.Set) cty.Value {
	if value == cty.NilVal || secrets.Empty() {
		return value
	}
	plain, marked := value.UnmarkDeepWithPaths()
	for path, part := range cty.DeepValues(plain) {
		isSet := part.Type().IsSetType() // whose elements cannot be marked
		if (isSet || part.Type().IsPrimitiveType()) && secrets.CopiedIn(part) {
			marked = append(marked, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(marks.Sensitive)})
		}
	}
	return plain.MarkWithPaths(marked)
}

// markDerived marks each part of a change that the unit's own plan has otherwise. A sensitive output makes that
// difference, so the part may be any function of a secret.
func markDerived(change *plan.Change, own *plan.Plan) (before, after cty.Value) {
	without := cty.NullVal(cty.DynamicPseudoType)
	if r := own.Resource(change.Addr.Block()); r != nil {
		for _, c := range r.Changes {
			if objectOf(c) == objectOf(change) {
				without = c.After
			}
		}
	}
	return markUnlike(change.Before, change.After), markUnlike(change.After, without)
}

// markUnlike marks the known parts of a value that are not the same in another.
func markUnlike(value, other cty.Value) cty.Value {
	if value == cty.NilVal || other == cty.NilVal {
		return value
	}
	plain, marked := value.UnmarkDeepWithPaths()
	other, _ = other.UnmarkDeep()
	_ = cty.Walk(plain, func(path cty.Path, part cty.Value) (bool, error) { // which never fails
		if !part.IsKnown() || part.IsNull() || !part.Type().IsSetType() && !part.Type().IsPrimitiveType() {
			return true, nil
		}
		if there, err := path.Apply(other); err != nil || there.IsKnown() && !there.RawEquals(part) {
			marked = append(marked, cty.PathValueMarks{Path: path.Copy(), Marks: cty.NewValueMarks(marks.Sensitive)})
		}
		return false, nil
	})
	return plain.MarkWithPaths(marked)
}

// derivedSecrets returns what markDerived has marked in a labelled plan, so that hovers and causes hide it too.
func (c credits) derivedSecrets(p *plan.Plan) *secret.Set {
	var found []string
	for _, change := range p.Changes() {
		if inherit(c.behindChange(change)).secret {
			found = secret.Append(secret.Append(found, change.Before), change.After)
		}
	}
	return secret.NewSet(found)
}
