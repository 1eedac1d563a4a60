package funcs

import (
	"reflect"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/marks"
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
// instances tends to ask about the same one. The key is the address of the value's elements. Values
// are immutable, and an entry holds on to its own, so no address is reused and no entry goes stale.
var surveyed struct {
	sync.Mutex
	entries [16]surveyEntry
	next    int
}

type surveyEntry struct {
	key   storage
	value cty.Value
	found findings
}

type storage struct {
	address uintptr
	length  int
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
	key := storageOf(v)
	if key.length < largeCollection {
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
	surveyed.entries[surveyed.next] = surveyEntry{key, v, found}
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

// storageOf identifies the Go map or slice behind an unmarked value, which cty does not offer. If
// there is none, or cty comes to store values otherwise, the answer is zero and nothing is remembered.
func storageOf(v cty.Value) storage {
	for _, field := range reflect.ValueOf(v).Fields() {
		if field.Kind() != reflect.Interface {
			continue
		}
		if held := field.Elem(); held.Kind() == reflect.Map || held.Kind() == reflect.Slice {
			return storage{held.Pointer(), held.Len()}
		}
	}
	return storage{}
}
