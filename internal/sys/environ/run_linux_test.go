package environ

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"planls/internal/sys/tether"
	"planls/internal/testing/lab"
)

// withPlugin starts a program in a group of its own, as Pulumi does a plugin, and ends at an interrupt
// without it.
const withPlugin = `set -m; { echo started; exec sleep 90; } > pipe 2>&1 & set +m; trap 'exit 1' INT; wait`

// awaitPlugin returns once withPlugin has started it. The result waits for it to end.
func awaitPlugin(t *testing.T, dir string) (ended func()) {
	t.Helper()
	pipe, err := os.Open(filepath.Join(dir, "pipe"))
	lab.Check(t, err)
	lab.Check(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = bufio.NewReader(pipe).ReadString('\n')
	lab.Check(t, err)
	return func() {
		defer pipe.Close()
		if _, err := io.ReadAll(pipe); err != nil {
			t.Error("the plugin is still running:", err)
		}
	}
}

func folderWithPipe(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	return dir
}

func TestCancellingAStreamEndsOtherGroupsToo(t *testing.T) {
	dir := folderWithPipe(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() { _ = system.Stream(ctx, io.Discard, dir, "bash", "-c", withPlugin) }()
	ended := awaitPlugin(t, dir)
	cancel()
	ended()
}

func TestBeingKilledEndsOtherGroupsToo(t *testing.T) {
	if dir := os.Getenv("STREAM_IN"); dir != "" { // this is the process to be killed
		cmd, err := system.command(t.Context(), dir, "bash", []string{"-c", withPlugin})
		lab.Check(t, err)
		lab.Check(t, cmd.Start())
		defer tether.Tie(cmd.Process)()
		fmt.Println("tied")
		t.Fatal(cmd.Wait())
	}
	dir := folderWithPipe(t)
	server := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	server.Env = []string{"STREAM_IN=" + dir}
	said, err := server.StdoutPipe()
	lab.Check(t, err)
	lab.Check(t, server.Start())
	ended := awaitPlugin(t, dir)
	_, err = bufio.NewReader(said).ReadString('\n')
	lab.Check(t, err)
	lab.Check(t, server.Process.Kill())
	_ = server.Wait() // it reports the kill
	ended()
}
