package main

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var (
	forcesReplacement = []planmodifier.String{stringplanmodifier.RequiresReplace()}
	keptOnUpdate      = []planmodifier.String{stringplanmodifier.UseStateForUnknown()}
)

// thing has an attribute of every type, and can be imported, moved to and upgraded.
type thing struct {
	stateOnly
	provider *testProvider
}

func thingSchema() schema.Schema {
	return schema.Schema{
		Version: 1,
		Attributes: map[string]schema.Attribute{
			"id":   schema.StringAttribute{Computed: true, PlanModifiers: keptOnUpdate},
			"name": schema.StringAttribute{Required: true, PlanModifiers: forcesReplacement},
			"text": schema.StringAttribute{Optional: true},
			"size": schema.Int64Attribute{
				Optional: true, Computed: true, Default: int64default.StaticInt64(1), Validators: []validator.Int64{saneSize{}},
			},
			"ratio": schema.NumberAttribute{Optional: true},
			"flag":  schema.BoolAttribute{Optional: true},
			"list":  schema.ListAttribute{Optional: true, ElementType: types.StringType},
			"set":   schema.SetAttribute{Optional: true, ElementType: types.StringType},
			"tags":  schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"object": schema.ObjectAttribute{Optional: true, AttributeTypes: map[string]attr.Type{
				"label": types.StringType,
				"pair":  types.TupleType{ElemTypes: []attr.Type{types.NumberType, types.BoolType}},
			}},
			"anything":    schema.DynamicAttribute{Optional: true},
			"picked":      schema.StringAttribute{Optional: true, Computed: true, PlanModifiers: keptOnUpdate},
			"revision":    schema.StringAttribute{Computed: true},
			"secret":      schema.StringAttribute{Optional: true, Sensitive: true},
			"token":       schema.StringAttribute{Computed: true, Sensitive: true, PlanModifiers: keptOnUpdate},
			"password_wo": schema.StringAttribute{Optional: true, WriteOnly: true},
			"zone":        schema.StringAttribute{Computed: true, PlanModifiers: keptOnUpdate},
		},
		Blocks: map[string]schema.Block{
			"timeouts": schema.SingleNestedBlock{Attributes: map[string]schema.Attribute{
				"create": schema.StringAttribute{Optional: true},
			}},
		},
	}
}

// ModifyPlan puts the provider's zone into the plan. A thing cannot change zones in place.
func (r thing) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var was types.String
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("zone"), &was)...)
	resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("zone"), r.provider.zone)...)
	if !req.State.Raw.IsNull() && !was.Equal(r.provider.zone) {
		resp.RequiresReplace.Append(path.Root("zone"))
	}
}

func (thing) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema.Attributes = map[string]identityschema.Attribute{
		"name": identityschema.StringAttribute{RequiredForImport: true},
	}
}

func (r thing) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.stateOnly.Create(ctx, req, resp)
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

func (r thing) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	r.stateOnly.Update(ctx, req, resp)
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

func (thing) Read(ctx context.Context, _ resource.ReadRequest, resp *resource.ReadResponse) {
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

func identify(ctx context.Context, state tfsdk.State, identity *tfsdk.ResourceIdentity) diag.Diagnostics {
	var name string
	diags := state.GetAttribute(ctx, path.Root("name"), &name)
	return append(diags, identity.SetAttribute(ctx, path.Root("name"), name)...)
}

// ImportState finds a thing of any name but "missing". The import id is the name.
func (r thing) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	name := req.ID
	if name == "" {
		resp.Diagnostics.Append(req.Identity.GetAttribute(ctx, path.Root("name"), &name)...)
	}
	if name == "missing" {
		resp.Diagnostics.AddError("No such thing", "Nothing is named \"missing\".")
		return
	}
	resp.Diagnostics.Append(adopt(ctx, &resp.State, "id-"+name, name, r.provider.zone.ValueString())...)
	resp.Diagnostics.Append(identify(ctx, resp.State, resp.Identity)...)
}

// MoveState takes the id and the name from an object of any type that has both.
func (thing) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		var source struct{ ID, Name string }
		if json.Unmarshal(req.SourceRawState.JSON, &source) != nil || source.Name == "" {
			return // the framework reports that the move is not supported
		}
		resp.Diagnostics.Append(adopt(ctx, &resp.TargetState, source.ID, source.Name, "home")...)
		resp.Diagnostics.Append(identify(ctx, resp.TargetState, resp.TargetIdentity)...)
	}}}
}

// UpgradeState reads version 0, which had only an id and a label, now the name.
func (thing) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{0: {StateUpgrader: func(
		ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse,
	) {
		var old struct{ ID, Label string }
		if err := json.Unmarshal(req.RawState.JSON, &old); err != nil {
			resp.Diagnostics.AddError("Cannot upgrade", err.Error())
			return
		}
		resp.Diagnostics.Append(adopt(ctx, &resp.State, old.ID, old.Label, "home")...)
	}}}
}

// adopt makes the state of a thing that was not created as one.
func adopt(ctx context.Context, state *tfsdk.State, id, name, zone string) (diags diag.Diagnostics) {
	state.Raw = tftypes.NewValue(state.Schema.Type().TerraformType(ctx), nil)
	for key, value := range map[string]any{
		"id": id, "name": name, "zone": zone, "size": int64(1), "picked": "found", "revision": "found", "token": "token-" + name,
	} {
		diags.Append(state.SetAttribute(ctx, path.Root(key), value)...)
	}
	return diags
}

// saneSize rejects a negative size, and warns of one above 1000.
type saneSize struct{}

func (saneSize) Description(context.Context) string { return "not negative" }

func (v saneSize) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (saneSize) ValidateInt64(_ context.Context, req validator.Int64Request, resp *validator.Int64Response) {
	switch size := req.ConfigValue.ValueInt64(); {
	case size < 0:
		resp.Diagnostics.AddAttributeError(req.Path, "Negative size", "A size cannot be below zero.")
	case size > 1000:
		resp.Diagnostics.AddAttributeWarning(req.Path, "Large size", "A size above 1000 is unusual.")
	}
}
