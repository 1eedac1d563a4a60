package pulumiplan

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// maxSteps bounds a path, since each step is one more level of the diff's tree.
const maxSteps = 200

// parsePath reads a property path such as a.b[0]["c.d"]. Providers also report paths that do not
// parse, and Pulumi takes such a path as one key. The result is never empty.
func parsePath(text string) cty.Path {
	var path cty.Path
	for rest := text; rest != "" || path == nil; {
		var step cty.PathStep
		if step, rest = nextStep(rest, path == nil); step == nil || len(path) == maxSteps {
			return cty.GetAttrPath(text)
		}
		path = append(path, step)
	}
	if _, named := path[0].(cty.GetAttrStep); !named {
		return cty.GetAttrPath(text) // a resource is no list
	}
	return path
}

// nextStep returns nil if text does not start with a step.
func nextStep(text string, first bool) (step cty.PathStep, rest string) {
	if !first {
		text = strings.TrimPrefix(text, ".")
	}
	if quoted, ok := strings.CutPrefix(text, `["`); ok {
		return quotedStep(quoted)
	}
	if bracketed, ok := strings.CutPrefix(text, "["); ok {
		inside, rest, closed := strings.Cut(bracketed, "]")
		if index, err := strconv.ParseUint(inside, 10, 31); closed && err == nil {
			return cty.IndexStep{Key: cty.NumberUIntVal(index)}, rest
		}
		if closed && inside == "*" {
			return cty.GetAttrStep{Name: inside}, rest
		}
		return nil, ""
	}
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		end = len(text)
	}
	if end == 0 {
		return nil, ""
	}
	return cty.GetAttrStep{Name: text[:end]}, text[end:]
}

// quotedStep reads what follows `["`. The only escape is \".
func quotedStep(text string) (step cty.PathStep, rest string) {
	for i := range len(text) {
		if text[i] != '"' || i > 0 && text[i-1] == '\\' {
			continue
		}
		if rest, closed := strings.CutPrefix(text[i+1:], "]"); closed {
			return cty.GetAttrStep{Name: strings.ReplaceAll(text[:i], `\"`, `"`)}, rest
		}
		break
	}
	return nil, ""
}

// pathIn reads a path against the values that it may lead into. Some providers do not quote a key that has
// dots in it, so steps that lead nowhere are joined into the key that a value has.
func pathIn(text string, values ...cty.Value) cty.Path {
	path := parsePath(text)
	for _, value := range values {
		if found, ok := followDotted(value, path); ok {
			return found
		}
	}
	return path
}

// followDotted prefers the shortest key at each step, so a path that is right as it stands is kept.
func followDotted(value cty.Value, path cty.Path) (cty.Path, bool) {
	value, _ = value.Unmark()
	if len(path) == 0 || value == cty.NilVal || value.IsNull() || !value.IsKnown() {
		return nil, len(path) == 0
	}
	for length := 1; length <= len(path); length++ {
		step, ok := joined(path[:length])
		if !ok {
			break
		}
		if inner, err := step.Apply(value); err == nil {
			if rest, ok := followDotted(inner, path[length:]); ok {
				return append(cty.Path{step}, rest...), true
			}
		}
	}
	return nil, false
}

// joined returns the one step that several names spell with dots between them.
func joined(steps cty.Path) (cty.PathStep, bool) {
	if len(steps) == 1 {
		return steps[0], true
	}
	names := make([]string, len(steps))
	for i, step := range steps {
		name, ok := step.(cty.GetAttrStep)
		if !ok {
			return nil, false
		}
		names[i] = name.Name
	}
	return cty.GetAttrStep{Name: strings.Join(names, ".")}, true
}
