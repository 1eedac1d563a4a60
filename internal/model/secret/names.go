package secret

import "regexp"

var suggestive = regexp.MustCompile(`(?i)(password|passphrase|secret|secret_string|token|private_key\w*|` +
	`(secret|access|primary|secondary|encryption|customer)_key|connection_string|conn_str|credentials)$`)

// SuggestedBy reports whether an attribute of this name usually holds a secret. It is a guess, for
// where no schema or mark can say.
func SuggestedBy(name string) bool { return suggestive.MatchString(name) }
