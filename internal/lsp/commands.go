package lsp

import (
	"context"
	"errors"
	"fmt"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"planls/internal/unit"
	"planls/internal/workspace"
)

// The commands. The first argument of each is the URI of a document, or of a root.
const (
	commandPlanText   = "planls.planText"
	commandChooseRoot = "planls.chooseRoot" // then the folder of a root
	commandChooseUnit = "planls.chooseUnit" // then the ID of a unit
	commandChooseBase = "planls.chooseBase" // then a revision, or "" for the default branch
	commandPlanUnit   = "planls.planUnit"   // then the ID of a unit, or "" for all that are not planned
)

// commandName returns the name under which a unit's command is run.
func commandName(command unit.Command) string { return "planls." + string(command) }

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
	commandPlanText:   {1, (*server).planText},
	commandChooseRoot: {2, (*server).chooseRoot},
	commandChooseUnit: {2, (*server).chooseUnit},
	commandChooseBase: {2, (*server).chooseBase},
	commandPlanUnit:   {2, (*server).planUnit},
	commandWhy:        {2, (*server).why},

	commandName(unit.CommandTrust):             {1, (*server).trust},
	commandName(unit.CommandReload):            {1, (*server).reloadState},
	commandName(unit.CommandSelectEnvironment): {2, (*server).selectEnvironment}, // then a name, or "" to choose automatically
	commandName(unit.CommandLoadPlan):          {2, (*server).loadPlan},          // then a path, or "" to go back to the live plan
	commandName(unit.CommandPreview):           {1, (*server).preview},
	commandName(unit.CommandVerify):            {1, (*server).verify},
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
	root, snapshot, err := s.settle(ctx, call.root, call.path)
	s.publishDiagnostics()
	if err != nil {
		return nil, err
	}
	return s.queries.Of(root.Shown().Around(snapshot, false), "").PlanText()
}

func (s *server) loadPlan(ctx context.Context, call invocation) (any, error) {
	err := call.root.LoadPlan(ctx, call.choice)
	s.publishDiagnostics()
	return nil, err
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

// chooseUnit takes a root's URI too, and then chooses for each of its files that the unit reads.
func (s *server) chooseUnit(_ context.Context, call invocation) (any, error) {
	defer s.updates.all()
	if s.documents.at(call.path) == nil {
		return nil, call.root.ChooseUnit(call.choice)
	}
	return nil, s.workspace.ChooseUnit(call.path, call.choice)
}

var errUntrustedBase = errors.New("planls runs git only in a folder that is trusted")

func (s *server) chooseBase(ctx context.Context, call invocation) (any, error) {
	switch snapshot, err := call.root.Wait(ctx); {
	case err != nil:
		return nil, err
	case snapshot.Untrusted != "":
		return nil, errUntrustedBase
	}
	return nil, s.workspace.Project().ChooseBase(call.root.Dir(), call.choice)
}

func (s *server) planUnit(_ context.Context, call invocation) (any, error) {
	if !s.workspace.Project().Ask(call.choice) && call.choice != "" {
		return nil, fmt.Errorf("no open file reaches a unit %q", call.choice)
	}
	return nil, nil
}

func (doc *document) command(title, name string, choice ...string) protocol.Command {
	command := protocol.Command{Title: title, Command: name, Arguments: []protocol.LSPAny{jsonValue(doc.uri)}}
	for _, argument := range choice {
		command.Arguments = append(command.Arguments, jsonValue(argument))
	}
	return command
}
