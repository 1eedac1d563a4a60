package lsptest

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

// An Object is a JSON object.
type Object = map[string]any

// A Position is a place in a document.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// A Range is a stretch of a document.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// A Hint is an inlay hint.
type Hint struct {
	Position Position
	Label    string
	Data     struct {
		Action, Certainty, Short string
		Pending                  bool
	}
}

// A Diagnostic is one item of a publishDiagnostics notification.
type Diagnostic struct {
	Range              Range     `json:"range"`
	Severity           int       `json:"severity"`
	Code               string    `json:"code,omitempty"`
	Message            string    `json:"message"`
	RelatedInformation []Related `json:"relatedInformation,omitempty"`
}

// A Related is a place that a diagnostic points to.
type Related struct {
	Location struct {
		URI   string `json:"uri"`
		Range Range  `json:"range"`
	} `json:"location"`
	Message string `json:"message"`
}

// A Command is what a lens or an action runs.
type Command struct {
	Title     string `json:"title"`
	Tooltip   string `json:"tooltip,omitempty"`
	Command   string `json:"command"`
	Arguments []any  `json:"arguments"`
}

// A Lens is a code lens.
type Lens struct {
	Range   Range
	Command Command
}

// An Editor holds buffers and tells a server about them. Files are named by absolute path.
type Editor struct {
	*Conn
	// Encoding is the one that the server chose.
	Encoding string
	buffers  map[string]string
	version  int
}

// Settings is what an editor says when it starts a server.
type Settings struct {
	Folder        string // empty for a lone file
	Trusted       bool
	PreviewOnSave bool
	Encodings     []string
	Status        bool // ask for planls/status
}

// Initialize performs the handshake.
func Initialize(conn *Conn, settings Settings) *Editor {
	conn.t.Helper()
	refresh := Object{"refreshSupport": true}
	params := Object{
		"processId": nil, "rootUri": nil,
		"initializationOptions": Object{"trusted": settings.Trusted, "previewOnSave": settings.PreviewOnSave},
		"capabilities": Object{
			"general":      Object{"positionEncodings": settings.Encodings},
			"window":       Object{"workDoneProgress": true},
			"workspace":    Object{"inlayHint": refresh, "codeLens": refresh},
			"experimental": Object{"planlsStatus": settings.Status},
			"textDocument": Object{
				"hover":              Object{"contentFormat": []string{"markdown"}},
				"publishDiagnostics": Object{"relatedInformation": true},
				"codeAction": Object{
					"codeActionLiteralSupport": Object{"codeActionKind": Object{"valueSet": []string{"quickfix", "source"}}},
					"isPreferredSupport":       true,
				},
			},
		},
	}
	if settings.Folder != "" {
		params["workspaceFolders"] = []Object{{"uri": URI(settings.Folder), "name": "folder"}}
	}
	var result struct {
		Capabilities struct{ PositionEncoding string }
	}
	conn.Call("initialize", params, &result)
	conn.Notify("initialized", Object{})
	return &Editor{Conn: conn, Encoding: result.Capabilities.PositionEncoding, buffers: map[string]string{}}
}

// URI spells a path as Neovim does, which is not as VS Code or the protocol library would: "@" and
// "+" stay as they are.
func URI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

// Document returns the parameters of a request that names only a document.
func Document(path string) Object { return Object{"textDocument": Object{"uri": URI(path)}} }

// Text returns a buffer's text, if it is open.
func (e *Editor) Text(path string) (text string, open bool) {
	text, open = e.buffers[path]
	return text, open
}

// Open opens a buffer.
func (e *Editor) Open(path, text string) {
	e.t.Helper()
	e.buffers[path] = text
	e.version++
	e.Notify("textDocument/didOpen", Object{
		"textDocument": Object{"uri": URI(path), "languageId": "terraform", "version": e.version, "text": text},
	})
}

// Close closes a buffer without saving it.
func (e *Editor) Close(path string) {
	e.t.Helper()
	delete(e.buffers, path)
	e.Notify("textDocument/didClose", Document(path))
}

