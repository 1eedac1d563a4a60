//go:build unix

package vfs

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"planls/internal/testing/lab"
)

func TestPipesAndDevicesAreRefused(t *testing.T) {
	tr, disk := newTree(t, nil), NewDisk(Options{})
	lab.Check(t, syscall.Mkfifo(tr.path("pipe"), 0o600))
	for _, path := range []string{tr.path("pipe"), os.DevNull} {
		if _, err := disk.ReadFile(path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v", path, err)
		}
		if _, err := disk.ReadDir(path); err == nil {
			t.Errorf("listed %s", path)
		}
	}
}
