//go:build unix

package scratch_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"planls/internal/sys/scratch"
	"planls/internal/testing/lab"
)

// With these variables, the test binary makes a folder, prints its path and waits.
const parentVariable, secretVariable = "PLANLS_TEST_PARENT", "PLANLS_TEST_SECRET"

func TestMain(m *testing.M) {
	parent := os.Getenv(parentVariable)
	if parent == "" {
		m.Run()
		return
	}
	create := scratch.New
	if os.Getenv(secretVariable) != "" {
		create = scratch.NewSecret
	}
	folder, err := create(parent, "test-")
	if err != nil {
		panic(err)
	}
	defer folder.Remove()
	fmt.Println(folder.Path)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// startMaker returns the folder of another process, and the way to kill that.
func startMaker(t *testing.T, env ...string) (path string, kill func()) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = env
	_, err := cmd.StdinPipe()
	lab.Check(t, err)
	output, err := cmd.StdoutPipe()
	lab.Check(t, err)
	lab.Check(t, cmd.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	lab.Check(t, err)
	return strings.TrimSpace(line), func() {
		lab.Check(t, cmd.Process.Kill())
		_ = cmd.Wait() // It reports the kill.
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestASecretFolderGoesWithAKilledProcess(t *testing.T) {
	parent := filepath.Join(t.TempDir(), "a b; $c")
	lab.Check(t, os.Mkdir(parent, 0o700))
	path, kill := startMaker(t, parentVariable+"="+parent, secretVariable+"=1")
	lab.Check(t, lab.WriteFiles(path, map[string]string{"deep/password": "hunter2"}))
	watcher, err := fsnotify.NewWatcher()
	lab.Check(t, err)
	defer watcher.Close()
	lab.Check(t, watcher.Add(parent))
	kill()
	for exists(path) {
		select {
		case <-watcher.Events:
		case <-time.After(time.Minute):
			t.Fatal("the folder is still there")
		}
	}
}

func TestOnlyAbandonedFoldersAreSwept(t *testing.T) {
	parent := t.TempDir()
	lab.Check(t, lab.WriteFiles(parent, map[string]string{"planls-notes/mine": ""}))
	abandoned, kill := startMaker(t, parentVariable+"="+parent)
	inUse, killOther := startMaker(t, parentVariable+"="+parent)
	defer killOther()
	kill()
	if !exists(abandoned) {
		t.Fatal("the folder was swept while its maker lived")
	}
	own, err := scratch.New(parent, "test-")
	lab.Check(t, err)
	own.Remove()
	for path, want := range map[string]bool{abandoned: false, own.Path: false, inUse: true, filepath.Join(parent, "planls-notes"): true} {
		if exists(path) != want {
			t.Errorf("%s exists: %t", path, !want)
		}
	}
}
