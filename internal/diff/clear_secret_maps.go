package diff

import (
	"slices"

	"planls/internal/model/secret"
)

// isSecretMap reports whether v is an unmarked copy of a sensitive map, whose keys must not show.
func (c clearer) isSecretMap(v *value) bool {
	if v.shape != mapping || !c.secrets.HasMaps() {
		return false
	}
	var entries secret.Print
	for i, key := range v.keys {
		entries.Add(key, v.items[i].leaf)
	}
	return c.secrets.HasMap(entries) && !slices.ContainsFunc(v.items, c.isPublic)
}

// isPublic reports whether v is a string or a map that no sensitive value holds.
func (c clearer) isPublic(v *value) bool {
	if v.shape == text {
		s := v.leaf.AsString() // in a decoded document, it is tagged already
		return s != "" && !c.secrets.Has(s) && tagPattern.FindString(s) != s
	}
	return v.shape == mapping && len(v.keys) > 0 && !c.isSecretMap(v)
}

// hiddenCopy compares two values, either of which is such a copy, as if that had kept its mark.
func (c clearer) hiddenCopy(before, after *value, f form) *Node {
	old, now := *before, *after
	old.sensitive, now.sensitive = c.isSecretMap(before), c.isSecretMap(after)
	old.holdsSensitive, now.holdsSensitive = old.holdsSensitive || old.sensitive, now.holdsSensitive || now.sensitive
	c.secrets = nil // nothing inside is shown
	return c.hidden(&old, &now, f)
}
