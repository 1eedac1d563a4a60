package main

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// echo is a data source that answers with its input, in upper case and split into words.
type echo struct{ provider *testProvider }

func (echo) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "framework_echo"
}

func (echo) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema.Attributes = map[string]dataschema.Attribute{
		"input":  dataschema.StringAttribute{Optional: true},
		"output": dataschema.StringAttribute{Computed: true},
		"secret": dataschema.StringAttribute{Computed: true, Sensitive: true},
		"words":  dataschema.ListAttribute{Computed: true, ElementType: types.StringType},
		"zone":   dataschema.StringAttribute{Computed: true},
	}
}

func (d echo) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var input types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("input"), &input)...)
	text := input.ValueString()
	for key, value := range map[string]any{
		"output": strings.ToUpper(text), "secret": "secret-" + text, "words": strings.Fields(text), "zone": d.provider.zone,
	} {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root(key), value)...)
	}
}

// ticket is an ephemeral resource whose value follows from its name.
type ticket struct{}

func (ticket) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "framework_ticket"
}

func (ticket) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema.Attributes = map[string]ephemeralschema.Attribute{
		"name":  ephemeralschema.StringAttribute{Required: true},
		"value": ephemeralschema.StringAttribute{Computed: true, Sensitive: true},
	}
}

func (ticket) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var name string
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...)
	resp.Diagnostics.Append(resp.Result.SetAttribute(ctx, path.Root("value"), "ticket-"+name)...)
}

// twice is a function that repeats a string. It rejects "error".
type twice struct{}

func (twice) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "twice"
}

func (twice) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition.Parameters = []function.Parameter{function.StringParameter{Name: "text"}}
	resp.Definition.Return = function.StringReturn{}
}

func (twice) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	resp.Error = req.Arguments.Get(ctx, &text)
	if resp.Error != nil {
		return
	}
	if text == "error" {
		resp.Error = function.NewArgumentFuncError(0, "twice was asked to fail")
		return
	}
	resp.Error = resp.Result.Set(ctx, text+text)
}
