// Package plugin runs one provider process, and exchanges encoded messages with it.
//
// What the process prints is discarded, since providers log the values that they are given.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"planls/internal/provider/wire"
	"planls/internal/sys/tether"
)

const (
	startDeadline = time.Minute
	stopDeadline  = 5 * time.Second
	maxMessage    = 256 << 20
)

// The failures of Invoke that callers tell apart, beside those of its context.
var (
	ErrCrashed     = errors.New("crashed")
	ErrUnsupported = errors.New("does not support the call")
)

var handshake = goplugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// A Process is a running provider. It is safe for concurrent use.
type Process struct {
	cmd     *exec.Cmd
	client  *goplugin.Client
	conn    *grpc.ClientConn
	stopped chan struct{}
}

// Start runs an executable in dir with exactly the environment env, and waits until it listens or
// ctx ends. The end of ctx also kills the process later on; Stop must be called all the same.
func Start(ctx context.Context, executable, dir string, env []string) (*Process, error) {
	cmd := exec.CommandContext(ctx, executable)
	cmd.Dir, cmd.Env = dir, env
	isolate(cmd)
	plugins := goplugin.PluginSet{"provider": connector{}}
	p := &Process{cmd: cmd, stopped: make(chan struct{}), client: goplugin.NewClient(&goplugin.ClientConfig{
		Cmd:              cmd,
		SkipHostEnv:      true,
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]goplugin.PluginSet{5: plugins, 6: plugins},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		AutoMTLS:         true,
		StartTimeout:     startDeadline,
		Logger:           hclog.NewNullLogger(),
	})}

	started := make(chan error)
	go func() {
		// Linux signals a child when the thread that started it ends, so hold this one till then.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.connect()
		if err == nil && runtime.GOOS != "linux" {
			defer tether.Tie(cmd.Process)()
		}
		started <- err
		<-p.stopped
	}()
	if err := <-started; err != nil {
		p.Stop()
		// The first line is the cause; go-plugin follows it with a page of guesses.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("did not start: %s", strings.TrimRight(cause, ": "))
	}
	return p, nil
}

func (p *Process) connect() error {
	client, err := p.client.Client()
	if err != nil {
		return err
	}
	p.conn = client.(*goplugin.GRPCClient).Conn
	return nil
}

// Protocol returns 5 or 6.
func (p *Process) Protocol() int { return p.client.NegotiatedVersion() }

// Exited reports whether the process is known to have ended.
func (p *Process) Exited() bool { return p.client.Exited() }

// Invoke makes one call.
func (p *Process) Invoke(ctx context.Context, request wire.Request) (wire.Response, error) {
	response := wire.Response{Method: request.Method}
	err := p.conn.Invoke(ctx, request.Method.Path(p.Protocol()), &request.Body, &response.Body,
		grpc.ForceCodec(rawCodec{}), grpc.MaxCallRecvMsgSize(maxMessage), grpc.MaxCallSendMsgSize(maxMessage))
	switch code := status.Code(err); {
	case err == nil:
		return response, nil
	case ctx.Err() != nil:
		return response, context.Cause(ctx)
	case code == codes.DeadlineExceeded:
		return response, context.DeadlineExceeded
	case code == codes.Unavailable, code == codes.Canceled:
		return response, ErrCrashed
	case code == codes.Unimplemented:
		return response, fmt.Errorf("%w %s", ErrUnsupported, request.Method)
	default:
		// The status's text is left out: it may quote a value.
		return response, fmt.Errorf("failed %s with status %s", request.Method, code)
	}
}

// Stop kills the process, which has nothing to save, and waits for it. Call it once.
func (p *Process) Stop() {
	if p.cmd.Process != nil && !p.Exited() {
		_ = p.cmd.Cancel() // It fails only if the process has just ended.
	}
	// go-plugin waits for the end of the output, which a daemon of the provider's may keep open.
	reaped := make(chan struct{})
	go func() {
		p.client.Kill()
		close(reaped)
	}()
	select {
	case <-reaped:
	case <-time.After(stopDeadline):
	}
	close(p.stopped)
}

// connector tells go-plugin that providers speak gRPC. Calls go straight over the connection.
type connector struct {
	goplugin.NetRPCUnsupportedPlugin
}

func (connector) GRPCServer(*goplugin.GRPCBroker, *grpc.Server) error { return errors.ErrUnsupported }

func (connector) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return conn, nil
}

// rawCodec passes messages that are already encoded, each as a *[]byte.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) ([]byte, error) { return *v.(*[]byte), nil }

func (rawCodec) Unmarshal(data []byte, v any) error {
	*v.(*[]byte) = data
	return nil
}
