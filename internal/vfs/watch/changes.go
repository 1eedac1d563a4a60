package watch

// Changes is what happened since the last Take.
type Changes struct {
	// Paths were created, written, removed or renamed.
	Paths map[string]bool
	// Unknown says that anything else may have changed too.
	Unknown bool
}

// Merge adds later changes to some.
func (c *Changes) Merge(later Changes) {
	c.Unknown = c.Unknown || later.Unknown || len(c.Paths) > maxPending
	if c.Unknown {
		c.Paths = nil
		return
	}
	for path := range later.Paths {
		if c.Paths == nil {
			c.Paths = map[string]bool{}
		}
		c.Paths[path] = true
	}
}

// Any reports whether there is anything to look at.
func (c Changes) Any() bool { return c.Unknown || len(c.Paths) > 0 }
