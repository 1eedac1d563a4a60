//go:build unix

package lsp_test

import (
	"os/exec"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestTheServerEndsWithTheEditorsProcess(t *testing.T) {
	t.Parallel()
	editor := exec.Command("true")
	lab.Check(t, editor.Start()) // it counts as running until it is waited for
	server := serve(t)
	server.connect(t).Call("initialize", object{"processId": editor.Process.Pid}, nil)
	lab.Check(t, editor.Wait())
	if err := server.result(); err == nil || !strings.Contains(err.Error(), "process has ended") {
		t.Errorf("got %v", err)
	}

	// An editor outside the server's container has an id that means nothing inside.
	conn := serve(t).connect(t)
	conn.Call("initialize", object{"processId": editor.Process.Pid}, nil)
	conn.Call("shutdown", nil, nil)
}
