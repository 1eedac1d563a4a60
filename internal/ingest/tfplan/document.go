package tfplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"planls/internal/eval/bounded"
	"planls/internal/ingest/untyped"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
)

// A Document is the output of `terraform show -json` for a plan, decoded but not yet interpreted.
type Document struct{ raw document }

type document struct {
	FormatVersion    string `json:"format_version"`
	TerraformVersion string `json:"terraform_version"`
	Variables        map[string]struct {
		Value any `json:"value"`
	} `json:"variables"`
	PlannedValues *values          `json:"planned_values"`
	Drift         []resourceChange `json:"resource_drift"`
	Changes       []resourceChange `json:"resource_changes"`
	Deferred      []struct {
		Reason string         `json:"reason"`
		Change resourceChange `json:"resource_change"`
	} `json:"deferred_changes"`
	Outputs    map[string]change `json:"output_changes"`
	PriorState struct {
		Values values `json:"values"`
	} `json:"prior_state"`
	Configuration struct {
		Root struct {
			Variables map[string]struct {
				Sensitive bool `json:"sensitive"`
			} `json:"variables"`
		} `json:"root_module"`
	} `json:"configuration"`
	Relevant []struct {
		Resource  string `json:"resource"`
		Attribute []any  `json:"attribute"`
	} `json:"relevant_attributes"`
	Invocations []invocation `json:"action_invocations"`
	Applyable   *bool        `json:"applyable"`
	Complete    *bool        `json:"complete"`
	Errored     bool         `json:"errored"`

	// These belong to other documents, and serve to say which one was given.
	Lineage     string          `json:"lineage"`
	StateValues json.RawMessage `json:"values"`
	Level       string          `json:"@level"`
	Planls      *struct {
		Certain bool       `json:"certain"`
		Gaps    []plan.Gap `json:"gaps"`
	} `json:"planls"`
}

type values struct {
	Root module `json:"root_module"`
}

type module struct {
	Resources []struct {
		Address       string `json:"address"`
		SchemaVersion int64  `json:"schema_version"`
		Values        any    `json:"values"`
		Sensitive     any    `json:"sensitive_values"`
	} `json:"resources"`
	Children []module `json:"child_modules"`
}

func (m *module) each(visit func(*module)) {
	visit(m)
	for i := range m.Children {
		m.Children[i].each(visit)
	}
}

type resourceChange struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address"`
	Provider        string `json:"provider_name"`
	Deposed         string `json:"deposed"`
	Change          change `json:"change"`
	Reason          string `json:"action_reason"`
}

type change struct {
	Actions         []string `json:"actions"`
	Before          any      `json:"before"`
	After           any      `json:"after"`
	AfterUnknown    any      `json:"after_unknown"`
	BeforeSensitive any      `json:"before_sensitive"`
	AfterSensitive  any      `json:"after_sensitive"`
	ReplacePaths    [][]any  `json:"replace_paths"`
	Generated       string   `json:"generated_config"`
	Importing       *struct {
		ID       string `json:"id"`
		Identity any    `json:"identity"`
	} `json:"importing"`
}

// IsBinary reports whether data is a plan as `plan -out` writes it, which only the CLI can read.
func IsBinary(data []byte) bool {
	const zipMagic, tofuEncrypted = "PK\x03\x04", `"encryption_version"`
	return bytes.HasPrefix(data, []byte(zipMagic)) ||
		bytes.Contains(data, []byte(tofuEncrypted)) && !bytes.Contains(data, []byte(`"format_version"`))
}

// Parse decodes a JSON plan, in UTF-8 or UTF-16.
func Parse(data []byte) (*Document, error) {
	var raw document
	data = untyped.UTF8(data)
	if err := bounded.CheckJSON(data); err != nil {
		return nil, fmt.Errorf("it is %w", err)
	}
	err := untyped.Unmarshal(data, &raw)
	major, _, _ := strings.Cut(raw.FormatVersion, ".")
	switch {
	case raw.Level != "":
		return nil, errors.New("it is the log of `plan -json`, which holds no values; save the plan with `plan -out=FILE` and give that file")
	case raw.Lineage != "" || raw.StateValues != nil:
		return nil, errors.New("it is a state, not a plan; `planls diff` compares two states")
	case err != nil:
		return nil, fmt.Errorf("it is neither a saved plan nor the output of `show -json`: %w", err)
	case raw.FormatVersion == "" || raw.PlannedValues == nil && raw.Changes == nil && raw.Outputs == nil && !raw.Errored:
		return nil, errors.New("it is JSON, but not a plan as `show -json` prints it")
	case major != "0" && major != "1":
		return nil, fmt.Errorf("its format, %q, is newer than planls knows", raw.FormatVersion)
	}
	return &Document{raw}, nil
}

// Dialect guesses which CLI made the plan, which the document does not say.
func (d *Document) Dialect() dialect.Dialect {
	for _, candidate := range []dialect.Dialect{dialect.OpenTofu, dialect.Terraform} {
		if slices.ContainsFunc(d.raw.Changes, func(c resourceChange) bool { return strings.HasPrefix(c.Provider, candidate.Registry()+"/") }) {
			return candidate
		}
	}
	// Terraform has written "applyable" since 1.8, and OpenTofu does not.
	made, err := version.NewVersion(d.raw.TerraformVersion)
	if err == nil && d.raw.Applyable == nil && made.GreaterThanOrEqual(version.Must(version.NewVersion("1.8"))) {
		return dialect.OpenTofu
	}
	return dialect.Terraform
}
