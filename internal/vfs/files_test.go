package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/source"
	"planls/internal/testing/lab"
)

// A tree is a scratch folder.
type tree struct {
	*testing.T
	dir string
}

func newTree(t *testing.T, files map[string]string) tree {
	tr := tree{t, Real(t.TempDir())}
	lab.Check(t, lab.WriteFiles(tr.dir, files))
	return tr
}

func (t tree) path(name string) string { return filepath.Join(t.dir, name) }

func (t tree) write(name, text string) {
	lab.Check(t, lab.WriteFiles(t.dir, map[string]string{name: text}))
}

func (t tree) link(name, target string) {
	_ = os.Remove(t.path(name))
	lab.Check(t, os.Symlink(target, t.path(name)))
}

func (t tree) want(disk source.FS, name, want string) {
	t.Helper()
	if got, err := disk.ReadFile(t.path(name)); got != want || err != nil {
		t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
	}
}

func (t tree) refresh(disk *Disk, name string, want bool) {
	t.Helper()
	if got := disk.Refresh(map[string]bool{t.path(name): true}); got != want {
		t.Errorf("after an event for %s: changed = %v, want %v", name, got, want)
	}
}

func TestAnswersChangeOnlyOnRefresh(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"a": "1"}), NewDisk(Options{})
	tr.want(disk, "a", "1")
	tr.refresh(disk, "a", false)
	tr.write("a", "2")
	tr.refresh(disk, "other", false)
	tr.want(disk, "a", "1")
	tr.refresh(disk, "a", true)
	tr.want(disk, "a", "2")
}

func TestRecheckSeesARewriteWithinOneClockTick(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"a": "1"}), NewDisk(Options{})
	written := disk.ModTime(tr.path("a"))
	if disk.Recheck() {
		t.Error("changed with no write")
	}
	tr.write("a", "2")
	lab.Check(t, os.Chtimes(tr.path("a"), written, written))
	if !disk.Recheck() {
		t.Error("missed a write of the same size and time")
	}
	tr.want(disk, "a", "2")
}

func TestMissingFileDependsOnItsFirstMissingFolder(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"file": ""}), NewDisk(Options{})
	for _, name := range []string{"x/y/z", "file/below"} {
		if _, err := disk.ReadFile(tr.path(name)); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	tr.write("x/y/z", "here")
	tr.refresh(disk, "x", true)
	tr.want(disk, "x/y/z", "here")
}

func TestWatchComesBeforeTheRead(t *testing.T) {
	tr := newTree(t, map[string]string{"root/main": "", "lib/net/a": "old"})
	var watched []string
	disk := NewDisk(Options{Base: tr.path("root"), Watch: func(dir string) {
		watched = append(watched, dir)
		if dir == tr.path("lib/net") {
			tr.write("lib/net/a", "written just before the watch began")
		}
	}})
	tr.want(disk, "root/main", "")
	tr.want(disk, "lib/net/a", "written just before the watch began")
	if diff := cmp.Diff([]string{tr.path("root"), tr.dir, tr.path("lib"), tr.path("lib/net")}, watched); diff != "" {
		t.Error(diff)
	}

	disk.Sweep()
	tr.want(disk, "root/main", "")
	left := map[string]bool{}
	disk.Sweep()
	if disk.Watched(left); len(left) != 1 || !left[tr.path("root")] {
		t.Errorf("still watched: %v", left)
	}
}

