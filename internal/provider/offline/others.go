package offline

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/schema"
)

// azuread crashes on its main types unless it is configured.
var azuread = &Profile{
	Mode:         Placeholder,
	files:        namedFiles,
	placeholders: func(listener string, _ *schema.Block) map[string]cty.Value { return managedIdentity(listener) },
	answer:       answerAzure,
}

// vault crashes on mounts and auth methods unless it knows the server's version, which decides
// whether a new path moves or replaces them. For real, it would also create a child token.
var vault = &Profile{
	Mode:  Placeholder,
	files: namedFiles,
	placeholders: func(listener string, _ *schema.Block) map[string]cty.Value {
		return map[string]cty.Value{
			"address":                cty.StringVal("http://" + listener),
			"token":                  cty.StringVal(placeholder),
			"max_retries":            cty.Zero,
			"skip_child_token":       cty.True,
			"skip_get_vault_version": cty.True,
			"vault_version_override": cty.StringVal("1.19.0"),
		}
	},
}

// kubernetes asks the cluster only about manifests and a few details, but crashes on those unless it is
// configured. What it is told to ignore affects only a refresh, so it is passed on to leave no doubt.
var kubernetes = &Profile{
	Mode:  Placeholder,
	files: namedFiles,
	keep:  []string{"ignore_annotations", "ignore_labels"},
	env:   clusterAtListener,
}
