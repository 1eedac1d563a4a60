package watch

// A Client is one user's claim on a Watcher that many share. A folder is watched while any client wants it.
type Client struct {
	watcher *Watcher
	// wanted is guarded by watcher.clientsMu.
	wanted map[string]bool
}

// Client returns a client that wants no folder yet.
func (w *Watcher) Client() *Client { return &Client{w, map[string]bool{}} }

// Add is Watcher.Add.
func (c *Client) Add(dir string) {
	w := c.watcher
	w.clientsMu.Lock()
	defer w.clientsMu.Unlock()
	if !c.wanted[dir] {
		c.wanted[dir] = true
		w.claims[dir]++
	}
	w.Add(dir)
}

// AddWithin is Add, unless the client already wants so many other folders.
func (c *Client) AddWithin(limit int, dir string) {
	c.watcher.clientsMu.Lock()
	fits := c.wanted[dir] || len(c.wanted) < limit
	c.watcher.clientsMu.Unlock()
	if fits {
		c.Add(dir)
	}
}

// Keep gives up every folder but the given ones.
func (c *Client) Keep(dirs map[string]bool) {
	w := c.watcher
	w.clientsMu.Lock()
	defer w.clientsMu.Unlock()
	unclaimed := map[string]bool{}
	for dir := range c.wanted {
		if dirs[dir] {
			continue
		}
		delete(c.wanted, dir)
		w.claims[dir]--
		if w.claims[dir] == 0 {
			delete(w.claims, dir)
			unclaimed[dir] = true
		}
	}
	if len(unclaimed) > 0 {
		w.drop(func(dir string) bool { return unclaimed[dir] })
	}
}
