package live

import (
	"fmt"
	"maps"
	"sync"

	"planls/internal/model/source"
	"planls/internal/vfs"
)

// unsavedNote follows the summary of a verify whose plan is not the one that the editor shows.
const unsavedNote = " That is for the saved files, without your unsaved edits."

// sameFiles returns a function that fails if the configuration on disk is not the one that the check has planned.
// Only its first call looks, which is to be as soon as the CLI has read the files: a later save does no harm.
func (c *check) sameFiles() func() error {
	return sync.OnceValue(func() error {
		if maps.Equal(c.configuration(c.disk).texts, c.configuration(vfs.NewDisk(vfs.Options{})).texts) {
			return nil
		}
		return c.filesChanged()
	})
}

// sameTemplates fails if a file that a function has read has changed since. The CLI may read that at any point of its plan.
func (c *check) sameTemplates() error {
	configuration := c.configuration(c.disk)
	for _, path := range c.disk.Outdated() {
		if !configuration.asked[path] && !source.Within(path, c.planner.target.InstalledDir()) {
			return c.filesChanged()
		}
	}
	return nil
}

func (c *check) filesChanged() error {
	return fmt.Errorf("the files changed while %s was reading them, so the plans cannot be compared; verify again",
		c.planner.target.Dialect)
}

// configuration returns what loading the configuration reads.
func (c *check) configuration(files source.FS) *notingFiles {
	p, noted := c.planner, &notingFiles{FS: files, texts: map[string]string{}, asked: map[string]bool{}}
	newSeries(p.kind).load(Sources{Files: noted, Target: p.target}, p.options)
	if p.target.Driver != nil { // it renews its cache before the CLI starts
		maps.DeleteFunc(noted.texts, func(path, _ string) bool { return source.Within(path, p.target.InstalledDir()) })
	}
	return noted
}

// notingFiles keeps the text of each file that is read, and each path that is asked about.
type notingFiles struct {
	source.FS
	mu    sync.Mutex
	texts map[string]string
	asked map[string]bool
}

func (n *notingFiles) note(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.asked[path] = true
}

func (n *notingFiles) ReadDir(path string) ([]source.Entry, error) {
	n.note(path)
	return n.FS.ReadDir(path)
}

func (n *notingFiles) Stat(path string) (source.Kind, error) {
	n.note(path)
	return n.FS.Stat(path)
}

func (n *notingFiles) ReadFile(path string) (string, error) {
	n.note(path)
	text, err := n.FS.ReadFile(path)
	if err == nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.texts[path] = text
	}
	return text, err
}
