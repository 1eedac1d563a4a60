package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"planls/internal/model/source"
	"planls/internal/vfs"
)

// A helper is one long-lived git process, started on first use, that answers a request at a time.
type helper struct {
	repository *Repository
	args       []string

	mu  sync.Mutex
	in  io.Writer
	out *bufio.Reader
	// kill and wait are nil while there is no process.
	kill, wait func()
	closed     bool
}

// ask sends a request and has read take the answer. If that fails, the process is ended, since the
// answers would be out of step.
func (h *helper) ask(request string, read func(*bufio.Reader) error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.closed:
		return errors.New("the repository has been closed")
	case h.repository.isResting():
		return errLate
	}
	if h.kill == nil {
		ctx, cancel := context.WithCancel(context.Background())
		in, out, wait, err := h.repository.env.Converse(ctx, h.repository.top, "git", withoutMonitor(h.args)...)
		if err != nil {
			cancel()
			return err
		}
		h.in, h.out, h.kill, h.wait = in, bufio.NewReader(out), cancel, wait
	}
	late := time.AfterFunc(deadline, h.kill)
	_, err := io.WriteString(h.in, request)
	if err == nil {
		err = read(h.out)
	}
	if !late.Stop() {
		h.repository.noteLate()
		err = errLate
	}
	if err != nil {
		h.stop()
	}
	return err
}

// stop ends the process. The caller holds h.mu.
func (h *helper) stop() {
	if h.kill != nil {
		h.kill()
		h.wait()
		h.kill, h.wait = nil, nil
	}
}

// reset has the next request start afresh, with the index and the ignore files as they are then.
func (h *helper) reset() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stop()
}

func (h *helper) close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stop()
	h.closed = true
}

// object returns the content of an object, and the length in bytes of the repository's ids.
func (r *Repository) object(name string) (content string, idSize int, err error) {
	err = r.objects.ask(name+"\n", func(out *bufio.Reader) error {
		header, err := out.ReadString('\n')
		if err != nil {
			return err
		}
		fields := strings.Fields(header)
		if len(fields) != 3 {
			return source.Refusal("is not in this clone of the repository")
		}
		size, err := strconv.ParseInt(fields[2], 10, 64)
		if err != nil {
			return err
		}
		if size > vfs.DefaultLimit {
			return source.Refusal(fmt.Sprintf("is larger than the limit of %d bytes", vfs.DefaultLimit))
		}
		data := make([]byte, size+1) // a newline follows
		_, err = io.ReadFull(out, data)
		content, idSize = string(data[:size]), len(fields[0])/2
		return err
	})
	return content, idSize, err
}

// Ignores reports whether git is known to leave a path of the work tree out of commits.
func (r *Repository) Ignores(path string) bool {
	ignored, _ := r.isIgnored(source.Relative(r.top, vfs.Real(path))) // with no answer, it is not known
	return ignored
}

// isIgnored reports whether git leaves a path out of commits. The path starts at the top, with slashes.
// Its only error is errLate: git also fails for a path that no commit could have, such as one beyond a link.
func (r *Repository) isIgnored(name string) (ignored bool, err error) {
	err = r.ignores.ask("./"+name+"\x00", func(out *bufio.Reader) error {
		var fields [4]string // the file of the rule, its line, its pattern, and the path
		for i := range fields {
			field, err := out.ReadString(0)
			if err != nil {
				return err
			}
			fields[i] = strings.TrimSuffix(field, "\x00")
		}
		ignored = fields[2] != "" && !strings.HasPrefix(fields[2], "!")
		return nil
	})
	return ignored && err == nil, ifLate(err)
}

// A conversion is what git does to a file between the work tree and a commit.
type conversion int

const (
	verbatim    conversion = iota
	lineEndings            // CRLF is committed as LF
	filtered               // as by git-crypt or LFS, which planls cannot undo
)

// conversionOf takes a file for filtered where git cannot say. Its only error is errLate.
func (r *Repository) conversionOf(name string) (conversion, error) {
	listing, err := r.run("check-attr", "-z", "--all", "--", name)
	attributes := map[string]string{}
	for fields := strings.Split(listing, "\x00"); len(fields) >= 3; fields = fields[3:] {
		attributes[fields[1]] = fields[2]
	}
	isSet := func(name string) bool { return attributes[name] != "" && attributes[name] != "unset" }
	switch {
	case err != nil || isSet("filter") || isSet("working-tree-encoding") || isSet("ident"):
		return filtered, ifLate(err)
	case attributes["text"] == "unset":
		return verbatim, nil
	case isSet("text") || isSet("eol"):
		return lineEndings, nil
	}
	setting, err := r.run("config", "core.autocrlf") // It fails if that is not set.
	switch strings.ToLower(strings.TrimSpace(setting)) {
	case "true", "input", "yes", "on", "1":
		return lineEndings, nil
	}
	return verbatim, ifLate(err)
}
