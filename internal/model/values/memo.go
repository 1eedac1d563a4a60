package values

import (
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/zclconf/go-cty/cty"
)

// A memo holds what has been worked out from Go maps that never change, for as long as each lives.
type memo[T any] struct{ known sync.Map }

// of takes a map that is not nil. The result of compute must not refer to it.
func (m *memo[T]) of(storage reflect.Value, compute func() T) T {
	address := (*byte)(storage.UnsafePointer()) // It is never followed.
	identity := weak.Make(address)
	if result, found := m.known.Load(identity); found {
		return result.(T)
	}
	result := compute()
	m.known.Store(identity, result)
	runtime.AddCleanup(address, func(identity weak.Pointer[byte]) { m.known.Delete(identity) }, identity)
	return result
}

var sorted memo[[]cty.Value]

// Elements returns the elements of a known, unmarked collection or tuple, in cty's order. The caller
// must not change them. A set is sorted only the first time.
func Elements(v cty.Value) []cty.Value {
	const fewStrings = 8
	ty := v.Type()
	if !ty.IsSetType() || v.LengthInt() < 2 || ty.ElementType().IsPrimitiveType() && v.LengthInt() < fewStrings {
		return v.AsValueSlice()
	}
	// cty offers no identity for a set, so this knows its layout. Its release is pinned, and a test fails if that changes.
	return sorted.of(reflect.ValueOf(v).Field(1).Elem().Field(0), v.AsValueSlice)
}

// A TypeMemo holds something that follows from each object type. A schema's can have a million attributes,
// and is met again in each value. The zero TypeMemo is ready, and safe for concurrent use.
type TypeMemo[T any] struct{ memo[T] }

// Of returns the result of compute for an object type. That must not refer to the type.
func (m *TypeMemo[T]) Of(ty cty.Type, compute func() T) T {
	if len(ty.AttributeTypes()) == 0 {
		return compute()
	}
	return m.of(reflect.ValueOf(ty.AttributeTypes()), compute)
}
