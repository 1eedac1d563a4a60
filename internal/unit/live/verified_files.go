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
		if maps.Equal(c.configuration(c.world.Saved), c.configuration(vfs.NewDisk(vfs.Options{}))) {
			return nil
		}
		return fmt.Errorf("the files changed while %s was reading them, so the plans cannot be compared; verify again", c.planner.target.Dialect)
	})
}

// configuration returns the text of each file that loading the configuration reads.
func (c *check) configuration(files source.FS) map[string]string {
	p, noted := c.planner, &notingFiles{FS: files, texts: map[string]string{}}
	newSeries(p.kind).load(Sources{Files: noted, Target: p.target}, p.options)
	return noted.texts
}

// notingFiles keeps the text of each file that is read.
type notingFiles struct {
	source.FS
	mu    sync.Mutex
	texts map[string]string
}

func (n *notingFiles) ReadFile(path string) (string, error) {
	text, err := n.FS.ReadFile(path)
	if err == nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.texts[path] = text
	}
	return text, err
}
