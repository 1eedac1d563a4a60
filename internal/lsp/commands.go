package lsp

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/view/render"
	"planls/internal/workspace"
)

// The commands. The first argument of each is the URI of a document, or of a root.
const (
	commandPlanText          = "planls.planText"
	commandTrust             = "planls.trust"
	commandReloadState       = "planls.reloadState"
	commandSelectEnvironment = "planls.selectEnvironment" // then a name, or "" to choose automatically
	commandChooseRoot        = "planls.chooseRoot"        // then the folder of a root
)

// An invocation is a command's arguments, with the root that they lead to.
type invocation struct {
	root   *workspace.Root
	path   string
	choice string
}

var commands = map[string]struct {
	arguments int
	run       func(*server, context.Context, invocation) (any, error)
}{
	commandPlanText:          {1, (*server).planText},
	commandTrust:             {1, (*server).trust},
	commandReloadState:       {1, (*server).reloadState},
	commandSelectEnvironment: {2, (*server).selectEnvironment},
	commandChooseRoot:        {2, (*server).chooseRoot},
	commandLoadPlan:          {2, (*server).loadPlan},
	commandWhy:               {2, (*server).why},
	commandPreview:           {1, (*server).preview},
	commandVerify:            {1, (*server).verify},
}

// codeRequestFailed is the protocol's code for a valid request that could not be carried out.
const codeRequestFailed = jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed)

func (s *server) executeCommand(raw []byte) (answer, error) {
	var params struct {
		Command   string
		Arguments []string
	}
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	command, known := commands[params.Command]
	if !known {
		return nil, invalidParams("planls has no command %q", params.Command)
	}
	if len(params.Arguments) != command.arguments {
		return nil, invalidParams("%s takes %d argument(s), the first a document's URI", params.Command, command.arguments)
	}
	root, path, err := s.rootNamed(params.Arguments[0])
	if err != nil {
		return nil, err
	}
	call := invocation{root, path, params.Arguments[command.arguments-1]}
	return func(ctx context.Context) (any, error) {
		result, err := command.run(s, ctx, call)
		if err != nil {
			return nil, jsonrpc2.NewError(codeRequestFailed, err.Error())
		}
		return result, nil
	}, nil
}

// planText publishes diagnostics before it answers, so that a client that has the text has them too.
func (s *server) planText(ctx context.Context, call invocation) (any, error) {
	text, err := call.root.PlanText(ctx)
	s.publishDiagnostics()
	return text, err
}

// trust takes no folder as an argument: it can trust only the one that the user was told about.
func (s *server) trust(ctx context.Context, call invocation) (any, error) {
	snapshot, err := call.root.Wait(ctx)
	if err != nil || snapshot.Untrusted == "" {
		return nil, err
	}
	return nil, s.workspace.Trust(snapshot.Untrusted)
}

func (s *server) reloadState(_ context.Context, call invocation) (any, error) {
	call.root.RefreshState()
	return nil, nil
}

func (s *server) selectEnvironment(_ context.Context, call invocation) (any, error) {
	call.root.SelectEnvironment(call.choice)
	return nil, nil
}

func (s *server) chooseRoot(_ context.Context, call invocation) (any, error) {
	defer s.updates.all() // a root that is already planned publishes nothing new
	return nil, s.workspace.ChooseRoot(call.path, call.choice)
}

func (doc *document) command(title, name string, choice ...string) protocol.Command {
	command := protocol.Command{Title: title, Command: name, Arguments: []protocol.LSPAny{jsonValue(doc.uri)}}
	for _, argument := range choice {
		command.Arguments = append(command.Arguments, jsonValue(argument))
	}
	return command
}

// codeActions offers the commands, since most editors have no other way to run one. Those that fix
// nothing are source actions, which light no bulb.
func (s *server) codeActions(raw []byte) (answer, error) {
	var params struct {
		TextDocument documentID
		Range        givenRange
		Context      struct{ Only []protocol.CodeActionKind }
	}
	if err := decode(raw, &params); err != nil {
		return nil, err
	}
	doc := s.documents.named(params.TextDocument.URI)
	return func(ctx context.Context) (any, error) {
		actions := []protocol.CodeAction{}
		offer := func(kind protocol.CodeActionKind, title, name string, choice ...string) {
			if only := params.Context.Only; len(only) == 0 || slices.Contains(only, kind) {
				title = "planls: " + render.Printable(title)
				actions = append(actions, protocol.CodeAction{Title: title, Kind: &kind, Command: doc.command(title, name, choice...)})
			}
		}
		snapshot, _ := s.latest(ctx, doc, hintWait)
		if snapshot == nil {
			return s.client.offered(actions), nil
		}
		if snapshot.Pulumi != nil {
			offerPulumi(snapshot, offer)
			return s.client.offered(actions), nil
		}
		if only := params.Context.Only; len(only) == 0 || slices.Contains(only, protocol.CodeActionKindQuickFix) {
			actions = append(actions, s.fixes(ctx, snapshot, doc, params.Range)...)
		}
		switch {
		case snapshot.Untrusted != "":
			offer(protocol.CodeActionKindQuickFix, "trust "+snapshot.Untrusted, commandTrust)
		case snapshot.State.Failed:
			offer(protocol.CodeActionKindQuickFix, "try again to read the state", commandReloadState)
		case snapshot.State.Remote:
			offer(protocol.CodeActionKindSource, "fetch the state again", commandReloadState)
		}
		if showsSaved(snapshot) {
			offer(protocol.CodeActionKindSource, backToLive, commandLoadPlan, "")
			return s.client.offered(actions), nil
		}
		for _, name := range snapshot.Target.Environments {
			if name != snapshot.Target.Environment {
				offer(protocol.CodeActionKindSource, "plan the environment "+name, commandSelectEnvironment, name)
			}
		}
		for _, dir := range s.workspace.RootsOf(doc.path) {
			if dir != snapshot.Dir {
				offer(protocol.CodeActionKindSource, "plan this file in "+relative(doc.path, dir), commandChooseRoot, dir)
			}
		}
		if snapshot.Plan != nil && snapshot.Untrusted == "" && !snapshot.State.Failed && !snapshot.State.Verifying && snapshot.Target.Stack == nil {
			offer(protocol.CodeActionKindSource, "verify with "+snapshot.Target.Dialect.Command()+" plan", commandVerify)
		}
		return s.client.offered(actions), nil
	}, nil
}

// relative names a folder from the nearest one that also holds a file.
func relative(file, dir string) string {
	rel, err := filepath.Rel(filepath.Dir(file), dir)
	if err != nil {
		return dir
	}
	rel = filepath.ToSlash(rel)
	for strings.HasPrefix(rel, "../") {
		rel = rel[len("../"):]
	}
	if rel == ".." || rel == "." {
		return filepath.Base(dir)
	}
	return rel
}
