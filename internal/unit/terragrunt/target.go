package terragrunt

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
	"planls/internal/unit/target"
)

const notAUnit = "Terragrunt includes or copies its files for other folders. Plan one of those, or all with -all."

// obstaclesOf returns why a unit cannot be planned, or nil.
func obstaclesOf(u *tg.Unit) []source.Problem {
	if u.Shared {
		return []source.Problem{{Summary: "This folder is no unit", Detail: notAUnit}}
	}
	if u.Module == nil {
		return slices.Concat(u.Problems, u.Obstacles)
	}
	if found := slices.Concat(u.Module.Unknown, flagsOf(u).problems); found != nil {
		return slices.Concat(u.Problems, found)
	}
	return nil
}

// drivenBy says what Terragrunt would prepare for the CLI. The state can be found without the module,
// and so without a download, if remote_state says where it is.
func drivenBy(u *tg.Unit, disk source.FS) target.Driven {
	d := target.Driven{Driver: driverOf(u), Files: disk, ModuleDir: u.WorkDir, Env: u.Env, Dialect: dialectOf(u.Binary)}
	d.CLI = u.Binary
	if u.Shared {
		d.Absent = notAUnit
	}
	if u.Shared || u.WorkDir == "" || u.Module == nil && u.Backend == nil {
		d.Unknown = firstError(obstaclesOf(u))
		return d
	}
	if m := u.Module; m != nil {
		d.Files = m.Files
		if len(m.Unknown) > 0 && u.Backend == nil && backend.ReadDeclared(m.Files, m.Dir, dialect.OpenTofu).Type == "" {
			d.Unknown = firstError(m.Unknown) // it may hold the backend
		}
	}
	d.WorkDir = u.WorkDir
	for !exists(disk, d.WorkDir) && d.WorkDir != filepath.Dir(d.WorkDir) { // a program needs some folder to start in
		d.WorkDir = filepath.Dir(d.WorkDir)
	}
	if b := u.Backend; b != nil && (u.Module == nil || !b.Generated()) {
		d.Backend, d.Declares = backend.Settings{Type: b.Type, Values: map[string]any{}}, u.Module == nil
		for name, value := range b.Config {
			d.Backend.Values[name] = backend.Plain(value)
		}
	}
	for _, f := range splitFlags(u.InitArguments) {
		if f.Name == "backend-config" {
			d.BackendFlags = append(d.BackendFlags, f.Value)
		}
	}
	return d
}

func driverOf(u *tg.Unit) target.Driver {
	d := target.Driver{Name: "terragrunt", Origin: func(path string) string { return path }}
	if u.Module != nil {
		d.Installed, d.Origin = u.Module.Root, u.Module.Origin
	}
	if u.Generated {
		d.Unverifiable = "a stack generates this unit, and Terragrunt would plan the copy that it last generated"
	}
	return d
}

// verifyCommand names the CLI, or Terragrunt might choose the other and initialise the unit for that.
func verifyCommand(u *tg.Unit, d dialect.Dialect) []string {
	return []string{
		"terragrunt", "run", "--non-interactive", "--no-color", "--tf-forward-stdout", "--backend-bootstrap=false",
		"--tf-path=" + cmp.Or(u.Binary, d.Command()), "--",
	}
}

func exists(disk source.FS, path string) bool {
	_, err := disk.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// firstError returns the first error among some problems, as sentences.
func firstError(problems []source.Problem) string {
	for _, p := range problems {
		if p.Severity == source.Error {
			return strings.TrimSpace(p.Summary + ". " + p.Detail)
		}
	}
	return "Its files cannot be evaluated."
}

// dialectOf returns nil if the name of a program does not tell.
func dialectOf(binary string) *dialect.Dialect {
	for _, d := range []dialect.Dialect{dialect.OpenTofu, dialect.Terraform} {
		if strings.Contains(filepath.Base(binary), d.Command()) {
			return &d
		}
	}
	return nil
}

// optionsOf completes the options that a target implies, for a unit that has a module.
func optionsOf(u *tg.Unit, options config.Options) config.Options {
	options.Dir, options.Origin = u.Module.Dir, u.Module.Origin
	options.Vars = slices.Concat(flagsOf(u).Vars, options.Vars)
	options.Env = nil // the unit knows how the environment ranks among its inputs
	options.Inputs = func(_ source.FS, variables []string) map[string]config.Input { return u.Inputs(variables) }
	return options
}
