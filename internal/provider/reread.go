package provider

import (
	"context"

	"github.com/zclconf/go-cty/cty"
)

// A Rereader is a Configured that may know, from an earlier run, that a data source still gives what state
// holds. None of its data sources writes a file.
type Rereader interface {
	// Reread is Read for a data source. stored is the JSON of its object in state.
	Reread(ctx context.Context, typeName string, config, meta cty.Value, stored []byte) (cty.Value, Diagnostics, error)
}
