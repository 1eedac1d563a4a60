package lsp

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"planls/internal/project"
	"planls/internal/query"
	"planls/internal/sys/tether"
	"planls/internal/workspace"
)

var errEditorGone = errors.New("the editor's process has ended")

type folder struct{ URI string }

type initializeParams struct {
	ProcessID        int
	RootURI          string
	WorkspaceFolders []folder
	// InitializationOptions is whatever the user wrote, and Lua sends an empty table as a list.
	InitializationOptions any
	Capabilities          json.RawMessage
}

// option returns one of the initializationOptions, which is false if it is not given.
func (p initializeParams) option(name string) (bool, error) {
	options, _ := p.InitializationOptions.(map[string]any)
	value, isBool := options[name].(bool)
	if options[name] != nil && !isBool {
		return false, invalidParams("initializationOptions.%s must be true or false", name)
	}
	return value, nil
}

// initialize starts nothing that takes time: roots are found when a file is opened.
func (s *server) initialize(raw []byte) (any, error) {
	var params initializeParams
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	trusted, err := params.option("trusted")
	if err != nil {
		return nil, err
	}
	previewOnSave, err := params.option("previewOnSave")
	if err != nil {
		return nil, err
	}

	s.trusted, s.previewOnSave = trusted, previewOnSave
	s.client = clientOf(params.Capabilities)
	renaming := protocol.RenameProvider(protocol.Boolean(true))
	if s.client.preparesRename { // the protocol allows options only then
		renaming = &protocol.RenameOptions{PrepareProvider: new(true)}
	}
	if len(params.WorkspaceFolders) == 0 {
		params.WorkspaceFolders = []folder{{params.RootURI}}
	}

	s.documents, s.queries, s.diagnostics = newDocuments(), &query.Cache{}, &diagnostics{}
	s.updates = newUpdates()
	s.workspace = workspace.New(workspace.Options{
		Env:        s.opts.Env,
		Folders:    s.documents.changeFolders(params.WorkspaceFolders, nil),
		Trusted:    trusted,
		Log:        s.log,
		Published:  func(*project.Snapshot) { s.updates.all() },
		Rearranged: s.updates.all,
		Progressed: s.updates.progress.raise,
		Released: func(m *project.Member) {
			s.queries.Forget(m)
			s.updates.all()
		},
	})
	s.sendUpdates()
	// A process that the editor has started may hold its end of the pipe open after it has gone.
	tether.AfterExit(s.ctx, params.ProcessID, func() { s.stop(errEditorGone) })
	s.phase = serving

	return &protocol.InitializeResult{
		ServerInfo: protocol.ServerInfo{Name: "planls", Version: protocol.NewOptional(s.opts.Version)},
		Capabilities: protocol.ServerCapabilities{
			PositionEncoding: s.client.encoding,
			TextDocumentSync: &protocol.TextDocumentSyncOptions{
				OpenClose: new(true),
				Change:    new(protocol.TextDocumentSyncKindIncremental),
				Save:      &protocol.SaveOptions{},
			},
			HoverProvider:          protocol.Boolean(true),
			InlayHintProvider:      protocol.Boolean(true),
			CodeLensProvider:       &protocol.CodeLensOptions{},
			CodeActionProvider:     protocol.Boolean(true),
			RenameProvider:         renaming,
			ExecuteCommandProvider: protocol.ExecuteCommandOptions{Commands: slices.Sorted(maps.Keys(commands))},
			Workspace: &protocol.WorkspaceOptions{
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{
					Supported: new(true), ChangeNotifications: protocol.Boolean(true),
				},
			},
		},
	}, nil
}

func (s *server) didChangeFolders(raw []byte) error {
	var params struct {
		Event struct{ Added, Removed []folder }
	}
	if err := decode(raw, &params); err != nil {
		return err
	}
	s.workspace.SetFolders(s.documents.changeFolders(params.Event.Added, params.Event.Removed))
	return nil
}

// methodFocus is a notification of planls's own, which says that the user has come back to the
// editor. It is the moment to fetch remote state that has grown old.
const methodFocus = "planls/focus"

func (s *server) didFocus([]byte) error {
	s.workspace.Focus()
	return nil
}
