package pulumiplan

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/ingest/untyped"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
)

// What Pulumi writes in place of the values that JSON has no form for.
const (
	unknownText = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	secretText  = "[secret]"

	signatureKey    = "4dabf18193072939515e22adb298388d"
	secretSignature = "1b47061264138c4ac30d75fd1eb44270"
	outputSignature = "d0e6a833031e9bbcd3f4e8bde6ca49a4"
)

// hidden stands for every secret, so that none is in a plan at all.
var hidden = cty.StringVal(secretText).Mark(marks.Sensitive)

// A converter turns properties into values. It keeps the secrets that a document spells out, as one
// made with --show-secrets does, so that their copies can be masked.
type converter struct{ secrets []string }

// properties returns a side's inputs and outputs. What is secret in either is so in both.
func (c *converter) properties(o *object) (inputs, outputs cty.Value) {
	if o == nil {
		return cty.EmptyObjectVal, cty.EmptyObjectVal
	}
	convert := func(own, other map[string]any) cty.Value {
		members := c.members(own, other, true)
		for _, name := range o.SecretOutputs {
			if own[name] != nil {
				members[name] = c.hide(own[name])
			}
		}
		return cty.ObjectVal(members)
	}
	return convert(o.Inputs, o.Outputs), convert(o.Outputs, o.Inputs)
}

// members leaves out the engine's and the providers' bookkeeping, as Pulumi's own display does.
func (c *converter) members(doc, twin map[string]any, top bool) map[string]cty.Value {
	members := make(map[string]cty.Value, len(doc))
	for key, member := range doc {
		if key != signatureKey && key != "__defaults" && (!top || !strings.HasPrefix(key, "__")) {
			members[key] = c.value(member, twin[key])
		}
	}
	return members
}

// value converts doc, which is secret wherever twin is. An asset, an archive or a reference becomes
// an object of its fields.
func (c *converter) value(doc, twin any) cty.Value {
	if isSecret(doc) || doc != nil && isSecret(twin) {
		return c.hide(doc)
	}
	switch doc := doc.(type) {
	case []any:
		twins, _ := twin.([]any)
		elements := make([]cty.Value, len(doc))
		for i, element := range doc {
			var other any
			if i < len(twins) {
				other = twins[i]
			}
			elements[i] = c.value(element, other)
		}
		return cty.TupleVal(elements)
	case map[string]any:
		if doc[signatureKey] == outputSignature {
			if known, ok := doc["value"]; ok {
				return c.value(known, twin)
			}
			return cty.DynamicVal
		}
		twins, _ := twin.(map[string]any)
		return cty.ObjectVal(c.members(doc, twins, false))
	case string:
		if doc == unknownText {
			return cty.DynamicVal
		}
	}
	return untyped.Value(doc, nil, nil)
}

func isSecret(doc any) bool {
	if signed, ok := doc.(map[string]any); ok {
		return signed[signatureKey] == secretSignature || signed[signatureKey] == outputSignature && signed["secret"] == true
	}
	return doc == secretText
}

func (c *converter) hide(doc any) cty.Value {
	c.learn(doc)
	return hidden
}

func (c *converter) learn(doc any) {
	switch doc := doc.(type) {
	case []any:
		for _, element := range doc {
			c.learn(element)
		}
	case map[string]any:
		if isSecret(doc) {
			var plain any
			text, _ := doc["plaintext"].(string)
			if bounded.CheckJSON([]byte(text)) != nil || untyped.Unmarshal([]byte(text), &plain) != nil {
				plain = text
			}
			c.learn([]any{plain, doc["value"]})
			return
		}
		for _, member := range doc {
			c.learn(member)
		}
	default:
		if doc != secretText && doc != unknownText {
			c.secrets = secret.Append(c.secrets, untyped.Value(doc, nil, true))
		}
	}
}