func TestLinks(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"v1/a": "1", "v2/a": "2", "root/main": ""}), NewDisk(Options{})
	tr.link("current", "v1")
	tr.link("root/a", "../current/a")
	tr.link("root/loop", "loop")
	tr.want(disk, "root/a", "1")
	tr.write("v1/a", "1.1")
	tr.refresh(disk, "v1/a", true)
	tr.link("current", tr.path("v2"))
	tr.refresh(disk, "current", true)
	tr.want(disk, "root/a", "2")

	if _, err := disk.ReadFile(tr.path("root/loop")); err == nil {
		t.Error("read a loop of links")
	}
	got, _ := disk.ReadDir(tr.path("root"))
	if diff := cmp.Diff([]source.Entry{{Name: "a"}, {Name: "loop", Kind: source.Special}, {Name: "main"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLimit(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"fits": "1234", "large": "12345"}), NewDisk(Options{Limit: 4})
	tr.want(disk, "fits", "1234")
	if _, err := disk.ReadFile(tr.path("large")); err == nil || !strings.Contains(err.Error(), "larger than the limit of 4 bytes") {
		t.Errorf("got %v", err)
	}
}

func TestConfinement(t *testing.T) {
	tr := newTree(t, map[string]string{"in/a": "a", "in-not/secret": "s"})
	tr.link("in/link", "../in-not/secret")
	disk := NewDisk(Options{Allow: func(path string) bool { return source.Within(path, tr.path("in")) }})
	overlay := NewOverlay(disk, map[string]string{tr.path("in-not/secret"): "open in the editor"})
	tr.want(overlay, "in/a", "a")
	for _, name := range []string{"in/link", "in-not/secret", "in-not/absent", "in-not"} {
		_, read := overlay.ReadFile(tr.path(name))
		_, list := overlay.ReadDir(tr.path(name))
		_, stat := overlay.Stat(tr.path(name))
		if slices.ContainsFunc([]error{read, list, stat}, func(err error) bool { return !errors.Is(err, ErrOutside) }) {
			t.Errorf("%s: got %v, %v, %v", name, read, list, stat)
		}
	}
}

func TestStampCoversAllBelow(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"src/deep/a": "1", "elsewhere/b": "1", "unrelated": ""}), NewDisk(Options{})
	tr.link("src/linked", "../elsewhere")
	tr.link("src/deep/up", "..")
	seen := []string{disk.Stamp(tr.path("src"))}
	tr.refresh(disk, "src", false)
	for _, name := range []string{"src/deep/a", "src/deep/new", "elsewhere/b"} {
		tr.write(name, "longer")
		tr.refresh(disk, name, true)
		if stamp := disk.Stamp(tr.path("src")); slices.Contains(seen, stamp) {
			t.Errorf("the stamp missed %s", name)
		} else {
			seen = append(seen, stamp)
		}
	}
}

func TestOverlay(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"shared": "saved", "root/a": "", "root/c": ""}), NewDisk(Options{})
	tr.link("root/linked", "../shared")
	overlay := NewOverlay(disk, map[string]string{tr.path("shared"): "typed", tr.path("root/b"): "new", tr.path("unread"): ""})
	tr.want(overlay, "root/linked", "typed")
	tr.want(overlay, "root/b", "new")
	tr.want(disk, "root/linked", "saved")
	if kind, err := overlay.Stat(tr.path("root/b")); kind != source.Regular || err != nil {
		t.Errorf("an unsaved file is %v, %v", kind, err)
	}
	listed, _ := overlay.ReadDir(tr.path("root"))
	saved, _ := disk.ReadDir(tr.path("root"))
	if diff := cmp.Diff([]source.Entry{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "linked"}}, listed); diff != "" || len(saved) != 3 {
		t.Error(diff, saved)
	}
	if diff := cmp.Diff(map[string]string{tr.path("shared"): tr.path("root/linked"), tr.path("root/b"): tr.path("root/b")}, overlay.Used()); diff != "" {
		t.Error(diff)
	}
}

func TestAnOpenTemplateKeepsItsByteOrderMark(t *testing.T) {
	tr := newTree(t, map[string]string{"start.tpl": "\ufeffsaved", "main.tf": "\ufeffsaved"})
	overlay := NewOverlay(NewDisk(Options{}), map[string]string{tr.path("start.tpl"): "saved", tr.path("main.tf"): "saved"})
	tr.want(overlay, "start.tpl", "\ufeffsaved")
	tr.want(overlay, "main.tf", "saved")
}

func TestATrackerThatSawTwoVersionsDoesNotHold(t *testing.T) {
	tr, disk := newTree(t, map[string]string{"a": "old"}), NewDisk(Options{})
	tracker := disk.Track()
	tr.want(tracker, "a", "old")
	tr.write("a", "new")
	tr.refresh(disk, "a", true)
	tr.want(tracker, "a", "new")
	if tracker.Holds() {
		t.Error("what was made from the old text still holds")
	}
}

func TestABufferIsSavedOnlyIfAllOfItIsOnDisk(t *testing.T) {
	long := strings.Repeat("0123456789\n", 4000)
	for _, c := range []struct {
		disk, buffer string
		want         bool
	}{
		{"", "", true},
		{"a", "a\n", true},
		{byteOrderMark + "a\r\n", "a", true},
		{"a", byteOrderMark + "a", true},
		{byteOrderMark + long + "a", long + "a", true},
		{long + "a", long + "b", false},
		{"a" + long, "b" + long, false},
		{long + "ab", long + "a", false},
		{byteOrderMark + "a", "abc", false},
	} {
		if got := IsSaved(newTree(t, map[string]string{"f": c.disk}).path("f"), c.buffer); got != c.want {
			t.Errorf("IsSaved of %.20q with %.20q on disk is %t", c.buffer, c.disk, got)
		}
	}
}
