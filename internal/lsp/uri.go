package lsp

import (
	"net/url"
	"path"
	"regexp"
	"runtime"
	"strings"

	"go.lsp.dev/uri"
)

// A platform converts between URIs and its own paths. It uses nothing of the system that it runs
// on, so that both can be tested anywhere.
type platform struct{ windows bool }

var native = platform{windows: runtime.GOOS == "windows"}

// pathOf returns the file that a URI names. Other schemes, such as a version control's view of an
// old revision, name none.
func pathOf(spelled string) (path string, ok bool) { return native.pathOf(spelled) }

var (
	// shareInPath is the other spelling of a UNC path that RFC 8089 lists, file:////server/share.
	shareInPath = regexp.MustCompile(`^(?i:file):/{4,}`)
	drive       = regexp.MustCompile(`^/[A-Za-z]:(/|$)`)
)

func (p platform) pathOf(spelled string) (string, bool) {
	start := "file:///"
	if p.windows {
		start = "file://"
	}
	parsed, err := uri.ParseStrict(shareInPath.ReplaceAllLiteralString(spelled, start))
	if err != nil || !parsed.IsFile() {
		return "", false
	}
	host, name := parsed.Authority(), parsed.Path()
	local := host == "" || host == "localhost"
	if !p.windows {
		if !local {
			return "", false
		}
		return path.Clean(name), true
	}

	// No ".." leads out of a volume, which is a drive or a share.
	var volume string
	name = strings.ReplaceAll(name, `\`, "/")
	switch share, _, _ := strings.Cut(name[1:], "/"); {
	case local && drive.MatchString(name):
		volume = strings.ToUpper(share) // as Windows gives it back when links are resolved
	case host != "" && share != "":
		volume = `\\` + host + `\` + share
	default:
		return "", false
	}
	_, rest, _ := strings.Cut(name[1:], "/")
	return volume + strings.ReplaceAll(path.Clean("/"+rest), "/", `\`), true
}

// uriOf returns the URI of a clean absolute path. Below one of folders, which holds URIs by path, it
// keeps that folder's spelling, since some clients compare URIs as text.
func (p platform) uriOf(name string, folders map[string]string) string {
	separator, flavour := "/", uri.PlatformPOSIX
	if p.windows {
		separator, flavour = `\`, uri.PlatformWindows
	}
	for end := strings.LastIndex(name, separator); end >= 0; end = strings.LastIndex(name[:end], separator) {
		for _, dir := range []string{name[:end], name[:end+1]} { // the top of a volume ends in its separator
			if prefix, ok := folders[dir]; ok {
				return prefix + (&url.URL{Path: strings.ReplaceAll(name[end:], separator, "/")}).EscapedPath()
			}
		}
	}
	return string(uri.FileFor(flavour, name))
}
