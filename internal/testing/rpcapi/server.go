// Package rpcapi plans and applies stacks with the real Terraform, through `terraform rpcapi`.
//
// HashiCorp does not support that interface, so it serves tests alone, on the lab's pinned release.
// It has no importable stubs: the messages are built from the descriptors that the server's gRPC
// reflection gives, and pass through this package as their JSON form.
package rpcapi

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"planls/internal/model/dialect"
	"planls/internal/sys/tether"
	"planls/internal/testing/lab"
)

// The cookie is public. It only tells the command that a program runs it, and not a person.
var handshake = []string{"TERRAFORM_RPCAPI_COOKIE=fba0991c9bcd453982f0d88e2da95940", "PLUGIN_PROTOCOL_VERSIONS=1"}

const (
	setupService        = "terraform1.setup.Setup"
	dependenciesService = "terraform1.dependencies.Dependencies"
	stacksService       = "terraform1.stacks.Stacks"
	// No service mentions the messages of raw states and plans, which travel as Any.
	rawStateMessage = "tfstackdata1.StateComponentInstanceV1"
)

// object is a message in its JSON form.
type object = map[string]any

// A Server is one running `terraform rpcapi`.
type Server struct {
	cmd     *exec.Cmd
	untie   func()
	conn    *grpc.ClientConn
	scratch string
	files   *protoregistry.Files
	types   *dynamicpb.Types
}

// Start runs a server with the lab's offline environment. The caller must Close it.
func Start(ctx context.Context) (_ *Server, err error) {
	path, err := lab.CLI(dialect.Terraform).Path()
	if err != nil {
		return nil, err
	}
	s := &Server{cmd: exec.Command(path, "rpcapi")}
	s.scratch, err = os.MkdirTemp("", "rpcapi")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(s.explain(err), s.Close())
		}
	}()
	s.cmd.Env, err = lab.Offline(append([]string{"TMPDIR=" + s.scratch, "GOGC=400"}, handshake...)...)
	if err != nil {
		return nil, err
	}
	socket, err := s.launch()
	if err != nil {
		return nil, err
	}
	s.conn, err = grpc.NewClient("unix:"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	if err := s.describe(ctx); err != nil {
		return nil, fmt.Errorf("reflection: %w", err)
	}
	return s, s.call(ctx, setupService+".Handshake", new(object), object{"capabilities": object{}})
}

// launch starts the process, and returns the socket that it announces.
func (s *Server) launch() (string, error) {
	log, err := os.Create(s.logPath())
	if err != nil {
		return "", err
	}
	defer log.Close()
	s.cmd.Dir, s.cmd.Stderr = s.scratch, log
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := startGroup(s.cmd); err != nil {
		return "", err
	}
	s.untie = tether.Tie(s.cmd.Process)
	line, err := bufio.NewReader(stdout).ReadString('\n')
	fields := strings.Split(line, "|")
	if len(fields) < 5 || fields[2] != "unix" {
		return "", errors.Join(fmt.Errorf("terraform rpcapi announced %q", line), err)
	}
	return fields[3], nil
}

func (s *Server) logPath() string { return filepath.Join(s.scratch, "stderr") }

// explain adds the start of the server's panic, if it had one, to an error.
func (s *Server) explain(err error) error {
	log, _ := os.ReadFile(s.logPath())
	if _, panicked, ok := strings.Cut(string(log), "panic: "); ok {
		return fmt.Errorf("%w\nterraform rpcapi panicked: %.1500s", err, panicked)
	}
	return err
}

// Close ends the server and its providers, which would outlive it if it crashed.
func (s *Server) Close() error {
	if s.conn != nil {
		_ = s.conn.Close()
	}
	if s.cmd.Process != nil {
		killGroup(s.cmd)
		_ = s.cmd.Wait() // it reports the kill
		s.untie()
	}
	return os.RemoveAll(s.scratch)
}

// describe fetches the descriptors. A stream is sent each file once, after the first file that needs it.
func (s *Server) describe(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := reflection.NewServerReflectionClient(s.conn).ServerReflectionInfo(ctx)
	if err != nil {
		return err
	}
	var set descriptorpb.FileDescriptorSet
	seen := map[string]bool{}
	for _, symbol := range []string{setupService, dependenciesService, stacksService, rawStateMessage} {
		request := &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: symbol}
		if err := stream.Send(&reflection.ServerReflectionRequest{MessageRequest: request}); err != nil {
			return err
		}
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		for _, encoded := range response.GetFileDescriptorResponse().GetFileDescriptorProto() {
			file := new(descriptorpb.FileDescriptorProto)
			if err := proto.Unmarshal(encoded, file); err != nil {
				return err
			}
			if !seen[file.GetName()] {
				seen[file.GetName()], set.File = true, append(set.File, file)
			}
		}
	}
	s.files, err = protodesc.NewFiles(&set)
	if err != nil {
		return err
	}
	s.types = dynamicpb.NewTypes(s.files)
	return nil
}

// call makes a call that has one response, which it decodes.
func (s *Server) call(ctx context.Context, method string, response any, requests ...object) error {
	responses, err := s.exchange(ctx, method, requests...)
	if err != nil {
		return err
	}
	return json.Unmarshal(responses[0], response)
}

// exchange sends all the requests, then collects the responses, which suits each kind of method.
func (s *Server) exchange(ctx context.Context, method string, requests ...object) (responses []json.RawMessage, err error) {
	defer func() {
		if err != nil {
			err = s.explain(fmt.Errorf("%s: %w", method, err))
		}
	}()
	found, err := s.files.FindDescriptorByName(protoreflect.FullName(method))
	if err != nil {
		return nil, err
	}
	m := found.(protoreflect.MethodDescriptor)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	shape := &grpc.StreamDesc{ClientStreams: m.IsStreamingClient(), ServerStreams: m.IsStreamingServer()}
	stream, err := s.conn.NewStream(ctx, shape, fmt.Sprintf("/%s/%s", m.Parent().FullName(), m.Name()))
	if err != nil {
		return nil, err
	}
	for _, request := range requests {
		text, err := json.Marshal(request)
		if err != nil {
			return nil, err
		}
		message := dynamicpb.NewMessage(m.Input())
		if err := (protojson.UnmarshalOptions{Resolver: s.types}).Unmarshal(text, message); err != nil {
			return nil, err
		}
		// At io.EOF the server has given up, and RecvMsg says why.
		if err := stream.SendMsg(message); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	if err := stream.CloseSend(); err != nil {
		return nil, err
	}
	for len(responses) == 0 || shape.ServerStreams {
		message := dynamicpb.NewMessage(m.Output())
		if err := stream.RecvMsg(message); errors.Is(err, io.EOF) && shape.ServerStreams {
			break
		} else if err != nil {
			return nil, err
		}
		text, err := protojson.MarshalOptions{Resolver: s.types, UseProtoNames: true}.Marshal(message)
		if err != nil {
			return nil, err
		}
		responses = append(responses, text)
	}
	return responses, nil
}
