package pulumiplan

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"planls/internal/ingest/untyped"
)

// readDigest reads the output of `preview --json`, which is well formed even if the preview failed.
func (p *Preview) readDigest(data []byte) error {
	var doc struct {
		Steps       []step         `json:"steps"`
		Diagnostics []diagnostic   `json:"diagnostics"`
		Summary     map[string]int `json:"changeSummary"`
	}
	if err := untyped.Unmarshal(data, &doc); err != nil {
		return fmt.Errorf("it is not a whole Pulumi preview: %w", err)
	}
	p.steps, p.diagnostics, p.summary = doc.Steps, doc.Diagnostics, doc.Summary
	p.failed = p.summary == nil || p.hasError() || p.printedError()
	return nil
}

type event struct {
	Begun      *stepEvent  `json:"resourcePreEvent"`
	Done       *stepEvent  `json:"resOutputsEvent"`
	Failed     *stepEvent  `json:"resOpFailedEvent"`
	Diagnostic *diagnostic `json:"diagnosticEvent"`
	Error      *struct {
		Error string `json:"error"`
	} `json:"errorEvent"`
	Policy *struct {
		URN         urn    `json:"resourceUrn"`
		Name        string `json:"policyName"`
		Message     string `json:"message"`
		Enforcement string `json:"enforcementLevel"`
	} `json:"policyEvent"`
	Summary *struct {
		Changes map[string]int `json:"resourceChanges"`
		Result  string         `json:"result"`
	} `json:"summaryEvent"`
}

type stepEvent struct {
	Metadata struct {
		Op           string                  `json:"op"`
		URN          urn                     `json:"urn"`
		Old          *object                 `json:"old"`
		New          *object                 `json:"new"`
		Diffs        []string                `json:"diffs"`
		Keys         []string                `json:"keys"`
		DetailedDiff map[string]propertyDiff `json:"detailedDiff"`
	} `json:"metadata"`
}

func (e *stepEvent) step() step {
	m := e.Metadata
	return step{m.Op, m.URN, m.Old, m.New, m.Diffs, m.Keys, m.DetailedDiff}
}

// readEvents reads an event log. One that stops before its summary is of a preview that failed.
func (p *Preview) readEvents(data []byte) error {
	number := 0
	for line := range bytes.Lines(data) {
		var e event
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if err := untyped.Unmarshal(line, &e); err == nil {
			p.take(e)
		} else if bytes.HasSuffix(line, []byte("\n")) { // the last line may have been cut off
			return fmt.Errorf("line %d of the event log is no event", number)
		}
	}
	p.failed = p.failed || p.summary == nil || p.hasError() || p.printedError()
	return nil
}

func (p *Preview) take(e event) {
	switch {
	case e.Begun != nil:
		p.steps = append(p.steps, e.Begun.step())
	case e.Done != nil && e.Done.Metadata.URN.isStack():
		p.outputs = new(e.Done.step()) // the last has what the program exported
	case e.Failed != nil:
		p.failed = true
	case e.Diagnostic != nil:
		p.diagnostics = append(p.diagnostics, *e.Diagnostic)
	case e.Error != nil:
		p.diagnostics = append(p.diagnostics, diagnostic{Message: e.Error.Error, Severity: severityError})
	case e.Policy != nil:
		d := diagnostic{e.Policy.URN, "Policy " + e.Policy.Name + ": " + e.Policy.Message, severityWarning}
		if e.Policy.Enforcement == "mandatory" {
			d.Severity = severityError
		}
		p.diagnostics = append(p.diagnostics, d)
	case e.Summary != nil:
		p.summary = map[string]int{}
		maps.Copy(p.summary, e.Summary.Changes)
		p.failed = p.failed || e.Summary.Result != "" && e.Summary.Result != "succeeded"
	}
}

// readPlan reads what --save-plan writes. Without old values, its new ones would only mislead.
func (p *Preview) readPlan(data []byte) error {
	var doc struct {
		Resources map[urn]struct {
			Steps []string       `json:"steps"`
			State map[string]any `json:"state"`
			Goal  *struct {
				Parent urn  `json:"parent"`
				Custom bool `json:"custom"`
			} `json:"goal"`
		} `json:"resourcePlans"`
	}
	if err := untyped.Unmarshal(data, &doc); err != nil {
		return fmt.Errorf("it is not a whole Pulumi plan: %w", err)
	}
	if doc.Resources == nil {
		return errors.New("it is JSON, but has no resourcePlans as a Pulumi plan does")
	}
	// A resource that is renamed and replaced has the last of its steps under its old URN. Those steps
	// are no changes of their own, unless there are more of them than replacements that lack one.
	onlyRemoves := func(ops []string) bool { return len(ops) == 1 && removesReplaced(ops[0]) }
	unmatched := 0
	for _, planned := range doc.Resources {
		if onlyRemoves(planned.Steps) {
			unmatched++
		} else if slices.Contains(planned.Steps, opReplace) && !slices.ContainsFunc(planned.Steps, removesReplaced) {
			unmatched--
		}
	}
	for _, name := range slices.Sorted(maps.Keys(doc.Resources)) {
		planned := doc.Resources[name]
		if unmatched <= 0 && onlyRemoves(planned.Steps) {
			continue
		}
		for _, op := range planned.Steps {
			s := step{Op: op, URN: name}
			if planned.Goal != nil {
				s.New = &object{Parent: planned.Goal.Parent, Custom: planned.Goal.Custom, Outputs: planned.State} // to tell what is secret
			}
			p.steps = append(p.steps, s)
		}
	}
	p.actionsOnly = true
	return nil
}
