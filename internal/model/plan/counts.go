package plan

// Counts is a tally of changes. A replacement is counted once, under Replace.
type Counts struct {
	Create, Update, Replace, Delete, Read, Forget int
	// Import and Move overlap with the actions above.
	Import, Move int
	// Maybe says how many of the creates, updates, replacements and deletes may not happen at all.
	Maybe struct{ Create, Update, Replace, Delete int }
	// Assumed counts instances of that certainty, unchanged ones included.
	Assumed int
	// Deferred counts blocks whose instances are not known.
	Deferred int
	// Incomplete counts the blocks that may have other instances than are counted, for want of something.
	Incomplete int
	// StoredData counts the data sources whose result was taken from state.
	StoredData int
}

// Count adds one change.
func (c *Counts) Count(change *Change) {
	maybe := 0
	if change.Maybe {
		maybe = 1
	}
	switch change.Action {
	case NoOp:
	case Create:
		c.Create++
		c.Maybe.Create += maybe
	case Read:
		c.Read++
	case Update:
		c.Update++
		c.Maybe.Update += maybe
	case DeleteThenCreate, CreateThenDelete:
		c.Replace++
		c.Maybe.Replace += maybe
	case Delete:
		c.Delete++
		c.Maybe.Delete += maybe
	case Forget:
		c.Forget++
	case ForgetThenCreate, CreateThenForget:
		c.Forget++
		c.Create++
	}
	if change.Importing != nil {
		c.Import++
	}
	if change.MovedFrom != nil {
		c.Move++
	}
	if len(change.Gaps) > 0 {
		c.Assumed++
	}
}

// ApartFrom returns what the tally of a block holds beside its changes, so that others can be counted in their place.
func (c Counts) ApartFrom(changes []*Change) Counts {
	var counted Counts
	for _, change := range changes {
		counted.Count(change)
	}
	return Counts{Assumed: c.Assumed - counted.Assumed, Deferred: c.Deferred, Incomplete: c.Incomplete, StoredData: c.StoredData}
}

// Add adds another tally.
func (c *Counts) Add(other Counts) {
	c.Create += other.Create
	c.Update += other.Update
	c.Replace += other.Replace
	c.Delete += other.Delete
	c.Read += other.Read
	c.Forget += other.Forget
	c.Import += other.Import
	c.Move += other.Move
	c.Maybe.Create += other.Maybe.Create
	c.Maybe.Update += other.Maybe.Update
	c.Maybe.Replace += other.Maybe.Replace
	c.Maybe.Delete += other.Maybe.Delete
	c.Assumed += other.Assumed
	c.Deferred += other.Deferred
	c.Incomplete += other.Incomplete
	c.StoredData += other.StoredData
}

// Any reports whether the tally holds anything that an apply would do.
func (c Counts) Any() bool { return c.total() > 0 }

func (c Counts) total() int {
	return c.Create + c.Update + c.Replace + c.Delete + c.Read + c.Forget + c.Import + c.Move
}
