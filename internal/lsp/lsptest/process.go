package lsptest

import (
	"bytes"
	"os/exec"
	"testing"
)

// Launch starts `planls serve` and connects to it over standard input and output. When the test
// ends, the server is hung up on, and must then exit cleanly.
func Launch(t testing.TB, executable string, env []string) *Conn {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.Command(executable, "serve", "--stdio")
	cmd.Env, cmd.Stderr = env, &log
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		if err := cmd.Wait(); err != nil || bytes.Contains(log.Bytes(), []byte("panic")) {
			t.Errorf("the server ended with %v:\n%s", err, &log)
		}
	})
	conn := Connect(t, in, out)
	conn.Process = cmd.Process.Pid
	return conn
}
