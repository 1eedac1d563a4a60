// Package planjson declares the document that `terraform show -json` prints for a plan. planls both
// reads and writes it, and declares only the fields that it uses.
//
// Values are held as encoding/json holds them. The order of fields is the order in which they are written.
package planjson

import "encoding/json"

// A Plan is the whole document.
type Plan struct {
	FormatVersion    string              `json:"format_version"`
	TerraformVersion string              `json:"terraform_version"`
	Variables        map[string]Variable `json:"variables,omitempty"`
	PlannedValues    *Values             `json:"planned_values"`
	Drift            []ResourceChange    `json:"resource_drift,omitempty"`
	ResourceChanges  []ResourceChange    `json:"resource_changes,omitempty"`
	Deferred         []DeferredChange    `json:"deferred_changes,omitempty"`
	Invocations      []Invocation        `json:"action_invocations,omitempty"`
	OutputChanges    map[string]Change   `json:"output_changes,omitempty"`
	PriorState       State               `json:"prior_state,omitzero"`
	Configuration    Configuration       `json:"configuration,omitzero"`
	Relevant         []Relevant          `json:"relevant_attributes,omitempty"`
	// Applyable and Complete are absent from OpenTofu's plans, and from Terraform's before 1.8.
	Applyable *bool `json:"applyable"`
	Complete  *bool `json:"complete"`
	Errored   bool  `json:"errored"`
	// Planls is present only in the plans that planls writes.
	Planls *Certainty `json:"planls"`
}

// A Variable is the value of a root module's variable.
type Variable struct {
	Value any `json:"value"`
}

// State is the state that the plan starts from.
type State struct {
	FormatVersion    string `json:"format_version"`
	TerraformVersion string `json:"terraform_version"`
	Values           Values `json:"values"`
}

// Values is a state's objects and outputs, as far as they are known.
type Values struct {
	Outputs map[string]Output `json:"outputs,omitempty"`
	Root    Module            `json:"root_module"`
}

// An Output has neither a type nor a value unless it is wholly known.
type Output struct {
	Sensitive  bool   `json:"sensitive"`
	Deprecated string `json:"deprecated,omitempty"`
	Type       any    `json:"type,omitempty"`
	Value      *any   `json:"value,omitempty"`
}

// A Module is one instance of a module.
type Module struct {
	Resources []Resource `json:"resources,omitempty"`
	Address   string     `json:"address,omitempty"`
	Children  []*Module  `json:"child_modules,omitempty"`
}

// Each visits the module and all below it.
func (m *Module) Each(visit func(*Module)) {
	if m == nil {
		return
	}
	visit(m)
	for _, child := range m.Children {
		child.Each(visit)
	}
}

// Instance is the fields that name an instance of a resource within its module.
type Instance struct {
	Mode         string `json:"mode"`
	Type         string `json:"type"`
	Name         string `json:"name"`
	Index        any    `json:"index,omitempty"`
	ProviderName string `json:"provider_name"`
}

// A Resource is one object.
type Resource struct {
	Address string `json:"address"`
	Instance
	SchemaVersion   int64 `json:"schema_version"`
	Values          any   `json:"values,omitempty"`
	SensitiveValues any   `json:"sensitive_values"`
	// The rest is only in a state.
	DependsOn       []string        `json:"depends_on,omitempty"`
	Tainted         bool            `json:"tainted,omitempty"`
	Deposed         string          `json:"deposed_key,omitempty"`
	IdentityVersion *int64          `json:"identity_schema_version,omitempty"`
	Identity        json.RawMessage `json:"identity,omitempty"`
}

// A ResourceChange is what happens to one object.
type ResourceChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address,omitempty"`
	ModuleAddress   string `json:"module_address,omitempty"`
	Instance
	Deposed      string `json:"deposed,omitempty"`
	Change       Change `json:"change"`
	ActionReason string `json:"action_reason,omitempty"`
}

// A DeferredChange is one that is put off to a later plan.
type DeferredChange struct {
	Reason string         `json:"reason"`
	Change ResourceChange `json:"resource_change"`
}

// A Change has both sides of an object or an output. The trees of what is unknown and sensitive have
// the shape of the value, with true at the parts that are so.
type Change struct {
	Actions []string `json:"actions"`
	Before  any      `json:"before"`
	// After is absent, as against null, when the whole value is unknown.
	After           *any    `json:"after,omitempty"`
	AfterUnknown    any     `json:"after_unknown"`
	BeforeSensitive any     `json:"before_sensitive"`
	AfterSensitive  any     `json:"after_sensitive"`
	ReplacePaths    [][]any `json:"replace_paths,omitempty"`
	Importing       *Import `json:"importing,omitempty"`
	Generated       string  `json:"generated_config,omitempty"`
}

// AfterOrNull returns After, for a reader that learns of unknowns from AfterUnknown.
func (c Change) AfterOrNull() any {
	if c.After == nil {
		return nil
	}
	return *c.After
}

// An Import says how an object is found.
type Import struct {
	ID       string `json:"id,omitempty"`
	Identity any    `json:"identity,omitempty"`
}

// Relevant names an attribute whose drift bears on the plan.
type Relevant struct {
	Resource  string `json:"resource"`
	Attribute []any  `json:"attribute"`
}

// An Invocation is one run of an action.
type Invocation struct {
	Address   string `json:"address"`
	Type      string `json:"type"`
	Name      string `json:"name"`
	Values    any    `json:"config_values"`
	Unknown   any    `json:"config_unknown"`
	Sensitive any    `json:"config_sensitive"`
	Trigger   struct {
		Resource string `json:"triggering_resource_address"`
		Event    string `json:"action_trigger_event"`
		Block    int    `json:"action_trigger_block_index"`
		Position int    `json:"actions_list_index"`
	} `json:"lifecycle_action_trigger"`
}
