package stacks_test

import (
	"encoding/base64"
	"runtime"
	"strings"
	"testing"

	"planls/internal/eval/stacks"
	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/testing/lab"
)

// Its value is {"id":"hush-hush"}.
const object = `{"provider_config_addr": "provider[\"terraform.io/builtin/terraform\"]", "status": "DAMAGED",
"schema_version": "2", "value_json": "eyJpZCI6Imh1c2gtaHVzaCJ9", "sensitive_paths": [{"steps": [{"attribute_name": "id"}]}]}`

const rawState = `{"RSRCstack.s[\"a,\\\"b\"].component.c,module.m[0].terraform_data.d[\",\"],00000001": ` + object + `}`

func TestRawStateKeepsAllOfAnObject(t *testing.T) {
	s, err := stacks.ParseState([]byte(rawState))
	lab.Check(t, err)
	o := s.Objects[0]
	if o.Addr.String() != `stack.s["a,\"b"].component.c.module.m[0].terraform_data.d[","]` || o.Deposed != "00000001" ||
		!o.Tainted || o.SchemaVersion != 2 || o.Provider.Provider != addr.Builtin || o.SensitiveValues()[0].AsString() != "hush-hush" {
		t.Errorf("got %+v", o)
	}
	if !stacks.IsRawState([]byte(rawState)) || !stacks.IsRawState([]byte("{ }")) || stacks.IsRawState([]byte(`{"version": 4}`)) {
		t.Error("a state was taken for the other kind")
	}
}

func TestBadRawStateIsAnErrorThatNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		rawState[:len(rawState)-9]: "not a whole JSON object",
		"null":                     "not a whole JSON object",
		`{"NEWKthing": {}}`:        "does not know this kind",
		`{"CMPTmodule.a": {}}`:     "starts with component.NAME",
		`{"OTPToutput.a": {"value": {"msgpack": "wQ=="}}}`:                   "cannot be decoded",
		strings.Replace(rawState, ",00000001", "", 1):                        "its generation",
		strings.Replace(rawState, "DAMAGED", "hush-hush", 1):                 "neither READY nor DAMAGED",
		strings.Replace(rawState, "sensitive_paths", "sensitivePaths", 1):    "field that is unknown",
		strings.Replace(rawState, `"attribute_name": "id"`, "", 1):           "sensitive_paths are malformed",
		strings.Replace(rawState, "eyJpZCI6Imh1c2gtaHVzaCJ9", "aHVzaA==", 1): "not a JSON object",
	} {
		if _, err := stacks.ParseState([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestADamagedValueIsRefusedBeforeItsLengthsAreBelieved(t *testing.T) {
	typed := func(ty, value string) string { return "\x92\xc4" + string(rune(len(ty))) + ty + value }
	for name, c := range map[string]struct{ packed, want string }{
		"a type of 4 GB":   {"\x92\xc6\xff\xff\xff\xff", "cannot be decoded"},
		"4 billion items":  {typed(`["list","string"]`, "\xdd\xff\xff\xff\xff"), "cannot be decoded"},
		"4 billion keys":   {typed(`["map","string"]`, "\xdf\xff\xff\xff\xff"), "cannot be decoded"},
		"endless wrapping": {strings.Repeat(typed(`"dynamic"`, ""), 20_000), "limit"},
	} {
		value := `{"msgpack": "` + base64.StdEncoding.EncodeToString([]byte(c.packed)) + `"}`
		for entry, want := range map[string]string{
			`{"value": ` + value + `}`: c.want,
			`{"value": {"msgpack": "wA=="}, "sensitive_paths": [{"steps": [{"element_key": ` + value + `}]}]}`: "sensitive_paths are malformed",
		} {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := stacks.ParseState([]byte(`{"OTPToutput.a": ` + entry + `}`))
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || allocated > 256<<20 {
				t.Errorf("%s: want %q, got %v after allocating %d bytes", name, want, err, allocated)
			}
		}
	}
}

func FuzzParseState(f *testing.F) {
	f.Add(rawState)
	f.Add(`{"CMPTcomponent.a": {"output_values": {"x": {"value": {"msgpack": "ksQIInN0cmluZyKjZGV2"}, "sensitive_paths": [{}]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := stacks.ParseState([]byte(text))
		if err != nil {
			return
		}
		for _, o := range s.Objects {
			if _, _, ok := o.Addr.Module.Component(); !ok {
				t.Errorf("%s is in no component", o.Addr)
			}
		}
	})
}

func TestAStateFilePerComponent(t *testing.T) {
	s := applied(t, two)
	o := *s.in.State.Objects[0]
	o.Addr.Module = addr.Root
	own := &state.State{Objects: []*state.Object{&o}}

	var err error
	s.in.State, err = stacks.JoinStates(map[string]*state.State{"a": own, `component.gone["x"]`: own})
	lab.Check(t, err)
	s.expect("component.b.terraform_data.this: create, planned\nmain.tfcomponent.hcl:1: Error: Unclaimed component instance")

	for _, names := range [][]string{{"a", "component.a"}, {"a", "stack.s"}, {"a", "b.c.d"}} {
		if _, err := stacks.JoinStates(map[string]*state.State{names[0]: own, names[1]: own}); err == nil {
			t.Errorf("%q was accepted", names)
		}
	}
}
