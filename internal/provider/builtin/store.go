package builtin

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/schema"
)

// dataWithStoreSchema is terraform_data with the store block, which keeps a value that may be ephemeral.
var dataWithStoreSchema = &schema.Resource{Block: &schema.Block{
	Attributes: maps.Clone(dataSchema.Block.Attributes),
	Blocks: map[string]*schema.NestedBlock{"store": {Nesting: schema.Single, Block: &schema.Block{Attributes: map[string]*schema.Attribute{
		"input":            {Type: cty.DynamicPseudoType, Optional: true, WriteOnly: true},
		"version":          {Type: cty.DynamicPseudoType, Optional: true},
		"sensitive":        {Type: cty.Bool, Optional: true},
		"replace":          {Type: cty.Bool, Optional: true},
		"output":           {Type: cty.DynamicPseudoType, Computed: true},
		"sensitive_output": {Type: cty.DynamicPseudoType, Computed: true, Sensitive: true},
	}}}},
}}

// planStore plans a store block, given the one in state or a null. It reports whether the object must be replaced.
func planStore(prior, proposed cty.Value) (planned cty.Value, replace bool, diags provider.Diagnostics) {
	store := proposed.AsValueMap()
	for _, name := range []string{"sensitive", "replace"} {
		if !store[name].IsKnown() {
			return proposed, false, failure(cty.GetAttrPath("store").GetAttr(name), "Unknown "+name, "It must be known while planning.")
		}
	}
	nothing := cty.NullVal(cty.DynamicPseudoType)
	input, kept, oldVersion := store["input"], store["output"], nothing
	if !store["sensitive_output"].IsNull() {
		kept = store["sensitive_output"]
	}
	if !prior.IsNull() {
		oldVersion = prior.GetAttr("version")
	}
	// With a version, only a change of that takes in a new value.
	changed := !kept.RawEquals(input)
	if !store["version"].IsNull() {
		changed = !store["version"].RawEquals(oldVersion)
	}
	if input.IsNull() && kept.IsNull() {
		kept = input
	} else if changed {
		kept = cty.UnknownVal(input.Type())
	}
	store["input"], store["output"], store["sensitive_output"] = nothing, kept, nothing
	if store["sensitive"].RawEquals(cty.True) {
		store["output"], store["sensitive_output"] = nothing, kept
	}
	return cty.ObjectVal(store), store["replace"].RawEquals(cty.True) && !kept.IsKnown(), nil
}
