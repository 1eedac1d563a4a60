package git

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/vfs"
)

type tree = map[string]string

type scratch struct {
	*testing.T
	*Repository
	dir string
}

func newScratch(t *testing.T, content tree) scratch {
	t.Parallel()
	s := scratch{T: t, dir: vfs.Real(t.TempDir())}
	s.write(content)
	s.Repository = Open(s.dir, lab.Env(t))
	t.Cleanup(s.Close)
	return s
}

func (s scratch) write(content tree)        { lab.Check(s, lab.WriteFiles(s.dir, content)) }
func (s scratch) path(name string) string   { return filepath.Join(s.dir, name) }
func (s scratch) git(args ...string) string { return lab.Git(s, s.dir, args...) }

func (s scratch) commit() string {
	lab.Commit(s, s.dir)
	return s.git("rev-parse", "HEAD")
}

func (s scratch) at(commit string) source.FS {
	return s.Revision(commit).Over(vfs.NewDisk(vfs.Options{}))
}

func (s scratch) wantTexts(files source.FS, want tree) {
	s.Helper()
	for name, text := range want {
		got, err := files.ReadFile(s.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			got = "absent"
		}
		if got != text {
			s.Errorf("%s is %q (%v), want %q", name, got, err, text)
		}
	}
}

func TestARevisionIsAWholeFileSystem(t *testing.T) {
	s := newScratch(t, tree{
		".gitignore": ".terraform\n*.tfvars\n!public.tfvars\n", "a b/edited.tf": "old", "a b/deleted.tf": "old", "gone/x.tf": "old", "é\n.tf": "odd",
	})
	lab.Check(t, os.Symlink("a b", s.path("link")))
	lab.Check(t, os.Symlink("../link/edited.tf", s.path("gone/alias.tf")))
	outside := filepath.Join(vfs.Real(t.TempDir()), "outside")
	lab.Check(t, os.WriteFile(outside, []byte("far"), 0o600))
	lab.Check(t, os.Symlink(outside, s.path("far")))
	commit := s.commit()
	s.write(tree{
		"a b/edited.tf": "new", "a b/added.tf": "new", "a b/private.tfvars": "mine", "a b/public.tfvars": "new",
		"a b/.terraform/modules/m/main.tf": "installed", "new/main.tf": "new",
	})
	lab.Check(t, errors.Join(os.Remove(s.path("a b/deleted.tf")), os.RemoveAll(s.path("gone"))))

	files := s.at(commit)
	s.wantTexts(files, tree{
		"a b/edited.tf": "old", "a b/deleted.tf": "old", "gone/x.tf": "old", "gone/alias.tf": "old", "link/edited.tf": "old", "é\n.tf": "odd",
		"a b/added.tf": "absent", "a b/public.tfvars": "absent", "new/main.tf": "absent", "a b/edited.tf/below": "absent",
		"a b/private.tfvars": "mine", "a b/.terraform/modules/m/main.tf": "installed", "far": "far",
	})
	entries, err := files.ReadDir(s.path("link"))
	lab.Check(t, err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	if got := strings.Join(names, " "); got != ".terraform deleted.tf edited.tf private.tfvars" {
		t.Errorf("the folder lists %s", got)
	}
	if kind, err := files.Stat(s.path("gone")); kind != source.Folder || err != nil {
		t.Errorf("a deleted folder is %v, %v", kind, err)
	}
}

func TestARevisionIsAsACheckoutWouldBeAndRunsNoFilter(t *testing.T) {
	s := newScratch(t, tree{".gitattributes": "*.tf text\n*.tfvars filter=crypt\n", "main.tf": "a\r\nb\r\n", "s.tfvars": "sealed"})
	commit := s.commit()
	s.git("config", "filter.crypt.smudge", "touch ran")
	s.git("config", "filter.crypt.clean", "touch ran")
	s.write(tree{"main.tf": "a\r\nc\r\n", "s.tfvars": "clear"})
	s.wantTexts(s.at(commit), tree{"main.tf": "a\r\nb\r\n", "s.tfvars": "clear", "ran": "absent"})
	if v := s.Revision(commit); v.IsReadable(s.path("s.tfvars")) || !v.IsReadable(s.path("main.tf")) {
		t.Error("only a filtered file is unreadable")
	}
	if _, err := os.Stat(s.path("ran")); err == nil {
		t.Error("a filter ran")
	}
}

func TestBase(t *testing.T) {
	s := newScratch(t, tree{"f": "1"})
	s.git("init", "-q", "-b", "trunk")
	if _, err := s.Base(""); !errors.Is(err, ErrNoCommit) {
		t.Errorf("before the first commit: %v", err)
	}
	want := func(revision, commit string) {
		t.Helper()
		if got, err := s.Base(revision); got != commit {
			t.Errorf("the base from %q is %s (%v), want %s", revision, got, err, commit)
		}
	}
	first, second, third := s.commit(), s.commit(), s.commit()
	want("", third)
	s.git("branch", "master", second)
	want("", second)
	s.git("update-ref", "refs/remotes/origin/main", first)
	want("", first)
	s.git("update-ref", "refs/remotes/origin/develop", second)
	s.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
	want("", second)
	want("HEAD~2", first)
	if _, err := s.Base("--output=x"); err == nil || !strings.Contains(err.Error(), "no revision") {
		t.Errorf("a flag as a revision: %v", err)
	}

	s.git("switch", "-q", "master")
	s.write(tree{"f": "2"})
	s.commit()
	clone := t.TempDir()
	lab.Git(t, clone, "clone", "-q", "--depth=1", "--no-single-branch", "--branch=trunk", "file://"+filepath.ToSlash(s.dir), ".")
	shallow := Open(clone, lab.Env(t))
	defer shallow.Close()
	if _, err := shallow.Base("origin/master"); err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("in a shallow clone: %v", err)
	}
}

