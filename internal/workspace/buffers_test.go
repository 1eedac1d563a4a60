package workspace

import (
	"os"
	"testing"
	"time"

	"planls/internal/testing/lab"
)

const destroyed = "a - destroy"

// splitRoot is applied, and still a root without a.tf.
func splitRoot() tree {
	return tree{"main.tf": "locals {}\n", "a.tf": resource(`"1"`), "terraform.tfstate": applied("1")}
}

func TestAnUnmodifiedBufferGoesWithItsFile(t *testing.T) {
	e := newEditor(t, trusted, splitRoot())
	r := e.open("a.tf")
	e.want(r, unchanged)
	lab.Check(t, os.Rename(e.path("a.tf"), e.path("b.tf")))
	e.settled(r, unchanged)
	lab.Check(t, os.Remove(e.path("b.tf")))
	e.eventually(destroyed)

	e.edit("a.tf", resource(`"2"`))
	e.want(r, updated)
	e.write("a.tf", resource(`"2"`))
	e.Save()
	e.want(r, updated)
	lab.Check(t, os.Remove(e.path("a.tf")))
	e.settled(r, destroyed)
}

func TestAModifiedBufferOutlastsItsFile(t *testing.T) {
	e := newEditor(t, trusted, splitRoot())
	r := e.open("a.tf")
	e.edit("a.tf", resource(`"2"`))
	e.write("a.tf", "")
	e.Save() // of another file
	e.settled(r, updated)
	lab.Check(t, os.Remove(e.path("a.tf")))
	e.settled(r, updated)
}

func TestTheDiskWinsUntilAnUnmodifiedBufferIsReloaded(t *testing.T) {
	e := newEditor(t, trusted, splitRoot())
	r := e.open("main.tf")
	e.want(r, unchanged)
	for _, files := range []tree{{"main.tf": resource(`"1"`), "a.tf": ""}, splitRoot()} {
		lab.Check(t, lab.WriteFiles(e.dir, files))
		if _, read := e.settled(r, unchanged).Buffer(e.path("main.tf")); read {
			t.Error("hints would be laid over another text")
		}
		e.edit("main.tf", files["main.tf"])
		if buffer, _ := e.want(r, unchanged).Buffer(e.path("main.tf")); buffer.Version != e.version {
			t.Errorf("the snapshot is of version %d, want %d", buffer.Version, e.version)
		}
	}
}

func TestNothingIsPlannedHalfwayThroughABranchSwitch(t *testing.T) {
	e := newEditor(t, trusted, splitRoot())
	lab.Commit(t, e.dir)
	r := e.open("a.tf")
	e.settled(r, unchanged)

	e.write(".git/index.lock", "")
	e.write("a.tf", "")
	e.edit("a.tf", "")
	e.Focus()
	// Only time can show that nothing comes.
	for end, waiting := time.After(300*time.Millisecond), true; waiting; {
		select {
		case s := <-e.published:
			if got := describe(s); got != unchanged {
				t.Fatalf("got %s", got)
			}
		case <-end:
			waiting = false
		}
	}
	e.write("b.tf", resource(`"2"`))
	lab.Check(t, os.Remove(e.path(".git/index.lock")))
	e.want(r, updated)
}

func TestALockThatGitLeftBehindHoldsNothingUp(t *testing.T) {
	e := newEditor(t, trusted, splitRoot())
	lab.Commit(t, e.dir)
	e.write(".git/index.lock", "")
	lab.Check(t, os.Chtimes(e.path(".git/index.lock"), time.Time{}, time.Now().Add(-time.Hour)))
	e.settled(e.open("main.tf"), unchanged)
	e.write("a.tf", resource(`"2"`))
	e.eventually(updated)
}
