// Package git reads a repository through the user's own git: where HEAD and the base are, and any
// revision as a source.FS.
//
// It only reads. The repository may have come from anyone, so git is kept from running the programs
// that a repository can name: a monitor, the fetch of a partial clone, or a filter. The exception is
// Repository.Changed, for which git may run a filter.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/vfs"
)

const (
	// deadline is the time that git has for one answer, and walkDeadline for a look at the whole work tree.
	deadline     = 5 * time.Second
	walkDeadline = 5 * time.Minute
	// restTime is how long git is left alone after it has missed a deadline, which it would again for every file.
	restTime = 5 * time.Minute
	// longestRewrite is the age at which a lock is taken to be left by a crash, or held while a commit's message is written.
	longestRewrite = 10 * time.Second
)

var errLate = errors.New("git gave no answer in time")

// ifLate returns only the error that is no answer of git's, and so must not be remembered as one.
func ifLate(err error) error {
	if errors.Is(err, errLate) {
		return err
	}
	return nil
}

// defaultBranches are tried in order for the branch that work starts from.
var defaultBranches = []string{
	"refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master", "refs/heads/main", "refs/heads/master",
}

// Top returns the top of the checkout that holds dir, or "". It runs nothing.
func Top(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// A Repository is one checkout. It is safe for concurrent use.
type Repository struct {
	// top is free of links.
	top string
	env environ.Env
	// objects is `cat-file --batch`, and ignores is `check-ignore --stdin`.
	objects, ignores *helper
	// folders returns git's folder for this checkout, and the one that it shares with linked checkouts.
	folders func() (own, common string)
	// late is when git last missed a deadline, or nil.
	late atomic.Pointer[time.Time]
}

// Open starts nothing yet. The caller closes the repository.
func Open(top string, env environ.Env) *Repository {
	// In a hook, git has set these, and with them it would take another folder for the work tree.
	env = env.Without(func(name string) bool {
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	env = env.With(map[string]string{
		"GIT_NO_LAZY_FETCH":  "1", // new in 2.45
		"GIT_ALLOW_PROTOCOL": "none",
		"GIT_OPTIONAL_LOCKS": "0",
		"GIT_FLUSH":          "1",
	})
	r := &Repository{top: vfs.Real(top), env: env}
	r.objects = &helper{repository: r, args: []string{"cat-file", "--batch"}}
	r.ignores = &helper{repository: r, args: []string{"check-ignore", "--stdin", "-z", "--verbose", "--non-matching"}}
	r.folders = sync.OnceValues(r.findFolders)
	return r
}

// Close ends git's processes.
func (r *Repository) Close() {
	r.objects.close()
	r.ignores.close()
}

// withoutMonitor keeps git from starting the program that a repository may name as its file monitor.
func withoutMonitor(args []string) []string {
	return append([]string{"-c", "core.fsmonitor="}, args...)
}

func (r *Repository) run(args ...string) (string, error) { return r.runWithin(deadline, args...) }

func (r *Repository) runWithin(limit time.Duration, args ...string) (string, error) {
	if r.isResting() {
		return "", errLate
	}
	ctx, cancel := context.WithTimeoutCause(context.Background(), limit, errLate)
	defer cancel()
	output, err := r.env.Run(ctx, r.top, "git", withoutMonitor(args)...)
	if errors.Is(err, errLate) {
		r.noteLate()
	}
	return output, err
}

func (r *Repository) noteLate() { r.late.Store(new(time.Now())) }

func (r *Repository) isResting() bool {
	late := r.late.Load()
	return late != nil && time.Since(*late) < restTime
}

// line is run for a command that prints one line. It returns "" if that fails.
func (r *Repository) line(args ...string) string {
	output, _ := r.run(args...)
	return strings.TrimRight(output, "\r\n")
}

func (r *Repository) findFolders() (own, common string) {
	own, common, _ = strings.Cut(r.line("rev-parse", "--absolute-git-dir", "--git-common-dir"), "\n")
	if own != "" {
		common = source.Resolve(r.top, common)
	}
	return filepath.FromSlash(own), filepath.FromSlash(common)
}

// A Head is where the checkout stands. Both are empty before the first commit, or if git cannot say.
type Head struct {
	Commit string
	// Branch is the full name of a ref, or "HEAD" if none is checked out.
	Branch string
}

// Head asks git, since no file says it in every format of refs.
func (r *Repository) Head() Head {
	commit, branch, _ := strings.Cut(r.line("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), "\n")
	return Head{commit, branch}
}

// Stamp returns text that changes whenever the head or the base may have moved. It is read through
// disk, which can then watch for that.
func (r *Repository) Stamp(disk source.FS, head Head) string {
	own, common := r.folders()
	if own == "" {
		return ""
	}
	var stamp strings.Builder
	for _, name := range []string{"HEAD", "logs/HEAD", "reftable"} {
		stamp.WriteString(disk.Stamp(filepath.Join(own, name)))
	}
	for _, name := range append([]string{"reftable", "packed-refs", "shallow", head.Branch}, defaultBranches...) {
		if name != "" {
			stamp.WriteString(disk.Stamp(filepath.Join(common, name)))
		}
	}
	return stamp.String()
}

// Busy reports whether git is rewriting the work tree, as it does to switch branch.
func (r *Repository) Busy() bool {
	own, _ := r.folders()
	lock, err := os.Lstat(filepath.Join(own, "index.lock"))
	return own != "" && err == nil && time.Since(lock.ModTime()).Abs() < longestRewrite
}

// ErrNoCommit is the error of a repository that has no revision to start from.
var ErrNoCommit = errors.New("git finds no commit here")

// Base returns the commit that the work on HEAD starts from: its merge base with a revision or, given
// none, with the default branch. Where there is neither that nor a remote that may have one, it is HEAD itself.
func (r *Repository) Base(revision string) (string, error) {
	head := r.Head().Commit
	switch {
	case r.isResting():
		return "", errLate
	case head == "":
		return "", ErrNoCommit
	}
	if revision == "" {
		var err error
		if revision, err = r.defaultBranch(); err != nil {
			return "", fmt.Errorf("cannot find the default branch: %w", err)
		}
		// CI fetches one branch, and to take that for its own base would hide all that it does.
		if revision == "HEAD" && r.remote() != "" {
			return "", fmt.Errorf("this clone has no default branch to compare with: %s, or name a base, as with -base", r.fetchAdvice())
		}
	}
	if r.isResting() { // It may have been asked for the remotes in vain.
		return "", errLate
	}
	if revision == "HEAD" {
		return head, nil
	}
	other, err := r.Commit(revision)
	if err != nil && r.remote() != "" {
		return "", fmt.Errorf("git knows no revision %q; if it is on the remote, %s", revision, r.fetchAdvice())
	} else if err != nil {
		return "", err
	}
	if base := r.line("merge-base", head, other); base != "" {
		return base, nil
	}
	name := strings.TrimPrefix(strings.TrimPrefix(revision, "refs/remotes/"), "refs/heads/")
	if r.Shallow() {
		return "", fmt.Errorf("this shallow clone does not reach where HEAD left %s: %s", name, r.fetchAdvice())
	}
	return "", fmt.Errorf("HEAD has no history in common with %s", name)
}

// remote returns origin, or else the first remote, or "" if there is none.
func (r *Repository) remote() string {
	names := strings.Fields(r.line("remote"))
	if slices.Contains(names, "origin") {
		return "origin"
	}
	return cmp.Or(names...)
}

// fetchAdvice names all the branches, since a clone of one branch would otherwise fetch only that again.
func (r *Repository) fetchAdvice() string {
	command := "git fetch"
	if r.Shallow() {
		command += " --unshallow"
	}
	if remote := r.remote(); remote != "" {
		command += fmt.Sprintf(" %s '+refs/heads/*:refs/remotes/%[1]s/*'", remote)
	}
	return "run `" + command + "`"
}

// defaultBranch returns the full name of a ref, or "HEAD" if there is no default branch.
func (r *Repository) defaultBranch() (string, error) {
	listing, err := r.run(append([]string{"for-each-ref", "--format=%(refname)"}, defaultBranches...)...)
	existing := strings.Fields(listing)
	if at := slices.IndexFunc(defaultBranches, func(name string) bool { return slices.Contains(existing, name) }); at >= 0 {
		return defaultBranches[at], nil
	}
	return "HEAD", err
}

// BaseName returns what a user calls the revision that Base is given, such as "origin/main" for none.
func (r *Repository) BaseName(revision string) string {
	if revision != "" {
		return revision
	}
	branch, _ := r.defaultBranch() // Base reports a failure.
	if branch == "HEAD" {
		return branch
	}
	return cmp.Or(r.line("rev-parse", "--abbrev-ref", branch), branch)
}

// RecentNames lists the newest branches and tags, the newest first.
func (r *Repository) RecentNames() []string {
	// A symbolic ref, such as origin/HEAD, only repeats another.
	const format = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
	return strings.Fields(r.line("for-each-ref", "--count=50", "--sort=-creatordate", format, "refs/heads", "refs/remotes", "refs/tags"))
}

// Shallow reports whether the clone lacks part of its history.
func (r *Repository) Shallow() bool { return r.line("rev-parse", "--is-shallow-repository") == "true" }

// Commit returns the id of the commit that a revision names.
func (r *Repository) Commit(revision string) (string, error) {
	if id := r.line("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}"); id != "" {
		return id, nil
	}
	return "", fmt.Errorf("git knows no revision %q; if it is on a remote, fetch it first", revision)
}

// Changed lists the files of the work tree that may differ from a commit, new and deleted ones
// included. It is the one call for which git may run a repository's filter, so it needs the user's consent.
func (r *Repository) Changed(commit string) ([]string, error) {
	tracked, err := r.runWithin(walkDeadline, "diff-index", "--name-only", "-z", "--no-renames", "--ignore-submodules=dirty", commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := r.runWithin(walkDeadline, "ls-files", "--others", "--exclude-standard", "-z")
	if err != nil {
		return nil, err
	}
	var paths []string
	for name := range strings.SplitSeq(tracked+untracked, "\x00") {
		if name != "" {
			paths = append(paths, filepath.Join(r.top, name))
		}
	}
	return paths, nil
}
