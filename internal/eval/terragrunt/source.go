package terragrunt

import (
	"crypto/sha1"
	"encoding/base64"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// An address is a source, in the form from which Terragrunt names the folders of its cache.
type address struct {
	// getter is a prefix such as "git::", or empty.
	getter string
	url    url.URL
	// subdir is what follows //.
	subdir string
}

var (
	forcedGetter = regexp.MustCompile(`^(?:[A-Za-z0-9]+::)+`)
	hasScheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)
	// A host that needs no getter, with a repository's owner and name, and perhaps a folder in it.
	knownHost = regexp.MustCompile(`^(?i:https?://)?((?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/[^/]+)(?:/(.*))?$`)
	// The form in which scp names a file: git@host:path.
	scpLike = regexp.MustCompile(`^(git)@([^:/]+):/?(.+)$`)
)

// parseAddress reads a source that is written in a folder.
func parseAddress(text, dir string) (address, error) {
	a := address{getter: forcedGetter.FindString(text)}
	text, query, hasQuery := strings.Cut(text[len(a.getter):], "?")
	scheme := hasScheme.FindString(text)
	root, subdir, _ := strings.Cut(text[len(scheme):], "//")
	root, a.subdir = scheme+root, subdir

	var err error
	if host := knownHost.FindStringSubmatch(root); host != nil && (scheme == "" || a.getter == "") {
		a.getter, a.subdir = "git::", path.Join(host[2], subdir)
		err = a.url.UnmarshalBinary([]byte("https://" + strings.TrimSuffix(host[1], ".git") + ".git"))
	} else if scp := scpLike.FindStringSubmatch(root); scp != nil {
		a.getter, a.url = "git::", url.URL{Scheme: "ssh", User: url.User(scp[1]), Host: scp[2], Path: "/" + scp[3]}
	} else if scheme != "" {
		err = a.url.UnmarshalBinary([]byte(root))
	} else {
		if !filepath.IsAbs(root) && hasQuery {
			// Terragrunt cleans the path with the query still on it, so a last ".." stays.
			root = strings.TrimSuffix(filepath.Join(dir, root+"?"), "?")
		} else if !filepath.IsAbs(root) {
			root = filepath.Join(dir, root)
		}
		a.url = url.URL{Scheme: "file", Path: filepath.ToSlash(root)}
	}
	a.url.RawQuery = query
	if a.isLocal() {
		a.url.Path = path.Clean(a.url.Path)
	}
	return a, err
}

func (a address) isLocal() bool { return a.getter == "" && a.url.Scheme == "file" }

// folder returns the folder that a local source copies.
func (a address) folder() string { return filepath.FromSlash(a.url.Path) }

// cacheRoot returns the folder into which a unit's source is copied.
func (a address) cacheRoot(downloadDir, unit string) string {
	bare := a.url
	bare.RawQuery = ""
	return filepath.Join(downloadDir, digest(unit), digest(a.getter+bare.String()))
}

// version returns what Terragrunt writes beside a download, to tell one ref from another.
func (a address) version() string { return digest(a.url.Query().Encode()) }

func digest(text string) string {
	hash := sha1.Sum([]byte(text))
	return base64.RawURLEncoding.EncodeToString(hash[:])
}

// redirect applies TG_SOURCE_MAP, which names folders to use in place of repositories.
func redirect(text, pairs string) string {
	bare, _, _ := strings.Cut(text, "?")
	for pair := range strings.SplitSeq(pairs, ",") {
		from, to, ok := strings.Cut(pair, "=")
		if subdir, within := strings.CutPrefix(bare, from+"//"); ok && within {
			return strings.TrimRight(to, "/") + "//" + subdir
		}
		if ok && bare == from {
			name, _, _ := strings.Cut(path.Base(bare), ".")
			return strings.TrimRight(to, "/") + "//" + name
		}
	}
	return text
}
