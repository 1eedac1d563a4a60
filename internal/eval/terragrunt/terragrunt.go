// Package terragrunt evaluates a Terragrunt unit's files as Terragrunt 1.0 does for `plan`, and gives
// what it would hand to the CLI: a folder, variables, arguments and a backend.
//
// It reads, runs and fetches nothing but through a World. What the World lacks is an unknown value
// that is marked with a plan.Gap. An input may be such a value, in whole or in part. Where one would
// decide which files or which state the CLI gets, the unit has an obstacle and no module.
//
// A World with only files and an environment is cheap, and enough to learn a unit's files, its
// module's folder and its dependencies.
package terragrunt

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// The names that Terragrunt gives a meaning.
const (
	UnitFile  = "terragrunt.hcl"
	StackFile = "terragrunt.stack.hcl"
	CacheDir  = ".terragrunt-cache"
	StackDir  = ".terragrunt-stack"

	unitJSONFile = UnitFile + ".json"
	valuesFile   = "terragrunt.values.hcl"
	// command is the one whose configuration is wanted.
	command = "plan"
)

// A World is all that a unit's files can ask about.
type World struct {
	Files source.FS
	Env   map[string]string
	Home  string
	// Now is what timestamp gives. If it is zero, that and uuid are unknown.
	Now time.Time
	// Repository is the top of the git repository, or "" outside one.
	Repository string
	// Outputs returns those of the unit in a folder, as an object, which is empty if it has none. Parts
	// may be sensitive, unknown until apply or missing, and so may the whole. If nil, all are missing.
	Outputs func(dir string) cty.Value
	// Call answers a function that runs a program or asks a service. If nil, every answer is missing.
	Call func(Call) Answer
	// Regenerated lists the paths at which the cache holds what another version of the unit generates, and not its source.
	Regenerated []string
	// WithoutBackend says that remote_state is to be passed over, for a plan that has no state.
	WithoutBackend bool
}

// A Call is one of run_cmd, sops_decrypt_file or a get_aws_ function.
type Call struct {
	Function string
	// Dir is the folder in which a command runs, and empty for the other functions.
	Dir string
	// Args are a command and its arguments, or the absolute path of a file to decrypt.
	Args []string
	// Version is a digest of that file or of the command's script, so that an answer is not taken for another text's.
	Version string
}

// An Answer is the result of a Call.
type Answer struct {
	Text string
	// Err is set if the call would fail for Terragrunt too.
	Err error
	// Missing, if it has a Reason, says why there is no answer. Its Subject is filled in.
	Missing plan.Gap
}

// A Unit is what Terragrunt would make of a folder. It is immutable, and safe for concurrent use.
type Unit struct {
	Dir string
	// Top is the start of the unit's own file or, if a stack has yet to fetch that, its block there.
	Top source.Range
	// Shared says that the file is no unit itself: others include it, a stack copies it, or it is a stack or a copy.
	Shared bool
	// Generated says that a stack generates the folder.
	Generated bool

	// Module is nil if an error or an obstacle leaves it open what the CLI would be run on.
	Module *Module
	// Sketch is Module, or else as much of it as is known. It must not be planned.
	Sketch *Module
	// WorkDir is the module's folder, even if the source is not there. It is empty if that is not known,
	// and the settings below may then be wrong.
	WorkDir string
	// Sources are the folders, other than its own, that the unit is copied from: its module and its template.
	Sources []string
	// Arguments are the extra ones of `plan`, and InitArguments those of `init`.
	Arguments, InitArguments []Argument
	// Env is what extra_arguments add to the CLI's environment, but for variables.
	Env map[string]string
	// Backend is nil if there is no remote_state.
	Backend *Backend
	// Binary is the CLI that the user names, if any.
	Binary string

	// releases is terraform_version_constraint, or nil.
	releases *value
	// workspaceHooks has the words of each hook that deals with workspaces before the plan, by its label.
	workspaceHooks map[string][]string

	Dependencies []Dependency
	// Excluded is the exclude block that leaves the unit out of `run --all plan`, if one does.
	Excluded source.Range

	// Problems are errors that Terragrunt would give too, and notes. Their text is not masked.
	Problems []source.Problem
	// Obstacles say what planls lacks to know the module, though Terragrunt might.
	Obstacles []source.Problem
	// Gaps are what the plan as a whole rests on.
	Gaps []plan.Gap
	// Secrets are the sensitive strings that were met. Terragrunt drops their marks, and so do the inputs.
	Secrets []string
	// GeneratesSecrets says that the module can read one from a generated file.
	GeneratesSecrets bool
	// Stale says that some file does not parse, and its last good text stands in.
	Stale bool

	variables variables
	// mu guards the evaluation, which goes on when a value is traced or shown.
	mu   sync.Mutex
	root *frame
	e    *evaluation
}

// An Argument is one word of a command line.
type Argument struct {
	Text string
	At   source.Range
}

// A Dependency is another unit that is applied before this one.
type Dependency struct {
	Dir string
	At  source.Range
	// Read says that its outputs are read. Otherwise it only comes first.
	Read bool

	label string
}

