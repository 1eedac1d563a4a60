package pool_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

// A trap holds plans of framework_fault inside the provider, each until its connection is closed.
type trap struct{ net.Listener }

func newTrap(t *testing.T) trap {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	return trap{listener}
}

func (p trap) config(name any) string {
	return fmt.Sprintf(`name = "%v"; mode = "block"; port = %d`, name, p.Addr().(*net.TCPAddr).Port)
}

func (p trap) catch() net.Conn { return must(p.Accept()) }

// waitForEnd returns when the provider has dropped the call, or died.
func waitForEnd(conn net.Conn) {
	_, _ = io.Copy(io.Discard, conn)
	conn.Close()
}

func TestCancelledCallFinishesIntoTheCache(t *testing.T) {
	p, trap := open(t, folder(t, framework)), newTrap(t)
	c := connect(t, p, framework, "")
	ctx, cancel := context.WithCancel(t.Context())
	first := c.begin(ctx, "framework_fault", trap.config("a"))
	held := trap.catch()
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	second := c.begin(t.Context(), "framework_fault", trap.config("a"))
	held.Close()
	lab.Check(t, <-second)
	wantCalls(t, p, "PlanResourceChange", 1)
}

func TestTenCallsAtOnceAndQueuedOnesAreDropped(t *testing.T) {
	p, trap := open(t, folder(t, framework)), newTrap(t)
	c := connect(t, p, framework, "")
	ctx, cancel := context.WithCancel(t.Context())
	var calls []<-chan error
	for i := range 25 {
		calls = append(calls, c.begin(ctx, "framework_fault", trap.config(i)))
	}
	var held []net.Conn
	for range 10 {
		held = append(held, trap.catch())
	}
	cancel()
	for _, call := range calls {
		<-call
	}
	for _, conn := range held {
		conn.Close()
	}
	c.plan("framework_thing", cty.NilVal, `name = "last"`)
	wantCalls(t, p, "PlanResourceChange", 11)
}

func TestCrashCostsOnlyItsOwnCall(t *testing.T) {
	p, trap := open(t, folder(t, framework)), newTrap(t)
	c := connect(t, p, framework, `zone = "north"`)
	bystander := c.begin(t.Context(), "framework_fault", trap.config("a"))
	held := trap.catch()
	culprit := c.begin(t.Context(), "framework_fault", `mode = "crash"`)
	waitForEnd(held)
	go func() {
		for conn, err := trap.Accept(); err == nil; conn, err = trap.Accept() {
			conn.Close()
		}
	}()
	lab.Check(t, <-bystander)
	if err := <-culprit; err == nil || err.Error() != "crashed" {
		t.Errorf("error = %v", err)
	}
	wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
}

func TestCrashingTypeIsHeldBack(t *testing.T) {
	const instances = 100
	p := open(t, folder(t, framework))
	c := connect(t, p, framework, "")
	var bad, good []<-chan error
	for i := range instances {
		bad = append(bad, c.begin(t.Context(), "framework_fault", fmt.Sprintf(`name = "%d"; mode = "crash"`, i)))
		good = append(good, c.begin(t.Context(), "framework_thing", fmt.Sprintf(`name = "%d"`, i)))
	}
	for i := range instances {
		lab.Check(t, <-good[i])
		if err := <-bad[i]; err == nil || errors.Is(err, provider.ErrOffline) {
			t.Fatalf("error = %v, want one that does not last", err)
		}
	}
	if starts := p.Calls()["Start"]; starts > 20 {
		t.Errorf("%d processes were started", starts)
	}
}

func TestHungCallIsKilled(t *testing.T) {
	opts, trap := folder(t, framework), newTrap(t)
	c := connect(t, share(t, pool.Limits{Deadline: 3 * time.Second}).Open(opts), framework, "")
	hung := c.begin(t.Context(), "framework_fault", trap.config("a"))
	waitForEnd(trap.catch())
	if err := <-hung; err == nil || !strings.Contains(err.Error(), "did not answer in time") {
		t.Errorf("error = %v", err)
	}
	c.plan("framework_thing", cty.NilVal, `name = "a"`)
}

func TestExecutableThatDoesNotStart(t *testing.T) {
	opts := folder(t)
	install(t, opts, framework, "1.0.0", filepath.Join(opts.Dir, "main.tf"))
	if _, err := must(open(t, opts).Provider(address(framework))).Schema(t.Context()); err == nil || !strings.Contains(err.Error(), "did not start") {
		t.Errorf("error = %v", err)
	}
}

func TestConfigurationsShareNoProcessAndAreCapped(t *testing.T) {
	p := share(t, pool.Limits{Processes: 2}).Open(folder(t, framework))
	var clients []client
	for zone := range 4 {
		clients = append(clients, connect(t, p, framework, fmt.Sprintf(`zone = "%d"`, zone)))
	}
	if connect(t, p, framework, `zone = "0"`).Configured != clients[0].Configured {
		t.Error("equal configurations gave unequal values")
	}
	wantCalls(t, p, "Start", 4)

	var calls []<-chan error
	for i := range 20 {
		calls = append(calls, clients[i%4].begin(t.Context(), "framework_thing", fmt.Sprintf(`name = "%d"`, i/4)))
	}
	for i, call := range calls {
		lab.Check(t, <-call)
		wantText(t, clients[i%4].plan("framework_thing", cty.NilVal, fmt.Sprintf(`name = "%d"`, i/4)).Planned, "zone", fmt.Sprint(i%4))
		if n := p.Processes(); n > 2 {
			t.Fatalf("%d processes", n)
		}
	}
}

func TestTypingInAProviderBlockLeavesOneProcess(t *testing.T) {
	p := open(t, folder(t, framework))
	var c client
	for _, zone := range []string{"n", "no", "nor", "nort", "north"} {
		c = connect(t, p, framework, fmt.Sprintf("zone = %q", zone))
	}
	for p.Processes() > 1 {
		runtime.GC()
	}
	wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
	wantCalls(t, p, "Start", 5)
}

func TestCloseEndsCallsAndLeavesNothing(t *testing.T) {
	opts, trap, scratch := folder(t, framework), newTrap(t), must(os.MkdirTemp("", "t"))
	defer os.RemoveAll(scratch)
	t.Setenv("TMPDIR", scratch)
	p := open(t, opts)
	c := connect(t, p, framework, "")
	call := c.begin(t.Context(), "framework_fault", trap.config("a"))
	held := trap.catch()
	p.Close()
	waitForEnd(held)
	if err := <-call; err == nil || err.Error() != "was shut down" {
		t.Errorf("error = %v", err)
	}
	if left := must(os.ReadDir(scratch)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// orphanVariable makes the test binary a server that starts a provider in that root, and waits.
const orphanVariable = "PLANLS_TEST_ROOT"

func runUntilKilled(dir string) {
	p := pool.New(pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), Trusted: true, Env: os.Environ()})
	started := make(chan struct{})
	go func() {
		// This thread ends with its goroutine, which must not end the provider.
		runtime.LockOSThread()
		must(must(p.Provider(address(framework))).Schema(context.Background()))
		close(started)
	}()
	<-started
	fmt.Println("started")
	_, _ = io.Copy(io.Discard, os.Stdin)
	p.Close()
	os.Exit(0)
}
