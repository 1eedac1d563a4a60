package stackcases

import (
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/config"
	"planls/internal/engine"
	"planls/internal/provider/pool"
	"planls/internal/stacks"
	"planls/internal/state"
	"planls/internal/testing/lab"
	"planls/internal/workspace/files"
)

func TestCases(t *testing.T) {
	cache := t.TempDir()
	forEachCase(t, func(t *testing.T, c *Case) {
		dir, err := filepath.EvalSymlinks(t.TempDir())
		lab.Check(t, err)
		lab.Check(t, c.layOut(dir, "after"))
		disk, data := files.NewDisk(files.Options{Base: dir}), filepath.Join(dir, ".terraform")
		options := config.Options{Dir: dir, DataDir: data, Workspace: "default", Stack: true}
		for name, value := range c.after.Vars {
			options.Vars = append(options.Vars, config.VarArg{Name: name, Value: value})
		}
		providers := pool.New(pool.Options{Dir: dir, DataDir: data, Trusted: true, Stack: true, CacheDir: cache, Env: lab.Env(t)})
		defer providers.Close()
		in := stacks.Inputs{Inputs: engine.Inputs{Config: new(config.Loader).Load(disk, options), Files: disk, Providers: providers, Destroy: c.after.Destroy}}
		if text, ok := c.file(wantUnstacked); ok {
			in.State, err = state.Parse([]byte(text))
			in.Migration = &stacks.Mapping{Modules: c.mapping.Modules, Resources: c.mapping.Resources}
		} else {
			text, _ = c.file(wantState)
			in.State, err = stacks.ParseState([]byte(text))
		}
		lab.Check(t, err)
		providers.SetState(in.State)
		p, err := stacks.New().Plan(t.Context(), in)
		lab.Check(t, err)
		lines, err := c.differences(dir, p, p.Problems)
		lab.Check(t, err)
		if len(lines) > 0 {
			t.Errorf("- Terraform, + planls:\n%s", strings.Join(lines, "\n"))
		}
	})
}
