package wire

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

type number = protowire.Number

// A message is an encoded protobuf message. Reading one that is malformed yields the fields before
// the fault.
type message []byte

// A field is one occurrence of a field: varint if it is an integer, else bytes.
type field struct {
	varint uint64
	bytes  message
}

func (m message) fields() iter.Seq2[number, field] {
	return func(yield func(number, field) bool) {
		for rest := m; len(rest) > 0; {
			n, kind, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 {
				return
			}
			var f field
			var size int
			switch rest = rest[tagSize:]; kind {
			case protowire.VarintType:
				f.varint, size = protowire.ConsumeVarint(rest)
			case protowire.BytesType:
				f.bytes, size = protowire.ConsumeBytes(rest)
			default:
				size = protowire.ConsumeFieldValue(n, kind, rest)
			}
			if size < 0 || !yield(n, f) {
				return
			}
			rest = rest[size:]
		}
	}
}

// lookup returns the last occurrence of a field, which is the one that counts.
func (m message) lookup(wanted number) (last field, found bool) {
	for n, f := range m.fields() {
		if n == wanted {
			last, found = f, true
		}
	}
	return last, found
}

// all yields the elements of a repeated field of messages.
func (m message) all(wanted number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for n, f := range m.fields() {
			if n == wanted && !yield(f.bytes) {
				return
			}
		}
	}
}

func (m message) child(n number) message {
	f, _ := m.lookup(n)
	return f.bytes
}

func (m message) integer(n number) int64 {
	f, _ := m.lookup(n)
	return int64(f.varint)
}

func (m message) text(n number) string { return string(m.child(n)) }

func (m message) flag(n number) bool { return m.integer(n) != 0 }

// with appends a field of bytes or a nested message, unless it is empty.
func (m message) with(n number, value []byte) message {
	if len(value) == 0 {
		return m
	}
	return protowire.AppendBytes(protowire.AppendTag(m, n, protowire.BytesType), value)
}

func (m message) withText(n number, value string) message { return m.with(n, []byte(value)) }

func (m message) withInteger(n number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m, n, protowire.VarintType), uint64(value))
}
