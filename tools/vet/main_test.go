package main

import (
	"fmt"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestAFaultIsFoundOnItsOwnSystem(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, lab.WriteFiles(dir, map[string]string{
		"go.mod":       "module m\n\ngo 1.26\n",
		"a.go":         "package m\n",
		"a_darwin.go":  "package m\n\nfunc f(n int) { n = n }\n",
		"a_windows.go": "package m\n\nvar _ = missing\n",
	}))
	for system, want := range map[string]string{
		"linux":   "<nil>",
		"darwin":  "a_darwin.go:3:17: self-assignment of n",
		"windows": "a_windows.go:3:9: undefined: missing",
		"nowhere": "nowhere",
	} {
		if got := fmt.Sprint(check(dir, system)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", system, got, want)
		}
	}
}
