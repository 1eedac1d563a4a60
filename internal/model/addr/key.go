package addr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// A KeyKind says how a block is repeated.
type KeyKind int

// The kinds of key.
const (
	Single  KeyKind = iota // neither count nor for_each
	Counted                // count
	Named                  // for_each
	Unknown                // either, in a stack, while it is not known until apply
)

// A Key tells the instances of a block apart. The zero Key is that of a block's only instance.
type Key struct {
	Kind  KeyKind
	Index int
	Name  string
}

// AnyKey stands for all the instances of a block while their keys are not known. It prints as [*].
var AnyKey = Key{Kind: Unknown}

// IndexKey returns the key of an instance made by count.
func IndexKey(index int) Key { return Key{Kind: Counted, Index: index} }

// NameKey returns the key of an instance made by for_each.
func NameKey(name string) Key { return Key{Kind: Named, Name: name} }

// KeyOf converts an unmarked value that was written in brackets.
func KeyOf(v cty.Value) (Key, bool) {
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		return NameKey(v.AsString()), true
	case v.Type() == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == 0 {
			return IndexKey(int(n)), true
		}
	}
	return Key{}, false
}

// Value returns count.index or each.key. It must not be called on the zero Key.
func (k Key) Value() cty.Value {
	if k.Kind == Counted {
		return cty.NumberIntVal(int64(k.Index))
	}
	return cty.StringVal(k.Name)
}

// String returns the key with its brackets, or nothing for the zero Key.
func (k Key) String() string {
	switch k.Kind {
	case Counted:
		return "[" + strconv.Itoa(k.Index) + "]"
	case Named:
		return "[" + Quote(k.Name) + "]"
	case Unknown:
		return "[*]"
	default:
		return ""
	}
}

// Compare orders the zero Key first, then indexes, then names.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Index, other.Index), strings.Compare(k.Name, other.Name))
}

// Quote returns s as an HCL string literal.
func Quote(s string) string {
	var out strings.Builder
	out.WriteByte('"')
	for i, r := range s {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case (r == '$' || r == '%') && strings.HasPrefix(s[i+1:], "{"):
			out.WriteString(string(r) + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	out.WriteByte('"')
	return out.String()
}
