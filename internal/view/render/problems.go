package render

import (
	"fmt"
	"io"
	"strings"

	"planls/internal/model/planjson"
	"planls/internal/model/source"
)

// Problems writes each problem as "path:line:column: Severity: summary", with its detail indented
// below. Paths are relative to dir. The source line is not quoted, since it may hold a secret.
func Problems(w io.Writer, dir string, problems []source.Problem, opts Options) error {
	colors := opts.palette()
	var out strings.Builder
	for _, problem := range problems {
		if problem.Range.File != nil {
			out.WriteString(colors.paint(colors.bold, Place(dir, problem.Range)+":") + " ")
		}
		color := [...]string{colors.red, colors.yellow, colors.cyan}[problem.Severity]
		fmt.Fprintf(&out, "%s %s\n", colors.paint(color, problem.Severity.String()+":"), Printable(problem.Summary))
		if problem.Address != "" {
			fmt.Fprintf(&out, "  with %s\n", Printable(problem.Address))
		}
		for line := range strings.Lines(strings.TrimSpace(problem.Detail)) {
			out.WriteString(strings.TrimRight("  "+Printable(strings.TrimRight(line, "\r\n")), " ") + "\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Place returns a range as "path:line:column", with its path relative to dir.
func Place(dir string, r source.Range) string {
	at := RangeOf(dir, r)
	return fmt.Sprintf("%s:%d:%d", Printable(at.Filename), at.Start.Line, at.Start.Column)
}

// Diagnostics is Problems for JSON.
func Diagnostics(dir string, problems []source.Problem) []planjson.Diagnostic {
	all := make([]planjson.Diagnostic, len(problems))
	for i, p := range problems {
		all[i] = planjson.Diagnostic{
			Severity: strings.ToLower(p.Severity.String()), Summary: p.Summary, Detail: p.Detail, Address: p.Address,
			Range: RangeOf(dir, p.Range),
		}
	}
	return all
}

// RangeOf returns a range with its path relative to dir, or nil if it is no place.
func RangeOf(dir string, r source.Range) *planjson.Range {
	if r.File == nil {
		return nil
	}
	position := func(offset int) planjson.Position {
		line, column := source.Range{File: r.File, Start: offset}.Position()
		return planjson.Position{Line: line, Column: column, Byte: offset}
	}
	return &planjson.Range{Filename: source.Relative(dir, r.File.Path), Start: position(r.Start), End: position(r.End)}
}
