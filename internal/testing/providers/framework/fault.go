package main

import (
	"context"
	"fmt"
	"io"
	"net"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// fault misbehaves as its mode says:
//
//	"crash"       the process panics while planning
//	"error"       planning fails
//	"block"       planning waits until it is cancelled or, if port is set, until the test that
//	              listens on that loopback port closes the connection that the provider makes
//	"fail-apply"  the object is created, with an error, so the CLI taints it
//	"absent"      in a stack, the change is deferred for want of a prerequisite
//	"known-text"  in a stack, the change is deferred while text is unknown
type fault struct{ stateOnly }

func faultSchema() schema.Schema {
	return schema.Schema{Attributes: map[string]schema.Attribute{
		"id":   schema.StringAttribute{Computed: true, PlanModifiers: keptOnUpdate},
		"name": schema.StringAttribute{Optional: true, PlanModifiers: forcesReplacement},
		"text": schema.StringAttribute{Optional: true},
		"mode": schema.StringAttribute{Optional: true},
		"port": schema.Int64Attribute{Optional: true},
	}}
}

func (fault) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var mode types.String
	var port types.Int64
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("mode"), &mode)...)
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("port"), &port)...)
	switch mode.ValueString() {
	case "crash":
		panic("framework_fault was asked to crash")
	case "error":
		resp.Diagnostics.AddError("Planning failed", "framework_fault was asked to fail.")
	case "absent":
		putOff(req, resp, resource.DeferredReasonAbsentPrereq)
	case "known-text":
		var text types.String
		resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("text"), &text)...)
		if text.IsUnknown() {
			putOff(req, resp, resource.DeferredReasonResourceConfigUnknown)
		}
	case "block":
		if err := block(ctx, port.ValueInt64()); err != nil {
			resp.Diagnostics.AddError("Planning was interrupted", err.Error())
		}
	}
}

func putOff(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse, reason resource.DeferredReason) {
	if req.ClientCapabilities.DeferralAllowed {
		resp.Deferred = &resource.Deferred{Reason: reason}
	}
}

func block(ctx context.Context, port int64) error {
	if port == 0 {
		<-ctx.Done()
		return ctx.Err()
	}
	conn, err := net.Dial("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return err
	}
	// The call's context ends with the call, so this closes the connection either way.
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, err = io.Copy(io.Discard, conn)
	return err
}

func (r fault) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	r.stateOnly.Create(ctx, req, resp)
	var mode types.String
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("mode"), &mode)...)
	if mode.ValueString() == "fail-apply" {
		resp.Diagnostics.AddError("Creation failed", "framework_fault was asked to fail.")
	}
}
