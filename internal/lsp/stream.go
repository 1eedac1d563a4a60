package lsp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"

	"go.lsp.dev/jsonrpc2"
)

const (
	// maxMessage is the size of the largest message that is read. Larger ones are skipped.
	maxMessage = 64 << 20
	// maxHeaderLine is the length of the longest header line, and the size of the read buffer.
	maxHeaderLine = 64 << 10
)

// A stream frames messages as the base protocol does. Unlike the library's own, it limits what it
// allocates, and answers a message that it cannot decode instead of ending the connection.
type stream struct {
	in *bufio.Reader
	// skipped is told of each message that was dropped, on the reading goroutine.
	skipped func(reason *jsonrpc2.Error)
	// ended is told why no more can be read. The connection itself says so only when every
	// request has been answered.
	ended func(error)

	writing sync.Mutex // keeps frames whole
	out     io.Writer
	// repliesOnly drops the server's own requests and notifications. After a shutdown, a client that
	// reacted to one would write to a server that has exited, which can kill it with SIGPIPE.
	repliesOnly atomic.Bool
}

// Read returns the next message that can be decoded.
func (s *stream) Read(context.Context) (jsonrpc2.Message, int64, error) {
	for {
		body, err := s.readFrame()
		var refusal *jsonrpc2.Error
		var id jsonrpc2.ID
		switch {
		case errors.As(err, &refusal):
		case err != nil:
			s.ended(err)
			return nil, 0, err
		default:
			message, err := jsonrpc2.DecodeMessage(body)
			if err == nil {
				return message, int64(len(body)), nil
			}
			if id = requestID(body); !errors.As(err, &refusal) {
				refusal = jsonrpc2.NewError(jsonrpc2.ParseError, err.Error())
			}
		}
		s.skipped(refusal)
		// A client that is blocked on writing may not be reading, so reading must not wait for this.
		go func() { _ = s.writeFrame(jsonrpc2.AppendResponse(nil, id, nil, refusal)) }()
	}
}

// requestID returns the id of an invalid request, if it has one, so that the client stops waiting.
func requestID(body []byte) jsonrpc2.ID {
	var request struct{ ID, Method any }
	if json.Unmarshal(body, &request) != nil || request.Method == nil {
		return jsonrpc2.ID{}
	}
	return idOf(request.ID)
}

// idOf converts an id as encoding/json decodes it.
func idOf(given any) jsonrpc2.ID {
	switch given := given.(type) {
	case float64:
		return jsonrpc2.NewNumberID(int64(given))
	case string:
		return jsonrpc2.NewStringID(given)
	}
	return jsonrpc2.ID{}
}

// readFrame returns the body of the next message. After a *jsonrpc2.Error, reading can go on.
func (s *stream) readFrame() ([]byte, error) {
	length, err := s.readHeader()
	if err != nil {
		return nil, err
	}
	if length > maxMessage {
		if _, err := io.CopyN(io.Discard, s.in, length); err != nil {
			return nil, err
		}
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidRequest, "a message of %d bytes is over the limit of %d MiB", length, maxMessage>>20)
	}
	body := make([]byte, length)
	_, err = io.ReadFull(s.in, body)
	return body, err
}

// readHeader reads up to the blank line that ends a header, and returns the length of the body.
func (s *stream) readHeader() (length int64, err error) {
	const field = "content-length:"
	length, fields := -1, 0
	for {
		line, err := s.in.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			return 0, fmt.Errorf("a header line is over the limit of %d KiB", maxHeaderLine>>10)
		}
		if err != nil {
			return 0, err
		}
		line = bytes.ToLower(bytes.TrimSpace(line))
		if len(line) == 0 && fields > 0 {
			break
		}
		if len(line) > 0 {
			fields++
		}
		// After a header without a length, its body runs into the next header's first line.
		if at := bytes.LastIndex(line, []byte(field)); at >= 0 {
			if length, err = strconv.ParseInt(string(bytes.TrimSpace(line[at+len(field):])), 10, 64); err != nil {
				length = -1
			}
		}
	}
	if length < 0 {
		return 0, jsonrpc2.NewError(jsonrpc2.ParseError, "a message has no valid Content-Length")
	}
	return length, nil
}

// Write sends one message. It blocks while the client is not reading.
func (s *stream) Write(_ context.Context, message jsonrpc2.Message) (int64, error) {
	body := jsonrpc2.AppendMessage(nil, message)
	return int64(len(body)), s.writeFrame(body)
}

func (s *stream) writeFrame(body []byte) error {
	frame := fmt.Appendf(make([]byte, 0, len(body)+32), "Content-Length: %d\r\n\r\n%s", len(body), body)
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.repliesOnly.Load() && !isReply(body) { // under the lock, so that nothing follows the shutdown's reply
		return nil
	}
	_, err := s.out.Write(frame)
	if err != nil {
		s.ended(err)
	}
	return err
}

// isReply reads the body, since the library does not export the types of the messages that it writes.
func isReply(body []byte) bool {
	var message struct{ Method string }
	return json.Unmarshal(body, &message) == nil && message.Method == ""
}

// Close does nothing: the streams belong to the caller of Serve, and closing standard input would
// block until the client wrote to it.
func (s *stream) Close() error { return nil }