func TestTheStampChangesWhenHeadDoes(t *testing.T) {
	s := newScratch(t, tree{"f": "1"})
	s.commit()
	linked := filepath.Join(vfs.Real(t.TempDir()), "linked")
	s.git("config", "core.logAllRefUpdates", "false")
	s.git("worktree", "add", "-q", "-b", "work", linked)
	r := Open(linked, lab.Env(t))
	defer r.Close()
	for _, step := range [][]string{{"commit", "--allow-empty", "-m", "x"}, {"switch", "-c", "other"}, {"pack-refs", "--all"}, {"branch", "-f", "work", "main"}} {
		head := r.Head()
		before := r.Stamp(vfs.NewDisk(vfs.Options{}), head)
		lab.Git(t, linked, step...)
		if moved := r.Head() != head; moved && r.Stamp(vfs.NewDisk(vfs.Options{}), head) == before {
			t.Errorf("git %s went unnoticed", step[0])
		}
	}
	if r.Head().Branch != "refs/heads/other" {
		t.Errorf("head = %+v", r.Head())
	}
}

func FuzzTree(f *testing.F) {
	f.Add("100644 a\x0001234567890123456789", uint8(20))
	f.Fuzz(func(t *testing.T, content string, idSize uint8) {
		entries, _ := parseTree(content, int(idSize))
		for _, e := range entries {
			if len(e.id) != 2*int(idSize) {
				t.Errorf("the id %q is not of %d bytes", e.id, idSize)
			}
		}
	})
}

func TestWhatGitWasLateToSayIsAskedAgain(t *testing.T) {
	s := newScratch(t, tree{".gitignore": "*.tfvars\n", "main.tf": "old", "private.tfvars": "mine"})
	revision := s.Revision(s.commit())
	s.wantTexts(revision.Over(vfs.NewDisk(vfs.Options{})), tree{"main.tf": "old"})
	s.write(tree{"main.tf": "new"})
	files := revision.Over(vfs.NewDisk(vfs.Options{}))
	s.noteLate()
	for _, name := range []string{"main.tf", "private.tfvars"} {
		if text, err := files.ReadFile(s.path(name)); !errors.Is(err, errLate) {
			t.Errorf("while git gives no answer, %s is %q, %v", name, text, err)
		}
	}
	s.late.Store(nil)
	s.wantTexts(files, tree{"main.tf": "old", "private.tfvars": "mine"})
}
