// Package target works out which plan a folder stands for: the dialect, the workspace, the
// variables and the state.
//
// It reads saved files only, through the source.FS that it is given, and runs nothing.
package target

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit/backend"
)

// Choices is what the user asked for. The zero value leaves everything to be detected.
type Choices struct {
	Dialect *dialect.Dialect
	// Environment names one of Target.Environments.
	Environment string
	// Vars come after the environment's own. Their files, and State, are absolute.
	Vars  []config.VarArg
	State string
	// Workspaces are those that a remote backend was found to have, or nil if it has not been asked.
	Workspaces []string
	// Last, if set, is the folder's previous target. Its deployments stand in for a file that does not parse.
	Last *Target
}

// A Target is all that, beside the configuration, decides a plan. It is immutable.
type Target struct {
	// Dir is the unit's folder. ModuleDir holds its root module, WorkDir is where its CLI and its providers
	// work, and DataDir is where init installs. For a root module the first three are one.
	Dir, ModuleDir, WorkDir, DataDir string

	Dialect   dialect.Dialect
	Release   ReleaseSource
	Workspace string
	// Environment is the one in force, if any, and Environments is all that could be.
	Environment  string
	Environments []string
	Vars         []config.VarArg
	// Undecided are the variables of the environments of which none is chosen, though one could apply.
	Undecided []config.VarArg
	// Offered are the var files of the environments that nobody declared, if none of them is chosen.
	Offered []string
	// Flags are those of TF_CLI_ARGS. Vars has their variables already.
	Flags PlanFlags
	// Env is the user's variables with the environment's over them.
	Env environ.Env
	// Wrapper is a command to put before the CLI's. It comes from the repository, as Env may, so
	// neither is to be used in an untrusted folder.
	Wrapper []string
	Extras
	// Settings lists the places where a settings file would count.
	Settings []string

	Backend backend.Choice
	// StatePath is the file that holds the state, or "" if the backend is remote.
	StatePath string
	// Unlocated, if set, says why it is not known where the state is. Only a plan with no state can then be made.
	Unlocated string
	// StateNamed says that the user named that file, in place of the backend's.
	StateNamed bool
	// Encryption is as in backend.Declared.
	Encryption map[string]string
	// Stack is set if the folder is a stack.
	Stack *Stack
	// Driver is set if another program runs the CLI.
	Driver *Driver

	Binding

	// Absent, if set, says why the folder may stand for no plan at all, and what to do.
	Absent string
	// Caveats repeat those Problems for which the plan may not be the one that the user means.
	Caveats []string
	// Problems holds an error if the target is not known, and the rest is then not to be used.
	Problems []source.Problem
}

// Resolve finds the target of the root in dir. Settings are looked for in the folders of Scope.
func Resolve(disk source.FS, dir string, scope []string, env environ.Env, choices Choices) *Target {
	t := &Target{Dir: dir, ModuleDir: dir, WorkDir: dir, DataDir: dataDir(dir, env), Env: env}
	for _, folder := range scope {
		t.Settings = append(t.Settings, filepath.Join(folder, SettingsFile))
		if !missing(disk, filepath.Join(folder, SettingsFile)) {
			break
		}
	}
	var all []*environment
	all, t.Extras, t.Problems = readSettings(disk, dir, scope)
	resolve := t.resolve
	if IsStack(disk, dir) {
		all, resolve = t.stackEnvironments(disk, all, choices.Last), t.resolveStack
	} else {
		all = t.bindToWorkspaces(disk, all, choices)
	}
	for _, e := range all {
		t.Environments = append(t.Environments, e.name)
	}
	if !t.Failed() {
		if err := resolve(disk, all, choices); err != nil {
			t.reportUnknownState(err)
		} else if t.Stack == nil {
			t.findRelease(disk, scope)
		}
	}
	return t
}

