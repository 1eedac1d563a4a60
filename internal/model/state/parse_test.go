package state_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/state"
	"planls/internal/testing/lab"
)

const provider = `provider[\"registry.terraform.io/hashicorp/aws\"]`

// holding returns a state whose one resource has these instances.
func holding(instances string) string {
	return `{"version": 4, "resources": [{"mode": "managed", "type": "aws_vpc", "name": "a", "provider": "` + provider + `", "instances": [` + instances + `]}]}`
}

func parse(t testing.TB, text string) *state.State {
	t.Helper()
	s, err := state.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

const full = `{
  "version": 4, "terraform_version": "1.11.5", "serial": 18446744073709551615, "lineage": "línea",
  "outputs": {
    "big": {"value": 12345678901234567890123, "type": "number"},
    "names": {"value": ["b", "a"], "type": ["set", "string"], "sensitive": true}
  },
  "resources": [{
    "module": "module.net[\"eu\"]", "mode": "managed", "type": "aws_vpc", "name": "a", "each": "map",
    "instances": [{
      "index_key": "k", "status": "tainted", "deposed": "00ff00ff", "provider": "` + provider + `.by_region[\"eu\"]",
      "schema_version": 2,
      "attributes": { "n": 9007199254740993, "s": "a  \u003c" },
      "sensitive_attributes": [[{"type": "get_attr", "value": "m"}, {"type": "index", "value": {"value": "k", "type": "string"}}]],
      "private": "aGk=", "identity_schema_version": 1, "identity": { "id": "x" },
      "dependencies": ["aws_vpc.b"], "create_before_destroy": true, "skip_destroy": true
    }]
  }, {
    "mode": "ephemeral", "type": "aws_token", "name": "t", "instances": [{}]
  }, {
    "mode": "data", "type": "aws_ami", "name": "old", "provider": "` + provider + `",
    "instances": [{"index_key": 3, "attributes_flat": {"tags.%": "0"}}]
  }],
  "check_results": null
}`

func TestParse(t *testing.T) {
	s := parse(t, full)
	if s.TerraformVersion != "1.11.5" || s.Serial != 1<<64-1 || s.Lineage != "línea" || len(s.Objects) != 2 {
		t.Fatalf("got %+v", s)
	}
	if got := s.Outputs["big"]; got.Sensitive || !got.Value.RawEquals(cty.MustParseNumberVal("12345678901234567890123")) {
		t.Errorf("big: got %#v", got)
	}
	if got := s.Outputs["names"]; !got.Sensitive || !got.Value.RawEquals(cty.SetVal([]cty.Value{cty.StringVal("a"), cty.StringVal("b")})) {
		t.Errorf("names: got %#v", got)
	}
	aws := addr.ImpliedProvider("aws", dialect.Terraform.Registry())
	for i, want := range []state.Object{{
		Addr:     addr.Instance{Module: addr.Root.Child("net", addr.NameKey("eu")), Resource: addr.Resource{Type: "aws_vpc", Name: "a"}, Key: addr.NameKey("k")},
		Provider: addr.ProviderConfig{Provider: aws, Alias: "by_region", Key: addr.NameKey("eu")},
		Deposed:  "00ff00ff", SchemaVersion: 2, JSON: []byte(`{"n":9007199254740993,"s":"a  \u003c"}`),
		Sensitive: []cty.Path{cty.GetAttrPath("m").IndexString("k")}, Private: []byte("hi"),
		IdentityVersion: 1, IdentityJSON: []byte(`{"id":"x"}`),
		Tainted: true, CreateBeforeDestroy: true, SkipDestroy: true, Dependencies: []string{"aws_vpc.b"},
	}, {
		Addr:     addr.Instance{Resource: addr.Resource{Mode: addr.Data, Type: "aws_ami", Name: "old"}, Key: addr.IndexKey(3)},
		Provider: addr.ProviderConfig{Provider: aws}, Flat: map[string]string{"tags.%": "0"},
	}} {
		if want.Sum = s.Objects[i].Sum; !reflect.DeepEqual(*s.Objects[i], want) {
			t.Errorf("got  %+v\nwant %+v", *s.Objects[i], want)
		}
	}
}

func TestReadsWhatTheCLIsWrite(t *testing.T) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		dir := lab.Folder(t, d, map[string]string{"main.tf": `
resource "terraform_data" "a" {
  for_each = toset(["x\"y"])
  input    = ["plain", sensitive("secret")]
}
output "sizes" { value = tomap({ a = 1 }) }`})
		lab.Run(t, d, dir, "apply", "-auto-approve")
		data, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
		lab.Check(t, err)
		s := parse(t, string(data))
		o := s.Objects[0]
		if o.Addr.String() != `terraform_data.a["x\"y"]` || o.Provider.Provider != addr.Builtin ||
			!cty.NewPathSet(o.Sensitive...).Has(cty.GetAttrPath("input").IndexInt(1)) || s.Outputs["sizes"].Value.Type() != cty.Map(cty.Number) {
			t.Errorf("%s: got %+v and %#v", d, o, s.Outputs)
		}
	}
}

func TestEmptyInputIsNoState(t *testing.T) {
	if s := parse(t, ""); !reflect.DeepEqual(s, &state.State{}) {
		t.Errorf("got %+v", s)
	}
}

