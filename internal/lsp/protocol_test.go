package lsp_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"planls/internal/lsp"
	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
)

type object = lsptest.Object

const (
	parseError       = -32700
	invalidRequest   = -32600
	methodNotFound   = -32601
	invalidParams    = -32602
	notInitialized   = -32002
	requestCancelled = -32800
	requestFailed    = -32803
)

const oneBlock = "resource \"terraform_data\" \"a\" {\n  input = \"start\"\n}\n"

func refuses(t *testing.T, conn *lsptest.Conn, method string, params any, code int) {
	t.Helper()
	if got := conn.Start(method, params).Response().Error; got == nil || got.Code != code {
		t.Errorf("%s %v: error = %+v, want code %d", method, params, got, code)
	}
}

func planHolds(t *testing.T, editor *lsptest.Editor, path, want string) {
	t.Helper()
	if text := editor.PlanText(path); !strings.Contains(text, want) {
		t.Fatalf("the plan lacks %q:\n%s", want, text)
	}
}

func TestLifeCycleIsEnforced(t *testing.T) {
	server := serve(t)
	conn := server.connect(t)
	conn.Notify("textDocument/didOpen", object{})
	refuses(t, conn, "shutdown", nil, notInitialized)
	refuses(t, conn, "initialize", object{"initializationOptions": object{"trusted": "yes"}}, invalidParams)
	conn.Call("initialize", object{"capabilities": object{}, "initializationOptions": []any{}}, nil)
	conn.Notify("initialized", nil)
	refuses(t, conn, "initialize", object{}, invalidRequest)
	conn.Call("shutdown", nil, nil)
	refuses(t, conn, "textDocument/hover", object{}, invalidRequest)
	conn.Notify("exit", nil)
	if err := server.result(); err != nil {
		t.Errorf("after shutdown and exit: %v", err)
	}
}

func TestOnlyRepliesFollowAShutdown(t *testing.T) {
	editor, path := editing(t, oneBlock)
	editor.Replace(path, "start", "edited")
	editor.Call("shutdown", nil, nil)
	since := len(editor.Received())
	for range 50 {
		editor.Raw(lsptest.Frame(`{"jsonrpc":`)) // of which the user would be warned
		refuses(t, editor.Conn, "shutdown", nil, invalidRequest)
	}
	for _, message := range editor.Received()[since:] {
		if message.Method != "" {
			t.Fatalf("the server sent %s", message.Method)
		}
	}
}

func TestWaysToEnd(t *testing.T) {
	for name, c := range map[string]struct {
		sent   string
		hangUp bool
		want   string
	}{
		"exit without shutdown": {sent: lsptest.Frame(`{"jsonrpc":"2.0","method":"exit"}`), want: lsp.ErrNoShutdown.Error()},
		"hang up":               {hangUp: true, want: "<nil>"},
		"hang up in a message":  {sent: "Content-Length: 9\r\n\r\n{", hangUp: true, want: io.ErrUnexpectedEOF.Error()},
		"endless header":        {sent: strings.Repeat("x", 64<<10), want: "a header line is over the limit of 64 KiB"},
	} {
		server := serve(t)
		conn := server.connect(t)
		if c.sent != "" {
			conn.Raw(c.sent)
		}
		if c.hangUp {
			server.in.Close()
		}
		if got := fmt.Sprint(server.result()); got != c.want {
			t.Errorf("%s: result = %s, want %s", name, got, c.want)
		}
	}
}