func (t *Target) resolve(disk source.FS, all []*environment, choices Choices) error {
	chosen, err := t.choose(disk, all, choices)
	if err != nil {
		return err
	}
	if chosen.componentStates != nil {
		return errors.New("this folder is no stack, so its state must be one file")
	}
	t.Environment, t.Wrapper, t.Extras = chosen.name, chosen.command, t.under(chosen.extras)
	t.Env = t.Env.With(chosen.env)
	t.Vars = slices.Concat(chosen.vars, choices.Vars)
	t.DataDir = dataDir(t.Dir, t.Env)
	t.followEnvFlags()
	t.Workspace = chosen.workspace
	if t.Workspace == "" {
		t.Workspace, err = selectedWorkspace(disk, t.DataDir, t.Env)
		if err != nil {
			return err
		}
		t.Workspace = workspaceOf(chosen, all, t.Workspace)
	}
	if t.Workspace != url.PathEscape(t.Workspace) || t.Workspace == ".." {
		return fmt.Errorf("%q is not a valid name for a workspace", t.Workspace)
	}

	known := cmp.Or(choices.Dialect, chosen.dialect, dialectOfLock(disk, t.Dir))
	if known != nil {
		t.Dialect = *known
	} else if hasTofuFile(disk, t.Dir) {
		t.Dialect = dialect.OpenTofu
	}
	named := cmp.Or(choices.State, chosen.state, t.Flags.State)
	declared, err := t.locateState(disk, named, chosen)
	if err == nil && known == nil {
		if better := t.secondOpinion(disk); better.IsTofu() != t.Dialect.IsTofu() {
			t.Dialect = better
			declared, err = t.locateState(disk, named, chosen) // the dialect decides which files count
		}
	}
	if err != nil {
		return err
	}
	switch {
	case t.Backend.Refused && len(t.Wrapper) == 0: // a wrapper may run init by itself
		t.report(source.Error, "The backend has changed since init", fmt.Sprintf(
			"%s Run `%s init` with -migrate-state or -reconfigure.", t.Backend.Caveat, t.Dialect.Command()))
		return nil
	case t.Backend.Caveat != "":
		t.qualify(source.Warning, "The backend differs from what init recorded", fmt.Sprintf(
			"%s The plan uses the state that init recorded. If that is out of date, run `%s init` again.",
			t.Backend.Caveat, t.Dialect.Command()))
	}
	if t.Backend.OnServer() && t.Backend.Initialised {
		t.report(source.Note, "Variables kept on the server are not used",
			"If the workspace sets any, give the same values in a var file, or the plan will differ.")
	}

	if t.StatePath != "" && missing(disk, t.StatePath) {
		if chosen.name == "" && named == "" && slices.ContainsFunc(all, (*environment).bound) && all[0].declared {
			t.Absent = "No environment is selected. Select one of " + strings.Join(t.Environments, ", ") + "."
			return fmt.Errorf("there is no state in %s, and no environment is selected: choose one of %s with -env",
				t.Relative(t.StatePath), strings.Join(t.Environments, ", "))
		}
		t.explainNoState(disk, named != "", declared || chosen.ownsRoot)
	} else if named != "" && isEmpty(disk, named) { // as a failed `state pull > FILE` leaves it
		t.qualify(source.Warning, "The state file is empty",
			t.Relative(named)+" holds no state. If it was exported, the export may have failed.")
	}
	if t.StatePath != "" || t.Backend.CanOpen() { // before init, it is too early to say whose state this is
		t.checkBinding(all, chosen, choices)
	}
	t.describeBinding(all, chosen, named != "")
	return nil
}

// locateState sets the backend and the state's path, and reports whether a backend is declared.
func (t *Target) locateState(disk source.FS, named string, chosen *environment) (bool, error) {
	declared := backend.ReadDeclared(disk, t.Dir, t.Dialect)
	t.Encryption, t.StatePath, t.StateNamed = declared.Encryption, named, named != ""
	if named != "" {
		t.Backend.Type = "local"
		return declared.Type != "", nil
	}
	recorded, err := backend.ReadRecorded(disk, t.DataDir)
	if err != nil {
		return false, err
	}
	extra, err := chosen.backendValues(disk)
	if err != nil {
		return false, err
	}
	if t.Dialect.IsTofu() || recorded.Type != "" { // a root with no provider may show no other sign of OpenTofu
		declared = declared.Evaluated(config.Early(disk, t.earlyOptions()))
	}
	t.Backend, err = backend.Choose(declared, recorded, extra)
	if t.Backend.Type == "local" {
		t.StatePath = t.Backend.LocalPath(t.Dir, t.Workspace)
	}
	return declared.Type != "", err
}

