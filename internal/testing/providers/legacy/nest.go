package main

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// nest has the same item in every nesting mode that the SDK offers.
func nest() *schema.Resource {
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"name":         {Type: schema.TypeString, Required: true, ForceNew: true},
			"one_block":    {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: withSecret(richItem())},
			"list_block":   {Type: schema.TypeList, Optional: true, Elem: withSecret(richItem())},
			"set_block":    {Type: schema.TypeSet, Optional: true, Elem: &schema.Resource{Schema: richItem()}},
			"secret_block": {Type: schema.TypeSet, Optional: true, Elem: withSecret(item())},
			// Attributes that may be written as blocks.
			"rule": {
				Type: schema.TypeSet, Optional: true, Computed: true, ConfigMode: schema.SchemaConfigModeAttr,
				Elem: &schema.Resource{Schema: item()},
			},
			"route": {
				Type: schema.TypeList, Optional: true, ConfigMode: schema.SchemaConfigModeAttr, Elem: &schema.Resource{Schema: item()},
			},
			"status": {Type: schema.TypeList, Computed: true, Elem: &schema.Resource{Schema: map[string]*schema.Schema{
				"phase": {Type: schema.TypeString, Computed: true},
			}}},
		},
		CreateContext: writeNest,
		UpdateContext: writeNest,
		ReadContext:   doNothing,
		DeleteContext: doNothing,
	}
}

func item() map[string]*schema.Schema {
	return map[string]*schema.Schema{
		"key":     {Type: schema.TypeString, Optional: true},
		"size":    {Type: schema.TypeInt, Optional: true, ValidateDiagFunc: saneSize},
		"members": {Type: schema.TypeSet, Optional: true, Elem: stringElement()},
	}
}

func richItem() map[string]*schema.Schema {
	attributes := item()
	attributes["pinned"] = &schema.Schema{Type: schema.TypeString, Optional: true, ForceNew: true}
	attributes["mode"] = &schema.Schema{Type: schema.TypeString, Optional: true, Default: "auto"}
	attributes["serial"] = &schema.Schema{Type: schema.TypeString, Computed: true}
	attributes["inner"] = &schema.Schema{Type: schema.TypeSet, Optional: true, Elem: &schema.Resource{Schema: item()}}
	return attributes
}

func withSecret(attributes map[string]*schema.Schema) *schema.Resource {
	attributes["secret"] = &schema.Schema{Type: schema.TypeString, Optional: true, Sensitive: true}
	return &schema.Resource{Schema: attributes}
}

func writeNest(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	d.SetId("id-" + digest(d.Get("name").(string)))
	return diag.FromErr(errors.Join(
		d.Set("one_block", withSerials(d.Get("one_block").([]any))),
		d.Set("list_block", withSerials(d.Get("list_block").([]any))),
		d.Set("set_block", withSerials(d.Get("set_block").(*schema.Set).List())),
		d.Set("rule", d.Get("rule")),
		d.Set("status", []any{map[string]any{"phase": "ready"}}),
	))
}

func withSerials(items []any) []any {
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			fields["serial"] = digest(fields["key"].(string))
		}
	}
	return items
}
