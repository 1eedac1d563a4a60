package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

// follow returns a function that waits until a Disk kept up to date by w has the given text at path.
func follow(t *testing.T, w *Watcher, base, path string) (await func(text string)) {
	t.Cleanup(w.Close)
	disk := vfs.NewDisk(vfs.Options{Watch: w.Add, Base: base})
	return func(want string) {
		t.Helper()
		for deadline := time.After(time.Minute); ; {
			got, _ := disk.ReadFile(path)
			if got == want {
				return
			}
			select {
			case <-w.Ready():
			case <-deadline:
				t.Fatalf("still %q, want %q", got, want)
			}
			if changes := w.Take(); changes.Unknown {
				disk.Recheck()
			} else {
				disk.Refresh(changes.Paths)
			}
		}
	}
}

func TestEveryWayOfChangingAFile(t *testing.T) {
	for name, w := range map[string]*Watcher{"events": New(), "out of watches": newWatcher(0, time.Millisecond)} {
		t.Run(name, func(t *testing.T) {
			top := vfs.Real(t.TempDir())
			at := func(name string) string { return filepath.Join(top, name) }
			write := func(name, text string) { lab.Check(t, lab.WriteFiles(top, map[string]string{name: text})) }
			write("root/other", "")
			await := follow(t, w, at("root"), at("root/a/b/file"))
			await("")

			write("root/a/b/file", "in folders that appeared")
			await("in folders that appeared")

			write("root/a/b/draft", "saved by rename")
			lab.Check(t, os.Rename(at("root/a/b/draft"), at("root/a/b/file")))
			await("saved by rename")

			write("next/b/file", "ancestor swapped")
			lab.Check(t, os.Rename(at("root/a"), at("old")))
			lab.Check(t, os.Rename(at("next"), at("root/a")))
			await("ancestor swapped")
			write("root/a/b/file", "watched again")
			await("watched again")

			lab.Check(t, os.RemoveAll(at("root")))
			await("")
			write("root/a/b/file", "root recreated")
			await("root recreated")

			write("elsewhere/file", "linked")
			lab.Check(t, os.Remove(at("root/a/b/file")))
			lab.Check(t, os.Symlink(at("elsewhere/file"), at("root/a/b/file")))
			await("linked")
			write("elsewhere/file", "written behind the link")
			await("written behind the link")
		})
	}
}

func TestFloodOfEventsLosesNothing(t *testing.T) {
	top := vfs.Real(t.TempDir())
	await := follow(t, New(), top, filepath.Join(top, "file"))
	await("")
	for i := range 2 * maxPending {
		lab.Check(t, os.WriteFile(filepath.Join(top, time.Duration(i).String()), nil, 0o600))
	}
	for _, text := range []string{"during", "after"} {
		lab.Check(t, os.WriteFile(filepath.Join(top, "file"), []byte(text), 0o600))
		await(text)
	}
}

func TestPollsOnlyWhileOutOfWatches(t *testing.T) {
	w := newWatcher(1, time.Hour)
	defer w.Close()
	first, second := t.TempDir(), t.TempDir()
	if w.Add(first); w.poll != nil {
		t.Error("polls though it could watch")
	}
	if w.Add(second); w.poll == nil {
		t.Error("neither watches nor polls")
	}
	if w.Keep(map[string]bool{first: true}); w.poll != nil {
		t.Error("still polls")
	}
}

func TestAFolderWithMoreFilesThanDescriptorsIsPolled(t *testing.T) {
	w := newWatcher(3, time.Hour)
	defer w.Close()
	w.cost = descriptors
	crowded, small, other := t.TempDir(), t.TempDir(), t.TempDir()
	lab.Check(t, lab.WriteFiles(crowded, map[string]string{"a": "", "b": "", "c": ""}))
	lab.Check(t, lab.WriteFiles(small, map[string]string{"a": "", "b": ""}))
	w.Add(crowded)
	w.Add(small)
	if !w.polled[crowded] || w.polled[small] {
		t.Errorf("polled: %v", w.polled)
	}
	w.Keep(nil)
	w.Add(other)
	if w.polled[other] {
		t.Error("the descriptors were not given back")
	}
}
