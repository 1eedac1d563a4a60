package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/lockfile"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
)

// A Driver is a program, such as Terragrunt, that puts a module together somewhere and runs the CLI there.
type Driver struct {
	// Name is its command. Run is the command line to which the CLI's own arguments are added.
	Name string
	Run  []string
	// CLI is the program that it is set to run, or empty if it is left to choose.
	CLI string
	// Unverifiable, if set, says why running it would not plan the saved files.
	Unverifiable string
	// Installed is the folder that holds all that it and the CLI have fetched.
	Installed string
	// Origin returns the file of which a path in the module is a copy, or else the path.
	Origin func(path string) string
}

// Driven is what a Driver would give the CLI.
type Driven struct {
	Driver
	// Unknown, if set, says why it is not known where the state is. The rest may then be unset.
	Unknown string
	// Absent is as in Target.
	Absent string

	// Files holds ModuleDir, which need not be on disk. WorkDir must be.
	Files              source.FS
	ModuleDir, WorkDir string
	// Env is added to the user's. Dialect is nil if the driver is left to choose.
	Env     map[string]string
	Dialect *dialect.Dialect

	// Backend, if it has a Type, fills in the module's backend block. If Declares is set, it stands for the block too.
	Backend  backend.Settings
	Declares bool
	// BackendFlags are the values of further -backend-config flags.
	BackendFlags []string
}

// DeclaredEnvironments lists the environments that the settings give a driven folder, and the one that it has
// when none is named. Var files suggest none, since the driver chooses those.
func DeclaredEnvironments(disk source.FS, dir string, scope []string) (automatic string, names []string) {
	t, all := startDriven(disk, dir, scope, nil)
	if len(all) == 1 {
		automatic = all[0].name
	}
	return automatic, t.Environments
}

func startDriven(disk source.FS, dir string, scope []string, env environ.Env) (*Target, []*environment) {
	t := &Target{Dir: dir, ModuleDir: dir, WorkDir: dir, DataDir: dataDir(dir, env), Env: env}
	found := false
	for _, folder := range scope {
		path := filepath.Join(folder, SettingsFile)
		t.Settings = append(t.Settings, path)
		found = !missing(disk, path)
		if found {
			break
		}
	}
	if !found {
		return t, nil
	}
	var all []*environment
	all, t.Extras, t.Problems = readSettings(disk, dir, scope)
	all = slices.DeleteFunc(all, func(e *environment) bool { return !e.declared })
	for _, e := range all {
		t.Environments = append(t.Environments, e.name)
	}
	return t, all
}

// ResolveDriven is Resolve for a folder that a driver runs. Unless the settings are at fault, drive is
// called once, with the variables of the chosen environment. If drive is nil, only that is chosen.
func ResolveDriven(disk source.FS, dir string, scope []string, env environ.Env, choices Choices, drive func(environ.Env) Driven) *Target {
	t, all := startDriven(disk, dir, scope, env)
	chosen := &environment{}
	switch {
	case t.Failed():
		return t
	case choices.Environment != "":
		chosen = find(all, choices.Environment)
	case len(all) == 1:
		chosen = all[0]
	case len(all) > 1:
		t.leaveUndecided(all, choices.Vars)
		t.report(source.Note, "No environment is selected",
			fmt.Sprintf("%s declares %s. Select one in the editor, or with -env.", SettingsFile, strings.Join(t.Environments, ", ")))
	}
	if chosen == nil {
		t.report(source.Error, unknownState,
			fmt.Sprintf("There is no environment %q: declare it in %s.", choices.Environment, SettingsFile))
		return t
	}
	t.Environment, t.Wrapper, t.Extras = chosen.name, chosen.command, t.under(chosen.extras)
	t.Env, t.Vars = t.Env.With(chosen.env), slices.Concat(chosen.vars, choices.Vars)
	if drive == nil {
		return t
	}
	d := drive(t.Env)
	t.Driver, t.Absent = &d.Driver, d.Absent
	if d.Unknown != "" {
		t.report(source.Error, unknownState, d.Unknown)
	} else if err := t.resolveDriven(d, chosen, choices); err != nil {
		t.report(source.Error, unknownState, sentence(err))
	} else {
		t.findRelease(d.Files, scope)
	}
	return t
}

const unknownState = "Cannot tell which state to plan against"

// UnlocatedProblem returns Unlocated as an error.
func (t *Target) UnlocatedProblem() source.Problem {
	return source.Problem{Summary: unknownState, Detail: t.Unlocated}
}

