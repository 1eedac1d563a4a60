package cli

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/unit"
	"planls/internal/unit/target"
)

// targetFlags are the flags that say what a folder is planned against.
type targetFlags struct{ choices target.Choices }

func (t *targetFlags) define(flags *flag.FlagSet) {
	c := &t.choices
	flags.Func("var", "set a variable, as `NAME=VALUE`; may be repeated", func(text string) error {
		// The flag package would quote the text in an error, and it may be a secret.
		name, value, found := strings.Cut(text, "=")
		if !found {
			name = ""
		}
		c.Vars = append(c.Vars, config.VarArg{Name: name, Value: value})
		return nil
	})
	flags.Func("var-file", "set variables from a `FILE`; the last -var or -var-file wins", func(path string) error {
		if path == "" {
			return errors.New("a file is required")
		}
		c.Vars = append(c.Vars, config.VarArg{File: path})
		return nil
	})
	flags.StringVar(&c.State, "state", "", "plan against this state `FILE` in place of the backend's; a stack also takes a folder")
	flags.Func("env", "use the environment `NAME`, from .planls.hcl, a var file or a stack's deployments", func(name string) error {
		if c.Environment != "" && c.Environment != name {
			return errors.New("only one environment can be named; -all plans each")
		}
		c.Environment = name
		return nil
	})
	flags.Func("cli", "plan as `terraform|tofu` would (default: detected)", func(name string) error {
		d, err := dialect.Parse(name)
		c.Dialect = &d
		return err
	})
}

// resolve returns the unit that the operands name, and the other choices with their paths made absolute.
func (t *targetFlags) resolve(p Process, operands []string) (unit.ID, target.Choices, error) {
	dir, err := p.folder(operands)
	if err != nil {
		return unit.ID{}, target.Choices{}, err
	}
	dir = target.RootDir(dir)
	for i, v := range t.choices.Vars {
		if v.File != "" {
			t.choices.Vars[i].File = p.pathInRoot(dir, v.File)
		} else if v.Name == "" {
			return unit.ID{}, target.Choices{}, errors.New("-var takes NAME=VALUE")
		}
	}
	if t.choices.State != "" {
		t.choices.State = p.pathInRoot(dir, t.choices.State)
	}
	return unit.ID{Dir: dir, Environment: t.choices.Environment}, t.choices, nil
}

// pathInRoot takes a relative path from the root, as `terraform -chdir` does, or from the working
// folder if only that finds something, as the shell's completion suggests.
func (p Process) pathInRoot(root, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	_, notInRoot := os.Lstat(filepath.Join(root, path))
	if _, notHere := os.Lstat(p.path(path)); notInRoot != nil && notHere == nil {
		return p.path(path)
	}
	return filepath.Join(root, path)
}

// definePlanOptions declares the flags that change what a plan does.
func definePlanOptions(flags *flag.FlagSet, options *unit.Flags) {
	flags.Func("target", "plan only this `ADDRESS` and what it depends on; may be repeated", func(text string) error {
		address, err := addr.ParseTarget(text)
		options.Targets = append(options.Targets, address)
		return err
	})
	flags.Func("replace", "replace the instance at `ADDRESS`; may be repeated", func(text string) error {
		instance, err := addr.ParseInstance(text)
		if err == nil && instance.Resource.Mode != addr.Managed {
			err = errors.New("only a managed resource can be replaced")
		}
		options.Replace = append(options.Replace, instance)
		return err
	})
	flags.BoolVar(&options.AssumeApplied, "assume-applied", false, "read no state, and plan against the one that the base would leave")
	flags.BoolVar(&options.Destroy, "destroy", false, "plan to destroy everything")
}

func checkPlanOptions(options unit.Flags) error {
	if options.Destroy && len(options.Replace) > 0 {
		return errors.New("-destroy and -replace cannot be used together")
	}
	return nil
}
