package planjson

import "encoding/json"

// Configuration is what the plan says of the files that it was made from.
type Configuration struct {
	// Providers is keyed by "aws.east" in the root module, and by "module.net:aws.east" in another.
	Providers map[string]ProviderBlock `json:"provider_config,omitempty"`
	Root      ModuleSource             `json:"root_module"`
}

// A ProviderBlock is a configuration of a provider, written or implied.
type ProviderBlock struct {
	Name        string      `json:"name,omitempty"`
	FullName    string      `json:"full_name,omitempty"`
	Alias       string      `json:"alias,omitempty"`
	Constraint  string      `json:"version_constraint,omitempty"`
	Module      string      `json:"module_address,omitempty"`
	Expressions Expressions `json:"expressions,omitempty"`
}

// Expressions holds, by name, an Expression for each argument of a body, and the Expressions of its nested blocks.
type Expressions = map[string]any

// An Expression has a constant value if it can be evaluated with no variable and no function.
type Expression struct {
	Constant   json.RawMessage `json:"constant_value,omitempty"`
	References []string        `json:"references,omitempty"`
}

// A ModuleSource is the declarations of a module.
type ModuleSource struct {
	Outputs   map[string]OutputBlock   `json:"outputs,omitempty"`
	Resources []ResourceBlock          `json:"resources,omitempty"`
	Calls     map[string]CallBlock     `json:"module_calls,omitempty"`
	Variables map[string]VariableBlock `json:"variables,omitempty"`
	Actions   []ActionBlock            `json:"actions,omitempty"`
}

// An ActionBlock declares an action.
type ActionBlock struct {
	Address  string `json:"address"`
	Type     string `json:"type"`
	Name     string `json:"name"`
	Provider string `json:"provider_config_key,omitempty"`
	Repetition
}

// An OutputBlock declares an output.
type OutputBlock struct {
	Sensitive   bool       `json:"sensitive,omitempty"`
	Ephemeral   bool       `json:"ephemeral,omitempty"`
	Deprecated  string     `json:"deprecated,omitempty"`
	Expression  Expression `json:"expression"`
	DependsOn   []string   `json:"depends_on,omitempty"`
	Description string     `json:"description,omitempty"`
}

// Repetition is a block's count or for_each.
type Repetition struct {
	Count   Expression `json:"count_expression,omitzero"`
	ForEach Expression `json:"for_each_expression,omitzero"`
}

// A ResourceBlock declares a resource. Its address is within its module.
type ResourceBlock struct {
	Address       string        `json:"address"`
	Mode          string        `json:"mode"`
	Type          string        `json:"type"`
	Name          string        `json:"name"`
	Provider      string        `json:"provider_config_key,omitempty"`
	Provisioners  []Provisioner `json:"provisioners,omitempty"`
	Expressions   Expressions   `json:"expressions,omitempty"`
	SchemaVersion int64         `json:"schema_version"`
	Repetition
	DependsOn []string `json:"depends_on,omitempty"`
}

// A Provisioner is a provisioner block.
type Provisioner struct {
	Type        string      `json:"type"`
	Expressions Expressions `json:"expressions,omitempty"`
}

// A CallBlock is a module block, with the module that it calls.
type CallBlock struct {
	Source      string      `json:"source,omitempty"`
	Expressions Expressions `json:"expressions,omitempty"`
	Repetition
	Module     ModuleSource `json:"module"`
	Constraint string       `json:"version_constraint,omitempty"`
	DependsOn  []string     `json:"depends_on,omitempty"`
}

// A VariableBlock declares a variable. Only OpenTofu gives Type and Required.
type VariableBlock struct {
	Type        json.RawMessage `json:"type,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Description string          `json:"description,omitempty"`
	Required    bool            `json:"required,omitempty"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Ephemeral   bool            `json:"ephemeral,omitempty"`
	Deprecated  string          `json:"deprecated,omitempty"`
}
