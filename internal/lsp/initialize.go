package lsp

import (
	"maps"
	"slices"

	"go.lsp.dev/protocol"

	"planls/internal/workspace"
)

// A client is what the editor said that it can do.
type client struct {
	encoding                        encoding
	hoverKind                       protocol.MarkupKind
	refreshesHints, refreshesLenses bool
	showsProgress, showsStatus      bool
}

type refreshSupport struct{ RefreshSupport bool }

type folder struct{ URI string }

type initializeParams struct {
	RootURI          string
	WorkspaceFolders []folder
	// InitializationOptions is whatever the user wrote, and Lua sends an empty table as a list.
	InitializationOptions any
	Capabilities          struct {
		General      struct{ PositionEncodings []encoding }
		Window       struct{ WorkDoneProgress bool }
		Workspace    struct{ InlayHint, CodeLens refreshSupport }
		TextDocument struct {
			Hover  struct{ ContentFormat []protocol.MarkupKind }
			Rename struct{ PrepareSupport bool }
		}
		Experimental any
	}
}

// initialize starts nothing that takes time: roots are found when a file is opened.
func (s *server) initialize(raw []byte) (any, error) {
	var params initializeParams
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	options, _ := params.InitializationOptions.(map[string]any)
	trusted, isBool := options["trusted"].(bool)
	if options["trusted"] != nil && !isBool {
		return nil, invalidParams("initializationOptions.trusted must be true or false")
	}

	experimental, _ := params.Capabilities.Experimental.(map[string]any)
	s.client = client{
		encoding:        protocol.PositionEncodingKindUTF16,
		hoverKind:       protocol.MarkupKindMarkdown,
		refreshesHints:  params.Capabilities.Workspace.InlayHint.RefreshSupport,
		showsProgress:   params.Capabilities.Window.WorkDoneProgress,
		showsStatus:     experimental["planlsStatus"] == true,
		refreshesLenses: params.Capabilities.Workspace.CodeLens.RefreshSupport,
	}
	if slices.Contains(params.Capabilities.General.PositionEncodings, protocol.PositionEncodingKindUTF8) {
		s.client.encoding = protocol.PositionEncodingKindUTF8
	}
	if formats := params.Capabilities.TextDocument.Hover.ContentFormat; len(formats) > 0 && !slices.Contains(formats, protocol.MarkupKindMarkdown) {
		s.client.hoverKind = protocol.MarkupKindPlainText // the Markdown reads well enough as it is
	}
	renaming := protocol.RenameProvider(protocol.Boolean(true))
	if params.Capabilities.TextDocument.Rename.PrepareSupport { // the protocol allows options only then
		renaming = &protocol.RenameOptions{PrepareProvider: new(true)}
	}
	if len(params.WorkspaceFolders) == 0 {
		params.WorkspaceFolders = []folder{{params.RootURI}}
	}

	s.documents, s.views, s.diagnostics = newDocuments(), &views{}, &diagnostics{}
	s.updates = newUpdates()
	s.workspace = workspace.New(workspace.Options{
		Env:       s.opts.Env,
		Folders:   s.documents.changeFolders(params.WorkspaceFolders, nil),
		Trusted:   trusted,
		Log:       s.log,
		Published: func(*workspace.Snapshot) { s.updates.all() },
		Released: func(dir string) {
			s.views.release(dir)
			s.updates.all()
		},
	})
	s.sendUpdates()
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
				WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: protocol.Boolean(true)},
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
