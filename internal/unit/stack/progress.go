package stack

import (
	"fmt"
	"slices"
	"sync"

	"planls/internal/eval/stacks"
	"planls/internal/model/addr"
)

// progress is how far one plan of a stack has come. It is safe for concurrent use.
type progress struct {
	report func(activity string)

	mu      sync.Mutex
	running []addr.Module
	done    int
}

func (p *progress) note(event stacks.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = slices.DeleteFunc(p.running, func(m addr.Module) bool { return m == event.Component })
	if event.Status == stacks.Planning {
		p.running = append(p.running, event.Component)
	} else {
		p.done++
	}
	p.report(p.activity())
}

// activity leaves out keys, since the secrets that they may be copies of are not known yet.
func (p *progress) activity() string {
	if len(p.running) == 0 {
		return ""
	}
	text := p.running[0].Static().String()
	if len(p.running) > 1 {
		text += fmt.Sprintf(" and %d more", len(p.running)-1)
	}
	if p.done > 0 {
		text += fmt.Sprintf(" (%d done)", p.done)
	}
	return text
}
