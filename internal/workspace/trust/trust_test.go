package trust

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

func read(t *testing.T, path string) List {
	list, err := Read(vfs.NewDisk(vfs.Options{}), path)
	lab.Check(t, err)
	return list
}

func TestTrustCoversWhatIsReallyBelow(t *testing.T) {
	top := t.TempDir()
	path, at := filepath.Join(top, "config", "trust.json"), func(name string) string { return filepath.Join(top, name) }
	lab.Check(t, lab.WriteFiles(top, map[string]string{"repo/sub/f": "", "repo2/f": ""}))
	lab.Check(t, os.Symlink(at("repo2"), at("repo/out")))
	lab.Check(t, os.Symlink(at("repo"), at("alias")))
	lab.Check(t, Add(path, at("alias")))
	for name, want := range map[string]bool{"repo": true, "repo/sub": true, "alias/sub": true, "repo2": false, "repo/out": false, ".": false} {
		if got := read(t, path).Covering(at(name)) != ""; got != want {
			t.Errorf("%s: trusted = %v, want %v", name, got, want)
		}
	}
	lab.Check(t, Remove(path, at("repo")))
	if got := read(t, path).Folders; len(got) > 0 {
		t.Errorf("still trusted: %v", got)
	}
}

func TestListThatIsNotUnderstoodIsKept(t *testing.T) {
	for _, text := range []string{`{"version": 2, "folders": ["/"]}`, `{"folders": ["/"]}`, `{"version": 1, "folders": ["/"`} {
		path := filepath.Join(t.TempDir(), "trust.json")
		lab.Check(t, os.WriteFile(path, []byte(text), 0o600))
		if list, err := Read(vfs.NewDisk(vfs.Options{}), path); err == nil || list.Covering(path) != "" {
			t.Errorf("%s: read as %v, %v", text, list, err)
		}
		err := Add(path, t.TempDir())
		if now, _ := os.ReadFile(path); err == nil || string(now) != text {
			t.Errorf("%s: became %s, %v", text, now, err)
		}
	}
}

func TestWritersLoseNothing(t *testing.T) {
	top := t.TempDir()
	path, long := filepath.Join(top, "trust.json"), time.Now().Add(-time.Hour)
	lab.Check(t, os.WriteFile(path+".new", []byte("left by a crash"), 0o600))
	lab.Check(t, os.Chtimes(path+".new", long, long))
	lab.Check(t, Add(path, top))
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if err := Add(path, filepath.Join(top, fmt.Sprint(i))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := read(t, path).Folders; len(got) != 9 {
		t.Errorf("got %v", got)
	}
}

func TestListIsNeverRelativeToTheWorkingFolder(t *testing.T) {
	if path := Path(environ.Env{"XDG_CONFIG_HOME=.config", "HOME="}); path != "" {
		t.Errorf("got %q", path)
	}
}
