package lsp

import (
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"
)

// A client is what the editor said that it can do.
type client struct {
	encoding                        encoding
	hoverKind                       protocol.MarkupKind
	refreshesHints, refreshesLenses bool
	showsProgress, showsStatus      bool
	showsRelated                    bool
	// takesActions says that it knows code actions as such. Otherwise it takes only commands.
	takesActions, takesPreferred bool
	checksVersions, createsFiles bool
	preparesRename               bool
}

// clientOf reads ClientCapabilities. One that has the wrong form counts as not declared.
func clientOf(raw json.RawMessage) client {
	var can struct {
		General   struct{ PositionEncodings []encoding }
		Window    struct{ WorkDoneProgress bool }
		Workspace struct {
			InlayHint, CodeLens struct{ RefreshSupport bool }
			WorkspaceEdit       struct {
				DocumentChanges    bool
				ResourceOperations []string
			}
		}
		TextDocument struct {
			Hover              struct{ ContentFormat []protocol.MarkupKind }
			Rename             struct{ PrepareSupport bool }
			PublishDiagnostics struct{ RelatedInformation bool }
			CodeAction         struct {
				CodeActionLiteralSupport *struct{}
				IsPreferredSupport       bool
			}
		}
		Experimental struct{ PlanlsStatus bool }
	}
	_ = json.Unmarshal(raw, &can) // it decodes all that fits
	c := client{
		encoding:        protocol.PositionEncodingKindUTF16,
		hoverKind:       protocol.MarkupKindPlainText,
		refreshesHints:  can.Workspace.InlayHint.RefreshSupport,
		refreshesLenses: can.Workspace.CodeLens.RefreshSupport,
		showsProgress:   can.Window.WorkDoneProgress,
		showsStatus:     can.Experimental.PlanlsStatus,
		showsRelated:    can.TextDocument.PublishDiagnostics.RelatedInformation,
		takesActions:    can.TextDocument.CodeAction.CodeActionLiteralSupport != nil,
		takesPreferred:  can.TextDocument.CodeAction.IsPreferredSupport,
		checksVersions:  can.Workspace.WorkspaceEdit.DocumentChanges,
		preparesRename:  can.TextDocument.Rename.PrepareSupport,
	}
	c.createsFiles = c.checksVersions && slices.Contains(can.Workspace.WorkspaceEdit.ResourceOperations, "create")
	if slices.Contains(can.General.PositionEncodings, protocol.PositionEncodingKindUTF8) {
		c.encoding = protocol.PositionEncodingKindUTF8
	}
	for _, kind := range can.TextDocument.Hover.ContentFormat { // in order of preference
		if kind == protocol.MarkupKindMarkdown || kind == protocol.MarkupKindPlainText {
			c.hoverKind = kind
			break
		}
	}
	return c
}

// offered returns code actions in the form that the client takes. A command can carry no edit, so
// a client of commands alone gets no fixes.
func (c client) offered(actions []protocol.CodeAction) any {
	if c.takesActions {
		return actions
	}
	commands := []protocol.Command{}
	for _, action := range actions {
		if action.Edit == nil {
			commands = append(commands, action.Command)
		}
	}
	return commands
}
