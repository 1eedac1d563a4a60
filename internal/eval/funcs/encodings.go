package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func base64Encode(args []string) (string, error) {
	return base64.StdEncoding.EncodeToString([]byte(args[0])), nil
}

func fromBase64(text string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("failed to decode base64 data: %w", err)
	}
	return data, nil
}

func base64Decode(args []string) (string, error) {
	data, err := fromBase64(args[0])
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the decoded bytes are not valid UTF-8")
	}
	return string(data), err
}

// base64Gzip flushes before it closes, which adds an empty block, because the CLIs' output has one.
func base64Gzip(args []string) (string, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, args[0])
	err = errors.Join(err, w.Flush(), w.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func base64Gunzip(args []string) (string, error) {
	packed, err := fromBase64(args[0])
	if err != nil {
		return "", err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", fmt.Errorf("failed to decompress: %w", err)
	}
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(r, maxText+1))
	if err != nil {
		return "", fmt.Errorf("failed to decompress: %w", err)
	}
	return text.String(), limitText(float64(n))
}

// SameGzip reports whether a and b are both base64-encoded gzip streams, with equal content. What
// base64gzip gives for one text depends on the Go release that a CLI was built with.
func SameGzip(a, b string) bool {
	const magic = "H4sI" // the first three bytes of every gzip stream
	if !strings.HasPrefix(a, magic) || !strings.HasPrefix(b, magic) {
		return false
	}
	first, firstErr := base64Gunzip([]string{a})
	second, secondErr := base64Gunzip([]string{b})
	return firstErr == nil && secondErr == nil && first == second
}

func urlEncode(args []string) (string, error) { return url.QueryEscape(args[0]), nil }

func urlDecode(args []string) (string, error) { return url.QueryUnescape(args[0]) }

// characterSet finds the encoding that a function's second argument names.
func characterSet(name string) (encoding.Encoding, error) {
	set, err := ianaindex.IANA.Encoding(name)
	if err != nil || set == nil {
		return nil, function.NewArgErrorf(1, "%q is not the IANA name of a supported encoding", name)
	}
	return set, nil
}

func textEncodeBase64(args []string) (string, error) {
	set, err := characterSet(args[1])
	if err != nil {
		return "", err
	}
	data, err := set.NewEncoder().Bytes([]byte(args[0]))
	if err != nil {
		return "", function.NewArgErrorf(0, "the string has characters that %s cannot represent", args[1])
	}
	return base64.StdEncoding.EncodeToString(data), nil
}

func textDecodeBase64(args []string) (string, error) {
	set, err := characterSet(args[1])
	if err != nil {
		return "", err
	}
	data, err := fromBase64(args[0])
	if err != nil {
		return "", function.NewArgError(0, err)
	}
	text, err := set.NewDecoder().Bytes(data)
	if err != nil || bytes.Contains(text, []byte(string(utf8.RuneError))) {
		return "", function.NewArgErrorf(0, "the data has symbols that %s does not define", args[1])
	}
	return string(text), nil
}
