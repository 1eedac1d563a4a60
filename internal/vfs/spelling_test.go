//go:build darwin || windows

package vfs

import (
	"os"
	"strings"
	"testing"
)

func TestAPathInAnotherCaseIsTheSameFile(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"scripts/Init.sh": "saved"}), NewDisk(Options{})
	const stored, written = "scripts/Init.sh", "Scripts/init.sh"
	if _, err := os.Stat(tr.path(written)); err != nil {
		t.Skip("this volume tells cases apart")
	}
	if got := Real(strings.ToLower(tr.path(stored))); got != tr.path(stored) {
		t.Errorf("got %s, want %s", got, tr.path(stored))
	}
	tr.want(NewOverlay(disk, map[string]string{tr.path(stored): "typed"}), written, "typed")
	tr.write(stored, "saved again")
	tr.refresh(disk, stored, true)
	tr.want(disk, written, "saved again")
}
