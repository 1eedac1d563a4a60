package repositories

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
)

// A Plan is the part of a JSON plan that the real CLI and planls both write.
type Plan struct {
	Resources []ResourceChange  `json:"resource_changes"`
	Outputs   map[string]Change `json:"output_changes"`
}

// A ResourceChange is what happens to one instance.
type ResourceChange struct {
	Address         string
	PreviousAddress string `json:"previous_address"`
	Change          Change
}

// A Change is an action with its values, which are as encoding/json gives them.
type Change struct {
	Actions        []string
	Before, After  any
	AfterUnknown   any `json:"after_unknown"`
	AfterSensitive any `json:"after_sensitive"`
	Importing      any
}

// ParsePlan reads the output of `show -json`, or of `planls plan -json`.
func ParsePlan(document []byte) (*Plan, error) {
	p := &Plan{}
	return p, json.Unmarshal(document, p)
}

// Changes returns those of instances and outputs, by address.
func (p *Plan) Changes() map[string]Change {
	all := map[string]Change{}
	for _, r := range p.Resources {
		all[r.Address] = r.Change
	}
	for name, c := range p.Outputs {
		all["output."+name] = c
	}
	return all
}

// Totals are the numbers that end a printed plan, in which a replacement is both added and destroyed.
type Totals struct{ Add, Change, Destroy, Forget, Import int }

// Count adds a plan's changes.
func (t *Totals) Count(p *Plan) {
	for _, r := range p.Resources {
		for action, n := range map[string]*int{"create": &t.Add, "update": &t.Change, "delete": &t.Destroy, "forget": &t.Forget} {
			if slices.Contains(r.Change.Actions, action) {
				*n++
			}
		}
		if r.Change.Importing != nil {
			t.Import++
		}
	}
}

var promise = regexp.MustCompile(`(\d+) to (add|change|destroy|forget|import)`)

// TotalsIn returns the numbers in the title of a fix, or in the last line of a printed plan.
func TotalsIn(title string) (t Totals) {
	fields := map[string]*int{"add": &t.Add, "change": &t.Change, "destroy": &t.Destroy, "forget": &t.Forget, "import": &t.Import}
	for _, match := range promise.FindAllStringSubmatch(title, -1) {
		*fields[match[2]], _ = strconv.Atoi(match[1]) // it is all digits
	}
	return t
}
