package cli

import (
	"errors"
	"flag"
	"slices"

	"planls/internal/query"
)

// outputFlags are the flags that say how a plan is printed.
type outputFlags struct {
	format        string
	json, noColor bool
}

var formats = []string{query.Terraform, query.Clear, query.Annotated, query.Markdown, query.SARIF}

func (o *outputFlags) define(flags *flag.FlagSet) {
	flags.Func("format", "print as `FORMAT`: terraform (the default), clear, annotated, markdown or sarif", func(name string) error {
		o.format = name
		if !slices.Contains(formats, name) {
			return errors.New("want terraform, clear, annotated, markdown or sarif")
		}
		return nil
	})
	flags.BoolVar(&o.json, "json", false, `print as "terraform show -json" does, sensitive values included`)
	defineNoColor(flags, &o.noColor)
}

func defineNoColor(flags *flag.FlagSet, noColor *bool) {
	flags.BoolVar(noColor, "no-color", false, "print no colour; so does setting NO_COLOR")
}

func (o *outputFlags) check() error {
	if o.json && o.format != "" {
		return errors.New("-json and -format cannot be used together")
	}
	return nil
}

// chosen returns the format, or "" for the default.
func (o *outputFlags) chosen() string {
	if o.json {
		return query.JSON
	}
	return o.format
}
