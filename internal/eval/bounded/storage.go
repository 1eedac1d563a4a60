package bounded

import (
	"reflect"
	"unsafe"

	"github.com/zclconf/go-cty/cty"
)

// A Storage identifies the elements of a value. Values are immutable, and a Storage keeps its
// elements in memory, so equal ones mean equal elements.
type Storage struct {
	address unsafe.Pointer
	Length  int
}

// StorageOf finds the Go map or slice behind an unmarked value, which cty does not offer. If there
// is none, or cty comes to store values otherwise, the answer is zero.
func StorageOf(v cty.Value) Storage {
	value := reflect.ValueOf(v)
	for i := range value.NumField() {
		field := value.Field(i)
		if field.Kind() != reflect.Interface {
			continue
		}
		if held := field.Elem(); held.Kind() == reflect.Map || held.Kind() == reflect.Slice {
			return Storage{held.UnsafePointer(), held.Len()}
		}
	}
	return Storage{}
}
