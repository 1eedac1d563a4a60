package builtin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/provider"
)

// Call implements provider.Provider.
func (p Provider) Call(_ context.Context, name string, args []cty.Value) (cty.Value, error) {
	signature := signatures(p.Dialect)[name]
	switch {
	case signature == nil:
		return refuse("the built-in provider has no function %q", name)
	case len(args) != 1:
		return refuse("it takes one argument")
	case args[0].IsNull():
		return cty.NilVal, &provider.FunctionError{Text: "a null value cannot be passed here", Argument: 0}
	case !args[0].IsWhollyKnown():
		// OpenTofu fails on a partly unknown value, but here it may only rest on a missing input.
		return cty.UnknownVal(signature.Returns), nil
	}
	switch name {
	case "decode_tfvars":
		return decodeVariables(args[0].AsString())
	case "encode_tfvars":
		return p.encodeVariables(args[0])
	default:
		return cty.StringVal(string(hclwrite.TokensForValue(args[0]).Bytes())), nil
	}
}

func refuse(format string, args ...any) (cty.Value, error) {
	return cty.NilVal, &provider.FunctionError{Text: fmt.Sprintf(format, args...), Argument: -1}
}

func (p Provider) encodeVariables(value cty.Value) (cty.Value, error) {
	accepted := value.Type().IsObjectType() || value.Type().IsMapType() && p.Dialect.IsTerraform()
	if !accepted {
		return refuse("it takes an object, with an attribute for each variable")
	}
	file := hclwrite.NewEmptyFile()
	variables := value.AsValueMap()
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if !hclsyntax.ValidIdentifier(name) {
			return refuse("%q cannot be the name of a variable, since it is not an identifier", name)
		}
		file.Body().SetAttributeValue(name, variables[name])
	}
	return cty.StringVal(string(file.Bytes())), nil
}

func decodeVariables(text string) (cty.Value, error) {
	file, diags := bounded.ParseConfig([]byte(text), "<decode_tfvars argument>", hcl.InitialPos)
	if diags.HasErrors() {
		return refuse("the text does not parse: %s", diags)
	}
	attributes, diags := file.Body.JustAttributes()
	if diags.HasErrors() {
		return refuse("the text may only assign variables: %s", diags)
	}
	variables := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		variables[name], diags = attributes[name].Expr.Value(nil)
		if diags.HasErrors() {
			return refuse("the value of %q is not a constant: %s", name, diags)
		}
	}
	return cty.ObjectVal(variables), nil
}
