package lsp

import (
	"maps"
	"slices"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"planls/internal/model/source"
	"planls/internal/view/hint"
)

// A diagnostic is a finding at a position, in a form that can be compared.
type diagnostic struct {
	at       protocol.Range
	severity source.Severity
	action   hint.Action
	message  string
	related  []protocol.DiagnosticRelatedInformation
}

func (d diagnostic) equal(other diagnostic) bool {
	return d.at == other.at && d.severity == other.severity && d.action == other.action && d.message == other.message &&
		slices.Equal(d.related, other.related)
}

func (d diagnostic) encode() protocol.Diagnostic {
	encoded := protocol.Diagnostic{
		Range: d.at,
		Severity: map[source.Severity]protocol.DiagnosticSeverity{
			source.Error:   protocol.DiagnosticSeverityError,
			source.Warning: protocol.DiagnosticSeverityWarning,
			source.Note:    protocol.DiagnosticSeverityInformation,
		}[d.severity],
		Source:             protocol.NewOptional("planls"),
		Message:            protocol.String(d.message),
		RelatedInformation: d.related,
	}
	if d.action != "" {
		encoded.Code = protocol.String(d.action)
	}
	return encoded
}

// diagnostics is what the client has been told. Its lock is held while publishing, so that an older
// list can never overtake a newer one.
type diagnostics struct {
	mu    sync.Mutex
	shown map[string][]diagnostic // by URI, as sent; no list is empty
	// files are those that the last publication used.
	files map[*source.File]locatedFile
}

// publishDiagnostics brings the client up to date with the latest snapshot of every unit.
func (s *server) publishDiagnostics() {
	d := s.diagnostics
	d.mu.Lock()
	defer d.mu.Unlock()
	next := s.collectDiagnostics()
	send := func(spelled string, list []diagnostic) {
		params := &protocol.PublishDiagnosticsParams{URI: uri.URI(spelled)}
		for _, item := range list {
			params.Diagnostics = append(params.Diagnostics, item.encode())
		}
		_ = s.conn.Notify(s.ctx, protocol.MethodTextDocumentPublishDiagnostics, params) // a failed write ends the server
	}
	// Clearing comes first, since an old and a new spelling may be one file to the client.
	for _, spelled := range slices.Sorted(maps.Keys(d.shown)) {
		if next[spelled] == nil {
			send(spelled, nil)
		}
	}
	for _, spelled := range slices.Sorted(maps.Keys(next)) {
		if !slices.EqualFunc(next[spelled], d.shown[spelled], diagnostic.equal) {
			send(spelled, next[spelled])
		}
	}
	d.shown = next
}

func (s *server) collectDiagnostics() map[string][]diagnostic {
	all := map[string][]diagnostic{}
	q := s.queries.Of(s.workspace.Project().Everything(), "")
	places := s.locator(q)
	places.earlier = s.diagnostics.files
	for _, f := range q.Findings() {
		// Only a root without files has findings with no place.
		if f.At.File == nil || f.Repeated && s.documents.at(q.EditorPath(f.At.File.Path)) == nil {
			continue
		}
		var related []protocol.DiagnosticRelatedInformation
		for _, step := range f.Related {
			if step.At.File != nil && s.client.showsRelated {
				related = append(related, protocol.DiagnosticRelatedInformation{Location: *places.of(step.At), Message: step.Text})
			}
		}
		at := places.of(f.At)
		all[string(at.URI)] = append(all[string(at.URI)], diagnostic{at.Range, f.Severity, f.Action, f.Message, related})
	}
	s.diagnostics.files = places.files
	return all
}
