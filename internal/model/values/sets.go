package values

import (
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/zclconf/go-cty/cty"
)

// sorted holds the elements of each set that has been read, by its identity, for as long as the set lives.
var sorted sync.Map

// Elements returns the elements of a known, unmarked collection or tuple, in cty's order. The caller
// must not change them. A set is sorted only the first time.
func Elements(v cty.Value) []cty.Value {
	const fewStrings = 8
	ty := v.Type()
	if !ty.IsSetType() || v.LengthInt() < 2 || ty.ElementType().IsPrimitiveType() && v.LengthInt() < fewStrings {
		return v.AsValueSlice()
	}
	storage := storageOf(v)
	identity := weak.Make(storage)
	if elements, found := sorted.Load(identity); found {
		return elements.([]cty.Value)
	}
	elements := v.AsValueSlice()
	sorted.Store(identity, elements)
	runtime.AddCleanup(storage, func(identity weak.Pointer[byte]) { sorted.Delete(identity) }, identity)
	return elements
}

// storageOf returns the address of the map that holds a set's elements, which is never followed. cty offers
// no identity for a value, so this knows its layout. Its release is pinned, and a test fails if that changes.
func storageOf(set cty.Value) *byte {
	return (*byte)(reflect.ValueOf(set).Field(1).Elem().Field(0).UnsafePointer())
}
