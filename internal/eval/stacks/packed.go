package stacks

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	"github.com/zclconf/go-cty/cty"
	ctypack "github.com/zclconf/go-cty/cty/msgpack"
)

// maxPackedDepth is also how deep encoding/json lets an ordinary state nest.
const maxPackedDepth = 10_000

var (
	errPacked      = errors.New("it holds a value that cannot be decoded")
	errPackedDepth = fmt.Errorf("it holds a value that nests deeper than the limit of %d", maxPackedDepth)
)

// packed is a value of a stack's raw state, in MessagePack.
type packed struct {
	Msgpack []byte `json:"msgpack"`
}

// decode returns the value. With cty.NilType, the value is one that was stored without its type.
func (p packed) decode(ty cty.Type) (value cty.Value, err error) {
	if err := skipWhole(msgpack.NewDecoder(bytes.NewReader(p.Msgpack)), 0); err != nil {
		return cty.NilVal, err
	}
	defer func() {
		if recover() != nil { // cty panics on some malformed types and mixed collections
			value, err = cty.NilVal, errPacked
		}
	}()
	if ty == cty.NilType {
		if ty, err = ctypack.ImpliedType(p.Msgpack); err != nil {
			return cty.NilVal, errPacked
		}
	}
	if value, err = ctypack.Unmarshal(p.Msgpack, ty); err != nil {
		return cty.NilVal, errPacked
	}
	return value, nil
}

// skipWhole checks that the next value holds all that its lengths promise. cty allocates by those
// lengths and recurses freely, and no recover catches the end of memory or of the stack.
func skipWhole(d *msgpack.Decoder, depth int) error {
	if depth > maxPackedDepth {
		return errPackedDepth
	}
	var parts int
	code, err := d.PeekCode()
	switch {
	case err != nil:
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		parts, err = d.DecodeArrayLen()
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		parts, err = d.DecodeMapLen()
		parts *= 2
	default:
		err = d.Skip()
	}
	if err != nil {
		return errPacked
	}
	for range parts {
		if err := skipWhole(d, depth+1); err != nil {
			return err
		}
	}
	return nil
}
