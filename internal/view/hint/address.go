package hint

import (
	"regexp"
	"strconv"
	"strings"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// CheckAddress says why ParseAddress would refuse a text whatever the plan, if it would.
func CheckAddress(text string) error {
	if _, err := addr.ParseStackTarget(text); err == nil {
		return nil
	}
	_, err := addr.ParseTarget(text)
	return err
}

// ParseAddress reads the address of what may be in a plan, be that a stack's or a module's.
func ParseAddress(p *plan.Plan, text string) (addr.Target, error) {
	if p.Stack != nil && (strings.HasPrefix(text, "component.") || strings.HasPrefix(text, "stack.")) {
		return addr.ParseStackTarget(text)
	}
	return addr.ParseTarget(text)
}

// address spells an instance, or only its block if a key is a copy of a secret.
func (v *View) address(instance addr.Instance) string {
	for _, step := range append(instance.Module.Steps(), addr.Step{Key: instance.Key}) {
		if v.plan.Secrets.RevealedBy(step.Key.Name) {
			return instance.Block().String()
		}
	}
	return instance.String()
}

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// mask hides the secrets in a name, whose keys may be copies of short ones.
func (v *View) mask(name string) string {
	return v.plan.Secrets.Mask(quoted.ReplaceAllStringFunc(name, func(literal string) string {
		if key, err := strconv.Unquote(literal); err == nil && v.plan.Secrets.Has(key) {
			return "…"
		}
		return literal
	}))
}
