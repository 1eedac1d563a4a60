package rpcapi

import (
	"errors"
	"fmt"
	"strings"
)

// A Diagnostic is an error or a warning of the server.
type Diagnostic struct {
	Severity, Summary, Detail string
	Subject                   struct {
		File  string `json:"source_addr"`
		Start struct{ Line string }
	}
}

// IsError tells an error from a warning.
func (d Diagnostic) IsError() bool { return d.Severity == "ERROR" }

// At returns file:line, relative to the stack's folder, or "" for a diagnostic with no place there.
func (d Diagnostic) At() string {
	file, ok := strings.CutPrefix(d.Subject.File, packageAddress+"//")
	if !ok || file == inputsFile {
		return ""
	}
	return file + ":" + d.Subject.Start.Line
}

// Diagnostics are in the order of their arrival, which varies.
type Diagnostics []Diagnostic

func (ds *Diagnostics) add(d *Diagnostic) {
	if d != nil {
		*ds = append(*ds, *d)
	}
}

// Err joins the errors, and is nil if there are only warnings.
func (ds Diagnostics) Err() (err error) {
	for _, d := range ds {
		if d.IsError() {
			err = errors.Join(err, fmt.Errorf("%s: %s: %s", d.At(), d.Summary, d.Detail))
		}
	}
	return err
}
