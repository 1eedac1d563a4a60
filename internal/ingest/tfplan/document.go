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
	"planls/internal/model/planjson"
	"planls/internal/model/source"
)

// A Document is the output of `terraform show -json` for a plan, decoded but not yet interpreted.
type Document struct{ raw planjson.Plan }

// anyDocument is a plan, with the fields that show some other document to have been given.
type anyDocument struct {
	planjson.Plan
	Lineage     string          `json:"lineage"`
	StateValues json.RawMessage `json:"values"`
	Level       string          `json:"@level"`
}

// IsBinary reports whether data is a plan as `plan -out` writes it, which only the CLI can read.
func IsBinary(data []byte) bool {
	const zipMagic, tofuEncrypted = "PK\x03\x04", `"encryption_version"`
	return bytes.HasPrefix(data, []byte(zipMagic)) ||
		bytes.Contains(data, []byte(tofuEncrypted)) && !bytes.Contains(data, []byte(`"format_version"`))
}

// Parse decodes a JSON plan, in UTF-8 or UTF-16.
func Parse(data []byte) (*Document, error) {
	var raw anyDocument
	data = source.UTF8(data)
	if err := bounded.CheckJSON(data); err != nil {
		return nil, fmt.Errorf("it is %w", err)
	}
	err := untyped.Unmarshal(data, &raw)
	major, _, _ := strings.Cut(raw.FormatVersion, ".")
	switch {
	case raw.Level != "":
		return nil, errors.New("it is the log of `plan -json`, which holds no values; " +
			"save the plan with `plan -out=FILE` and give that file")
	case raw.Lineage != "" || raw.StateValues != nil:
		return nil, errors.New("it is a state, not a plan; `planls diff` compares two states")
	case err != nil:
		return nil, fmt.Errorf("it is neither a saved plan nor the output of `show -json`: %w", err)
	case raw.FormatVersion == "" || raw.PlannedValues == nil && raw.ResourceChanges == nil && raw.OutputChanges == nil && !raw.Errored:
		return nil, errors.New("it is JSON, but not a plan as `show -json` prints it")
	case major != "0" && major != "1":
		return nil, fmt.Errorf("its format, %q, is newer than planls knows", raw.FormatVersion)
	}
	return &Document{raw.Plan}, nil
}

// Dialect guesses which CLI made the plan, which the document does not say.
func (d *Document) Dialect() dialect.Dialect {
	for _, candidate := range []dialect.Dialect{dialect.OpenTofu, dialect.Terraform} {
		usesRegistry := func(c planjson.ResourceChange) bool {
			return strings.HasPrefix(c.ProviderName, candidate.Registry()+"/")
		}
		if slices.ContainsFunc(d.raw.ResourceChanges, usesRegistry) {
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
