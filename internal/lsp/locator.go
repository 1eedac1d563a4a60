package lsp

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"planls/internal/model/source"
	"planls/internal/query"
)

// A locator turns places in the plans of one query into places in the files as the client has them now. It
// serves one request, and is not safe for concurrent use.
type locator struct {
	server *server
	query  *query.Query
	files  map[*source.File]locatedFile
}

type locatedFile struct {
	uri string
	*mapper
	drift
	// version is nil for a file that is not open.
	version *int32
}

func (s *server) locator(q *query.Query) *locator {
	return &locator{s, q, map[*source.File]locatedFile{}}
}

// of returns nil for the zero Range.
func (l *locator) of(r source.Range) *protocol.Location {
	if r.File == nil {
		return nil
	}
	file, known := l.files[r.File]
	if !known {
		path := l.query.EditorPath(r.File.Path)
		if doc := l.server.documents.at(path); doc != nil {
			file = locatedFile{doc.uri, doc.mapper, driftBetween(r.File.Text, doc.text), &doc.version}
		} else {
			file = locatedFile{uri: l.server.documents.spell(path), mapper: newDiskMapper(r.File.Text, l.server.client.encoding)}
		}
		l.files[r.File] = file
	}
	start, end, _ := file.follow(r)
	return &protocol.Location{URI: uri.URI(file.uri), Range: file.span(start, end)}
}
