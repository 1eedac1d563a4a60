package project

import (
	"errors"
	"sync"

	"planls/internal/model/source"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// ErrNoRepository is the error of asking for the base of a folder that can have none.
var ErrNoRepository = errors.New("this folder is in no git repository, so there is no base to compare it with")

// BaseInfo says what a unit's plans are compared with.
type BaseInfo struct {
	// Name is a branch, or the revision that was chosen. It is empty if there is no base.
	Name string
	// Chosen says that it is not the default.
	Chosen bool
	// Problem says why there is no base, if the user can do something about that.
	Problem string
}

// CheckBase says why the repository that holds a folder has no base, if it has none.
func (p *Project) CheckBase(dir string) error {
	c := p.checkoutOf(dir)
	if c == nil {
		return ErrNoRepository
	}
	_, err := c.base()
	return err
}

// ChooseBase compares the repository that holds a folder with another base: the merge base with a revision, or
// given none with the default branch. It changes nothing if there is no such base.
func (p *Project) ChooseBase(dir, revision string) error {
	c := p.checkoutOf(dir)
	if c == nil {
		return ErrNoRepository
	}
	if err := c.choose(revision); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signalWithin(c, 0)
	return nil
}

// Revisions lists what the user is most likely to choose as the base of a folder.
func (p *Project) Revisions(dir string) ([]string, error) {
	c := p.checkoutOf(dir)
	if c == nil {
		return nil, ErrNoRepository
	}
	return c.repository.RecentNames(), nil
}

// BaseOf describes the base of a folder.
func (p *Project) BaseOf(dir string) BaseInfo {
	if p.CheckBase(dir) != nil {
		return BaseInfo{}
	}
	return p.checkoutOf(dir).info()
}

// HadFile reports whether HEAD or the base has a file, in the repository that holds a folder.
func (p *Project) HadFile(dir, path string) bool {
	c := p.checkoutOf(dir)
	if c == nil {
		return false
	}
	has := func(revision *git.Revision) bool {
		kind, err := revision.Over(vfs.NewDisk(vfs.Options{})).Stat(path)
		return err == nil && kind == source.Regular
	}
	base, _ := c.base() // with an error it is HEAD, or nil
	return base != nil && (has(base) || has(c.repository.Revision(c.repository.Head().Commit)))
}

// baseFiles is a unit's base. It finds the revision when it is first read, since most plans never do.
type baseFiles struct {
	// moves is that of the checkout when this was made.
	moves int64
	files func() source.FS
}

// currentBase returns unit.World.Base.
func (w *worker) currentBase() source.FS {
	c, firstRead := w.checkout, w.inputs.AsFirstRead()
	if c == nil {
		return firstRead
	}
	if moves := c.moves.Load(); w.base == nil || w.base.moves != moves {
		w.base = &baseFiles{moves, sync.OnceValue(func() source.FS {
			if revision, _ := c.base(); revision != nil {
				return revision.Over(firstRead)
			}
			return firstRead
		})}
	}
	return w.base
}

func (b *baseFiles) ReadFile(path string) (string, error)        { return b.files().ReadFile(path) }
func (b *baseFiles) ReadDir(path string) ([]source.Entry, error) { return b.files().ReadDir(path) }
func (b *baseFiles) Stat(path string) (source.Kind, error)       { return b.files().Stat(path) }
func (b *baseFiles) Stamp(path string) string                    { return b.files().Stamp(path) }
