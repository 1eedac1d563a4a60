package lsptest

// Forget drops the messages received so far, for a test that measures memory. No request may be pending.
func (c *Conn) Forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = nil
}
