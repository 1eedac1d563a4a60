package workspace

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"planls/internal/source"
	"planls/internal/workspace/environ"
	"planls/internal/workspace/files"
)

const gitDeadline = 5 * time.Second

// A baseline is the text against which a file counts as edited: that at git's HEAD, or else that
// on disk when a plan first read it. It is safe for concurrent use.
type baseline struct {
	env environ.Env

	mu sync.Mutex
	// committed holds git's answer for each path asked about, until HEAD moves.
	committed map[string]committedText
	head      string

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
		b.head, b.committed = head, map[string]committedText{}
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
		ctx, cancel := context.WithTimeout(context.Background(), gitDeadline)
		defer cancel()
		// cat-file runs no filter or hook, and in a partial clone it is told not to fetch.
		dir, name := filepath.Split(files.Real(path))
		env := b.env.With(map[string]string{"GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"})
		text, err := env.Run(ctx, dir, "git", "cat-file", "blob", "HEAD:./"+name)
		c = committedText{text, err == nil}
		b.committed[path] = c
	}
	return c
}

// notingFS tells a baseline of each file that a plan reads.
type notingFS struct {
	*files.Overlay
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
