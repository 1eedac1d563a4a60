package plan

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/planjson"
	"planls/internal/model/source"
	"planls/internal/model/state"
)

// An Origin is what a plan was made from. It works only when asked, and is safe for concurrent use. Nothing
// that it returns is masked.
type Origin interface {
	Configuration() planjson.Configuration
	// Prior returns the objects and the outputs that a plan starts from: those in state, as planning has moved,
	// upgraded, imported and read them.
	Prior(*Plan) ([]Object, map[string]state.Output)
	// BaseSource says where the declarations stood before the user's work. It may return nil.
	BaseSource() source.Map
}

// An Object is a resource's object or a data source's result, before any change.
type Object struct {
	Addr          addr.Instance
	Provider      addr.Provider
	SchemaVersion int64
	// Value is marked where it is sensitive.
	Value cty.Value
	// Stored has all else that a state records of it. It may be nil.
	Stored *state.Object
}
