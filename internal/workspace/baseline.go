package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/vfs"
)

const gitDeadline = 5 * time.Second

// A baseline is the text against which a file counts as edited: that at git's HEAD, or else that
// on disk when a plan first read it. It is safe for concurrent use.
type baseline struct {
	env environ.Env

	mu sync.Mutex
	// committed and listed hold git's answer for each file and folder asked about, until HEAD moves.
	committed map[string]committedText
	listed    map[string][]string
	head      string
	// stuck says that git has missed its deadline. It would for every file, so it is not run again until HEAD moves.
	stuck bool

	// firstSeen maps each path that a plan has read from disk to its text then.
	firstSeen sync.Map
}

type committedText struct {
	text    string
	tracked bool
}

// gitHead returns the checked-out branch, and text that changes whenever HEAD moves. It runs nothing.
func gitHead(disk source.FS, repository string) (branch, head string) {
	if repository == "" {
		return "", ""
	}
	gitDir := filepath.Join(repository, ".git")
	if text, err := disk.ReadFile(gitDir); err == nil { // a linked work tree or a submodule
		if gitDir = filepath.Clean(strings.TrimSpace(strings.TrimPrefix(text, "gitdir:"))); !filepath.IsAbs(gitDir) {
			gitDir = filepath.Join(repository, gitDir)
		}
	}
	branch, _ = disk.ReadFile(filepath.Join(gitDir, "HEAD"))
	commit := ""
	if ref, ok := strings.CutPrefix(strings.TrimSpace(branch), "ref: "); ok {
		commit, _ = disk.ReadFile(filepath.Join(gitDir, ref))
	}
	// The log also covers a ref that is packed, or that is kept in the main work tree.
	return branch, branch + commit + disk.Stamp(filepath.Join(gitDir, "logs", "HEAD"))
}

// setHead says where HEAD stands, or with "" that git is not to be run.
func (b *baseline) setHead(head string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if head != b.head {
		b.head, b.committed, b.listed, b.stuck = head, map[string]committedText{}, map[string][]string{}, false
	}
}

// text implements engine.Inputs.Baseline.
func (b *baseline) text(path string) (string, bool) {
	if c := b.atHead(path); c.tracked {
		return c.text, true
	}
	seen, _ := b.firstSeen.Load(path)
	text, ok := seen.(string)
	return text, ok
}

func (b *baseline) atHead(path string) committedText {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, asked := b.committed[path]
	if b.head != "" && !asked {
		c = b.checkedOut(path)
		b.committed[path] = c
	}
	return c
}

// checkedOut returns a file of HEAD as it would stand in the work tree, which is not always as git stores
// it. git is never asked to convert it, since that runs the filters that a repository names. So one that
// needs more than other line endings, as under git-crypt or LFS, counts as not tracked.
func (b *baseline) checkedOut(path string) committedText {
	dir, name := standingFolder(vfs.Real(path))
	stored, err := b.git(dir, "cat-file", "blob", "HEAD:./"+name)
	first, _ := b.firstSeen.Load(path)
	seen, _ := first.(string)
	if err != nil || seen == stored {
		return committedText{stored, err == nil}
	}
	attributes, err := b.attributes(dir, name)
	if err != nil || attributes["filter"]+attributes["working-tree-encoding"]+attributes["ident"] != "" {
		return committedText{}
	}
	if strings.Contains(seen, "\r\n") && !strings.Contains(stored, "\r") && b.storesLineFeeds(dir, attributes) {
		stored = strings.ReplaceAll(stored, "\n", "\r\n")
	}
	return committedText{stored, true}
}

// attributes returns git's attributes of a file. One that is turned off is there, and empty.
func (b *baseline) attributes(dir, name string) (map[string]string, error) {
	listing, err := b.git(dir, "check-attr", "-z", "--all", "--", name)
	attributes := map[string]string{}
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if attributes[fields[1]] = fields[2]; fields[2] == "unset" {
			attributes[fields[1]] = ""
		}
	}
	return attributes, err
}

// storesLineFeeds reports whether git commits a file's CRLF as LF, so that HEAD does not say which it had.
func (b *baseline) storesLineFeeds(dir string, attributes map[string]string) bool {
	if text, given := attributes["text"]; given {
		return text != ""
	} else if attributes["eol"] != "" {
		return true
	}
	setting, _ := b.git(dir, "config", "core.autocrlf")
	return slices.Contains([]string{"true", "input", "yes", "on", "1"}, strings.ToLower(strings.TrimSpace(setting)))
}

// committedIn names the regular files that a folder has at HEAD.
func (b *baseline) committedIn(folder string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	names, asked := b.listed[folder]
	if b.head == "" || asked {
		return names
	}
	dir, way := vfs.Real(folder), "."
	if _, err := os.Stat(dir); err != nil {
		dir, way = standingFolder(dir)
	}
	listing, _ := b.git(dir, "ls-tree", "-z", "HEAD", "--", "./"+way+"/")
	for entry := range strings.SplitSeq(listing, "\x00") {
		if mode, file, _ := strings.Cut(entry, "\t"); strings.HasPrefix(mode, "100") {
			names = append(names, filepath.Base(file))
		}
	}
	b.listed[folder] = names
	return names
}

// standingFolder returns the nearest folder above a path that has not been deleted, and the way from there.
func standingFolder(path string) (dir, way string) {
	for dir = path; ; {
		dir, way = filepath.Dir(dir), filepath.Join(filepath.Base(dir), way)
		if _, err := os.Stat(dir); err == nil || dir == filepath.Dir(dir) {
			return dir, filepath.ToSlash(way)
		}
	}
}

// git runs a command that only reads. The repository may be one that came with a module, so the two
// programs that its settings could still start are ruled out: a monitor, and the fetch of a partial clone.
func (b *baseline) git(dir string, args ...string) (string, error) {
	if b.stuck {
		return "", context.DeadlineExceeded
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitDeadline)
	defer cancel()
	// In a hook, git has set these, and with them it would take dir for the top of the work tree.
	env := b.env.Without(func(name string) bool {
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	env = env.With(map[string]string{"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}) // the first is new in 2.45
	output, err := env.Run(ctx, dir, "git", append([]string{"-c", "core.fsmonitor="}, args...)...)
	b.stuck = ctx.Err() != nil
	return output, err
}

// notingFS tells a baseline of each file that a plan reads.
type notingFS struct {
	*vfs.Overlay
	baseline *baseline
}

func (n notingFS) ReadFile(path string) (string, error) {
	if _, seen := n.baseline.firstSeen.Load(path); !seen {
		if saved, err := n.Disk.ReadFile(path); err == nil {
			n.baseline.firstSeen.LoadOrStore(path, saved)
		}
	}
	return n.Overlay.ReadFile(path)
}
