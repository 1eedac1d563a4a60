// Command pulumi is a local, deterministic Pulumi provider, to be installed as pulumi-resource-lab.
//
// Its one type, lab:index:Thing, is replaced when its zone changes, and refuses the zone "nowhere".
// It reports whole properties, against the outputs in state. It spells the few messages that it needs
// by field number, which spares the project Pulumi's SDK.
package main

import (
	"fmt"
	"log"
	"maps"
	"net"
	"path"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

const schema = `{"name": "lab", "version": "1.0.0", "resources": {"lab:index:Thing": {
  "properties": {"arn": {"type": "string"}},
  "inputProperties": {
    "zone": {"type": "string"}, "note": {"type": "string"}, "password": {"type": "string", "secret": true},
    "tags": {"$ref": "pulumi.json#/Any"}, "spec": {"$ref": "pulumi.json#/Any"}
  }
}}}`

const unknown = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	fmt.Println(port)
	log.Fatal(grpc.NewServer(grpc.UnknownServiceHandler(serve)).Serve(listener))
}

func serve(_ any, stream grpc.ServerStream) error {
	var request, response emptypb.Empty // which keep every field, as unknown
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	method, _ := grpc.MethodFromServerStream(stream)
	fields, known := answer(path.Base(method), message(request.ProtoReflect().GetUnknown()))
	if !known {
		return status.Error(codes.Unimplemented, method)
	}
	response.ProtoReflect().SetUnknown([]byte(fields))
	return stream.SendMsg(&response)
}

func answer(method string, in message) (out message, known bool) {
	switch method {
	case "GetPluginInfo":
		return out.text(1, "1.0.0"), true
	case "GetSchema":
		return out.text(1, schema), true
	case "Configure":
		return out.number(1, 1).number(2, 1), true // it accepts secrets, and takes part in previews
	case "Check":
		if in.object(3)["zone"].GetStringValue() == "nowhere" {
			out = out.text(2, string(message(nil).text(1, "zone").text(2, "no such zone")))
		}
		return out.text(1, in.field(3)), true
	case "Diff":
		return diff(in.object(3), in.object(4)), true
	case "Create":
		name := in.field(1)[strings.LastIndex(in.field(1), ":")+1:]
		id := name + "-" + in.object(2)["zone"].GetStringValue()
		if in.field(4) != "" { // a preview
			return out.text(2, withARN(in.object(2), unknown)), true
		}
		return out.text(1, id).text(2, withARN(in.object(2), "arn:lab:"+id)), true
	case "Read":
		return out.text(1, in.field(1)).text(2, withARN(nil, "arn:lab:"+in.field(1))).text(3, withARN(nil, "")), true
	case "Update":
		return out.text(1, withARN(in.object(4), "arn:lab:"+in.field(1))), true
	}
	return nil, method == "Delete" || method == "Cancel"
}

func diff(state, inputs map[string]*structpb.Value) (out message) {
	const add, remove, update, updateReplace, none, some = 0, 2, 4, 5, 1, 2
	all := map[string]*structpb.Value{}
	maps.Copy(all, state)
	maps.Copy(all, inputs)
	for name := range all {
		kind := uint64(update)
		switch {
		case name == "arn" || proto.Equal(state[name], inputs[name]):
			continue
		case state[name] == nil:
			kind = add
		case inputs[name] == nil:
			kind = remove
		case name == "zone":
			kind, out = updateReplace, out.text(1, name)
		}
		out = out.text(5, name).text(6, string(message(nil).text(1, name).text(2, string(message(nil).number(1, kind)))))
	}
	if out == nil {
		return out.number(4, none)
	}
	return out.number(4, some).number(7, 1)
}

func withARN(properties map[string]*structpb.Value, arn string) string {
	all := map[string]*structpb.Value{}
	maps.Copy(all, properties)
	if arn != "" {
		all["arn"] = structpb.NewStringValue(arn)
	}
	encoded, _ := proto.Marshal(&structpb.Struct{Fields: all}) // it was decoded from the same form
	return string(encoded)
}

// A message is encoded protobuf.
type message []byte

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) number(field protowire.Number, value uint64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), value)
}

// field returns the bytes of a field, which are empty if it is not set.
func (m message) field(wanted protowire.Number) string {
	for len(m) > 0 {
		number, kind, tag := protowire.ConsumeTag(m)
		value := m[tag : tag+protowire.ConsumeFieldValue(number, kind, m[tag:])]
		if m = m[tag+len(value):]; number != wanted {
			continue
		}
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		return string(value)
	}
	return ""
}

func (m message) object(field protowire.Number) map[string]*structpb.Value {
	var object structpb.Struct
	if err := proto.Unmarshal([]byte(m.field(field)), &object); err != nil {
		log.Fatal(err)
	}
	return object.GetFields()
}