// Evaluate returns the unit in a folder, which a stack may have yet to generate. It always returns
// one: what is wrong is among its problems.
func (p *Parser) Evaluate(w World, dir string) *Unit {
	e := newEvaluation(p, w, dir)
	u := &Unit{Dir: dir, e: e}
	if _, cached := CacheOwner(dir); cached {
		u.Shared = true
		return u
	}
	u.root = e.openUnit(dir, e.report)
	if u.root != nil {
		u.Top = source.Range{File: u.root.file.now, End: u.root.file.now.LineEnd(0)}
		u.evaluate()
	} else if origin := e.generated[dir]; origin != nil {
		u.Top = origin.at
	} else {
		u.Shared = e.exists(filepath.Join(dir, StackFile)) && e.absent(e.unitPath(dir))
	}
	u.Problems, u.Obstacles = source.Tidy(e.report.problems), source.Tidy(e.report.obstacles)
	u.Gaps, u.Secrets, u.Stale = sortedGaps(e.gaps), slices.Clip(e.secrets), e.stale
	u.Dependencies, u.Generated = slices.Clip(e.dependencies), e.generated[dir] != nil
	u.Sketch = u.Module
	if e.report.undecided {
		u.Module = nil
	}
	// Nothing that is asked from now on may run a program or fetch a state.
	e.Call, e.Outputs = nil, nil
	generated, readable := e.generatedSecrets(u.Sketch)
	u.Secrets, u.GeneratesSecrets = slices.Concat(u.Secrets, generated), readable
	return u
}

func (u *Unit) evaluate() {
	f := u.root
	f.check()
	f.checkConfigName()
	u.variables = f.variables()
	u.readArguments()
	if !u.e.WithoutBackend {
		u.Backend = f.backend()
	}
	u.Binary = u.e.option("TG_TF_PATH")
	if u.Binary == "" {
		u.Binary, _ = f.report.text(f.attribute("terraform_binary"), "terraform_binary")
	}
	u.releases = f.attribute("terraform_version_constraint")
	u.Shared = f.isShared()
	if template := filepath.Dir(u.Top.File.Path); template != u.Dir {
		u.Sources = append(u.Sources, template)
	}
	if a, at, ok := f.address(f.report); ok {
		if from := filepath.Join(a.folder(), a.subdir); a.isLocal() && from != u.Dir {
			u.Sources = append(u.Sources, from)
		}
		root := f.cacheRoot(a, f.report)
		if !f.report.undecided {
			u.WorkDir = filepath.Join(root, a.subdir)
		}
		u.Module = f.module(a, at, root, u.variables, u.Backend)
	}
	u.readExclude()
	u.noteHooks()
}

// isShared reports whether a file named like a unit is one for others to include, or a template.
func (f *frame) isShared() bool {
	isAboutValues := func(p source.Problem) bool { return p.Range.File != nil && textAt(p.Range) == "values" }
	if f.lacksValues && f.report.failed() && (f.report.undecided || slices.ContainsFunc(f.report.problems, isAboutValues)) {
		return true
	}
	if len(f.file.root.children("include")) > 0 || f.setting("source") != nil || f.e.generated[f.dir] != nil {
		return false
	}
	entries, _ := f.e.files.ReadDir(f.dir) // one that cannot be listed has no module either
	return !hasConfiguration(entries) && !f.generatesModule(entries)
}

var managingBlock = regexp.MustCompile(`(?m)^\s*(resource|module)\s+"`)

// generatesModule reports whether the file writes a module's blocks, and has no folder below whose units they may be for.
func (f *frame) generatesModule(entries []source.Entry) bool {
	isSubfolder := func(entry source.Entry) bool {
		return entry.Kind == source.Folder && !strings.HasPrefix(entry.Name, ".")
	}
	return !slices.ContainsFunc(entries, isSubfolder) && slices.ContainsFunc(f.generators(), func(b fields) bool {
		contents := unmarked(b.values["contents"])
		return contents.IsKnown() && managingBlock.MatchString(contents.AsString())
	})
}

// unitPath returns the file of the unit in a folder, whether it exists or not.
func (e *evaluation) unitPath(dir string) string {
	if path := filepath.Join(dir, unitJSONFile); e.exists(path) {
		return path
	}
	return filepath.Join(dir, UnitFile)
}

// IsUnitFile reports whether a file of this name makes its folder a unit.
func IsUnitFile(name string) bool { return name == UnitFile || name == unitJSONFile }

// IsCopy reports whether a path is one that Terragrunt writes for the unit in a folder, wherever its cache is.
func IsCopy(path, unit string) bool {
	steps := strings.Split(filepath.ToSlash(path), "/")
	return slices.Contains(steps, digest(unit)) || slices.Contains(steps, StackDir)
}

// CacheOwner returns the folder in whose cache another lies, if it lies in one.
func CacheOwner(dir string) (string, bool) {
	const separator = string(filepath.Separator)
	owner, _, cached := strings.Cut(dir+separator, separator+CacheDir+separator)
	return owner, cached
}
