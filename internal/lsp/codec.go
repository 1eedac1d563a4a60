package lsp

import (
	"encoding/json"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// codec encodes what the server sends with the protocol library's own rules.
type codec struct{}

func (codec) Marshal(v any) ([]byte, error)      { return protocol.Marshal(v) }
func (codec) Unmarshal(data []byte, v any) error { return protocol.Unmarshal(data, v) }

// decode reads parameters into a struct that names only the fields in use. The library's types
// would respell URIs, and take a change with a malformed range for the whole document.
func decode(params []byte, into any) error {
	if err := json.Unmarshal(params, into); err != nil {
		return invalidParams("invalid parameters: %v", err)
	}
	return nil
}

func invalidParams(format string, args ...any) error {
	return jsonrpc2.Errorf(jsonrpc2.InvalidParams, format, args...)
}

// A documentID is a TextDocumentIdentifier, with or without a version.
type documentID struct {
	URI     string
	Version int32
}

// A givenPosition is a position whose missing fields can be told from zero.
type givenPosition struct{ Line, Character *uint32 }

func (p givenPosition) check() (protocol.Position, error) {
	if p.Line == nil || p.Character == nil {
		return protocol.Position{}, invalidParams("a position needs a line and a character")
	}
	return protocol.Position{Line: *p.Line, Character: *p.Character}, nil
}

type givenRange struct{ Start, End givenPosition }

// offsets returns the bytes of a text that the range covers.
func (r givenRange) offsets(m *mapper) (start, end int, err error) {
	from, err := r.Start.check()
	if err != nil {
		return 0, 0, err
	}
	to, err := r.End.check()
	if err != nil {
		return 0, 0, err
	}
	if start, end = m.offset(from), m.offset(to); start > end {
		return 0, 0, invalidParams("a range ends before it starts")
	}
	return start, end, nil
}

// jsonValue encodes a value of the server's own types, none of which can fail to encode.
func jsonValue(v any) protocol.LSPAny {
	data, _ := json.Marshal(v)
	return data
}
