// Package lsptest is a scripted editor for tests and benchmarks of the language server.
//
// It shares no code with the server, not even the protocol library, so that a fault in framing,
// positions or the spelling of URIs cannot cancel itself out. It waits on events and never sleeps.
package lsptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/textproto"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails with a message. No test relies on it to pass.
const patience = 3 * time.Minute

// A Message is a request, a notification or a response.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

// An Error is the failure of a request.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

// A Conn is the client's end of a connection. It answers every request of the server's with null.
// Its methods are for the test's own goroutine.
type Conn struct {
	// Process is the id of the server's process, if Launch started one.
	Process int

	t      testing.TB
	lastID int

	writing sync.Mutex
	out     io.Writer

	mu       sync.Mutex
	received []Message     // only ever appended to
	ended    error         // why no more will come
	changed  chan struct{} // closed and replaced when either of the above changes
}

// Connect starts to read what the server writes.
func Connect(t testing.TB, toServer io.Writer, fromServer io.Reader) *Conn {
	c := &Conn{t: t, out: toServer, changed: make(chan struct{})}
	go c.read(bufio.NewReader(fromServer))
	return c
}

func (c *Conn) read(in *bufio.Reader) {
	for {
		message, err := readMessage(in)
		if message.Method != "" && message.ID != nil {
			go func() { _ = c.write(Frame(`{"jsonrpc":"2.0","id":` + string(message.ID) + `,"result":null}`)) }()
		}
		c.mu.Lock()
		c.ended = err
		if err == nil {
			c.received = append(c.received, message)
		}
		close(c.changed)
		c.changed = make(chan struct{})
		c.mu.Unlock()
		if err != nil {
			return
		}
	}
}

func readMessage(in *bufio.Reader) (message Message, err error) {
	header, err := textproto.NewReader(in).ReadMIMEHeader()
	if err != nil {
		return message, err
	}
	length, err := strconv.Atoi(header.Get("Content-Length"))
	if err != nil {
		return message, err
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(in, body); err != nil {
		return message, err
	}
	err = json.Unmarshal(body, &message)
	return message, err
}

// Frame puts a header before a body.
func Frame(body string) string {
	return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (c *Conn) write(data string) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, err := io.WriteString(c.out, data)
	return err
}

// Raw writes bytes as they are.
func (c *Conn) Raw(data string) {
	c.t.Helper()
	if err := c.write(data); err != nil {
		c.t.Fatalf("writing to the server: %v", err)
	}
}

func (c *Conn) send(message map[string]any, params any) {
	c.t.Helper()
	message["jsonrpc"] = "2.0"
	if params != nil {
		message["params"] = params
	}
	body, err := json.Marshal(message)
	if err != nil {
		c.t.Fatal(err)
	}
	c.Raw(Frame(string(body)))
}

// Notify sends a notification.
func (c *Conn) Notify(method string, params any) {
	c.t.Helper()
	c.send(map[string]any{"method": method}, params)
}

// A Pending is a request that has been sent.
type Pending struct {
	ID    int
	conn  *Conn
	since int
}

// Start sends a request without waiting for its response.
func (c *Conn) Start(method string, params any) Pending {
	c.t.Helper()
	c.lastID++
	pending := Pending{ID: c.lastID, conn: c, since: len(c.Received())}
	c.send(map[string]any{"id": pending.ID, "method": method}, params)
	return pending
}

// Response waits for the response.
func (p Pending) Response() Message {
	p.conn.t.Helper()
	id := strconv.Itoa(p.ID)
	return p.conn.Await("the response to request "+id, p.since, func(m Message) bool { return m.Method == "" && string(m.ID) == id })
}

// Call sends a request that must succeed, and decodes its result unless result is nil.
func (c *Conn) Call(method string, params, result any) {
	c.t.Helper()
	response := c.Start(method, params).Response()
	if response.Error != nil {
		c.t.Fatalf("%s: %+v", method, *response.Error)
	}
	if result != nil {
		c.Decode(response.Result, result)
	}
}

// Decode decodes part of a message.
func (c *Conn) Decode(data json.RawMessage, into any) {
	c.t.Helper()
	if err := json.Unmarshal(data, into); err != nil {
		c.t.Fatalf("decoding %s: %v", data, err)
	}
}

// Received returns every message so far, in order.
func (c *Conn) Received() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.received)
}

// Await returns the first message that matches, leaving out the first since messages.
func (c *Conn) Await(what string, since int, match func(Message) bool) Message {
	c.t.Helper()
	deadline := time.NewTimer(patience)
	defer deadline.Stop()
	for {
		c.mu.Lock()
		received, ended, changed := c.received, c.ended, c.changed
		c.mu.Unlock()
		if i := slices.IndexFunc(received[since:], match); i >= 0 {
			return received[since+i]
		}
		if since = len(received); ended != nil {
			c.t.Fatalf("the connection ended before %s: %v", what, ended)
		}
		select {
		case <-changed:
		case <-deadline.C:
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}