func TestUndecodableMessagesAreAnsweredAndSkipped(t *testing.T) {
	editor, path := editing(t, oneBlock)
	for name, sent := range map[string]string{
		"invalid JSON":    lsptest.Frame(`{"jsonrpc":`),
		"no version":      lsptest.Frame(`{"id":"mine","method":"shutdown"}`),
		"a batch":         lsptest.Frame(`[]`),
		"an empty body":   lsptest.Frame(""),
		"negative length": "Content-Length: -5\r\n\r\n",
		"no length":       "Content-Type: text/plain\r\n\r\n{}",
		"over the limit":  lsptest.Frame(strings.Repeat(" ", 64<<20+1)),
	} {
		since := len(editor.Received())
		editor.Raw(sent)
		response := editor.Await("the refusal of "+name, since, func(m lsptest.Message) bool { return m.Error != nil })
		if name == "no version" && string(response.ID) != `"mine"` {
			t.Errorf("%s: the client would go on waiting, since the id is %s", name, response.ID)
		}
		refusal := response.Error
		if refusal.Code != parseError && refusal.Code != invalidRequest || name == "over the limit" && !strings.Contains(refusal.Message, "limit") {
			t.Errorf("%s: %+v", name, refusal)
		}
		planHolds(t, editor, path, `"start"`)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	editor, path := editing(t, oneBlock)
	document := object{"uri": lsptest.URI(path)}
	run := func(command string, arguments ...any) object {
		return object{"command": command, "arguments": arguments}
	}
	editor.Notify("$/unknown", nil)
	editor.Notify("workspace/unknown", object{})
	editor.Notify("$/cancelRequest", object{"id": 1 << 40})
	editor.Notify("textDocument/didClose", []int{1})
	refuses(t, editor.Conn, "textDocument/completion", nil, methodNotFound)
	for _, method := range []string{"textDocument/hover", "textDocument/inlayHint", "textDocument/codeLens", "textDocument/codeAction"} {
		refuses(t, editor.Conn, method, nil, invalidParams)
	}
	refuses(t, editor.Conn, "textDocument/hover", object{"textDocument": document, "position": object{"line": -1, "character": 0}}, invalidParams)
	refuses(t, editor.Conn, "workspace/executeCommand", run("planls.apply", lsptest.URI(path)), invalidParams)
	refuses(t, editor.Conn, "workspace/executeCommand", run("planls.planText"), invalidParams)
	refuses(t, editor.Conn, "workspace/executeCommand", run("planls.planText", "untitled:1"), invalidParams)
	refuses(t, editor.Conn, "workspace/executeCommand", run("planls.chooseRoot", lsptest.URI(path), t.TempDir()), requestFailed)
	if hints := editor.Hints(filepath.Join(filepath.Dir(path), "unopened.tf")); len(hints) > 0 {
		t.Errorf("a file that is not open has hints: %+v", hints)
	}
	planHolds(t, editor, path, `"start"`)
}

func TestMalformedEditsLeaveTheBufferAlone(t *testing.T) {
	editor, path := editing(t, oneBlock)
	change := func(path string, changes ...any) {
		editor.Notify("textDocument/didChange", object{"textDocument": object{"uri": lsptest.URI(path), "version": 2}, "contentChanges": changes})
	}
	at := func(line, character any) object { return object{"line": line, "character": character} }
	good := object{"range": object{"start": at(0, 0), "end": at(0, 0)}, "text": "broken {"}
	for _, bad := range []object{
		{"range": object{"start": at(-1, 0), "end": at(0, 0)}, "text": "x"},
		{"range": object{"start": at(1, 4), "end": at(0, 0)}, "text": "x"},
		{"range": object{"start": at("0", 0), "end": at(0, 0)}, "text": "x"},
		{"range": object{}, "text": "x"},
		{"range": object{"start": at(0, 0), "end": at(9, 0)}},
	} {
		since := len(editor.Received())
		change(path, good, bad)
		editor.Await("a warning", since, func(m lsptest.Message) bool { return m.Method == "window/showMessage" })
		planHolds(t, editor, path, `"start"`)
	}
	change(filepath.Join(filepath.Dir(path), "unopened.tf"), object{"text": "broken {"})
	if shown := editor.Diagnostics(); len(shown) > 0 {
		t.Errorf("a refused edit got through: %+v", shown)
	}

	// A null range means the whole document, and each change applies to the result of the last.
	change(path, object{"range": nil, "text": strings.Replace(oneBlock, "start", "whole", 1)},
		object{"range": object{"start": at(1, 16), "end": at(1, 999)}, "text": `some"`})
	planHolds(t, editor, path, `"wholesome"`)
}

func TestEditsApplyInOrder(t *testing.T) {
	editor, path := editing(t, oneBlock)
	typed := "start"
	for i := range 2000 {
		editor.Replace(path, "\"\n}", fmt.Sprint(i%10, "\"\n}"))
		typed += fmt.Sprint(i % 10)
		if i%100 == 0 {
			editor.Start("textDocument/codeLens", lsptest.Document(path))
		}
	}
	planHolds(t, editor, path, `"`+typed+`"`)
}

// A gate is a reader that blocks while it is held.
type gate struct {
	io.Reader
	held chan struct{}
}

func (g gate) Read(p []byte) (int, error) {
	g.held <- struct{}{}
	<-g.held
	return g.Reader.Read(p)
}

func TestClientThatStopsReadingDoesNotStopEdits(t *testing.T) {
	dir := newRoot(t, oneBlock)
	server, path := serve(t), filepath.Join(dir, "main.tf")
	reading := gate{server.out, make(chan struct{}, 1)}
	editor := lsptest.Initialize(lsptest.Connect(t, server.in, reading), lsptest.Settings{Folder: dir, Trusted: true})
	reading.held <- struct{}{}
	editor.Open(path, oneBlock)
	for i := range 100 { // the pipes hold nothing, so each write returns only when the server has read it
		editor.Start("textDocument/codeLens", lsptest.Document(path))
		editor.Start("unknown", nil)
		editor.Raw(lsptest.Frame("?"))
		editor.Replace(path, "\"\n}", fmt.Sprint(",", i, "\"\n}"))
	}
	<-reading.held
	planHolds(t, editor, path, `,98,99"`)
}

func TestEqualDiagnosticsAreNotSentAgain(t *testing.T) {
	editor, path := editing(t, oneBlock+"output \"o\" { value = local.missing }\n")
	published := func() int {
		editor.PlanText(path)
		return len(slices.DeleteFunc(slices.Clone(editor.Received()), func(m lsptest.Message) bool { return m.Method != "textDocument/publishDiagnostics" }))
	}
	before := published()
	editor.Replace(path, "start", "other")
	if after := published(); before == 0 || after != before {
		t.Errorf("published %d times before an edit that changes no diagnostic, and %d after", before, after)
	}
}

func TestChangeOnDiskAsksForRefresh(t *testing.T) {
	editor, path := editing(t, oneBlock)
	editor.PlanText(path)
	since := len(editor.Received())
	lab.Check(t, lab.WriteFiles(filepath.Dir(path), map[string]string{"more.tf": "resource \"terraform_data\" \"b\" {}\n"}))
	for !strings.HasPrefix(editor.Lenses(path)[0].Command.Title, "2 to add") {
		refresh := editor.Await("a refresh", since, func(m lsptest.Message) bool { return m.Method == "workspace/codeLens/refresh" })
		since = 1 + slices.IndexFunc(editor.Received(), func(m lsptest.Message) bool { return m.Method != "" && string(m.ID) == string(refresh.ID) })
	}
}

func TestSlowPlanLeavesTheLastResultMovedAndStale(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Check(t, err)
	defer listener.Close()
	editor, path := editing(t, fmt.Sprintf(`terraform {
  required_providers {
    framework = { source = "planls/framework" }
  }
}
resource "framework_fault" "slow" {
  name = "slow"
  port = %d
}
`, listener.Addr().(*net.TCPAddr).Port)+oneBlock)
	editor.PlanText(path)
	describe := func() (hints []string) {
		for _, h := range editor.Hints(path) {
			hints = append(hints, fmt.Sprint(h.Position.Line, " ", h.Label, " ", h.Data.Certainty))
		}
		return hints
	}

	editor.Replace(path, "  port", "  mode = \"block\"\n  port")
	planning, err := listener.Accept()
	lab.Check(t, err)
	if got, want := describe(), []string{"5 + create (stale) stale", "10 + create (stale) stale"}; !slices.Equal(got, want) {
		t.Errorf("hints while planning = %q, want %q", got, want)
	}
	if hover := editor.Hover(path, `"a"`); !strings.HasPrefix(hover, "*Stale") || !strings.Contains(hover, "terraform_data.a") {
		t.Errorf("hover while planning:\n%s", hover)
	}
	waiting := editor.Start("workspace/executeCommand", lsptest.Command{Command: "planls.planText", Arguments: []any{lsptest.URI(path)}})
	editor.Notify("$/cancelRequest", object{"id": waiting.ID})
	if got := waiting.Response().Error; got == nil || got.Code != requestCancelled {
		t.Errorf("a cancelled request gave %+v", got)
	}

	since := len(editor.Received())
	go func() { // the plan may have been started again
		for err := error(nil); !errors.Is(err, net.ErrClosed); planning, err = listener.Accept() {
			planning.Close()
		}
	}()
	editor.Await("a refresh", since, func(m lsptest.Message) bool { return m.Method == "workspace/inlayHint/refresh" })
	editor.PlanText(path)
	if got, want := describe(), []string{"5 + create planned", "10 + create planned"}; !slices.Equal(got, want) {
		t.Errorf("hints after planning = %q, want %q", got, want)
	}
}
