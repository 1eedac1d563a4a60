package plan

import "github.com/zclconf/go-cty/cty"

// A Preview is what only a plan that Pulumi made holds.
type Preview struct {
	// Stack is empty if the preview names no resource.
	Stack string
	// ActionsOnly says that the document has no old values, so no change has any values.
	ActionsOnly bool
	// Edited names the files that have changed since, relative to the project.
	Edited []string
}

// A Report is the differences that a Pulumi provider found in an object. It alone says what changes,
// however the values compare: the provider may ignore a difference, or see one within a secret.
type Report struct {
	Differences []Difference
	// Outputs is the object in state. The change's Before and After are its inputs.
	Outputs cty.Value
}

// A Difference is one entry of a Report. Its path need not exist on either side.
type Difference struct {
	Path cty.Path
	// Action is Create, Update or Delete.
	Action Action
	// OfInputs says that the old value is among the old inputs, and not among the outputs.
	OfInputs bool
}
