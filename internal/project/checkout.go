package project

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
	"planls/internal/vfs/watch"
)

// A checkout knows the base of one repository. It runs git only once that is asked for. It is safe for concurrent use.
type checkout struct {
	top        string
	repository *git.Repository
	// disk holds the stamp's files, and watches them.
	disk *vfs.Disk
	// moves counts the times that the base has become another.
	moves atomic.Int64

	// mu is held while git runs.
	mu sync.Mutex
	// choice is as Options.Base. The rest is what git said of it, if known is set.
	choice   string
	known    bool
	head     git.Head
	stamp    string
	revision *git.Revision
	err      error
	// name is empty until it is asked for.
	name string

	// deltaMu guards the last delta, which may be nil, and the value of Project.diskVersion that it is good for.
	deltaMu sync.Mutex
	delta   *Delta
	deltaAt int64
}

// checkoutOf returns nil for a folder that is in no repository.
func (p *Project) checkoutOf(dir string) *checkout {
	top := git.Top(dir)
	if top == "" {
		return nil
	}
	p.mu.Lock()
	known := p.checkouts[top]
	p.mu.Unlock()
	if known != nil {
		return known
	}
	opts := vfs.Options{Base: top}
	if p.watcher != nil {
		opts.Watch = p.watcher.Client().Add
	}
	fresh := &checkout{top: top, repository: git.Open(top, p.opts.Env), disk: vfs.NewDisk(opts), choice: p.opts.Base}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.checkouts[top] = cmp.Or(p.checkouts[top], fresh) // another goroutine may have been quicker
	return p.checkouts[top]
}

func (p *Project) allCheckouts() []*checkout {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Values(p.checkouts))
}

// base returns the revision that the user's work starts from. With an error, that is HEAD, or nil if there is none.
func (c *checkout) base() (*git.Revision, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known {
		c.ask()
	}
	return c.revision, c.err
}

// ask needs c.mu held. It reports whether the base has become another.
func (c *checkout) ask() (moved bool) {
	// The stamp is taken before git's last word, so that no move falls between the two.
	c.stamp = c.repository.Stamp(c.disk, c.repository.Head())
	c.known, c.head = true, c.repository.Head()
	commit, err := c.repository.Base(c.choice)
	c.err, c.name = err, ""
	if err != nil {
		commit = c.head.Commit
	}
	switch {
	case commit == "":
		moved, c.revision = c.revision != nil, nil
	case c.revision == nil || c.revision.Commit() != commit:
		moved, c.revision = true, c.repository.Revision(commit)
	}
	return moved
}

// info describes a base that there is.
func (c *checkout) info() BaseInfo {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.name == "" {
		c.name = c.repository.BaseName(c.choice)
	}
	return BaseInfo{Name: c.name, Chosen: c.choice != ""}
}

// choose replaces the choice. The default is taken even if it gives no base, or there would be no way back to it.
func (c *checkout) choose(revision string) error {
	if _, err := c.repository.Base(revision); err != nil && revision != "" {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.choice = revision
	c.ask()
	c.moves.Add(1) // its name is another, even if its commit is not
	return nil
}

// refresh looks at changes on disk, and returns the news in them. Moved says that the base has become another.
func (c *checkout) refresh(changes watch.Changes) (news unit.News, moved bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.known || !refresh(c.disk, changes) || c.repository.Stamp(c.disk, c.head) == c.stamp {
		return 0, false
	}
	branch := c.head.Branch
	if moved = c.ask(); moved {
		c.moves.Add(1)
	}
	if c.head.Branch != branch {
		news = unit.Returned
	}
	return news, moved
}

func (p *Project) refreshCheckout(c *checkout, changes watch.Changes) {
	news, moved := c.refresh(changes)
	if news == 0 && !moved {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.signalWithin(c, news)
}

// signalWithin needs p.mu held.
func (p *Project) signalWithin(c *checkout, news unit.News) {
	for _, m := range p.members {
		if source.Within(m.id.Dir, c.top) {
			m.signal(news)
		}
	}
	p.dispatch()
}
