package builtin

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
)

func validateData(config cty.Value) provider.Diagnostics {
	var diags provider.Diagnostics
	for _, name := range []string{"id", "output"} {
		if !config.IsNull() && !config.GetAttr(name).IsNull() {
			diags = append(diags, provider.Diagnostic{Summary: fmt.Sprintf("%q is set by the provider, and cannot be given", name)})
		}
	}
	return diags
}

// blankData returns the attributes of a terraform_data, all null.
func (p Provider) blankData() map[string]cty.Value {
	attributes := map[string]cty.Value{}
	for name, ty := range dataSchemaIn(p.Dialect).Block.Type().AttributeTypes() {
		attributes[name] = cty.NullVal(ty)
	}
	return attributes
}

// Upgrade implements provider.Configured. Stored attributes that the schema lacks are dropped.
func (p Provider) Upgrade(_ context.Context, typeName string, stored provider.Stored) (cty.Value, provider.Diagnostics, error) {
	if typeName != dataType {
		return cty.NilVal, unsupported(typeName), nil
	}
	attributes := p.blankData()
	if err := decodeInto(attributes, stored.JSON); err != nil {
		return cty.NilVal, failure(nil, "Invalid terraform_data in state", err.Error()), nil
	}
	return cty.ObjectVal(attributes), nil, nil
}

// decodeInto replaces each of attributes that the JSON object has, keeping its type constraint.
func decodeInto(attributes map[string]cty.Value, object []byte) error {
	var stored map[string]json.RawMessage
	if err := json.Unmarshal(object, &stored); err != nil {
		return err
	}
	for name, blank := range attributes {
		if text, ok := stored[name]; ok {
			value, err := ctyjson.Unmarshal(text, blank.Type())
			if err != nil {
				return fmt.Errorf("attribute %q: %w", name, err)
			}
			attributes[name] = value
		}
	}
	return nil
}

// Plan implements provider.Configured.
func (p Provider) Plan(_ context.Context, request provider.PlanRequest) (provider.PlanResponse, error) {
	if request.TypeName != dataType {
		return provider.PlanResponse{Diagnostics: unsupported(request.TypeName)}, nil
	}
	prior, proposed := request.Prior.Value, request.Proposed
	if proposed.IsNull() {
		return provider.PlanResponse{Planned: proposed}, nil
	}
	differs := func(name string) bool { return !prior.GetAttr(name).RawEquals(proposed.GetAttr(name)) }

	var response provider.PlanResponse
	if !prior.IsNull() && differs("triggers_replace") {
		response.RequiresReplace = []cty.Path{cty.GetAttrPath("triggers_replace")}
	}
	isNew := prior.IsNull() || response.RequiresReplace != nil

	planned := proposed.AsValueMap()
	if isNew {
		planned["id"] = cty.UnknownVal(cty.String).RefineNotNull()
	}
	// A new object with no input has no output, but an update to no input used to have an unknown one.
	knowsNull := isNew || differs("input") && p.Dialect.Has(dialect.NullDataOutput)
	if input := planned["input"]; knowsNull && input.IsNull() {
		planned["output"] = input
	} else if isNew || differs("input") {
		planned["output"] = cty.UnknownVal(input.Type())
	}
	if store, ok := planned["store"]; ok && !store.IsNull() && store.IsKnown() {
		before, replace := cty.NullVal(store.Type()), false
		if !isNew {
			before = prior.GetAttr("store")
		}
		planned["store"], replace, response.Diagnostics = planStore(before, store)
		if replace {
			planned["id"] = cty.UnknownVal(cty.String)
			response.RequiresReplace = append(response.RequiresReplace, cty.GetAttrPath("store").GetAttr("input"))
		}
	}
	response.Planned = cty.ObjectVal(planned)
	return response, nil
}

// Import implements provider.Configured. Every ID names an object that holds nothing else.
func (p Provider) Import(_ context.Context, typeName, id string, _ cty.Value) (provider.Object, provider.Diagnostics, error) {
	if typeName != dataType {
		return provider.Object{}, unsupported(typeName), nil
	}
	if id == "" {
		// Terraform publishes an identity schema for this type, yet refuses to import by it.
		return provider.Object{}, failure(nil, "A terraform_data is imported by id, not by identity", ""), nil
	}
	attributes := p.blankData()
	attributes["id"] = cty.StringVal(id)
	return provider.Object{Value: cty.ObjectVal(attributes)}, nil, nil
}

// Move implements provider.Configured, for a null_resource.
func (p Provider) Move(
	_ context.Context, from addr.Provider, fromType string, stored provider.Stored, toType string,
) (provider.Object, provider.Diagnostics, error) {
	if toType != dataType {
		return provider.Object{}, unsupported(toType), nil
	}
	if from.Short() != "hashicorp/null" || fromType != "null_resource" {
		detail := fmt.Sprintf("Only a null_resource can become a terraform_data, not a %s of %s.", fromType, from)
		return provider.Object{}, failure(nil, "Unsupported move", detail), nil
	}
	old := map[string]cty.Value{"id": cty.NullVal(cty.String), "triggers": cty.NullVal(cty.Map(cty.String))}
	if err := decodeInto(old, stored.JSON); err != nil {
		return provider.Object{}, failure(nil, "Invalid null_resource in state", err.Error()), nil
	}
	attributes := p.blankData()
	attributes["id"] = old["id"]
	if triggers := old["triggers"]; !triggers.IsNull() {
		// An object, since that is the type of the same braces under triggers_replace.
		attributes["triggers_replace"] = cty.ObjectVal(triggers.AsValueMap())
	}
	return provider.Object{Value: cty.ObjectVal(attributes)}, nil, nil
}
