package engine

import (
	"regexp"

	"planls/internal/model/addr"
	"planls/internal/model/secret"
)

var quotedKey = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]`)

// MaskKeys masks the keys in an address. Its other parts are written in the source.
func MaskKeys(address string, secrets *secret.Set) string {
	return quotedKey.ReplaceAllStringFunc(address, func(quoted string) string {
		if keyed, err := addr.ParseInstance("a.b" + quoted); err == nil && secrets.RevealedBy(keyed.Key.Name) {
			return addr.NameKey(secrets.Mask(keyed.Key.Name)).String()
		}
		return quoted
	})
}
