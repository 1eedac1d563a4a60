package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"planls/internal/testing/lab"
)

// The fields of a change that are compared, in the order in which they are recorded.
var (
	changeFields = []string{"actions", "before", "after", "after_unknown", "before_sensitive", "after_sensitive",
		"replace_paths", "importing", "previous_address", "action_reason"}
	actionFields = []string{"actions", "action_reason", "previous_address", "replace_paths"}
)

// changes is the comparable part of a JSON plan: fields by address.
type changes map[string]map[string]any

// A problem is an error that the CLI reported.
type problem struct {
	At      string `json:"at"` // file:line, or empty
	Summary string `json:"summary"`
}

func decode(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// changesOf reads the output of `show -json`.
func changesOf(planJSON string) (changes, error) {
	var plan struct {
		Resources []map[string]any          `json:"resource_changes"`
		Outputs   map[string]map[string]any `json:"output_changes"`
	}
	if err := decode(planJSON, &plan); err != nil {
		return nil, fmt.Errorf("the JSON plan: %w", err)
	}
	found := changes{}
	for _, item := range plan.Resources {
		address := fmt.Sprint(item["address"])
		if key, ok := item["deposed"]; ok {
			address += fmt.Sprintf(" (deposed %s)", key)
		}
		if _, repeated := found[address]; repeated {
			return nil, fmt.Errorf("the JSON plan has two changes for %s", address)
		}
		change, _ := item["change"].(map[string]any)
		maps.Copy(item, change)
		found[address] = item
	}
	for name, change := range plan.Outputs {
		found["output."+name] = change
	}
	return found.only(changeFields), nil
}

// only keeps the given fields, with replace paths sorted: their order means nothing.
func (c changes) only(fields []string) changes {
	kept := changes{}
	for address, change := range c {
		kept[address] = map[string]any{}
		for _, field := range fields {
			if value, ok := change[field]; ok {
				kept[address][field] = value
			}
		}
		if paths, ok := kept[address]["replace_paths"].([]any); ok {
			slices.SortFunc(paths, func(a, b any) int { return strings.Compare(lab.JSON(a), lab.JSON(b)) })
		}
	}
	return kept
}

// record gives one line to each address.
func (c changes) record() string {
	var rows []string
	for _, address := range slices.Sorted(maps.Keys(c)) {
		var fields []string
		for _, field := range changeFields {
			if value, ok := c[address][field]; ok {
				fields = append(fields, lab.JSON(field)+":"+lab.JSON(value))
			}
		}
		rows = append(rows, lab.JSON(address)+":{"+strings.Join(fields, ",")+"}")
	}
	return "{\n" + strings.Join(rows, ",\n") + "\n}\n"
}

// leaves gives one line to each value, in a form that is equal just when the changes are.
func (c changes) leaves() []string {
	var lines []string
	for _, address := range slices.Sorted(maps.Keys(c)) {
		for _, field := range changeFields {
			value, ok := c[address][field]
			switch {
			case ok && slices.Contains(actionFields, field):
				lines = append(lines, address+" "+field+" = "+lab.JSON(value))
			case ok:
				lines = appendLeaves(lines, address+" "+field, value)
			}
		}
	}
	return lines
}

func appendLeaves(lines []string, path string, value any) []string {
	count := len(lines)
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			lines = appendLeaves(lines, fmt.Sprintf("%s[%q]", path, key), value[key])
		}
	case []any:
		for i, element := range value {
			lines = appendLeaves(lines, fmt.Sprintf("%s[%d]", path, i), element)
		}
	case json.Number:
		return append(lines, path+" = "+canonical(value))
	}
	if len(lines) == count {
		lines = append(lines, path+" = "+lab.JSON(value))
	}
	return lines
}

// canonical keeps an integer exact and rounds any other number to a float64, which is all the
// precision that some recorded answers have.
func canonical(number json.Number) string {
	rounded, err := number.Float64()
	if err != nil || !strings.ContainsAny(string(number), ".eE") {
		return string(number)
	}
	if exact := big.NewFloat(rounded); exact.IsInt() {
		return exact.Text('f', 0)
	}
	return fmt.Sprint(rounded)
}

var (
	bodyStart = regexp.MustCompile(`^(  ?# \S|Plan: |Changes to Outputs:)`)
	bodyLine  = regexp.MustCompile(`^(\s|Plan: |Changes to Outputs:|[-+]/[-+] |})`)
)

// body is a printed plan from its first resource to its last output, without the prose around it.
func body(printed string) string {
	var lines []string
	for line := range strings.Lines(printed) {
		if lines == nil && !bodyStart.MatchString(line) {
			continue
		}
		if !bodyLine.MatchString(line) {
			break
		}
		lines = append(lines, strings.TrimRight(line, " \t\r\n"))
	}
	if lines == nil {
		return ""
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"
}

// problemsOf reads the errors from the events that `plan -json` prints.
func problemsOf(events string) []problem {
	var found []problem
	for line := range strings.Lines(events) {
		var event struct {
			Diagnostic struct {
				Severity, Summary string
				Range             *struct {
					Filename string
					Start    struct{ Line int }
				}
			}
		}
		if decode(line, &event) != nil || event.Diagnostic.Severity != "error" {
			continue
		}
		p := problem{Summary: event.Diagnostic.Summary}
		if where := event.Diagnostic.Range; where != nil {
			p.At = fmt.Sprintf("%s:%d", where.Filename, where.Start.Line)
		}
		found = append(found, p)
	}
	slices.SortFunc(found, func(a, b problem) int { return strings.Compare(lab.JSON(a), lab.JSON(b)) })
	return found
}

// reportedIn looks for the problem's place or, if it has none, the first word of its summary.
func (p problem) reportedIn(stderr string) bool {
	sign := p.At
	if sign == "" {
		word, _, _ := strings.Cut(p.Summary, " ")
		sign = strings.TrimRight(word, ":")
	}
	return regexp.MustCompile(`(?i)` + regexp.QuoteMeta(sign) + `(\D|$)`).MatchString(stderr)
}
