package lsp

import (
	"net/url"
	"strings"

	"go.lsp.dev/jsonrpc2"

	"planls/internal/workspace"
)

// pinMark comes between the URI of a root's folder and the environment that the root is pinned to.
const pinMark = "#"

// uriOfRoot returns what rootNamed takes.
func (s *server) uriOfRoot(root *workspace.Root) string {
	if root.Pinned() == "" {
		return s.documents.spell(root.Dir())
	}
	return s.documents.spell(root.Dir()) + pinMark + url.PathEscape(root.Pinned())
}

// rootNamed returns the root that a URI leads to, which is that of its folder or of an open file.
func (s *server) rootNamed(spelled string) (root *workspace.Root, path string, err error) {
	location, fragment, _ := strings.Cut(spelled, pinMark)
	path, ok := pathOf(location)
	if !ok {
		return nil, "", invalidParams("%q is not the URI of a file", spelled)
	}
	pinned, _ := url.PathUnescape(fragment) // a malformed one names no environment
	root = s.workspace.RootAt(path, pinned)
	if root == nil {
		return nil, "", jsonrpc2.Errorf(codeRequestFailed, "%s is not open, or belongs to no root module", path)
	}
	return root, path, nil
}
