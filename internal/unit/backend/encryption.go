package backend

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// reference finds var.x and local.x in either syntax. A match inside a string or a comment only
// copies a declaration that is not needed.
var reference = regexp.MustCompile(`\b(?:var|local)\.[\pL_][\pL\pN_-]*`)

// A fragment is one declaration, as the whole text of a file in its own syntax.
type fragment struct {
	name string // "var.x", "local.x" or "encryption"
	from moduleFile
	text string
}

// extractEncryption returns a module that holds only the encryption settings and what they refer
// to, so that OpenTofu can decrypt state while the rest of the root is broken or not installed.
// The files that it names are still taken from dir.
func extractEncryption(module []moduleFile, dir string) map[string]string {
	var all []fragment
	for _, file := range module {
		if file.isJSON() {
			all = append(all, jsonFragments(file)...)
		} else {
			all = append(all, nativeFragments(file)...)
		}
	}
	extracted := map[string]string{}
	for wanted, at := []string{"encryption"}, 0; at < len(wanted); at++ {
		for _, f := range all {
			if f.name != wanted[at] {
				continue
			}
			// The original name is kept as the suffix, since it says which files are overrides.
			extracted[f.name+"+_"+f.from.name] += anchoredFragment(f, dir)
			for _, name := range reference.FindAllString(f.text, -1) {
				if !slices.Contains(wanted, name) {
					wanted = append(wanted, name)
				}
			}
		}
	}
	return extracted
}

func nativeFragments(file moduleFile) (found []fragment) {
	body, _ := file.parse()
	text := func(node hclsyntax.Node) string {
		r := node.Range()
		return file.text[r.Start.Byte:max(r.Start.Byte, r.End.Byte)] + "\n"
	}
	for _, block := range body.(*hclsyntax.Body).Blocks {
		switch {
		case block.Type == "variable" && len(block.Labels) == 1:
			found = append(found, fragment{"var." + block.Labels[0], file, text(block)})
		case block.Type == "locals":
			for name, attribute := range block.Body.Attributes {
				found = append(found, fragment{"local." + name, file, "locals {\n" + text(attribute) + "}\n"})
			}
		case block.Type == "terraform":
			for _, nested := range block.Body.Blocks {
				if nested.Type == "encryption" {
					found = append(found, fragment{"encryption", file, "terraform {\n" + text(nested) + "}\n"})
				}
			}
		}
	}
	return found
}

func jsonFragments(file moduleFile) (found []fragment) {
	top := jsonMembers([]byte(file.text))
	for block, prefix := range map[string]string{"variable": "var.", "locals": "local.", "terraform": ""} {
		for name, content := range jsonMembers(top[block]) {
			text, _ := json.Marshal(map[string]any{block: map[string]any{name: content}}) // it was decoded just now
			found = append(found, fragment{prefix + name, file, string(text)})
		}
	}
	return found
}

// jsonMembers returns the members of an object, or of all objects in an array.
func jsonMembers(data []byte) map[string]json.RawMessage {
	var objects []map[string]json.RawMessage
	if json.Unmarshal(data, &objects) != nil {
		objects = make([]map[string]json.RawMessage, 1)
		_ = json.Unmarshal(data, &objects[0]) // loading the configuration reports bad JSON
	}
	members := map[string]json.RawMessage{}
	for _, object := range objects {
		maps.Copy(members, object)
	}
	return members
}

// IsEncrypted reports whether text is a state that OpenTofu encrypted.
func IsEncrypted(text string) bool {
	var envelope struct {
		Version string `json:"encryption_version"`
	}
	return strings.Contains(text, `"encrypted_data"`) && json.Unmarshal([]byte(text), &envelope) == nil && envelope.Version != ""
}
