package source

import (
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 returns a JSON document without its byte order mark, and converted if the mark says UTF-16,
// which is what a redirection in Windows PowerShell writes. Configuration files do not go through it:
// their offsets are those of the editor's buffer.
func UTF8(data []byte) []byte {
	// These decoders replace what is invalid, and so do not fail.
	converted, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return converted
}
