package backend_test

import (
	"testing"

	"planls/internal/model/dialect"
)

func TestAChangedBackendIsRefusedWhereTheCLIRefuses(t *testing.T) {
	local := func(arguments string) string {
		return "terraform {\n  backend \"local\" {\n" + arguments + "\n  }\n}\n"
	}
	const a, b, dir = `path = "a"`, `path = "b"`, `workspace_dir = "w"`
	eachCLI(t, func(t *testing.T, d dialect.Dialect) {
		for name, c := range map[string]struct {
			before, flag, after string
			refused             bool
		}{
			"unchanged":             {local(a), "", local(a), false},
			"edited":                {local(a), "", local(b), true},
			"argument added":        {local(a), "", local(a + "\n" + dir), true},
			"argument removed":      {local(a + "\n" + dir), "", local(a), true},
			"block removed":         {local(a), "", "", true},
			"overridden by a flag":  {local(a), "path=b", local(a), false},
			"edited beside a flag":  {local(a), "workspace_dir=w", local(b), true},
			"flag moved into block": {local(""), "path=a", local(a), false},
		} {
			t.Run(name, func(t *testing.T) {
				r := newRoot(t, d, "")
				r.write("main.tf", c.before)
				if c.flag == "" {
					r.cli("init")
				} else {
					r.cli("init", "-backend-config="+c.flag)
				}
				r.write("main.tf", c.after)
				choice := r.request("default", nil).Backend
				if choice.Refused != c.refused || (choice.Caveat != "") != c.refused {
					t.Errorf("refused: %v, with %q", choice.Refused, choice.Caveat)
				}
				if _, err := r.Shell.Run(t.Context(), "plan", "-input=false"); (err != nil) != c.refused {
					t.Errorf("the CLI says: %v", err)
				}
			})
		}
	})
}
