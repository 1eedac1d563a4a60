package diff

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"planls/internal/model/secret"
)

// A payload is what a string turns out to hold.
type payload struct {
	encoding Encoding
	content  *value // missing if the string is only itself
	// comments are those of a YAML document, which content leaves out.
	comments string
}

const (
	// notEncoded is the encoding of a payload that was not found.
	notEncoded Encoding = -1
	// maxDecoded bounds the work that one string can cause.
	maxDecoded = 4
	// minBase64 is the length below which text is too often valid base64 by chance.
	minBase64 = 16
)

func (p payload) found() bool { return p.encoding != notEncoded }

func (p payload) isPacked() bool { return p.encoding == Base64 || p.encoding == Base64Gzip }

func (c clearer) decode(v *value) payload {
	if v.shape == text && c.decoded < maxDecoded {
		s := v.leaf.AsString()
		if start := strings.TrimSpace(s); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") {
			if doc := parseJSON(s); doc != nil {
				return payload{encoding: JSON, content: doc}
			}
		}
		if p, ok := parseBase64(s); ok {
			return p
		}
		if p, ok := parseYAML(s); ok {
			return p
		}
	}
	return payload{encoding: notEncoded, content: missing}
}

// parseBase64 accepts only what decodes to readable text.
func parseBase64(s string) (payload, bool) {
	if len(s) < minBase64 {
		return payload{}, false
	}
	data, err := base64.StdEncoding.Strict().DecodeString(s)
	if err != nil {
		return payload{}, false
	}
	encoding := Base64
	if plain, zipped := secret.Unzip(data); zipped {
		encoding, data = Base64Gzip, plain
	}
	if !utf8.Valid(data) || bytes.ContainsFunc(data, func(r rune) bool { return !unicode.IsGraphic(r) && !unicode.IsSpace(r) }) {
		return payload{}, false
	}
	return payload{encoding: encoding, content: textValue(string(data))}, true
}

// parseYAML accepts one mapping or sequence that a value can hold without loss. Anything else, such
// as an alias or the number 1.10, is better compared as the lines that were written.
func parseYAML(s string) (payload, bool) {
	if !strings.Contains(s, "\n") || !strings.Contains(s, ":") || strings.HasPrefix(s, "#!") {
		return payload{}, false
	}
	var root, next yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(s))
	if decoder.Decode(&root) != nil || !errors.Is(decoder.Decode(&next), io.EOF) {
		return payload{}, false
	}
	var reader yamlReader
	content := fromDocument(reader.read(&root))
	return payload{YAML, content, reader.comments.String()}, !reader.lossy && content.isContainer()
}

type yamlReader struct {
	comments strings.Builder
	lossy    bool
}

// read returns a node as encoding/json would return the same data.
func (r *yamlReader) read(node *yaml.Node) any {
	r.comments.WriteString(withoutSpace(node.HeadComment + node.LineComment + node.FootComment))
	r.lossy = r.lossy || node.Anchor != "" || node.Style&yaml.TaggedStyle != 0
	switch node.Kind {
	case yaml.DocumentNode:
		return r.read(node.Content[0])
	case yaml.SequenceNode:
		all := make([]any, len(node.Content))
		for i, element := range node.Content {
			all[i] = r.read(element)
		}
		return all
	case yaml.MappingNode:
		all := map[string]any{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			key, isText := r.read(node.Content[i]).(string)
			_, repeated := all[key]
			r.lossy = r.lossy || !isText || repeated
			all[key] = r.read(node.Content[i+1])
		}
		return all
	case yaml.ScalarNode:
		return r.scalar(node)
	default:
		r.lossy = true
		return nil
	}
}

func (r *yamlReader) scalar(node *yaml.Node) any {
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		n := fromDocument(json.Number(node.Value))
		r.lossy = r.lossy || n.shape != number || n.leaf.AsBigFloat().Text('f', -1) != node.Value
		return json.Number(node.Value)
	default:
		return node.Value
	}
}
