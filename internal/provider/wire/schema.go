package wire

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/addr"
	"planls/internal/schema"
)

// Capabilities are the optional parts of the protocol that a provider supports.
type Capabilities struct {
	PlanDestroy    bool
	SchemaOptional bool // a process answers other calls without first being asked for its schema
	Move           bool
}

// Schemas is the answer to GetSchema, cut into its schemas, which stay encoded.
type Schemas struct {
	Capabilities Capabilities
	Config, Meta []byte
	Resources    [3]map[string][]byte // by addr.Mode, then by type name
	Functions    map[string][]byte
}

// Schemas returns the result of GetSchema.
func (r Response) Schemas() Schemas {
	m := message(r.Body)
	can := m.child(6)
	return Schemas{
		Capabilities: Capabilities{PlanDestroy: can.flag(1), SchemaOptional: can.flag(2), Move: can.flag(3)},
		Config:       m.child(1),
		Meta:         m.child(5),
		Resources:    [...]map[string][]byte{addr.Managed: m.entries(2), addr.Data: m.entries(3), addr.Ephemeral: m.entries(8)},
		Functions:    m.entries(7),
	}
}

// Identities returns the result of GetIdentities, by type name and still encoded.
func (r Response) Identities() map[string][]byte { return message(r.Body).entries(1) }

func (m message) entries(n number) map[string][]byte {
	entries := map[string][]byte{}
	for entry := range m.all(n) {
		entries[entry.text(1)] = entry.child(2)
	}
	return entries
}

// A schemaReader decodes one schema, and keeps the first fault.
type schemaReader struct {
	protocol int
	// blocks shares one Block among equal subtrees: a web ACL's schema repeats a few thousandfold.
	blocks map[string]*schema.Block
	err    error
}

// DecodeResource decodes the schema of a resource type, a provider block or provider_meta.
func DecodeResource(encoded []byte, protocol int) (*schema.Resource, error) {
	r := schemaReader{protocol: protocol, blocks: map[string]*schema.Block{}}
	m := message(encoded)
	resource := &schema.Resource{Version: m.integer(1), Block: r.block(m.child(2))}
	return resource, r.err
}

// DecodeIdentity decodes the schema of a resource type's identity.
func DecodeIdentity(encoded []byte) (*schema.Identity, error) {
	var r schemaReader
	m := message(encoded)
	attributes := map[string]*schema.Attribute{}
	for a := range m.all(2) {
		attributes[a.text(1)] = &schema.Attribute{Type: r.typ(a.child(2)), Required: a.flag(3), Optional: !a.flag(3)}
	}
	return &schema.Identity{Version: m.integer(1), Block: &schema.Block{Attributes: attributes}}, r.err
}

// DecodeFunction decodes the signature of a function.
func DecodeFunction(encoded []byte) (*schema.Function, error) {
	var r schemaReader
	m := message(encoded)
	function := &schema.Function{Returns: r.typ(m.child(3).child(1))}
	for p := range m.all(1) {
		function.Parameters = append(function.Parameters, *r.parameter(p))
	}
	for p := range m.all(2) {
		function.Variadic = r.parameter(p)
	}
	return function, r.err
}

func (r *schemaReader) parameter(m message) *schema.Parameter {
	return &schema.Parameter{Name: m.text(1), Type: r.typ(m.child(2)), AllowNull: m.flag(3), AllowUnknown: m.flag(4)}
}

func (r *schemaReader) block(m message) *schema.Block {
	if block, ok := r.blocks[string(m)]; ok {
		return block
	}
	block := &schema.Block{Attributes: r.attributes(m, 2), Blocks: map[string]*schema.NestedBlock{}, Deprecated: m.flag(6)}
	for nested := range m.all(3) {
		block.Blocks[nested.text(1)] = &schema.NestedBlock{
			Block:    r.block(nested.child(2)),
			Nesting:  r.nesting(nested.integer(3)),
			MinItems: int(nested.integer(4)),
			MaxItems: int(nested.integer(5)),
		}
	}
	r.blocks[string(m)] = block
	return block
}

func (r *schemaReader) attributes(parent message, n number) map[string]*schema.Attribute {
	attributes := map[string]*schema.Attribute{}
	for m := range parent.all(n) {
		a := &schema.Attribute{Required: m.flag(4), Optional: m.flag(5), Computed: m.flag(6), Sensitive: m.flag(7), Deprecated: m.flag(9)}
		// Field 10 is write_only in protocol 5, and nested_type in protocol 6.
		tenth, hasTenth := m.lookup(10)
		if r.protocol == 5 {
			a.WriteOnly = tenth.varint != 0
		} else {
			a.WriteOnly = m.flag(11)
		}
		if r.protocol != 5 && hasTenth {
			a.Nested = &schema.Object{Attributes: r.attributes(tenth.bytes, 1), Nesting: r.nesting(tenth.bytes.integer(3))}
		} else {
			a.Type = r.typ(m.child(2))
		}
		attributes[m.text(1)] = a
	}
	return attributes
}

var nestings = map[int64]schema.Nesting{1: schema.Single, 2: schema.List, 3: schema.Set, 4: schema.Map, 5: schema.Group}

func (r *schemaReader) nesting(code int64) schema.Nesting {
	nesting, ok := nestings[code]
	if !ok && r.err == nil {
		r.err = fmt.Errorf("unknown nesting mode %d", code)
	}
	return nesting
}

func (r *schemaReader) typ(json []byte) cty.Type {
	typ, err := ctyjson.UnmarshalType(json)
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("invalid type: %w", err)
	}
	return typ
}
