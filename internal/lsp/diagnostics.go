package lsp

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"planls/internal/model/source"
	"planls/internal/view/hint"
	"planls/internal/view/render"
	"planls/internal/workspace"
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
	// These hold only what the last publication used. Their keys are immutable.
	findings map[*workspace.Snapshot][]hint.Finding
	mappers  map[*source.File]*mapper
}

// publishDiagnostics brings the client up to date with the latest snapshot of every root.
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

// A target is a planned file as the client knows it.
type target struct {
	uri string
	*mapper
	drift
	suffix string // names the root, if the file lies outside it
}

func (s *server) collectDiagnostics() map[string][]diagnostic {
	d := s.diagnostics
	all := map[string][]diagnostic{}
	findings, mappers := map[*workspace.Snapshot][]hint.Finding{}, map[*source.File]*mapper{}
	for _, root := range s.workspace.Roots() {
		snapshot, _ := root.Latest()
		if snapshot == nil {
			continue
		}
		found, known := d.findings[snapshot]
		if !known {
			found = s.findings(snapshot)
		}
		findings[snapshot] = found

		targets := map[*source.File]target{}
		place := func(at source.Range) (target, protocol.Range) {
			t, known := targets[at.File]
			if !known {
				t = s.target(snapshot, at.File, mappers)
				targets[at.File] = t
			}
			start, end, _ := t.follow(at)
			return t, t.span(start, end)
		}
		for _, f := range found {
			if f.Repeated && s.documents.at(snapshot.EditorPath(f.At.File.Path)) == nil {
				continue
			}
			var related []protocol.DiagnosticRelatedInformation
			for _, step := range f.Related {
				if step.At.File != nil && s.client.showsRelated {
					t, at := place(step.At)
					related = append(related, protocol.DiagnosticRelatedInformation{Location: protocol.Location{URI: uri.URI(t.uri), Range: at}, Message: step.Text})
				}
			}
			t, at := place(f.At)
			headline, rest, _ := strings.Cut(f.Message, "\n")
			message := strings.TrimSuffix(headline+t.suffix+"\n"+rest, "\n")
			all[t.uri] = append(all[t.uri], diagnostic{at, f.Severity, f.Action, message, related})
		}
	}
	d.findings, d.mappers = findings, mappers
	return all
}

// findings returns those that have a place. Only a root without files has others.
func (s *server) findings(snapshot *workspace.Snapshot) []hint.Finding {
	var found []hint.Finding
	if snapshot.Plan != nil {
		found = s.views.of(snapshot).Findings(snapshot.Problems, snapshot.DataDir)
	} else {
		for _, problem := range snapshot.Problems {
			found = append(found, hint.FindingOf(problem))
		}
	}
	return slices.DeleteFunc(found, func(f hint.Finding) bool { return f.At.File == nil })
}

// target adds the mapper of a file that is not open to onDisk.
func (s *server) target(snapshot *workspace.Snapshot, file *source.File, onDisk map[*source.File]*mapper) target {
	var t target
	if !strings.HasPrefix(file.Path, snapshot.Dir+string(filepath.Separator)) {
		t.suffix = " (in " + render.Printable(filepath.Base(snapshot.Dir)) + ")"
	}
	path := snapshot.EditorPath(file.Path)
	if doc := s.documents.at(path); doc != nil {
		t.uri, t.mapper, t.drift = doc.uri, doc.mapper, driftBetween(file.Text, doc.text)
		return t
	}
	if t.uri, t.mapper = s.documents.spell(path), s.diagnostics.mappers[file]; t.mapper == nil {
		t.mapper = newDiskMapper(file.Text, s.client.encoding)
	}
	onDisk[file] = t.mapper
	return t
}