func (t *Target) resolveDriven(d Driven, chosen *environment, choices Choices) (err error) {
	t.Env = t.Env.With(d.Env)
	t.ModuleDir, t.WorkDir, t.DataDir = d.ModuleDir, d.WorkDir, dataDir(d.ModuleDir, t.Env)
	t.followEnvFlags()
	t.Workspace = chosen.workspace
	if t.Workspace == "" {
		t.Workspace, err = selectedWorkspace(d.Files, t.DataDir, t.Env)
		if err != nil {
			return err
		}
	}
	if !filepath.IsLocal(t.Workspace) || filepath.Base(t.Workspace) != t.Workspace {
		return fmt.Errorf("%q is not a valid name for a workspace", t.Workspace)
	}
	t.Dialect = *cmp.Or(choices.Dialect, chosen.dialect, d.Dialect, dialectOfLock(d.Files, d.ModuleDir), t.defaultDialect(d))

	declared := backend.ReadDeclared(d.Files, d.ModuleDir, t.Dialect)
	t.Encryption = declared.Encryption
	if named := cmp.Or(choices.State, chosen.state, t.Flags.State); named != "" {
		t.StatePath, t.StateNamed, t.Backend.Type = named, true, "local"
		if missing(d.Files, named) {
			t.explainNoState(d.Files, true, true)
		}
		return nil
	}
	return t.locateDrivenState(d, declared, chosen)
}

// defaultDialect is OpenTofu if that is installed, as Terragrunt has it, or if only that can read the module.
func (t *Target) defaultDialect(d Driven) *dialect.Dialect {
	_, noTofu := t.Env.LookPath(dialect.OpenTofu.Command())
	_, noTerraform := t.Env.LookPath(dialect.Terraform.Command())
	if noTofu == nil || noTerraform != nil && hasTofuFile(d.Files, d.ModuleDir) {
		return new(dialect.OpenTofu)
	}
	return new(dialect.Terraform)
}

// locateDrivenState goes by the files even where init has recorded another backend, since a driver runs init by itself.
func (t *Target) locateDrivenState(d Driven, declared backend.Declared, chosen *environment) error {
	if d.Declares {
		declared = backend.Declared{Settings: backend.Settings{Type: d.Backend.Type}}
	}
	if d.Backend.Type != "" && d.Backend.Type != declared.Type {
		return fmt.Errorf("the module has no block for the %s backend: add an empty one, or have it generated", d.Backend.Type)
	}
	extra, err := d.backendValues()
	own, ownErr := chosen.backendValues(d.Files)
	recorded, recordErr := backend.ReadRecorded(d.Files, t.DataDir)
	if err := errors.Join(err, ownErr, recordErr); err != nil {
		return err
	}
	maps.Copy(extra, own)
	wanted := map[string]any{}
	maps.Copy(wanted, declared.Values)
	maps.Copy(wanted, extra)
	if recorded.Type != "" && (recorded.Type != declared.Type || len(recorded.Differences(wanted)) > 0) {
		t.qualify(source.Warning, "The backend differs from what init recorded",
			fmt.Sprintf("The plan uses the state that the files name now. Run `%s` with -migrate-state or -reconfigure.", t.InitCommand()))
		recorded = backend.Recorded{}
	}
	t.Backend, err = backend.Choose(declared, recorded, extra)
	if err == nil && t.Backend.Type == "local" {
		t.StatePath = d.Origin(t.Backend.LocalPath(d.ModuleDir, t.Workspace))
	}
	return err
}

func (d Driven) backendValues() (map[string]any, error) {
	all := map[string]any{}
	maps.Copy(all, d.Backend.Values)
	for _, flag := range d.BackendFlags {
		if name, value, isPair := strings.Cut(flag, "="); isPair {
			all[name] = value
			continue
		}
		values, err := backend.ReadConfigFile(d.Files, source.Resolve(d.ModuleDir, flag))
		if err != nil {
			return nil, err
		}
		maps.Copy(all, values)
	}
	return all, nil
}

// PlanCommand returns the command line to which `plan` and its flags are added.
func (t *Target) PlanCommand() []string {
	if t.Driver != nil {
		return slices.Concat(t.Wrapper, t.Driver.Run)
	}
	return append(slices.Clip(t.Wrapper), t.Dialect.Command())
}

// SourceOf returns the file that the CLI means by a path in one of its messages.
func (t *Target) SourceOf(path string) string {
	if t.Driver != nil {
		return t.Driver.Origin(source.Resolve(t.ModuleDir, path))
	}
	return source.Resolve(t.Dir, path)
}

// InstalledDir returns the folder that holds all that was fetched for the target, which no revision has.
func (t *Target) InstalledDir() string {
	if t.Driver != nil && t.Driver.Installed != "" {
		return t.Driver.Installed
	}
	return t.DataDir
}

// LockDir returns the folder on disk whose lock file says which providers are installed.
func (t *Target) LockDir(disk source.FS) string {
	if t.ModuleDir != t.Dir && !missing(disk, filepath.Join(t.ModuleDir, lockfile.Name)) {
		return t.ModuleDir
	}
	return t.Dir
}
