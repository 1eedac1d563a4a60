package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"planls/internal/model/source"
)

// A fileRead is a question that was put to the files, with its answer. What asked it stays valid
// for as long as the answer does. A missing file is an answer like any other.
type fileRead struct {
	question question
	path     string
	answer   string
	failed   bool
	// of is the node that askInputs is about.
	of *node
}

type question int

const (
	askContent question = iota
	askListing
	askKind
	askStamp
	askBaseline
	askInputs
	askOutside // and those after it, one for each Topic
)

// ask puts a question to the inputs.
func (p *pass) ask(q question, path string) fileRead {
	var answer string
	var err error
	switch q {
	case askContent:
		answer, err = p.Files.ReadFile(path)
	case askListing:
		var entries []source.Entry
		entries, err = p.Files.ReadDir(path)
		var names strings.Builder
		for _, entry := range entries {
			names.WriteString(entry.Name + "/" + strconv.Itoa(int(entry.Kind)))
		}
		answer = names.String()
	case askKind:
		var kind source.Kind
		kind, err = p.Files.Stat(path)
		answer = strconv.Itoa(int(kind))
	case askStamp:
		answer = p.Files.Stamp(path)
	case askBaseline:
		text, ok := p.Baseline(path)
		return fileRead{question: q, path: path, answer: text, failed: !ok}
	default:
		answer = p.Outside(questionOf(q, path)).Stamp
	}
	if err != nil {
		return fileRead{question: q, path: path, answer: err.Error(), failed: true}
	}
	return fileRead{question: q, path: path, answer: answer}
}

// unchanged reports whether each question still has its answer.
func (p *pass) unchanged(reads []fileRead) bool {
	return !slices.ContainsFunc(reads, func(read fileRead) bool {
		if read.question == askInputs {
			return p.askInputs(written{read.of, read.path}) != read
		}
		return p.ask(read.question, read.path) != read
	})
}

func uniqueReads(reads []fileRead) []fileRead {
	slices.SortFunc(reads, func(a, b fileRead) int {
		return cmp.Or(cmp.Compare(a.question, b.question), cmp.Compare(a.path, b.path))
	})
	return slices.Clip(slices.Compact(reads))
}

// record asks a question on behalf of the cell.
func (v *eval) record(q question, path string) fileRead {
	read := v.ask(q, path)
	v.cell.reads = append(v.cell.reads, read)
	return read
}

// A recorder is the files as functions see them. It records each question before it answers, so
// that a change in between shows as a difference.
type recorder struct{ *eval }

func (r recorder) ReadFile(path string) (string, error) {
	if file := r.node.writtenAt(path); file != nil {
		return file.content, file.err
	}
	r.record(askContent, path)
	return r.Files.ReadFile(path)
}

func (r recorder) ReadDir(path string) ([]source.Entry, error) {
	r.record(askListing, path)
	return r.Files.ReadDir(path)
}

func (r recorder) Stat(path string) (source.Kind, error) {
	if r.node.writtenAt(path) != nil {
		return source.Regular, nil
	}
	r.record(askKind, path)
	return r.Files.Stat(path)
}

func (r recorder) Stamp(path string) string { return r.record(askStamp, path).answer }
