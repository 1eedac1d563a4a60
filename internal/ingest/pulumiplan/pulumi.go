// Package pulumiplan reads what Pulumi says that an update would do, and lays it over the program.
//
// Pulumi's programs are arbitrary code and its providers decide its diffs, so nothing here evaluates
// or runs anything. It reads the output of `preview --json`, the event log and a saved plan. An
// operation that it does not know is shown as a doubt, never left out.
package pulumiplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"planls/internal/eval/bounded"
	"planls/internal/model/source"
)

// A Preview is any of the three documents, decoded but not yet interpreted. It is immutable.
type Preview struct {
	steps       []step
	diagnostics []diagnostic
	// summary is Pulumi's own count of each operation. A saved plan has none.
	summary map[string]int
	// outputs is the root stack before and after, which only the event log has.
	outputs *step
	// failed says that the preview did not run to a successful end.
	failed      bool
	actionsOnly bool
}

// A step is one operation on one resource.
type step struct {
	Op             string                  `json:"op"`
	URN            urn                     `json:"urn"`
	Old            *object                 `json:"oldState"`
	New            *object                 `json:"newState"`
	DiffReasons    []string                `json:"diffReasons"`
	ReplaceReasons []string                `json:"replaceReasons"`
	DetailedDiff   map[string]propertyDiff `json:"detailedDiff"`
}

type propertyDiff struct {
	Kind string `json:"kind"`
	// DiffKind is the event log's name for Kind.
	DiffKind  string `json:"diffKind"`
	InputDiff bool   `json:"inputDiff"`
}

// An object is a resource's state on one side of a step.
type object struct {
	URN                urn            `json:"urn"`
	ID                 string         `json:"id"`
	ImportID           string         `json:"importID"`
	Custom             bool           `json:"custom"`
	Parent             urn            `json:"parent"`
	Provider           urn            `json:"provider"` // with its id, after the name
	Inputs             map[string]any `json:"inputs"`
	Outputs            map[string]any `json:"outputs"`
	SecretOutputs      []string       `json:"additionalSecretOutputs"`
	Delete             bool           `json:"delete"`
	External           bool           `json:"external"`
	PendingReplacement bool           `json:"pendingReplacement"`
	RetainOnDelete     bool           `json:"retainOnDelete"`
	Taint              bool           `json:"taint"`
	SourcePosition     string         `json:"sourcePosition"`
	StackTrace         []struct {
		SourcePosition string `json:"sourcePosition"`
	} `json:"stackTrace"`
}

type diagnostic struct {
	URN      urn    `json:"urn"`
	Message  string `json:"message"`
	Severity string `json:"severity"`
}

type format int

const (
	foreign format = iota
	digestFormat
	eventFormat
	planFormat
	exportFormat
)

// formats gives the top-level keys by which each document is known. Terraform's have none of them.
var formats = map[string]format{
	"steps": digestFormat, "changeSummary": digestFormat, "diagnostics": digestFormat, "duration": digestFormat,
	"sequence": eventFormat, "preludeEvent": eventFormat,
	"resourcePlans": planFormat, "manifest": planFormat,
	"deployment": exportFormat,
}

// formatOf looks only at the first few keys, so it is quick and also knows a document that is cut short.
func formatOf(data []byte) format {
	const keys = 3
	decoder := json.NewDecoder(bytes.NewReader(data))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return foreign
	}
	for range keys {
		token, _ := decoder.Token()
		key, _ := token.(string)
		if formats[key] != foreign || key == "" || key == "format_version" || decoder.Decode(new(json.RawMessage)) != nil {
			return formats[key]
		}
	}
	return foreign
}

// Detect reports whether Pulumi wrote a document.
func Detect(data []byte) bool { return formatOf(source.UTF8(data)) != foreign }

// Parse decodes a document, in UTF-8 or UTF-16. Its errors quote no value.
func Parse(data []byte) (*Preview, error) {
	data = source.UTF8(data)
	if err := bounded.CheckJSON(data); err != nil {
		return nil, fmt.Errorf("it is %w", err)
	}
	p := &Preview{}
	var err error
	switch formatOf(data) {
	case digestFormat:
		err = p.readDigest(data)
	case eventFormat:
		err = p.readEvents(data)
	case planFormat:
		err = p.readPlan(data)
	case exportFormat:
		err = errors.New("it is the export of a Pulumi stack, not a preview; give the output of `pulumi preview --json`")
	default:
		err = errors.New("it is not the output of `pulumi preview --json`, an event log or a saved Pulumi plan")
	}
	if err != nil {
		return nil, err
	}
	for i, s := range p.steps {
		if !s.URN.valid() {
			return nil, fmt.Errorf("step %d has no valid URN", i+1)
		}
	}
	return p, nil
}

// Exited returns the preview of a run whose exit status is known, which is a surer sign of failure
// than any in the document. Complaint is what the CLI wrote to standard error.
func (p *Preview) Exited(success bool, complaint string) *Preview {
	known := *p
	known.failed = !success
	if !success && complaint != "" && !p.hasError() {
		known.diagnostics = append([]diagnostic{{Message: complaint, Severity: severityStderr}}, p.diagnostics...)
	}
	return &known
}

// Names returns the project and the stack, which are empty if the preview has no step.
func (p *Preview) Names() (project, stack string) {
	if len(p.steps) == 0 {
		return "", ""
	}
	parts := p.steps[0].URN.split()
	return parts.project, parts.stack
}
