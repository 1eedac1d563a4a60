package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"planls/internal/model/source"
)

// An inputRead is a question that was put to the inputs, with its answer. What asked it stays valid
// for as long as the answer does. A missing file is an answer like any other.
type inputRead struct {
	readRequest
	readAnswer
}

// A readRequest has a kind, and the one field that goes with that.
type readRequest struct {
	kind    readKind
	path    string
	outside Question
}

type readAnswer struct {
	// text is the content, or stands for it. If failed is set, it is the error.
	text   string
	failed bool
	base   *baseSide
}

type readKind int

const (
	readContent readKind = iota
	readListing
	readFileKind
	readStamp
	readBase
	readEnv // the path is a name
	readOutside
	readTime
)

// ask puts a question to the inputs.
func (e *env) ask(q readRequest) readAnswer {
	var text string
	var err error
	switch q.kind {
	case readContent:
		text, err = e.Files.ReadFile(q.path)
	case readListing:
		var entries []source.Entry
		entries, err = e.Files.ReadDir(q.path)
		var names strings.Builder
		for _, entry := range entries {
			names.WriteString(entry.Name + "/" + strconv.Itoa(int(entry.Kind)))
		}
		text = names.String()
	case readFileKind:
		var kind source.Kind
		kind, err = e.Files.Stat(q.path)
		text = strconv.Itoa(int(kind))
	case readStamp:
		text = e.Files.Stamp(q.path)
	case readBase:
		return readAnswer{base: e.base}
	case readEnv:
		if e.Getenv != nil {
			text = e.Getenv(q.path)
		}
	case readOutside:
		text = e.Outside(q.outside).Stamp
	case readTime:
		text = e.planTime.String()
	}
	if err != nil {
		return readAnswer{text: err.Error(), failed: true}
	}
	return readAnswer{text: text}
}

// unchanged reports whether each question still has its answer.
func (e *env) unchanged(reads []inputRead) bool {
	return !slices.ContainsFunc(reads, func(read inputRead) bool { return e.ask(read.readRequest) != read.readAnswer })
}

func uniqueReads(reads []inputRead) []inputRead {
	slices.SortFunc(reads, func(a, b inputRead) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.path, b.path))
	})
	return slices.Clip(slices.Compact(reads))
}

// recordRead asks a question on behalf of the cell.
func (v *eval) recordRead(q readRequest) readAnswer {
	answer := v.ask(q)
	v.cell.reads = append(v.cell.reads, inputRead{q, answer})
	return answer
}

// recordFile is recordRead for a question about a path.
func (v *eval) recordFile(kind readKind, path string) string {
	return v.recordRead(readRequest{kind: kind, path: path}).text
}

// A recordingFS is the files as functions see them. It records each question before it answers, so
// that a change in between shows as a difference.
type recordingFS struct{ *eval }

func (r recordingFS) ReadFile(path string) (string, error) {
	if file := r.node.writtenAt(path); file != nil {
		return file.content, file.err
	}
	r.recordFile(readContent, path)
	return r.Files.ReadFile(path)
}

func (r recordingFS) ReadDir(path string) ([]source.Entry, error) {
	r.recordFile(readListing, path)
	return r.Files.ReadDir(path)
}

func (r recordingFS) Stat(path string) (source.Kind, error) {
	if r.node.writtenAt(path) != nil {
		return source.Regular, nil
	}
	r.recordFile(readFileKind, path)
	return r.Files.Stat(path)
}

func (r recordingFS) Stamp(path string) string { return r.recordFile(readStamp, path) }
