package offline

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/schema"
)

var google = &Profile{
	Mode:  Profiled,
	files: namedFiles,
	keep: []string{
		"project", "region", "zone", "default_labels", "add_terraform_attribution_label", "terraform_attribution_label_addition_strategy",
		"deletion_policy",
	},
	placeholders: func(string, *schema.Block) map[string]cty.Value {
		return map[string]cty.Value{"access_token": cty.StringVal(placeholder)}
	},
	ambient: []setting{
		{
			name: "project", fallback: "unknown-project",
			env:    []string{"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"},
			stored: ofManaged(func(a storedAttributes) string { return a.Project }),
		},
		{
			name: "region", fallback: "us-central1", incidental: true,
			env:        []string{"GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"},
			configured: regionOfZone,
			stored:     ofManaged(func(a storedAttributes) string { return a.Region }),
		},
		{
			name: "zone", fallback: "us-central1-a", incidental: true,
			env:    []string{"GOOGLE_ZONE", "GCLOUD_ZONE", "CLOUDSDK_COMPUTE_ZONE"},
			stored: ofManaged(func(a storedAttributes) string { return a.Zone }),
		},
	},
	sources: pure(data("google_iam_policy")),
}

func ofManaged(pick func(storedAttributes) string) func(*state.Object, storedAttributes) string {
	return func(o *state.Object, attributes storedAttributes) string {
		if o.Addr.Resource.Mode != addr.Managed {
			return ""
		}
		return pick(attributes)
	}
}

// regionOfZone does what the provider does when it is given only a zone.
func regionOfZone(config cty.Value) string {
	zone := text(config, "zone")
	return zone[:max(0, strings.LastIndex(zone, "-"))]
}
