package diff

import (
	"encoding/base64"
	"regexp"
	"strings"
)

var base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`)

// sealed tags each run of base64 that hides a secret, in a string that is about to be shown as it is
// written. A script or a header often holds such a run among other text.
func (c clearer) sealed(v *value) *value {
	if v.shape != text || c.secrets.Empty() {
		return v
	}
	s := base64Run.ReplaceAllStringFunc(v.leaf.AsString(), func(run string) string {
		if c.hidesSecret(strings.TrimRight(run, "=")) {
			return tagOf(run)
		}
		return run
	})
	if s == v.leaf.AsString() {
		return v
	}
	return textValue(s)
}

// hidesSecret tries each alignment, since a word or a path may run on into the encoded part.
func (c clearer) hidesSecret(run string) bool {
	const quantum = 4
	for skipped := range quantum {
		data, _ := base64.RawStdEncoding.DecodeString(run[skipped:]) // all before an odd end is decoded
		if plain, zipped := unzip(data); zipped {
			data = plain
		}
		if c.secrets.RevealedBy(string(data)) {
			return true
		}
	}
	return false
}
