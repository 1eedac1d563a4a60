package lsp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// A document is one immutable version of an open buffer.
type document struct {
	uri     string // as the client spelled it
	path    string
	version int32
	*mapper
}

// documents is the open buffers and folders. They are keyed by path, since one file has many URIs.
type documents struct {
	mu      sync.Mutex
	open    map[string]*document
	folders map[string]string // the URI of each workspace folder
}

func newDocuments() *documents {
	return &documents{open: map[string]*document{}, folders: map[string]string{}}
}

// named returns the open document that a URI names, or nil.
func (d *documents) named(spelled string) *document {
	path, _ := pathOf(spelled)
	return d.at(path)
}

func (d *documents) at(path string) *document {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.open[path]
}

func (d *documents) put(doc *document) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.open[doc.path] = doc
}

func (d *documents) remove(doc *document) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.open, doc.path)
}

// changeFolders returns the paths of the workspace folders after a change.
func (d *documents) changeFolders(added, removed []folder) []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, f := range removed {
		path, _ := pathOf(f.URI)
		delete(d.folders, path)
	}
	for _, f := range added {
		if path, ok := pathOf(f.URI); ok {
			d.folders[path] = strings.TrimSuffix(f.URI, "/")
		}
	}
	return slices.Sorted(maps.Keys(d.folders))
}

// spell returns the URI of a file that is not open, as far as possible in the client's own spelling.
func (d *documents) spell(path string) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return native.uriOf(path, d.folders)
}

func (s *server) didOpen(raw []byte) error {
	var params struct {
		TextDocument struct {
			documentID
			Text *string
		}
	}
	if err := decode(raw, &params); err != nil {
		return err
	}
	given := params.TextDocument
	if given.Text == nil {
		return errors.New("the document has no text")
	}
	if path, ok := pathOf(given.URI); ok {
		s.documents.put(&document{given.URI, path, given.Version, newMapper(*given.Text, s.client.encoding)})
		s.workspace.Open(path, *given.Text, given.Version)
		s.updates.progress.raise()
		s.updates.status.raise()
	}
	return nil
}

func (s *server) didChange(raw []byte) error {
	doc, err := s.changed(raw)
	if err != nil {
		s.warn(fmt.Sprintf("An edit was ignored (%v). If the hints look wrong, close the file and open it again.", err))
	} else if doc != nil {
		s.documents.put(doc)
		s.workspace.Change(doc.path, doc.text, doc.version)
		s.updates.progress.raise()
		s.updates.status.raise()
	}
	return nil
}

// changed returns the document after all of a notification's changes, or nil if it is not open.
func (s *server) changed(raw []byte) (*document, error) {
	var params struct {
		TextDocument   documentID
		ContentChanges []struct {
			Range *givenRange
			Text  *string
		}
	}
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	doc := s.documents.named(params.TextDocument.URI)
	if doc == nil {
		return nil, nil
	}
	text := doc.mapper
	for _, change := range params.ContentChanges {
		if change.Text == nil {
			return nil, errors.New("a change has no text")
		}
		if change.Range == nil {
			text = newMapper(*change.Text, s.client.encoding)
			continue
		}
		start, end, err := change.Range.offsets(text)
		if err != nil {
			return nil, err
		}
		text = text.replace(start, end, *change.Text)
	}
	return &document{doc.uri, doc.path, params.TextDocument.Version, text}, nil
}

// documentIn returns the open document that parameters name, or nil.
func (s *server) documentIn(raw []byte) (*document, error) {
	var params struct{ TextDocument documentID }
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	if params.TextDocument.URI == "" {
		return nil, invalidParams("the parameters name no document")
	}
	return s.documents.named(params.TextDocument.URI), nil
}

// positionIn is documentIn, with the offset of the parameters' position.
func (s *server) positionIn(raw []byte) (doc *document, offset int, err error) {
	var params struct {
		TextDocument documentID
		Position     givenPosition
	}
	if err := decode(raw, &params); err != nil {
		return nil, 0, err
	}
	position, err := params.Position.check()
	doc = s.documents.named(params.TextDocument.URI)
	if err != nil || doc == nil {
		return nil, 0, err
	}
	return doc, doc.offset(position), nil
}

// rangeIn is documentIn, with the bytes of the parameters' range.
func (s *server) rangeIn(raw []byte) (doc *document, from, to int, err error) {
	var params struct {
		TextDocument documentID
		Range        givenRange
	}
	if err := decode(raw, &params); err != nil {
		return nil, 0, 0, err
	}
	if doc = s.documents.named(params.TextDocument.URI); doc == nil {
		return nil, 0, 0, nil
	}
	if from, to, err = params.Range.offsets(doc.mapper); err != nil {
		return nil, 0, 0, err
	}
	// A hint stands at the end of its line, where a range that was cut by the window may not reach.
	return doc, from, doc.lineEnd(to), nil
}

func (s *server) didSave(raw []byte) error {
	doc, err := s.documentIn(raw)
	if doc != nil {
		s.workspace.Save()
		s.previewAfterSave(doc)
	}
	return err
}

func (s *server) didClose(raw []byte) error {
	doc, err := s.documentIn(raw)
	if doc != nil {
		s.documents.remove(doc)
		s.workspace.CloseFile(doc.path)
		s.updates.status.raise()
	}
	return err
}
