// Package builtin is the provider that Terraform and OpenTofu carry inside themselves:
// terraform_data, terraform_remote_state and three functions.
//
// It runs in process, starts nothing and writes nothing, so it needs no trust.
package builtin

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
)

const (
	dataType        = "terraform_data"
	remoteStateType = "terraform_remote_state"
)

// A Provider is the built-in provider of one root module. It has no configuration, so it is also
// its own provider.Configured.
type Provider struct {
	// Dir is the root module's folder, which relative paths start from.
	Dir     string
	Dialect dialect.Dialect
	// Confined keeps terraform_remote_state from reading outside Dir.
	Confined bool
}

// Schema implements provider.Provider.
func (p Provider) Schema(context.Context) (provider.Schema, error) {
	return schemas{p.Dialect}, nil
}

// Configure implements provider.Provider.
func (p Provider) Configure(context.Context, cty.Value) (provider.Configured, provider.Diagnostics, error) {
	return p, nil, nil
}

// Validate implements provider.Provider.
func (p Provider) Validate(_ context.Context, mode addr.Mode, typeName string, config cty.Value) (provider.Diagnostics, error) {
	switch {
	case mode == addr.Managed && typeName == dataType:
		return validateData(config), nil
	case mode == addr.Data && typeName == remoteStateType:
		return p.validateRemoteState(config), nil
	}
	return unsupported(typeName), nil
}

func unsupported(typeName string) provider.Diagnostics {
	return failure(nil, "Unsupported resource type", fmt.Sprintf("The built-in provider has no type %q.", typeName))
}

func failure(path cty.Path, summary, detail string) provider.Diagnostics {
	return provider.Diagnostics{{Summary: summary, Detail: detail, Path: path}}
}
