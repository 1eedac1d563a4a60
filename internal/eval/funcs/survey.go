package funcs

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
)

// largeCollection is the number of elements from which walking a value is worth avoiding.
const largeCollection = 32

// findings are what a walk through all of a value shows.
type findings struct {
	unknown bool           // some part is unknown
	secret  bool           // some part is sensitive or ephemeral
	foreign cty.ValueMarks // all marks that the language does not define; shared, so never changed
}

// surveyed remembers the findings for the latest large values, because each of a resource's
// instances tends to ask about the same one.
var surveyed struct {
	sync.Mutex
	entries [16]surveyEntry
	next    int
}

type surveyEntry struct {
	key   bounded.Storage
	found findings
}

func survey(v cty.Value) findings {
	v, outer := v.Unmark()
	found := surveyUnmarked(v)
	found.note(outer)
	return found
}

func (f *findings) note(some cty.ValueMarks) {
	if len(some) == 0 {
		return
	}
	_, sensitive := some[marks.Sensitive]
	_, ephemeral := some[marks.Ephemeral]
	f.secret = f.secret || sensitive || ephemeral
	if foreign := foreignMarks(some); foreign != nil {
		f.foreign = cty.NewValueMarks(f.foreign, foreign)
	}
}

func surveyUnmarked(v cty.Value) findings {
	key := bounded.StorageOf(v)
	if key.Length < largeCollection {
		return walk(v)
	}
	surveyed.Lock()
	for _, entry := range &surveyed.entries {
		if entry.key == key {
			surveyed.Unlock()
			return entry.found
		}
	}
	surveyed.Unlock()

	found := walk(v)
	surveyed.Lock()
	defer surveyed.Unlock()
	surveyed.entries[surveyed.next] = surveyEntry{key, found}
	surveyed.next = (surveyed.next + 1) % len(surveyed.entries)
	return found
}

func walk(v cty.Value) (found findings) {
	for _, part := range cty.DeepValues(v) {
		found.unknown = found.unknown || !part.IsKnown()
		found.note(part.Marks())
	}
	return found
}
