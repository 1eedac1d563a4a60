package main

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// stateOnly is a resource type whose objects are whatever was planned. Every attribute that it
// computes must be a string.
type stateOnly struct {
	name   string
	schema schema.Schema
}

func (r stateOnly) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "framework_" + r.name
}

func (r stateOnly) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.schema
}

func (stateOnly) Create(_ context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = settle(req.Plan.Raw, &resp.Diagnostics)
}

func (stateOnly) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = settle(req.Plan.Raw, &resp.Diagnostics)
}

func (stateOnly) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (stateOnly) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// settle gives each unknown value a string made from its place and the planned object.
func settle(planned tftypes.Value, diags *diag.Diagnostics) tftypes.Value {
	seed := planned.String()
	settled, err := tftypes.Transform(planned, func(at *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.IsKnown() {
			return v, nil
		}
		return tftypes.NewValue(tftypes.String, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(seed+at.String())))), nil
	})
	if err != nil {
		diags.AddError("Cannot compute values", err.Error())
	}
	return settled
}
