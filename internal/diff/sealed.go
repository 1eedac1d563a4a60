package diff

// sealed tags each run of base64 that hides a secret, in a string that is about to be shown as it is written.
func (c clearer) sealed(v *value) *value {
	if v.shape != text {
		return v
	}
	if s := c.secrets.ReplaceSealed(v.leaf.AsString(), tagOf); s != v.leaf.AsString() {
		return textValue(s)
	}
	return v
}
