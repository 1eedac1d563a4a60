// Package bug confines a panic to the work in which it strikes. What was thrown never gets into
// a message.
package bug

import (
	"fmt"
	"runtime"
	"strings"
)

// An Error is a panic that was caught. Its text gives the type and the place, and not what was
// thrown, which may quote a sensitive value.
type Error struct {
	thrown any
	stack  []string
}

func (e *Error) Error() string {
	what := fmt.Sprintf("a panic with a %T", e.thrown)
	if fault, ok := e.thrown.(runtime.Error); ok { // its text has only types and indexes
		what = fault.Error()
	}
	return "a bug in planls: " + what + ", at " + strings.Join(e.stack, " < ")
}

// Unwrap returns what was thrown, if that is an error.
func (e *Error) Unwrap() error {
	err, _ := e.thrown.(error)
	return err
}

// Catch runs work, and returns an *Error if it panics.
func Catch(work func()) (err error) {
	defer func() {
		thrown := recover()
		if thrown == nil {
			return
		}
		const skipped = 3 // Callers, this function and the runtime's panic
		callers := make([]uintptr, 12)
		frames, caught := runtime.CallersFrames(callers[:runtime.Callers(skipped, callers)]), &Error{thrown: thrown}
		// What called Catch is left out, so that one fault has one text whichever goroutine meets it.
		for frame, more := frames.Next(); more && !strings.HasSuffix(frame.Function, "/bug.Catch"); frame, more = frames.Next() {
			caught.stack = append(caught.stack, fmt.Sprintf("%s:%d", frame.Function[strings.LastIndex(frame.Function, "/")+1:], frame.Line))
		}
		err = caught
	}()
	work()
	return nil
}

// Try returns the results of work, or an *Error if it panics.
func Try[T any](work func() (T, error)) (result T, err error) {
	if caught := Catch(func() { result, err = work() }); caught != nil {
		return result, caught
	}
	return result, err
}
