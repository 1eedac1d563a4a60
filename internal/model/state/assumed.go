package state

import "github.com/zclconf/go-cty/cty"

// An Assumption is what the engine keeps with an object that no apply has made. It has made the object up itself, from
// the plan of a configuration, so some of the attributes in its JSON are only stand-ins.
type Assumption interface {
	// Symbols returns the symbolic value of a reference to the object.
	Symbols() cty.Value
}
