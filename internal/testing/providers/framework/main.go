// Command framework is the test provider planls/framework: terraform-plugin-framework on protocol 6.
//
// It keeps nothing outside the state, and every value that it computes follows from the
// configuration. Recorded cases depend on its behaviour, so add to it but change nothing.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
)

func main() {
	err := tf6server.Serve("registry.terraform.io/planls/framework", func() tfprotov6.ProviderServer {
		return rareBlocks{providerserver.NewProtocol6(&testProvider{zone: types.StringValue("unconfigured")})()}
	})
	if err != nil {
		log.Fatal(err)
	}
}

type testProvider struct {
	zone types.String // written by Configure, before any call that reads it
}

func (*testProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "framework"
}

func (*testProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"zone":  schema.StringAttribute{Optional: true},
		"token": schema.StringAttribute{Optional: true, Sensitive: true},
	}
}

func (p *testProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("zone"), &p.zone)...)
	if p.zone.IsNull() {
		p.zone = types.StringValue("home")
	}
	if p.zone.IsUnknown() && req.ClientCapabilities.DeferralAllowed {
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
	}
}

func (p *testProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return thing{stateOnly{"thing", thingSchema()}, p} },
		func() resource.Resource { return stateOnly{"nest", nestSchema()} },
		func() resource.Resource { return fault{stateOnly{"fault", faultSchema()}} },
	}
}

func (p *testProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return echo{p} }}
}

func (*testProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return ticket{} }}
}

func (*testProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return twice{} }}
}
