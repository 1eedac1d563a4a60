// Command legacy is the test provider planls/legacy: SDKv2 on protocol 5.
//
// It keeps nothing outside the state, and every value that it computes follows from the
// configuration. Recorded cases depend on its behaviour, so add to it but change nothing.
package main

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderAddr: "registry.terraform.io/planls/legacy", ProviderFunc: testProvider})
}

// settings is the provider's configuration.
type settings struct{ defaultTags map[string]any }

func testProvider() *schema.Provider {
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"default_tags": {Type: schema.TypeMap, Optional: true, Elem: stringElement()},
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			return settings{d.Get("default_tags").(map[string]any)}, nil
		},
		ResourcesMap:   map[string]*schema.Resource{"legacy_thing": thing(), "legacy_nest": nest()},
		DataSourcesMap: map[string]*schema.Resource{"legacy_echo": echo()},
	}
}

// echo answers with its input, in upper case and split into words.
func echo() *schema.Resource {
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"input":  {Type: schema.TypeString, Optional: true},
			"output": {Type: schema.TypeString, Computed: true},
			"words":  {Type: schema.TypeList, Computed: true, Elem: stringElement()},
			"filter": {Type: schema.TypeSet, Optional: true, Elem: &schema.Resource{Schema: item()}},
		},
		ReadContext: func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			input := d.Get("input").(string)
			d.SetId(digest(input))
			return diag.FromErr(errors.Join(d.Set("output", strings.ToUpper(input)), d.Set("words", strings.Fields(input))))
		},
	}
}

func stringElement() *schema.Schema { return &schema.Schema{Type: schema.TypeString} }

func digest(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

func doNothing(context.Context, *schema.ResourceData, any) diag.Diagnostics { return nil }
