package wire

import (
	"bytes"
	"regexp"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"planls/internal/model/values"
)

var everyKind = cty.Object(map[string]cty.Type{
	"s": cty.String, "b": cty.Bool, "n": cty.List(cty.Number), "m": cty.Map(cty.String), "d": cty.DynamicPseudoType,
	"t": cty.Tuple([]cty.Type{cty.Number, cty.Bool}), "v": cty.List(cty.DynamicPseudoType),
	"set": cty.Set(cty.Object(map[string]cty.Type{"k": cty.String, "in": cty.Set(cty.Number)})),
})

// FuzzStoredAndPackedAsCtyWould holds both shortcuts to cty's own decoder and encoder.
func FuzzStoredAndPackedAsCtyWould(f *testing.F) {
	for _, seed := range []string{
		`{}`, `null`, `{"s":"e\u0301","b":true,"m":{},"n":[],"set":[]}`, `{"n":[0,-1,300,1e3,0.1,0.5,18446744073709551615,1e40,null]}`,
		`{"d":{"value":{"a":[1.5]},"type":["object",{"a":["list","number"]}]},"t":[0.1,false],"m":{"b":"1","a":null}}`,
		`{"set":[{"k":"b","in":[3,1]},{"k":"a"},{"k":"a"}],"v":[{"value":"a","type":"string"}]}`, `{"s":1}`, `{"set":[{"k"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) > 300 || longExponent.Match(text) {
			t.Skip()
		}
		got, err := DecodeStored(text, everyKind)
		if err != nil {
			return
		}
		want, err := msgpack.Marshal(got, everyKind)
		if packed, ownErr := pack(Typed{got, everyKind}); err != nil || ownErr != nil || !bytes.Equal(packed, want) {
			t.Fatalf("packed as %x (%v), and by cty as %x (%v)", packed, ownErr, want, err)
		}
		if sent, err := msgpack.Unmarshal(want, everyKind); err != nil || !values.Identical(sent, got) {
			t.Errorf("decoded as %#v, which crosses the wire as %#v (%v)", got, sent, err)
		}
		if plain, err := ctyjson.Unmarshal(text, everyKind); err == nil {
			if again, err := msgpack.Marshal(plain, everyKind); err != nil || !bytes.Equal(again, want) {
				t.Errorf("decoded as %#v, and by cty as %#v (%v)", got, plain, err)
			}
		}
	})
}

var longExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

func TestWhatIsUnknownOrOfAnotherTypeIsPackedAsCtyWould(t *testing.T) {
	pair := cty.Object(map[string]cty.Type{"a": cty.String, "b": cty.Set(cty.String)})
	object := func(a, b cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"a": a, "b": b}) }
	for _, v := range []cty.Value{
		cty.UnknownVal(pair), cty.DynamicVal, cty.NullVal(cty.DynamicPseudoType), cty.EmptyObjectVal, cty.True,
		object(cty.UnknownVal(cty.String).Refine().StringPrefix("arn:").NewValue(), cty.DynamicVal),
		object(cty.Zero, cty.TupleVal([]cty.Value{cty.StringVal("y"), cty.StringVal("x"), cty.StringVal("y")})),
		object(cty.StringVal("x").Mark("marked"), cty.SetValEmpty(cty.String)),
	} {
		got, err := pack(Typed{v, pair})
		want, wantErr := msgpack.Marshal(v, pair)
		if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("%#v is packed as %x (%v), and by cty as %x (%v)", v, got, err, want, wantErr)
		}
	}
}
