package workspace

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"planls/internal/testing/lab"
)

// A lease stands for the CLI's lock on Windows: it keeps readers out, and its end is no event.
func TestALockedStateIsReadOnceItIsFree(t *testing.T) {
	e := newEditor(t, trusted, tree{"main.tf": resource(`"1"`), "terraform.tfstate": applied("1"), "draft": applied("2")})
	held, err := os.Open(e.path("draft"))
	lab.Check(t, err)
	defer func() { _ = held.Close() }()
	lease := func(kind int) {
		_, err := unix.FcntlInt(held.Fd(), unix.F_SETLEASE, kind)
		for errors.Is(err, unix.EAGAIN) { // another test's child has the file open from its fork to its exec
			_, err = unix.FcntlInt(held.Fd(), unix.F_SETLEASE, kind)
		}
		lab.Check(t, err)
	}
	lease(unix.F_WRLCK)
	e.want(e.open("main.tf"), unchanged)
	lab.Check(t, os.Rename(e.path("draft"), e.path("terraform.tfstate")))
	e.eventually("Error: Cannot read the state")
	lease(unix.F_UNLCK)
	e.eventually(updated)
}
