package workspace

import (
	"fmt"
	"slices"
	"sync"

	"planls/internal/eval/stacks"
	"planls/internal/model/addr"
)

// componentProgress is how far the plan of a stack has come. It is safe for concurrent use.
type componentProgress struct {
	mu      sync.Mutex
	running []addr.Module
	done    int
}

func (c *componentProgress) reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running, c.done = nil, 0
}

func (c *componentProgress) note(event stacks.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running = slices.DeleteFunc(c.running, func(m addr.Module) bool { return m == event.Component }); event.Status == stacks.Planning {
		c.running = append(c.running, event.Component)
	} else {
		c.done++
	}
}

// Component says which component of a stack is being planned, or returns "". It leaves out keys,
// since the secrets that they may be copies of are not known yet.
func (r *Root) Component() string {
	c := &r.components
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.running) == 0 {
		return ""
	}
	text := c.running[0].Static().String()
	if len(c.running) > 1 {
		text += fmt.Sprintf(" and %d more", len(c.running)-1)
	}
	if c.done > 0 {
		text += fmt.Sprintf(" (%d done)", c.done)
	}
	return text
}
