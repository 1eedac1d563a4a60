package render

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"planls/internal/model/plan"
	"planls/internal/model/planjson"
)

type jsonUnit struct {
	ID          string          `json:"id"`
	Dir         string          `json:"dir"`
	Environment string          `json:"environment"`
	Kind        string          `json:"kind"`
	Reads       []string        `json:"reads"`
	Plan        json.RawMessage `json:"plan,omitempty"`
	NotPlanned  string          `json:"not_planned,omitempty"`
	Remedy      string          `json:"remedy,omitempty"`
	// Diagnostics are those of a unit that has no plan to hold them.
	Diagnostics []planjson.Diagnostic `json:"diagnostics,omitempty"`
}

// UnitsJSON writes each unit with its whole plan, as JSON writes that, or with the reason that it has none.
// Top is the folder that each unit's Dir is from.
func UnitsJSON(w io.Writer, top string, units []*plan.Unit) error {
	list := jsonUnits(units)
	for i, u := range units {
		if u.NotPlanned != "" || u.Plan == nil {
			list[i].NotPlanned = cmp.Or(u.NotPlanned, "there is no result yet")
			list[i].Remedy, list[i].Diagnostics = u.Remedy, Diagnostics(filepath.Join(top, u.Dir), u.Problems)
			continue
		}
		var doc bytes.Buffer
		if err := JSON(&doc, u.WithProblems()); err != nil {
			return fmt.Errorf("%s: %w", u.ID, err)
		}
		list[i].Plan = doc.Bytes()
	}
	return writeUnits(w, list)
}

// UnitList writes what the units are and which they read, without their plans.
func UnitList(w io.Writer, units []*plan.Unit, asJSON bool) error {
	if asJSON {
		return writeUnits(w, jsonUnits(units))
	}
	if len(units) == 0 {
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	cell := func(text string) string { return strings.ReplaceAll(Printable(text), "\t", `\t`) }
	fmt.Fprintln(table, "UNIT\tKIND\tREADS")
	for _, u := range units {
		fmt.Fprintf(table, "%s\t%s\t%s\n", cell(u.ID), cell(u.Kind), cell(strings.Join(u.Reads, ", ")))
	}
	_ = table.Flush() // a builder takes every write
	var out strings.Builder
	for line := range strings.Lines(text.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func jsonUnits(units []*plan.Unit) []jsonUnit {
	list := make([]jsonUnit, len(units))
	for i, u := range units {
		list[i] = jsonUnit{ID: u.ID, Dir: u.Dir, Environment: u.Environment, Kind: u.Kind, Reads: append([]string{}, u.Reads...)}
	}
	return list
}

func writeUnits(w io.Writer, list []jsonUnit) error {
	if err := json.NewEncoder(w).Encode(map[string][]jsonUnit{"units": list}); err != nil {
		return fmt.Errorf("writing the units as JSON: %w", err)
	}
	return nil
}