func TestEncodings(t *testing.T) {
	wide := func(order binary.AppendByteOrder) (data []byte) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + full)) {
			data = order.AppendUint16(data, unit)
		}
		return data
	}
	want := parse(t, full)
	for name, text := range map[string]string{
		"UTF-8 with a mark": "\ufeff" + full,
		"UTF-16LE":          string(wide(binary.LittleEndian)),
		"UTF-16BE":          string(wide(binary.BigEndian)),
		"names in capitals": strings.NewReplacer(`"resources"`, `"Resources"`, `"instances"`, `"INSTANCES"`).Replace(full),
		"CRLF":              strings.ReplaceAll(full, "\n", "\r\n"),
	} {
		if got := parse(t, text); got.Lineage != want.Lineage || !reflect.DeepEqual(got.Objects, want.Objects) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestSum(t *testing.T) {
	sum := func(fields string) [16]byte { return parse(t, holding("{"+fields+"}")).Objects[0].Sum }
	if sum(`"attributes": {"a":1}`) != sum(`"index_key": 7, "attributes": { "a": 1 }`) {
		t.Error("the address or the layout changed the sum")
	}
	seen := map[[16]byte]string{}
	for _, fields := range []string{
		``, `"status": "tainted"`, `"deposed": "1"`, `"provider": "` + provider + `.b"`, `"schema_version": 1`,
		`"attributes": {"a": 1}`, `"attributes_flat": {"a": "1"}`, `"attributes_flat": {"a1": ""}`, `"private": "aGk="`,
		`"sensitive_attributes": [[]]`, `"identity_schema_version": 1`, `"identity": {"a": 1}`,
		`"dependencies": ["a", "b"]`, `"dependencies": ["ab"]`, `"create_before_destroy": true`, `"skip_destroy": true`,
	} {
		if other, ok := seen[sum(fields)]; ok {
			t.Errorf("%s and %s have one sum", fields, other)
		}
		seen[sum(fields)] = fields
	}
}

// refused maps input to a part of its error. No error may quote 31337.
var refused = map[string]string{
	" \n":                          "cut off",
	`{"version": 4, "x": "31337`:   "cut off",
	"{\"version\": 4,\n31337}":     "line 2 has a syntax error",
	`{"version": 4} "31337"`:       "syntax error",
	`{"version": 4, "x": "\31337"`: "syntax error",
	"PK\x03\x04":                   "saved plan",
	`["31337"]`:                    "not a state",
	`{}`:                           `no "version"`,
	`null`:                         `no "version"`,
	`{"version": "31337"}`:         "not a state",

	`{"version": 3, "modules": []}`:                                   "Terraform 0.11 or earlier",
	`{"resources": {}, "version": 5}`:                                 "version 5",
	`{"version": 3, "backend": {"type": "s3"}}`:                       "backend's settings",
	`{"format_version": "1.2", "planned_values": {}}`:                 "a plan in JSON",
	`{"format_version": "1.0", "values": {}}`:                         "show -json",
	`{"version": 4, "serial": -31337}`:                                `"/serial"`,
	`{"version": 4, "outputs": {"o": {"value": 31337}}}`:              `output "o"`,
	`{"version": 4, "outputs": {"o": {"value": "31337", "type": 1}}}`: `output "o"`,
	`{"version": 4, "resources": [{"mode": "other"}]}`:                `unknown mode "other"`,
	`{"version": 4, "resources": [{"mode": "data"}]}`:                 "a type or a name",

	holding(`{}, {}`): "duplicate of aws_vpc.a",
	holding(`{"deposed": "1"}, {}, {"deposed": "1"}`):        `deposed object "1"`,
	holding(`{"index_key": 1.5}`):                            "index_key",
	holding(`{"index_key": -1}`):                             "index_key",
	holding(`{"status": "odd"}`):                             `unknown status "odd"`,
	holding(`{"provider": "provider.aws"}`):                  "Terraform 0.12",
	holding(`{"attributes": "31337"}`):                       "not a JSON object",
	holding(`{"attributes_flat": {"a": 31337}}`):             "attributes_flat",
	holding(`{"private": "31337"}`):                          "private",
	holding(`{"sensitive_attributes": [[{"type": "odd"}]]}`): "sensitive_attributes",
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range refused {
		if _, err := state.Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "31337") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryPrefixIsCutOff(t *testing.T) {
	for n := 1; n < len(full); n++ {
		if _, err := state.Parse([]byte(full[:n])); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("%d bytes: got %v", n, err)
		}
	}
}

func TestEncrypted(t *testing.T) {
	dir := lab.Folder(t, dialect.OpenTofu, map[string]string{"main.tf": `
terraform {
  encryption {
    key_provider "pbkdf2" "k" { passphrase = "an example, long enough" }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
resource "terraform_data" "a" {}`})
	lab.Run(t, dialect.OpenTofu, dir, "apply", "-auto-approve")
	data, err := os.ReadFile(filepath.Join(dir, "terraform.tfstate"))
	lab.Check(t, err)
	if _, err := state.Parse(data); !errors.Is(err, state.ErrEncrypted) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(full)
	for text := range refused {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(text)
		s, err := state.Parse(data)
		if (s == nil) == (err == nil) || string(data) != text {
			t.Errorf("got %v and %v, and the input is now %q", s, err, data)
		}
	})
}

func BenchmarkParse10000(b *testing.B) {
	var fields, instances []string
	for i := range 30 {
		fields = append(fields, fmt.Sprintf("\n            \"attribute_%d\": \"some ordinary value\"", i))
	}
	for i := range 10000 {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": {%s}, "sensitive_attributes": [], "private": "bnVsbA=="}`, i, strings.Join(fields, ",")))
	}
	data := []byte(holding(strings.Join(instances, ",")))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := state.Parse(data); err != nil {
			b.Fatal(err)
		}
	}
}
