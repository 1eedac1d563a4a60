package main

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// nestSchema has the same item in every nesting mode, as an attribute and as a block.
func nestSchema() schema.Schema {
	plain := schema.NestedAttributeObject{Attributes: item()}
	rich := schema.NestedAttributeObject{Attributes: richItem()}
	return schema.Schema{
		Attributes: map[string]schema.Attribute{
			"id":     schema.StringAttribute{Computed: true, PlanModifiers: keptOnUpdate},
			"name":   schema.StringAttribute{Required: true, PlanModifiers: forcesReplacement},
			"one":    schema.SingleNestedAttribute{Optional: true, Attributes: richItem()},
			"list":   schema.ListNestedAttribute{Optional: true, NestedObject: rich},
			"set":    schema.SetNestedAttribute{Optional: true, NestedObject: plain},
			"map":    schema.MapNestedAttribute{Optional: true, NestedObject: rich},
			"hidden": schema.ListNestedAttribute{Optional: true, Sensitive: true, NestedObject: plain},

			// rareBlocks turns these two into blocks.
			"map_block": schema.MapNestedAttribute{Optional: true, NestedObject: plain},
			"group_block": schema.SingleNestedAttribute{Optional: true, Attributes: map[string]schema.Attribute{
				"key": schema.StringAttribute{Optional: true},
			}},
		},
		Blocks: map[string]schema.Block{
			"one_block": schema.SingleNestedBlock{Attributes: richItem()},
			"set_block": schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: secretItem()}},
			"list_block": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{
				Attributes: richItem(),
				Blocks: map[string]schema.Block{
					"inner": schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: item()}},
				},
			}},
		},
	}
}

func item() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"key":    schema.StringAttribute{Optional: true},
		"size":   schema.Int64Attribute{Optional: true, Validators: []validator.Int64{saneSize{}}},
		"pinned": schema.StringAttribute{Optional: true, PlanModifiers: forcesReplacement},
		"serial": schema.StringAttribute{Computed: true},
	}
}

func secretItem() map[string]schema.Attribute {
	attributes := item()
	attributes["secret"] = schema.StringAttribute{Optional: true, Sensitive: true}
	return attributes
}

// richItem adds what the framework does not support inside a set.
func richItem() map[string]schema.Attribute {
	attributes := secretItem()
	attributes["mode"] = schema.StringAttribute{Optional: true, Computed: true, Default: stringdefault.StaticString("auto")}
	attributes["password_wo"] = schema.StringAttribute{Optional: true, WriteOnly: true}
	return attributes
}

// rareBlocks supplies the two block modes that the protocol has and neither SDK offers. It
// announces nested attributes as blocks: their values look the same on the wire.
type rareBlocks struct{ tfprotov6.ProviderServer }

func (s rareBlocks) GetProviderSchema(
	ctx context.Context, req *tfprotov6.GetProviderSchemaRequest,
) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.ProviderServer.GetProviderSchema(ctx, req)
	if err != nil || len(resp.Diagnostics) > 0 {
		return resp, err
	}
	modes := map[string]tfprotov6.SchemaNestedBlockNestingMode{
		"map_block":   tfprotov6.SchemaNestedBlockNestingModeMap,
		"group_block": tfprotov6.SchemaNestedBlockNestingModeGroup,
	}
	nest := resp.ResourceSchemas["framework_nest"].Block
	nest.Attributes = slices.DeleteFunc(nest.Attributes, func(a *tfprotov6.SchemaAttribute) bool {
		mode, rare := modes[a.Name]
		if rare {
			block := &tfprotov6.SchemaBlock{Attributes: a.NestedType.Attributes}
			nest.BlockTypes = append(nest.BlockTypes, &tfprotov6.SchemaNestedBlock{TypeName: a.Name, Nesting: mode, Block: block})
		}
		return rare
	})
	return resp, nil
}
