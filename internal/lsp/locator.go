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
	// earlier may hold another locator's files, so that those on disk need not be scanned for lines again.
	earlier map[*source.File]locatedFile
}

type locatedFile struct {
	uri string
	*mapper
	drift
	// version is nil for a file that is not open.
	version *int32
}

func (s *server) locator(q *query.Query) *locator {
	return &locator{server: s, query: q, files: map[*source.File]locatedFile{}}
}

// of returns nil for the zero Range.
func (l *locator) of(r source.Range) *protocol.Location {
	if r.File == nil {
		return nil
	}
	file, known := l.files[r.File]
	if !known {
		file = l.locate(r.File)
		l.files[r.File] = file
	}
	start, end, _ := file.follow(r)
	return &protocol.Location{URI: uri.URI(file.uri), Range: file.span(start, end)}
}

func (l *locator) locate(planned *source.File) locatedFile {
	s, path := l.server, l.query.EditorPath(planned.Path)
	if doc := s.documents.at(path); doc != nil {
		return locatedFile{doc.uri, doc.mapper, driftBetween(planned.Text, doc.text), &doc.version}
	}
	file := locatedFile{uri: s.documents.spell(path)}
	if earlier, known := l.earlier[planned]; known && earlier.version == nil {
		file.mapper = earlier.mapper
	} else {
		file.mapper = newDiskMapper(planned.Text, s.client.encoding)
	}
	return file
}
