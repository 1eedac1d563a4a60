package schema_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	proto "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"planls/internal/schema"
)

const spySource = "example.com/planls/spy"

// A spy is a provider that records what the CLI asks it to plan, and accepts the proposal. Each of
// its types is both a resource type and a data source.
type spy struct {
	proto.ProviderServer // nil: a plan makes no other call

	types map[string]*schema.Block
	read  sync.Map // type name to the *proto.DynamicValue that it was asked to refresh
	asked sync.Map // type name to *proto.PlanResourceChangeRequest
}

// serve runs the provider in this process, and returns the variable that attaches the CLI to it.
func (s *spy) serve(t *testing.T) string {
	t.Setenv("TF_LOG_SDK", "off")
	t.Setenv("TF_LOG_SDK_PROTO", "off")
	started, stopped := make(chan *plugin.ReattachConfig), make(chan struct{})
	go func() {
		err := tf6server.Serve(spySource, func() proto.ProviderServer { return s },
			tf6server.WithDebug(t.Context(), started, stopped), tf6server.WithGoPluginLogger(hclog.NewNullLogger()))
		if err != nil {
			panic(err)
		}
	}()
	config := <-started
	t.Cleanup(func() { <-stopped })
	return "TF_REATTACH_PROVIDERS=" + string(must(json.Marshal(map[string]any{spySource: map[string]any{
		"Protocol": "grpc", "ProtocolVersion": 6, "Pid": config.Pid, "Test": true,
		"Addr": map[string]string{"Network": config.Addr.Network(), "String": config.Addr.String()},
	}})))
}

func (s *spy) GetProviderSchema(context.Context, *proto.GetProviderSchemaRequest) (*proto.GetProviderSchemaResponse, error) {
	schemas := map[string]*proto.Schema{}
	for name, b := range s.types {
		schemas[name] = &proto.Schema{Block: wireBlock(b)}
	}
	return &proto.GetProviderSchemaResponse{
		ServerCapabilities: &proto.ServerCapabilities{GetProviderSchemaOptional: true},
		Provider:           &proto.Schema{Block: &proto.SchemaBlock{}}, ResourceSchemas: schemas, DataSourceSchemas: schemas,
	}, nil
}

func (s *spy) UpgradeResourceState(_ context.Context, r *proto.UpgradeResourceStateRequest) (*proto.UpgradeResourceStateResponse, error) {
	typ := s.types[r.TypeName].Type()
	encoded := must(msgpack.Marshal(must(ctyjson.Unmarshal(r.RawState.JSON, typ)), typ))
	return &proto.UpgradeResourceStateResponse{UpgradedState: &proto.DynamicValue{MsgPack: encoded}}, nil
}

func (s *spy) ReadResource(_ context.Context, r *proto.ReadResourceRequest) (*proto.ReadResourceResponse, error) {
	s.read.Store(r.TypeName, r.CurrentState)
	return &proto.ReadResourceResponse{NewState: r.CurrentState}, nil
}

func (s *spy) PlanResourceChange(_ context.Context, r *proto.PlanResourceChangeRequest) (*proto.PlanResourceChangeResponse, error) {
	s.asked.Store(r.TypeName, r)
	return &proto.PlanResourceChangeResponse{
		PlannedState: r.ProposedNewState, UnsafeToUseLegacyTypeSystem: true,
	}, nil // so that the CLI accepts any plan
}

func (*spy) GetResourceIdentitySchemas(
	context.Context, *proto.GetResourceIdentitySchemasRequest,
) (*proto.GetResourceIdentitySchemasResponse, error) {
	return &proto.GetResourceIdentitySchemasResponse{}, nil
}

func (*spy) ValidateProviderConfig(context.Context, *proto.ValidateProviderConfigRequest) (*proto.ValidateProviderConfigResponse, error) {
	return &proto.ValidateProviderConfigResponse{}, nil
}

func (*spy) ConfigureProvider(context.Context, *proto.ConfigureProviderRequest) (*proto.ConfigureProviderResponse, error) {
	return &proto.ConfigureProviderResponse{}, nil
}

func (*spy) ValidateResourceConfig(context.Context, *proto.ValidateResourceConfigRequest) (*proto.ValidateResourceConfigResponse, error) {
	return &proto.ValidateResourceConfigResponse{}, nil
}

func (*spy) ValidateDataResourceConfig(
	context.Context, *proto.ValidateDataResourceConfigRequest,
) (*proto.ValidateDataResourceConfigResponse, error) {
	return &proto.ValidateDataResourceConfigResponse{}, nil
}

func wireBlock(b *schema.Block) *proto.SchemaBlock {
	modes := map[schema.Nesting]proto.SchemaNestedBlockNestingMode{
		schema.Single: proto.SchemaNestedBlockNestingModeSingle, schema.Group: proto.SchemaNestedBlockNestingModeGroup,
		schema.List: proto.SchemaNestedBlockNestingModeList, schema.Set: proto.SchemaNestedBlockNestingModeSet,
		schema.Map: proto.SchemaNestedBlockNestingModeMap,
	}
	wire := &proto.SchemaBlock{Attributes: wireAttributes(b.Attributes)}
	for name, kind := range b.Blocks {
		wire.BlockTypes = append(wire.BlockTypes, &proto.SchemaNestedBlock{
			TypeName: name, Block: wireBlock(kind.Block), Nesting: modes[kind.Nesting],
			MinItems: int64(kind.MinItems), MaxItems: int64(kind.MaxItems),
		})
	}
	return wire
}

func wireAttributes(attrs map[string]*schema.Attribute) (wire []*proto.SchemaAttribute) {
	modes := map[schema.Nesting]proto.SchemaObjectNestingMode{
		schema.Single: proto.SchemaObjectNestingModeSingle, schema.List: proto.SchemaObjectNestingModeList,
		schema.Set: proto.SchemaObjectNestingModeSet, schema.Map: proto.SchemaObjectNestingModeMap,
	}
	for name, a := range attrs {
		w := &proto.SchemaAttribute{Name: name, Required: a.Required, Optional: a.Optional, Computed: a.Computed, Sensitive: a.Sensitive}
		if a.Nested != nil {
			w.NestedType = &proto.SchemaObject{Nesting: modes[a.Nested.Nesting], Attributes: wireAttributes(a.Nested.Attributes)}
		} else {
			w.Type = wireType(a.Type)
		}
		wire = append(wire, w)
	}
	return wire
}

func wireType(t cty.Type) tftypes.Type {
	return must(tftypes.ParseJSONType(must(ctyjson.MarshalType(t)))) //nolint:staticcheck // the only bridge from cty's types
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
