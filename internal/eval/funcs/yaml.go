package funcs

import (
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"planls/internal/model/dialect"
)

// yamlDecode is the pinned Terraform's decoder, which merges only one mapping for each << key.
// For a release that merges a list of them, the list is first written as a key for each.
func yamlDecode(d dialect.Dialect) function.Function {
	if !d.Has(dialect.YAMLMergeLists) {
		return ctyyaml.YAMLDecodeFunc
	}
	return function.New(&function.Spec{
		Params: ctyyaml.YAMLDecodeFunc.Params(),
		Type:   anyResult,
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			var document yaml.Node
			text := args[0].AsString()
			if !strings.Contains(text, "<<") || yaml.Unmarshal([]byte(text), &document) != nil || !splitMerges(&document) {
				return ctyyaml.YAMLDecodeFunc.Call(args)
			}
			rewritten, err := yaml.Marshal(&document)
			if err != nil {
				return cty.NilVal, err
			}
			return ctyyaml.YAMLDecodeFunc.Call([]cty.Value{cty.StringVal(string(rewritten))})
		},
	})
}

// splitMerges reports whether it has found a list to merge, in a node or below it.
func splitMerges(node *yaml.Node) (found bool) {
	for _, child := range node.Content {
		found = splitMerges(child) || found
	}
	if node.Kind != yaml.MappingNode {
		return found
	}
	var pairs []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, values := node.Content[i], node.Content[i+1:i+2]
		if key.Tag == "!!merge" {
			key.Tag = "" // or it would be written out
			if values[0].Kind == yaml.SequenceNode {
				values, found = values[0].Content, true
			}
		}
		for _, value := range values {
			pairs = append(pairs, key, value)
		}
	}
	node.Content = pairs
	return found
}
