package wire

import (
	"bytes"
	"math/big"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zclconf/go-cty/cty"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"planls/internal/model/values"
)

// A packer writes the bytes that cty's encoder would. That one first walks the whole type, which can have
// a million attributes though the value leaves nearly all out, and sorts each set anew.
type packer struct {
	out *bytes.Buffer
	// The encoder cannot fail, since it writes to out.
	*msgpack.Encoder
	// names is a stack that holds the sorted attribute names of each object being written.
	names []string
}

func pack(v Typed) ([]byte, error) {
	p := packer{out: bytes.NewBuffer(make([]byte, 0, 512)), Encoder: msgpack.GetEncoder(), names: make([]string, 0, 32)}
	defer msgpack.PutEncoder(p.Encoder)
	p.Reset(p.out)
	err := p.value(v.Value, v.Type)
	return p.out.Bytes(), err
}

func (p *packer) value(v cty.Value, ty cty.Type) error {
	switch own := v.Type(); {
	case v.IsMarked() || !v.IsKnown() || ty == cty.DynamicPseudoType:
	case v.IsNull():
		return p.EncodeNil()
	case ty == cty.String && own == cty.String:
		return p.EncodeString(v.AsString())
	case ty == cty.Bool && own == cty.Bool:
		return p.EncodeBool(v.True())
	case ty == cty.Number && own == cty.Number:
		if whole, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return p.EncodeInt(whole)
		}
	case ty.IsListType() && own.IsListType(), ty.IsSetType() && own.IsSetType():
		return p.sequence(values.Elements(v), ty.ElementType())
	case ty.IsMapType() && own.IsMapType():
		return p.mapping(v, ty.ElementType())
	case ty.IsObjectType() && own.IsObjectType() && sameNames(ty.AttributeTypes(), own.AttributeTypes()):
		return p.object(v, ty.AttributeTypes())
	}
	packed, err := ctymsgpack.Marshal(v, ty) // It converts, too.
	p.out.Write(packed)
	return err
}

func sameNames(a, b map[string]cty.Type) bool {
	for name := range a {
		if _, found := b[name]; !found {
			return false
		}
	}
	return len(a) == len(b)
}

func (p *packer) sequence(elements []cty.Value, ty cty.Type) error {
	_ = p.EncodeArrayLen(len(elements))
	for _, element := range elements {
		if err := p.value(element, ty); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) mapping(v cty.Value, ty cty.Type) error {
	_ = p.EncodeMapLen(v.LengthInt())
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		_ = p.EncodeString(key.AsString())
		if err := p.value(element, ty); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) object(v cty.Value, types map[string]cty.Type) error {
	base := len(p.names)
	for name := range types {
		p.names = append(p.names, name)
	}
	names := p.names[base:]
	slices.Sort(names)
	_ = p.EncodeMapLen(len(names))
	for _, name := range names {
		_ = p.EncodeString(name)
		if err := p.value(v.GetAttr(name), types[name]); err != nil {
			return err
		}
	}
	p.names = p.names[:base]
	return nil
}
