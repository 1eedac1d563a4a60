package secret

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"io"
	"strings"
)

const (
	// minRun is the length from which a run of base64 is looked into.
	minRun = 8
	// maxUnzipped bounds the work that one string can cause.
	maxUnzipped = 4 << 20
)

// ReplaceSealed replaces each run of base64 that hides a secret, gzipped or not, with what substitute
// makes of it. A script or a header often holds such a run among other text.
func (s *Set) ReplaceSealed(text string, substitute func(run string) string) string {
	if s.Empty() {
		return text
	}
	var out strings.Builder
	copied := 0
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		if end-start >= minRun && s.hiddenIn(text[start:end]) {
			padded := len(text) - len(strings.TrimLeft(text[end:], "="))
			out.WriteString(text[copied:start] + substitute(text[start:padded]))
			copied = padded
		}
		start = end
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func isBase64(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '+' || c == '/'
}

// hiddenIn tries each alignment, since a word or a path may run on into the encoded part.
func (s *Set) hiddenIn(run string) bool {
	const quantum = 4
	for skipped := range quantum {
		data, _ := base64.RawStdEncoding.DecodeString(run[skipped:]) // all before an odd end is decoded
		if plain, zipped := Unzip(data); zipped {
			data = plain
		}
		if s.spelledIn(string(data)) {
			return true
		}
	}
	return false
}

// Unzip returns what gzipped data holds, unless that is too large to be searched for secrets.
func Unzip(data []byte) (plain []byte, zipped bool) {
	if !bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		return nil, false // a reader is costly to make
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		plain, err = io.ReadAll(io.LimitReader(reader, maxUnzipped+1))
	}
	return plain, err == nil && len(plain) <= maxUnzipped
}
