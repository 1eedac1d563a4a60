package engine

import (
	"cmp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/provider"
	"planls/internal/sys/sum"
)

// A writtenFile is one that a real plan writes as it reads a data source, such as an archive. planls
// writes nothing, so the file functions and data sources downstream are given it from memory.
type writtenFile struct {
	path    string // absolute
	content string
	err     error
	sum     sum.Sum
}

// writtenFiles is in order of path and then of sum, with no repeats. It is immutable.
type writtenFiles []*writtenFile

func compareWritten(a, b *writtenFile) int {
	return cmp.Or(cmp.Compare(a.path, b.path), slices.Compare(a.sum[:], b.sum[:]))
}

func (w writtenFiles) with(more ...*writtenFile) writtenFiles {
	for _, file := range more {
		if i, found := slices.BinarySearchFunc(w, file, compareWritten); !found {
			w = slices.Insert(slices.Clip(w), i, file)
		}
	}
	return w
}

func (w writtenFiles) addTo(in sum.Input) sum.Input {
	for _, file := range w {
		in = in.Add(file.sum)
	}
	return in
}

func (w writtenFiles) equal(other writtenFiles) bool {
	return slices.EqualFunc(w, other, func(a, b *writtenFile) bool { return a.sum == b.sum })
}

// writtenUpstream returns what has been written by the time that the node is evaluated.
func (n *node) writtenUpstream() (all writtenFiles) {
	for _, dep := range n.deps {
		if len(all) == 0 {
			all = dep.written
		} else {
			all = all.with(dep.written...)
		}
	}
	return all
}

// writtenAt returns nil unless something upstream has written at path.
func (n *node) writtenAt(path string) *writtenFile {
	all := n.writtenUpstream()
	if i := slices.IndexFunc(all, func(file *writtenFile) bool { return file.path == path }); i >= 0 {
		return all[i]
	}
	return nil
}

// read has the provider read a data source or an ephemeral resource. upstream, which may be nil,
// has been written at a path that it reads.
func (s *resourceEval) read(upstream *writtenFile) (value cty.Value, written *writtenFile, verdict provider.Diagnostics, err error) {
	if rereader, ok := s.provider.Configured.(provider.Rereader); ok && s.prior != nil && s.addr.Resource.Mode == addr.Data {
		value, verdict, err = rereader.Reread(s.ctx, s.addr.Resource.Type, s.config, s.providerMeta(), s.prior.JSON)
		return value, nil, verdict, err
	}
	writer, writes := s.provider.Configured.(provider.Writer)
	if !writes {
		value, verdict, err = s.provider.Read(s.ctx, s.addr.Resource.Mode, s.addr.Resource.Type, s.config, s.providerMeta())
		return value, nil, verdict, err
	}
	var input *provider.File
	if upstream != nil {
		input = &provider.File{Path: upstream.path, Content: upstream.content, Err: upstream.err}
	}
	value, file, verdict, err := writer.ReadAndWrite(s.ctx, s.addr.Resource.Mode, s.addr.Resource.Type, s.config, s.providerMeta(), input)
	if file != nil {
		path := source.Resolve(s.Config.Options.Dir, file.Path)
		written = &writtenFile{path, file.Content, file.Err, sum.Of(path, file.Content)}
	}
	return value, written, verdict, err
}