// Replace edits the first occurrence of old in a buffer.
func (e *Editor) Replace(path, old, with string) {
	e.t.Helper()
	text, start := e.buffers[path], e.find(path, old)
	change := Object{"range": Range{e.position(text, start), e.position(text, start+len(old))}, "text": with}
	e.buffers[path] = text[:start] + with + text[start+len(old):]
	e.version++
	e.Notify("textDocument/didChange", Object{
		"textDocument": Object{"uri": URI(path), "version": e.version}, "contentChanges": []Object{change},
	})
}

func (e *Editor) find(path, text string) int {
	e.t.Helper()
	at := strings.Index(e.buffers[path], text)
	if at < 0 {
		e.t.Fatalf("the buffer of %s does not hold %q", path, text)
	}
	return at
}

func (e *Editor) width(text string) int {
	if e.Encoding == "utf-8" {
		return len(text)
	}
	return len(utf16.Encode([]rune(text)))
}

func (e *Editor) position(text string, offset int) Position {
	before := text[:offset]
	return Position{strings.Count(before, "\n"), e.width(before[strings.LastIndexByte(before, '\n')+1:])}
}

// Offset returns where a position stands in text, and fails the test if it stands nowhere.
func (e *Editor) Offset(text string, p Position) int {
	e.t.Helper()
	for offset := range text + " " {
		if e.position(text, offset) == p {
			return offset
		}
	}
	e.t.Fatalf("%+v is not a position in %q", p, text)
	return 0
}

// Hints asks for the hints of a whole buffer.
func (e *Editor) Hints(path string) []Hint {
	e.t.Helper()
	text := e.buffers[path]
	return e.HintsIn(path, Range{End: e.position(text, len(text))})
}

// HintsIn asks for the hints of part of a buffer.
func (e *Editor) HintsIn(path string, within Range) (hints []Hint) {
	e.t.Helper()
	params := Document(path)
	params["range"] = within
	e.Call("textDocument/inlayHint", params, &hints)
	return hints
}

// Hover hovers over the first occurrence of text in a buffer. No hover is the empty string.
func (e *Editor) Hover(path, text string) string {
	e.t.Helper()
	params := Document(path)
	params["position"] = e.position(e.buffers[path], e.find(path, text))
	var hover struct{ Contents struct{ Value string } }
	e.Call("textDocument/hover", params, &hover)
	return hover.Contents.Value
}

// Lenses asks for a buffer's code lenses.
func (e *Editor) Lenses(path string) (lenses []Lens) {
	e.t.Helper()
	e.Call("textDocument/codeLens", Document(path), &lenses)
	return lenses
}

// Actions asks for the commands that are offered as code actions at the top of a buffer.
func (e *Editor) Actions(path string) (commands []Command) {
	e.t.Helper()
	params := Document(path)
	params["range"], params["context"] = Range{}, Object{"diagnostics": []Diagnostic{}}
	var actions []struct{ Command Command }
	e.Call("textDocument/codeAction", params, &actions)
	for _, action := range actions {
		commands = append(commands, action.Command)
	}
	return commands
}

// PlanText returns the printed plan, and thereby waits for every edit so far.
func (e *Editor) PlanText(path string) (text string) {
	e.t.Helper()
	e.Call("workspace/executeCommand", Command{Command: "planls.planText", Arguments: []any{URI(path)}}, &text)
	return text
}

// Diagnostics returns what the editor shows now, by URI exactly as the server spelled it.
func (e *Editor) Diagnostics() map[string][]Diagnostic {
	e.t.Helper()
	shown := map[string][]Diagnostic{}
	for _, message := range e.Received() {
		if message.Method != "textDocument/publishDiagnostics" {
			continue
		}
		var params struct {
			URI         string
			Diagnostics []Diagnostic
		}
		e.Decode(message.Params, &params)
		shown[params.URI] = params.Diagnostics
		if len(params.Diagnostics) == 0 {
			delete(shown, params.URI)
		}
	}
	return shown
}

// Quit shuts the server down in order.
func (e *Editor) Quit() {
	e.t.Helper()
	e.Call("shutdown", nil, nil)
	e.Notify("exit", nil)
}
