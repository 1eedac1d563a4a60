package plan

import "planls/internal/model/addr"

// An Invocation is one run of an action block, such as the call of a Lambda function.
type Invocation struct {
	Address, Type, Name string
	// Trigger is the instance whose change runs it, or nil if the plan was made to run it.
	Trigger *addr.Instance
	// After says that it runs after that change, and not before.
	After bool
	// Config holds its arguments, as if they were an object to create.
	Config *Change
}
