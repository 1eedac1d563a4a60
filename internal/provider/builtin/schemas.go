package builtin

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/schema"
)

var (
	configSchema = &schema.Block{}

	dataSchema = &schema.Resource{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"id":               {Type: cty.String, Computed: true},
		"input":            {Type: cty.DynamicPseudoType, Optional: true},
		"output":           {Type: cty.DynamicPseudoType, Computed: true},
		"triggers_replace": {Type: cty.DynamicPseudoType, Optional: true},
	}}}

	dataIdentity = &schema.Identity{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"id": {Type: cty.String, Required: true},
	}}}

	remoteStateSchema = &schema.Resource{Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"backend":   {Type: cty.String, Required: true},
		"config":    {Type: cty.DynamicPseudoType, Optional: true},
		"defaults":  {Type: cty.DynamicPseudoType, Optional: true},
		"outputs":   {Type: cty.DynamicPseudoType, Computed: true},
		"workspace": {Type: cty.String, Optional: true},
	}}}

	// The dialects differ in the names of the parameters, which error messages show.
	terraformSignatures = signaturesNaming("src", "value", "value")
	tofuSignatures      = signaturesNaming("content", "expr", "input")
)

func signatures(d dialect.Dialect) map[string]*schema.Function {
	if d.IsTofu() {
		return tofuSignatures
	}
	return terraformSignatures
}

func signaturesNaming(text, expression, variables string) map[string]*schema.Function {
	unary := func(name string, takes, returns cty.Type) *schema.Function {
		return &schema.Function{Parameters: []schema.Parameter{{Name: name, Type: takes}}, Returns: returns}
	}
	return map[string]*schema.Function{
		"decode_tfvars": unary(text, cty.String, cty.DynamicPseudoType),
		"encode_expr":   unary(expression, cty.DynamicPseudoType, cty.String),
		"encode_tfvars": unary(variables, cty.DynamicPseudoType, cty.String),
	}
}

// schemas implements provider.Schema.
type schemas struct{ dialect dialect.Dialect }

func (schemas) Config() *schema.Block { return configSchema }

func (schemas) Meta() *schema.Block { return nil }

func (s schemas) Resource(mode addr.Mode, typeName string) *schema.Resource {
	switch {
	case mode == addr.Managed && typeName == dataType:
		return dataSchemaIn(s.dialect)
	case mode == addr.Data && typeName == remoteStateType:
		return remoteStateSchema
	}
	return nil
}

func dataSchemaIn(d dialect.Dialect) *schema.Resource {
	if d.Has(dialect.DataStoreBlock) {
		return dataWithStoreSchema
	}
	return dataSchema
}

func (s schemas) Identity(typeName string) *schema.Identity {
	if s.dialect.IsTerraform() && typeName == dataType {
		return dataIdentity
	}
	return nil
}

func (schemas) Types(mode addr.Mode) []string {
	switch mode {
	case addr.Managed:
		return []string{dataType}
	case addr.Data:
		return []string{remoteStateType}
	default:
		return nil
	}
}

func (s schemas) Functions() map[string]*schema.Function { return signatures(s.dialect) }