// earlyOptions are those under which OpenTofu evaluates a backend. Init may have been given any var file on offer.
func (t *Target) earlyOptions() config.Options {
	opts := t.Options()
	opts.Dialect, opts.Undecided = dialect.OpenTofu, slices.Clip(opts.Undecided)
	for _, file := range t.Offered {
		opts.Undecided = append(opts.Undecided, config.VarArg{File: file})
	}
	return opts
}

// Options returns those that the target implies for its configuration.
func (t *Target) Options() config.Options {
	return config.Options{
		Dir: t.ModuleDir, DataDir: t.DataDir, Dialect: t.Dialect, Workspace: t.Workspace,
		Vars: t.Vars, Undecided: t.Undecided, Env: t.Env.Prefixed("TF_VAR_"),
	}
}

// explainNoState speaks up where a missing state file is more likely a mistake than a new root.
func (t *Target) explainNoState(disk source.FS, named, declared bool) {
	switch {
	case named:
		t.qualify(source.Warning, "The state file does not exist", t.StatePath+" is not there, so the plan creates everything.")
	case t.Workspace != backend.DefaultWorkspace && missing(disk, filepath.Dir(t.StatePath)):
		t.qualify(source.Warning, "The workspace does not exist",
			fmt.Sprintf("There is no workspace %q, so the plan creates everything.", t.Workspace))
	case !declared && missing(disk, t.DataDir):
		t.Absent = "This folder has no backend, no state and no .terraform, so it may be a library module. " +
			"Run init here, open a root that calls it, or name a target in " + SettingsFile + "."
	}
}

func dataDir(dir string, env environ.Env) string {
	return source.Resolve(dir, cmp.Or(env.Get("TF_DATA_DIR"), ".terraform"))
}

func selectedWorkspace(disk source.FS, dataDir string, env environ.Env) (string, error) {
	if name := env.Get("TF_WORKSPACE"); name != "" {
		return name, nil
	}
	text, err := disk.ReadFile(filepath.Join(dataDir, "environment"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return cmp.Or(strings.TrimSpace(text), backend.DefaultWorkspace), nil
}

// Failed reports whether the target could not be worked out.
func (t *Target) Failed() bool {
	return source.HasErrors(t.Problems)
}

// String names the target in one line, which holds no credential.
func (t *Target) String() string {
	if t.Stack != nil {
		return t.Stack.describe(t)
	}
	parts := []string{t.CLI()}
	if t.Environment != "" && !t.bareWorkspace {
		parts = append(parts, "environment "+t.Environment)
	}
	if t.Workspace != "" && t.Workspace != backend.DefaultWorkspace {
		parts = append(parts, "workspace "+t.Workspace)
	}
	switch {
	case t.Driver != nil && t.StatePath != "" && source.Within(t.StatePath, t.InstalledDir()):
		parts = append(parts, filepath.Base(t.StatePath)+" in the cache of "+t.Driver.Name)
	case t.StatePath != "":
		parts = append(parts, t.Relative(t.StatePath))
	case t.Backend.Type != "":
		parts = append(parts, t.Backend.Label())
	}
	return strings.Join(parts, " · ")
}

// Relative returns a path as seen from the root.
func (t *Target) Relative(path string) string {
	if relative, err := filepath.Rel(t.Dir, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func (t *Target) report(severity source.Severity, summary, detail string) {
	t.Problems = append(t.Problems, source.Problem{Severity: severity, Summary: summary, Detail: detail})
}

func (t *Target) reportUnknownState(err error) {
	problem := source.Problem{Severity: source.Error, Summary: unknownState, Detail: sentence(err)}
	if syntax, ok := errors.AsType[*backend.SyntaxError](err); ok {
		problem.Range = syntax.Range
	}
	t.Problems = append(t.Problems, problem)
}

// qualify reports what the plan itself must say too, since a program that reads it sees no warning.
func (t *Target) qualify(severity source.Severity, summary, detail string) {
	t.report(severity, summary, detail)
	t.Caveats = append(t.Caveats, summary+".")
}

// sentence turns an error into a problem's detail. One that starts with a path keeps its case.
func sentence(err error) string {
	text := err.Error()
	if first, _, _ := strings.Cut(text, " "); first == "the" || first == "this" || first == "there" || first == "a" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return text + "."
}

func isEmpty(disk source.FS, path string) bool {
	text, err := disk.ReadFile(path)
	return err == nil && text == ""
}

// missing reports whether path is known not to exist.
func missing(disk source.FS, path string) bool {
	_, err := disk.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}
