// Package lsp is the language server: it turns an editor's messages into calls on a workspace, and
// the workspace's snapshots into hints, hovers, lenses and diagnostics. It evaluates nothing.
//
// Notifications are handled on the reading goroutine, in order, and never wait for a plan or for
// the client. A request takes what it needs there, so that it sees exactly the edits sent before it,
// and is then answered concurrently. No message, however malformed, ends the connection.
package lsp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/query"
	"planls/internal/sys/bug"
	"planls/internal/workspace"
)

// Options are what a server takes from its process.
type Options struct {
	// Env is the environment, in the form of os.Environ.
	Env []string
	// Log receives the server's log. It may be nil.
	Log     io.Writer
	Version string
	// Doctor stands in for query.Doctor, if it is set.
	Doctor func(context.Context, query.DoctorOptions) (*query.Report, error)
	// Ending, if not nil, is closed when the server stops serving and begins to wait for its work to end.
	Ending chan<- struct{}
}

// ErrNoShutdown is the result of an exit that no shutdown preceded, for which the protocol asks for
// exit status 1.
var ErrNoShutdown = errors.New("the editor sent exit without shutdown")

// Serve speaks the protocol until the client exits or hangs up, or ctx ends. All that it started has
// ended by then, apart from a read or write that is still blocked.
func Serve(ctx context.Context, in io.Reader, out io.Writer, opts Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &server{opts: opts, ctx: ctx, stop: stop, log: slog.New(slog.DiscardHandler), running: map[jsonrpc2.ID]context.CancelFunc{}}
	if opts.Log != nil {
		s.log = slog.New(slog.NewTextHandler(opts.Log, nil))
	}
	s.stream = &stream{
		in:      bufio.NewReaderSize(in, maxHeaderLine),
		out:     out,
		skipped: func(reason *jsonrpc2.Error) { s.warn("A message from the editor was ignored: " + reason.Message) },
		ended:   stop,
	}
	s.conn = jsonrpc2.NewConn(s.stream, jsonrpc2.WithCodec(codec{}))
	s.conn.Go(ctx, s.handle)
	<-ctx.Done()
	if opts.Ending != nil {
		close(opts.Ending)
	}

	s.inOrder.Lock()
	defer s.inOrder.Unlock()
	s.phase = shutDown
	if s.workspace != nil {
		s.workspace.Close()
	}
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// A phase is a stage of the protocol's life cycle.
type phase int

const (
	uninitialized phase = iota
	serving
	shutDown
)

type server struct {
	opts   Options
	log    *slog.Logger
	stream *stream
	conn   jsonrpc2.Conn
	// ctx lasts as long as the server. The library's own contexts are pooled, and must not be kept.
	ctx  context.Context
	stop context.CancelCauseFunc

	// inOrder is held while a message is taken in, which keeps that apart from the end of Serve.
	inOrder sync.Mutex
	phase   phase
	// saysView is set once the client has sent planls/view. Its requests for hints then say nothing of the screen.
	saysView bool

	// These are set by initialize, and not changed afterwards.
	client        client
	trusted       bool // the editor vouches for every folder
	previewOnSave bool
	workspace     *workspace.Workspace
	documents     *documents
	queries       *query.Cache
	diagnostics   *diagnostics
	updates       *updates

	// tasks numbers the progress tokens of tasks.
	tasks atomic.Int64

	runningMu sync.Mutex
	running   map[jsonrpc2.ID]context.CancelFunc // the requests that are being answered, and the tasks by their tokens
}

// An answer is the part of a request that may wait. It runs concurrently with later messages.
type answer func(ctx context.Context) (any, error)

var requests = map[string]func(*server, []byte) (answer, error){
	protocol.MethodTextDocumentInlayHint:     (*server).inlayHints,
	protocol.MethodTextDocumentHover:         (*server).hover,
	protocol.MethodTextDocumentCodeLens:      (*server).codeLenses,
	protocol.MethodTextDocumentCodeAction:    (*server).codeActions,
	protocol.MethodTextDocumentPrepareRename: (*server).prepareRename,
	protocol.MethodTextDocumentRename:        (*server).rename,
	protocol.MethodWorkspaceExecuteCommand:   (*server).executeCommand,
	methodChanges:                            aboutRoot((*server).changes),
	methodChange:                             aboutRoot((*server).change),
	methodDocument:                           aboutRoot((*server).planDocument),
	methodMarkdown:                           aboutRoot((*server).markdown),
	methodBases:                              aboutRoot((*server).bases),
	methodDoctor:                             aboutRoot((*server).doctor),
}

var notifications = map[string]func(*server, []byte) error{
	protocol.MethodCancelRequest:                      (*server).cancelRequest,
	protocol.MethodTextDocumentDidOpen:                (*server).didOpen,
	protocol.MethodTextDocumentDidChange:              (*server).didChange,
	protocol.MethodTextDocumentDidSave:                (*server).didSave,
	protocol.MethodTextDocumentDidClose:               (*server).didClose,
	protocol.MethodWorkspaceDidChangeWorkspaceFolders: (*server).didChangeFolders,
	protocol.MethodWindowWorkDoneProgressCancel:       (*server).cancelProgress,
	methodFocus: (*server).didFocus,
	methodView:  (*server).didView,
}

// handle is the whole handler chain. The library's own reorders notifications, and closes the
// connection after a panic or a notification's error.
func (s *server) handle(pooled context.Context, req *jsonrpc2.Request) (result any, err error) {
	method, isCall := req.Method(), req.IsCall()
	if !s.survive(method, func() { result, err = s.dispatch(pooled, req) }) && isCall {
		return nil, jsonrpc2.NewError(jsonrpc2.InternalError, "planls failed on this request; its log has the details")
	}
	return result, err
}

func (s *server) dispatch(pooled context.Context, req *jsonrpc2.Request) (any, error) {
	if !req.IsCall() {
		if err := s.notify(req.Method(), req.Params()); err != nil {
			s.log.Warn("ignored a notification", "method", req.Method(), "reason", err)
		}
		return nil, nil
	}

	result, later, err := s.request(req.Method(), req.Params())
	if later == nil {
		return result, err
	}
	ctx, done := s.track(req.ID())
	defer done()
	jsonrpc2.Async(pooled)
	result, err = later(ctx)
	if ctx.Err() != nil {
		return nil, protocol.ErrRequestCancelled
	}
	if failure, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		return nil, jsonrpc2.NewError(failure.Code, unlinked(failure.Message))
	}
	return result, err
}

