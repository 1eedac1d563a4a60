package backend

import (
	"regexp"
	"strings"

	"planls/internal/model/secret"
	"planls/internal/sys/environ"
)

var (
	credentialName = regexp.MustCompile(`(?i)secret|passw|passphrase|token|credentials|conn_str|` +
		`(access|private|encryption|customer)_key|authorization`)
	// quotedSource is the excerpt of the private folder's files with which the CLI places an error.
	quotedSource = regexp.MustCompile(`(?m)^(  on .* line \d+.*:| +\d+: .*| +[│├].*)\n?`)
	urlPassword  = regexp.MustCompile(`(://[^/\s:@]*:)[^/\s@]+@`)
	blankLines   = regexp.MustCompile(`\n\s*\n`)
)

// Discreet returns the CLI's complaint without the credentials that it may quote.
func Discreet(text string, settings Settings, env environ.Env) string {
	var (
		secrets []string
		collect func(name string, value any)
	)
	collect = func(name string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, member := range value {
				collect(name, member)
			}
		case string:
			if credentialName.MatchString(name) {
				secrets = append(secrets, value)
			}
		}
	}
	collect("", settings.Values)
	for name, value := range env.Prefixed("") {
		collect(name, value)
	}
	text = secret.NewSet(secrets).Mask(quotedSource.ReplaceAllString(text, ""))
	text = urlPassword.ReplaceAllString(text, "${1}"+secret.Placeholder+"@")
	return strings.TrimPrefix(blankLines.ReplaceAllString(strings.TrimSpace(text), "\n"), "Error: ")
}
