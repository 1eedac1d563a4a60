package lsptest

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A TextEdit is one change to a document.
type TextEdit struct {
	Range   Range
	NewText string
}

// A WorkspaceEdit holds edits by URI.
type WorkspaceEdit struct{ Changes map[string][]TextEdit }

// A Fix is a code action that edits.
type Fix struct {
	Title       string
	IsPreferred bool
	Edit        WorkspaceEdit
}

// At returns the parameters of a request about the first occurrence of text in a buffer.
func (e *Editor) At(path, text string) Object {
	e.t.Helper()
	params := Document(path)
	params["position"] = e.position(e.buffers[path], e.find(path, text))
	return params
}

// Fixes asks for the code actions that edit, at the first occurrence of text in a buffer.
func (e *Editor) Fixes(path, text string) (fixes []Fix) {
	e.t.Helper()
	params, at := Document(path), e.position(e.buffers[path], e.find(path, text))
	params["range"], params["context"] = Range{at, at}, Object{"diagnostics": []Diagnostic{}}
	e.Call("textDocument/codeAction", params, &fixes)
	return slices.DeleteFunc(fixes, func(f Fix) bool { return f.Edit.Changes == nil })
}

// Apply makes an edit in the buffers, opening those that it needs, and returns their paths.
func (e *Editor) Apply(edit WorkspaceEdit) (paths []string) {
	e.t.Helper()
	for _, uri := range slices.Sorted(maps.Keys(edit.Changes)) {
		parsed, err := url.Parse(uri)
		if err != nil {
			e.t.Fatal(err)
		}
		path := filepath.FromSlash(parsed.Path)
		if onDrive := path[1:]; filepath.VolumeName(onDrive) != "" {
			path = onDrive
		}
		if _, open := e.buffers[path]; !open {
			data, err := os.ReadFile(path)
			if err != nil {
				e.t.Fatal(err)
			}
			e.Open(path, strings.TrimPrefix(string(data), "\uFEFF"))
		}
		before := e.buffers[path]
		after := before
		for _, change := range slices.Backward(edit.Changes[uri]) {
			after = after[:e.Offset(before, change.Range.Start)] + change.NewText + after[e.Offset(before, change.Range.End):]
		}
		e.Replace(path, before, after)
		paths = append(paths, path)
	}
	return paths
}
