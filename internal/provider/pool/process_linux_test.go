package pool_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sys/unix"

	"planls/internal/testing/lab"
)

// pluginIn returns the id of the one process that works below a test's own temporary folder.
func pluginIn(t testing.TB, dir string) int {
	t.Helper()
	dir = must(filepath.EvalSymlinks(dir))
	for _, link := range must(filepath.Glob("/proc/[0-9]*/cwd")) {
		if target, _ := os.Readlink(link); filepath.Dir(target) == dir {
			return must(strconv.Atoi(filepath.Base(filepath.Dir(link))))
		}
	}
	t.Fatal("no process works below", dir)
	return 0
}

func TestPluginGetsNoSecretAndDiesWithTheServer(t *testing.T) {
	dir, scratch := folder(t, framework).Dir, must(os.MkdirTemp("", "t"))
	defer os.RemoveAll(scratch)
	server := exec.CommandContext(t.Context(), must(os.Executable()))
	server.Env = lab.Env(t, orphanVariable+"="+dir, "TMPDIR="+scratch, "EXAMPLE_TOKEN=canary")
	defer must(server.StdinPipe()).Close()
	output := bufio.NewReader(must(server.StdoutPipe()))
	lab.Check(t, server.Start())
	must(output.ReadString('\n'))

	pid := pluginIn(t, scratch)
	if env := string(must(os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)))); strings.Contains(env, "canary") || !strings.Contains(env, "HOME="+scratch) {
		t.Error("the plugin's environment is not scrubbed")
	}
	handle := must(unix.PidfdOpen(pid, 0))
	defer unix.Close(handle)
	lab.Check(t, server.Process.Kill())
	_ = server.Wait() // It reports the kill.

	ready, err := 0, error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(handle), Events: unix.POLLIN}}, 60_000)
	}
	if ready != 1 {
		_ = unix.PidfdSendSignal(handle, unix.SIGKILL, nil, 0)
		t.Errorf("the plugin outlived the server: %v", err)
	}
}

func TestKilledPluginIsReplacedUnnoticed(t *testing.T) {
	opts, scratch := folder(t, framework), must(os.MkdirTemp("", "t"))
	defer os.RemoveAll(scratch)
	t.Setenv("TMPDIR", scratch)
	c := connect(t, open(t, opts), framework, `zone = "north"`)
	for i := range 5 {
		lab.Check(t, unix.Kill(pluginIn(t, scratch), unix.SIGKILL))
		wantText(t, c.plan("framework_thing", cty.NilVal, fmt.Sprintf(`name = "%d"`, i)).Planned, "zone", "north")
	}
}

func TestAPluginsDaemonDoesNotHoldUpItsEnd(t *testing.T) {
	opts, wrapper := folder(t), filepath.Join(t.TempDir(), "wrapper")
	// The daemon leaves the plugin's group, keeps its output open, and ends with these tests.
	script := fmt.Sprintf("#!/bin/sh\n/usr/bin/setsid /usr/bin/tail --pid=%d -f /dev/null &\nexec %q\n", os.Getpid(),
		lab.Provider(t, framework))
	lab.Check(t, os.WriteFile(wrapper, []byte(script), 0o700))
	install(t, opts, framework, "1.0.0", wrapper)
	p := open(t, opts)
	connect(t, p, framework, "").plan("framework_thing", cty.NilVal, `name = "a"`)
	p.Close()
	if p.Processes() != 0 {
		t.Errorf("%d processes are left", p.Processes())
	}
}