// survive does some work, and reports whether that came to its end. It logs a panic.
func (s *server) survive(name string, work func()) bool {
	fault := bug.Catch(work)
	if fault != nil {
		s.log.Error("panic", "during", name, "error", fault)
	}
	return fault == nil
}

func (s *server) notify(method string, params []byte) error {
	s.inOrder.Lock()
	defer s.inOrder.Unlock()
	switch handler := notifications[method]; {
	case method == protocol.MethodExit && s.phase == shutDown:
		s.stop(nil)
	case method == protocol.MethodExit:
		s.stop(ErrNoShutdown)
	case handler != nil && s.phase == serving:
		return handler(s, params)
	}
	return nil
}

// request answers at once, or returns the work that is left. The life cycle's own requests are
// answered at once, so that the reply is written before an exit can be read.
func (s *server) request(method string, params []byte) (result any, later answer, err error) {
	s.inOrder.Lock()
	defer s.inOrder.Unlock()
	switch handler := requests[method]; {
	case s.phase == shutDown:
		err = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has shut down")
	case method == protocol.MethodInitialize && s.phase == serving:
		err = jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is already initialized")
	case method == protocol.MethodInitialize:
		result, err = s.initialize(params)
		return result, nil, err
	case s.phase == uninitialized:
		err = jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "the first request must be initialize")
	case method == protocol.MethodShutdown:
		s.phase = shutDown
		s.stream.repliesOnly.Store(true)
		return nil, nil, nil
	case handler == nil:
		err = jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "planls has no method %q", method)
	default:
		later, err = handler(s, params)
	}
	if err != nil {
		// A refusal too is written off the reading goroutine, since the client may not be reading.
		refusal := err
		later = func(context.Context) (any, error) { return nil, refusal }
	}
	return nil, later, nil
}

// track returns the context that a $/cancelRequest for id cancels, until done is called.
func (s *server) track(id jsonrpc2.ID) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.runningMu.Lock()
	defer s.runningMu.Unlock()
	s.running[id] = cancel
	return ctx, func() {
		cancel()
		s.runningMu.Lock()
		defer s.runningMu.Unlock()
		delete(s.running, id)
	}
}

func (s *server) cancelRequest(raw []byte) error {
	var params struct{ ID any }
	if err := decode(raw, &params); err != nil {
		return err
	}
	s.cancel(idOf(params.ID))
	return nil
}

// cancel ends the work that is tracked under an id, if any is.
func (s *server) cancel(id jsonrpc2.ID) {
	s.runningMu.Lock()
	defer s.runningMu.Unlock()
	if cancel := s.running[id]; cancel != nil {
		cancel()
	}
}

// unlinked returns a message in which an editor finds no [text](link). Messages quote the repository,
// and in VS Code a link can run a command.
func unlinked(message string) string { return strings.ReplaceAll(message, "](", "] (") }

// warn tells the user of something that may leave the hints wrong. It does not wait for the client.
func (s *server) warn(message string) {
	s.log.Warn(message)
	go func() {
		_ = s.conn.Notify(s.ctx, protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{
			Type: protocol.MessageTypeWarning, Message: "planls: " + unlinked(message),
		})
	}()
}
