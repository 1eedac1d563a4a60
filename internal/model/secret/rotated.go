package secret

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
)

// contextLength is how much text on each side of a secret is looked for, if the rest has changed too.
const contextLength = 3

// A Rotation is a sensitive text as state has it and as it is planned.
type Rotation struct{ Old, New string }

// Rotations lists the sensitive texts that are different after a change.
func Rotations(before, after cty.Value) []Rotation {
	old, marked := before.UnmarkDeepWithPaths()
	if len(marked) == 0 {
		return nil
	}
	now, _ := after.UnmarkDeep()
	isText := func(v cty.Value) bool { return v.Type() == cty.String && v.IsKnown() && !v.IsNull() }
	var found []Rotation
	for _, path := range marks.Paths(marked, marks.Sensitive) {
		part, err := path.Apply(old)
		if err != nil {
			continue
		}
		for within, was := range cty.DeepValues(part) {
			if !isText(was) {
				continue
			}
			// HCL takes an object for a map and the reverse, and finds nothing within a set.
			text, diags := hcl.ApplyPath(now, slices.Concat(path, within), nil)
			if !diags.HasErrors() && isText(text) && !text.RawEquals(was) {
				found = append(found, Rotation{Old: was.AsString(), New: text.AsString()})
			}
		}
	}
	return found
}

// NewRotatedSet is NewSet with the old values of those secrets that some rotations have replaced.
func NewRotatedSet(secrets []string, rotations []Rotation) *Set {
	set, all := NewSet(secrets), slices.Clip(secrets)
	for _, rotation := range rotations {
		all = append(all, set.Replaced(rotation)...)
	}
	if len(all) == len(secrets) {
		return set
	}
	return NewSet(all)
}

// Words returns the part of each text that differs, widened to whole words. It is for where nothing tells which part
// of a sensitive text is the secret.
func (r Rotation) Words() (old, now string) {
	const separators = " \t\r\n:/@;,=&?\"'"
	start, tail := 0, 0
	for i := 0; i < min(len(r.Old), len(r.New)) && r.Old[i] == r.New[i]; i++ {
		if strings.IndexByte(separators, r.Old[i]) >= 0 {
			start = i + 1
		}
	}
	for i := 1; i <= min(len(r.Old), len(r.New))-start && r.Old[len(r.Old)-i] == r.New[len(r.New)-i]; i++ {
		if strings.IndexByte(separators, r.Old[len(r.Old)-i]) >= 0 {
			tail = i
		}
	}
	return r.Old[start : len(r.Old)-tail], r.New[start : len(r.New)-tail]
}

// Replaced returns the parts of the old text that stand where the new one holds a shorter secret.
// They are the old values of those secrets, which state records only within the whole text.
func (s *Set) Replaced(r Rotation) []string {
	var found []string
	for at := 0; at+minEmbedded <= len(r.New); at++ {
		for _, length := range s.lengths[r.New[at:at+minEmbedded]] {
			if end := at + length; end <= len(r.New) && length < len(r.New) && s.whole[r.New[at:end]] {
				found = append(found, between(r.Old, r.New[:at], r.New[end:]))
			}
		}
	}
	return found
}

// between returns the part of some text that lies between two others, or between their nearest ends.
func between(text, before, after string) string {
	rest, ok := strings.CutPrefix(text, before)
	if !ok {
		_, rest, _ = strings.Cut(text, before[max(len(before)-contextLength, 0):])
	}
	if part, ok := strings.CutSuffix(rest, after); ok {
		return part
	}
	for length := min(contextLength, len(after)); length > 0; length-- {
		if part, _, ok := strings.Cut(rest, after[:length]); ok {
			return part
		}
	}
	return ""
}
