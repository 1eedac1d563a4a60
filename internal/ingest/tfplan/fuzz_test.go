package tfplan_test

import (
	"io"
	"strings"
	"testing"
	"unicode"

	"planls/internal/ingest/tfplan"
	"planls/internal/model/plan"
	"planls/internal/view/render"
)

// changes are the insides of a "change" object, one for each way in which a value may change.
var changes = []string{
	`"actions":["create"],"after":{"a":[1,{"b":null}]},"after_unknown":{"id":true,"a":[false,{"b":true}]}`,
	`"actions":["update"],"before":{"s":"x\ny","n":9007199254740993},"after":{"s":"\u001b[2J\ny","n":1.5},"importing":{"id":"i"}`,
	`"actions":["delete","create"],"before":{"m":{"k":"{\"a\":1}"}},"after":{"m":{"k":"[2]"}},"replace_paths":[["m","k"],["l",0]]`,
	`"actions":["update"],"before":{"l":[{"p":"hush"}]},"after":{"l":[]},"before_sensitive":{"l":[{"p":true}]},"after_sensitive":true`,
	`"actions":["delete"],"before":{"id":"a"},"after":null`,
	`"actions":["forget"],"before":{},"generated_config":"resource {}"`,
}

func FuzzPlan(f *testing.F) {
	for _, change := range changes {
		resource := `{"address":"module.m[0].a_b.c[\"k\"]","previous_address":"a_b.d","provider_name":"example.com/x/a",` +
			`"action_reason":"replace_by_request","change":{` + change + `}}`
		f.Add(`{"format_version":"1.2","resource_changes":[` + resource + `]}`)
		f.Add(`{"format_version":"1.2","output_changes":{"o":{` + change + `}},"variables":{"v":{"value":[1]}}}`)
		f.Add(`{"format_version":"1.2","resource_changes":[],"resource_drift":[` + resource + `],"errored":true,` +
			`"relevant_attributes":[{"resource":"a_b.d","attribute":["l",0]}],"deferred_changes":[{"reason":"r","resource_change":` + resource + `}]}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		document, err := tfplan.Parse([]byte(text))
		if err != nil {
			return
		}
		p, err := document.Plan(t.Context(), document.Dialect(), nil)
		if err != nil {
			return
		}
		_ = render.JSON(io.Discard, p) // it may refuse, but not panic
		for name, format := range map[string]func(io.Writer, *plan.Plan) error{
			"terraform": func(w io.Writer, p *plan.Plan) error { return render.Terraform(w, p, render.Options{}) },
			"clear":     func(w io.Writer, p *plan.Plan) error { return render.Clear(w, p, render.Options{}) },
			"markdown":  render.Markdown,
		} {
			var out strings.Builder
			if err := format(&out, p); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			isControl := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
			if strings.ContainsFunc(strings.ReplaceAll(out.String(), "\r\n", "\n"), isControl) {
				t.Errorf("the %s format holds a control character: %q", name, &out)
			}
		}
	})
}
