package main

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/structure"
)

// thing has an attribute of every type, and can be imported and upgraded.
func thing() *schema.Resource {
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"name":     {Type: schema.TypeString, Required: true, ForceNew: true},
			"text":     {Type: schema.TypeString, Optional: true},
			"size":     {Type: schema.TypeInt, Optional: true, Default: 1, ValidateDiagFunc: saneSize},
			"ratio":    {Type: schema.TypeFloat, Optional: true},
			"flag":     {Type: schema.TypeBool, Optional: true},
			"list":     {Type: schema.TypeList, Optional: true, Elem: stringElement()},
			"set":      {Type: schema.TypeSet, Optional: true, Elem: stringElement()},
			"zones":    {Type: schema.TypeSet, Optional: true, ForceNew: true, Elem: stringElement()},
			"tags":     {Type: schema.TypeMap, Optional: true, Elem: stringElement()},
			"tags_all": {Type: schema.TypeMap, Optional: true, Computed: true, Elem: stringElement()},
			"picked":   {Type: schema.TypeString, Optional: true, Computed: true},
			"revision": {Type: schema.TypeString, Computed: true},
			"policy":   {Type: schema.TypeString, Optional: true, DiffSuppressFunc: structure.SuppressJsonDiff},
			"caseless": {Type: schema.TypeString, Optional: true, ForceNew: true,
				DiffSuppressFunc: func(_, before, after string, _ *schema.ResourceData) bool { return strings.EqualFold(before, after) }},
			"secret":      {Type: schema.TypeString, Optional: true, Sensitive: true},
			"token":       {Type: schema.TypeString, Computed: true, Sensitive: true},
			"password_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true},
		},
		Timeouts: &schema.ResourceTimeout{Create: new(time.Minute), Delete: new(time.Minute)},
		Identity: &schema.ResourceIdentity{SchemaFunc: func() map[string]*schema.Schema {
			return map[string]*schema.Schema{"name": {Type: schema.TypeString, RequiredForImport: true}}
		}},
		SchemaVersion: 1,
		StateUpgraders: []schema.StateUpgrader{{
			Type: cty.Object(map[string]cty.Type{"id": cty.String, "label": cty.String}),
			Upgrade: func(_ context.Context, old map[string]any, _ any) (map[string]any, error) {
				return map[string]any{"id": old["id"], "name": old["label"], "size": 1}, nil
			},
		}},
		Importer:      &schema.ResourceImporter{StateContext: importThing},
		CustomizeDiff: planThing,
		CreateContext: writeThing,
		UpdateContext: writeThing,
		ReadContext:   readThing,
		DeleteContext: doNothing,
	}
}

// planThing adds the provider's default tags, and expects a new revision when the text changes.
func planThing(_ context.Context, d *schema.ResourceDiff, meta any) error {
	if d.HasChange("text") {
		if err := d.SetNewComputed("revision"); err != nil {
			return err
		}
	}
	if !d.GetRawPlan().GetAttr("tags").IsWhollyKnown() {
		return d.SetNewComputed("tags_all")
	}
	return d.SetNew("tags_all", allTags(d.Get("tags"), meta))
}

func allTags(own, meta any) map[string]any {
	all := map[string]any{}
	if configured, ok := meta.(settings); ok {
		maps.Copy(all, configured.defaultTags)
	}
	maps.Copy(all, own.(map[string]any))
	return all
}

func writeThing(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	d.SetId("id-" + digest(d.Get("name").(string)))
	err := errors.Join(d.Set("revision", digest(d.Get("text").(string))), d.Set("tags_all", allTags(d.Get("tags"), meta)))
	return append(diag.FromErr(err), readThing(ctx, d, meta)...)
}

func readThing(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	identity, err := d.Identity()
	if err != nil {
		return diag.FromErr(err)
	}
	name := d.Get("name").(string)
	if d.Get("picked") == "" {
		err = d.Set("picked", "picked-"+digest(name))
	}
	// Like many real providers, this one stores a zero value for what was not configured.
	return diag.FromErr(errors.Join(err, identity.Set("name", name), d.Set("token", "token-"+digest(name)),
		d.Set("flag", d.Get("flag")), d.Set("text", d.Get("text")), d.Set("set", d.Get("set"))))
}

// importThing finds a thing of any name but "missing". The import id is the name.
func importThing(_ context.Context, d *schema.ResourceData, _ any) ([]*schema.ResourceData, error) {
	name := d.Id()
	if name == "" {
		identity, err := d.Identity()
		if err != nil {
			return nil, err
		}
		name = identity.Get("name").(string)
	}
	if name == "missing" {
		return nil, errors.New(`nothing is named "missing"`)
	}
	d.SetId("id-" + digest(name))
	return []*schema.ResourceData{d}, errors.Join(d.Set("name", name), d.Set("size", 1), d.Set("revision", digest("")))
}

// saneSize rejects a negative size, and warns of one above 1000.
func saneSize(value any, at cty.Path) diag.Diagnostics {
	switch size, _ := value.(int); {
	case size < 0:
		return diag.Diagnostics{{Severity: diag.Error, Summary: "Negative size", Detail: "A size cannot be below zero.", AttributePath: at}}
	case size > 1000:
		return diag.Diagnostics{{Severity: diag.Warning, Summary: "Large size", Detail: "A size above 1000 is unusual.", AttributePath: at}}
	}
	return nil
}
