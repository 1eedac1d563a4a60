package pulumiplan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

const (
	severityError   = "error"
	severityWarning = "warning"
	// severityStderr is that of a line which the program or a plugin wrote to standard error.
	severityStderr = "info#err"

	// maxDetail is how many lines of a message are kept.
	maxDetail = 40
)

var (
	// escapes matches a terminal's control sequences, and the tags that Pulumi turns into colours.
	escapes = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]|<\{%[^%]*%\}>`)
	// printedError matches how the YAML host starts an error, which it reports in no other way.
	printedError = regexp.MustCompile(`^Error: `)
	// quotedSource matches a line of the program in such an error. It may spell a secret.
	quotedSource = regexp.MustCompile(`(?m)^ *\d+: .*$`)
	label        = regexp.MustCompile(`^(?i:error|warning): `)
)

func (d diagnostic) text() string { return escapes.ReplaceAllString(d.Message, "") }

func (p *Preview) hasError() bool {
	return slices.ContainsFunc(p.diagnostics, func(d diagnostic) bool { return d.Severity == severityError })
}

func (p *Preview) printedError() bool {
	return slices.ContainsFunc(p.diagnostics, func(d diagnostic) bool {
		return d.Severity == severityStderr && printedError.MatchString(d.text())
	})
}

// messages returns the errors and warnings. What the program printed may be anything, so it is left
// out unless it went to standard error in a preview that failed.
func (p *Preview) messages() []diagnostic {
	var all, printed []diagnostic
	for _, d := range p.diagnostics {
		d.Message = strings.TrimRight(d.text(), "\r\n")
		switch {
		case d.Severity == severityError || d.Severity == severityWarning:
			all = append(all, d)
		case d.Severity != severityStderr || !p.failed:
		case printed == nil || printedError.MatchString(d.Message):
			printed = append(printed, diagnostic{Message: d.Message, Severity: severityError})
		case strings.Count(printed[len(printed)-1].Message, "\n") <= maxDetail:
			printed[len(printed)-1].Message += "\n" + d.Message
		}
	}
	return append(printed, all...)
}

func (b *builder) problems() []source.Problem {
	var all []source.Problem
	for _, d := range b.messages() {
		problem := problemOf(b.secrets.Mask(d.Message))
		if d.Severity == severityWarning || !b.failed {
			problem.Severity = source.Warning
		}
		if d.URN.valid() && !d.URN.isStack() {
			problem.Address = b.address(d.URN).String()
		}
		if b.program != nil {
			problem.Range = cmp.Or(b.siteOf(d.URN).Header, b.program.Mentioned(d.Message))
		}
		all = append(all, problem)
	}
	if b.failed {
		all = append(all, source.Problem{
			Summary: "The preview failed, so it is incomplete",
			Detail:  "It lists only the steps before the error. An update would do more.",
		})
	}
	return all
}

// Refusal returns the error of a CLI that printed no preview of a program.
func Refusal(complaint string, in *program.Program) source.Problem {
	return problemOf(secret.NewSet(in.Secrets()).Mask(complaint))
}

// problemOf returns something that the CLI said as an error, in plain text.
func problemOf(message string) source.Problem {
	message = quotedSource.ReplaceAllString(escapes.ReplaceAllString(message, ""), "")
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return source.Problem{Summary: "Pulumi gave no reason"}
	}
	if len(lines) > maxDetail { // a traceback gives its cause last
		lines = slices.Concat(lines[:maxDetail/2], []string{"…"}, lines[len(lines)-maxDetail/2:])
	}
	return source.Problem{Summary: label.ReplaceAllString(strings.TrimSpace(lines[0]), ""), Detail: strings.Join(lines[1:], "\n")}
}
