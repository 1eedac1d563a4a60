package terragrunt

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"planls/internal/eval/funcs"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// isNewer reports whether a function came after Terraform 0.15, whose functions Terragrunt has, and
// has not been added to it.
func isNewer(name string, _ function.Function) bool {
	return strings.Contains(name, "::") ||
		slices.Contains([]string{"convert", "ephemeralasnull", "issensitive", "plantimestamp", "templatestring"}, name)
}

var pureScope = sync.OnceValue(func() *hcl.EvalContext {
	functions := maps.Clone(funcs.Pure(dialect.Terraform))
	maps.DeleteFunc(functions, isNewer)
	return &hcl.EvalContext{Functions: functions}
})

// An ownFunction is one of Terragrunt's. All take strings, but for a default.
type ownFunction struct {
	least, most int
	result      cty.Type
	compute     func(f *frame, args []string) (cty.Value, error)
}

// ownFunctions is filled in by init, since its functions lead back to it.
var ownFunctions map[string]*ownFunction

func init() {
	text := func(least, most int, compute func(*frame, []string) (string, error)) *ownFunction {
		return &ownFunction{least, most, cty.String, func(f *frame, args []string) (cty.Value, error) {
			result, err := compute(f, args)
			return cty.StringVal(result), err
		}}
	}
	fact := func(get func(f *frame) string) *ownFunction {
		return text(0, 0, func(f *frame, _ []string) (string, error) { return get(f), nil })
	}
	words := func(list string) *ownFunction {
		var all []cty.Value
		for word := range strings.FieldsSeq(list) {
			all = append(all, cty.StringVal(word))
		}
		return &ownFunction{0, 0, textList, func(*frame, []string) (cty.Value, error) { return cty.ListVal(all), nil }}
	}
	ownFunctions = map[string]*ownFunction{
		"abspath":                        text(1, 1, absPath),
		"constraint_check":               {2, 2, cty.Bool, checkConstraint},
		"find_in_parent_folders":         {0, 2, cty.String, (*frame).findAbove},
		"get_env":                        {1, 2, cty.String, (*frame).getEnv},
		"get_original_terragrunt_dir":    fact(func(f *frame) string { return f.original }),
		"get_parent_terragrunt_dir":      text(0, 1, (*frame).parentDir),
		"get_path_from_repo_root":        text(0, 0, fromRepository(filepath.Rel)),
		"get_path_to_repo_root":          text(0, 0, fromRepository(pathUp)),
		"get_platform":                   fact(func(*frame) string { return runtime.GOOS }),
		"get_repo_root":                  text(0, 0, fromRepository(func(top, _ string) (string, error) { return top, nil })),
		"get_terraform_cli_args":         words(command),
		"get_terraform_command":          fact(func(*frame) string { return command }),
		"get_terragrunt_dir":             fact(func(f *frame) string { return f.dir }),
		"get_terragrunt_source_cli_flag": fact(func(f *frame) string { return f.e.option("TG_SOURCE") }),
		"get_working_dir":                {0, 0, cty.String, (*frame).workingDir},
		"mark_as_read":                   text(1, 1, markAsRead),
		"path_relative_from_include":     text(0, 1, (*frame).pathFromInclude),
		"path_relative_to_include":       text(0, 1, (*frame).pathToInclude),
		"read_tfvars_file":               {1, 1, cty.String, (*frame).readVarFile},
		"run_cmd":                        {1, -1, cty.String, (*frame).runCommand},
		"sops_decrypt_file":              {1, 1, cty.String, (*frame).decrypt},

		"get_terraform_commands_that_need_input":       words("apply import init plan refresh"),
		"get_terraform_commands_that_need_locking":     words("apply destroy import plan refresh taint untaint"),
		"get_terraform_commands_that_need_parallelism": words("apply plan destroy"),
		"get_terraform_commands_that_need_vars":        words("apply console destroy import plan push refresh"),
		// It is built apart, and is here so that its errors are shown.
		readFunction: {},
	}
	for _, name := range []string{"account_alias", "account_id", "caller_identity_arn", "caller_identity_user_id"} {
		ownFunctions["get_aws_"+name] = &ownFunction{0, 0, cty.String, func(f *frame, _ []string) (cty.Value, error) {
			return f.askAWS("get_aws_" + name)
		}}
	}
	for _, name := range []string{"deep_merge", "get_default_retryable_errors", "mark_glob_as_read"} {
		ownFunctions[name] = &ownFunction{0, -1, anyType, func(f *frame, _ []string) (cty.Value, error) {
			return f.e.lack(anyType, plan.Gap{Subject: name + "()", Reason: "is a function that planls does not have"}), nil
		}}
	}
}

const readFunction = "read_terragrunt_config"

func (f *frame) functionScope() *hcl.EvalContext {
	if f.functions != nil {
		return f.functions
	}
	host := funcs.Host{Dialect: dialect.Terraform, Dir: filepath.Dir(f.path), Home: f.e.Home, Files: currentFiles{f.e}, PlanTime: f.e.Now}
	table := host.Functions()
	if !f.e.Now.IsZero() { // Terragrunt does not wait for the apply
		table["timestamp"] = table["plantimestamp"]
		table["uuid"] = (&ownFunction{0, 0, cty.String, (*frame).newUUID}).bind(f)
	}
	maps.DeleteFunc(table, isNewer)
	for name, own := range ownFunctions {
		table[name] = own.bind(f)
	}
	table[readFunction] = f.readFunction()
	f.functions = pureScope().NewChild()
	f.functions.Functions = table
	return f.functions
}

// currentFiles follows the evaluation's files, to which stacks add.
type currentFiles struct{ e *evaluation }

func (c currentFiles) ReadFile(path string) (string, error)        { return c.e.files.ReadFile(path) }
func (c currentFiles) ReadDir(path string) ([]source.Entry, error) { return c.e.files.ReadDir(path) }
func (c currentFiles) Stat(path string) (source.Kind, error)       { return c.e.files.Stat(path) }
func (c currentFiles) Stamp(path string) string                    { return c.e.files.Stamp(path) }

func (own *ownFunction) bind(f *frame) function.Function {
	parameter := &function.Parameter{Name: "argument", Type: cty.String}
	if own.result == anyType {
		parameter = &function.Parameter{Name: "argument", Type: anyType, AllowNull: true}
	}
	return function.New(&function.Spec{
		VarParam: parameter,
		Type:     function.StaticReturnType(own.result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			if len(args) < own.least || own.most >= 0 && len(args) > own.most {
				return cty.NilVal, fmt.Errorf("it cannot take %d arguments", len(args))
			}
			var texts []string
			for _, arg := range args {
				if parameter.Type == cty.String {
					texts = append(texts, arg.AsString())
				}
			}
			return own.compute(f, texts)
		},
	})
}

func (f *frame) readFunction() function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{{Name: "path", Type: cty.String}},
		VarParam: &function.Parameter{Name: "default", Type: anyType, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true},
		Type:     function.StaticReturnType(anyType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			path := f.configPath(args[0].AsString())
			hasValues := filepath.Base(path) == valuesFile && f.e.generated[filepath.Dir(path)] != nil
			switch {
			case len(args) > 2:
				return cty.NilVal, fmt.Errorf("it cannot take %d arguments", len(args))
			case hasValues || !f.e.absent(path):
				return f.readOnce(path, shapeOf(path))
			case len(args) == 2:
				return args[1], nil
			default:
				return cty.NilVal, fmt.Errorf("there is no file %s", f.e.relative(path))
			}
		},
	})
}

// configPath returns the file that a path names, which may be that of a unit's folder.
func (f *frame) configPath(path string) string {
	if path = source.Resolve(f.dir, path); f.e.isFolder(path) {
		return f.e.unitPath(path)
	}
	return path
}

// newUUID gives another value on each call. They follow from the time, so that an edit elsewhere leaves them as they are.
func (f *frame) newUUID([]string) (cty.Value, error) {
	const randomVersion = 4
	f.uuids++
	seed := fmt.Appendf(nil, "%d %q %q %d", f.e.Now.UnixNano(), f.dir, f.path, f.uuids)
	return cty.StringVal(uuid.NewHash(sha256.New(), uuid.Nil, seed, randomVersion).String()), nil
}

// absPath goes by the folder in which Terragrunt is run.
func absPath(f *frame, args []string) (string, error) {
	return filepath.ToSlash(source.Resolve(f.original, args[0])), nil
}

func markAsRead(f *frame, args []string) (string, error) {
	_, _ = f.e.files.ReadFile(source.Resolve(f.dir, args[0])) // whoever notes the unit's reads sees this one
	return args[0], nil
}

func checkConstraint(_ *frame, args []string) (cty.Value, error) {
	release, err := version.NewSemver(args[0])
	if err != nil {
		return cty.NilVal, errors.New("the first argument is not a version")
	}
	constraint, err := version.NewConstraint(args[1])
	if err != nil {
		return cty.NilVal, errors.New("the second argument is not a constraint")
	}
	return cty.BoolVal(constraint.Check(release)), nil
}

func fromRepository(compute func(top, dir string) (string, error)) func(*frame, []string) (string, error) {
	return func(f *frame, _ []string) (string, error) {
		if f.e.Repository == "" {
			return "", errors.New("the unit is not in a git repository")
		}
		return compute(f.e.Repository, f.dir)
	}
}

func (f *frame) findAbove(args []string) (cty.Value, error) {
	name := ""
	if len(args) > 0 {
		name = args[0]
	}
	for dir := f.dir; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		path := filepath.Join(dir, name)
		if name == "" {
			path = f.e.unitPath(dir)
		}
		_, err := f.e.files.Stat(path)
		if err == nil {
			return cty.StringVal(path), nil
		}
		// What may not be looked at is taken for absent only beyond the repository, and given a fallback.
		_, inRepository := within(dir, f.e.Repository)
		if refusal, refused := errors.AsType[source.Refusal](err); refused && (inRepository || len(args) < 2) {
			return f.e.lack(cty.String, plan.Gap{Subject: f.e.relative(path), Reason: string(refusal)}), nil
		}
	}
	if len(args) == 2 {
		return cty.StringVal(args[1]), nil
	}
	if name == "" {
		name = UnitFile
	}
	return cty.NilVal, fmt.Errorf("no folder above the unit has %s", name)
}

func (f *frame) getEnv(args []string) (cty.Value, error) {
	text, set := f.e.Env[args[0]]
	f.e.readOutside = f.e.readOutside || set
	switch {
	case args[0] == "":
		return cty.NilVal, errors.New("the name is empty")
	case set && secret.SuggestedBy(strings.ToLower(args[0])):
		return cty.StringVal(text).Mark(quietMark{}), nil
	case set:
		return cty.StringVal(text), nil
	case len(args) == 2:
		return cty.StringVal(args[1]), nil
	}
	// The user's shell, where Terragrunt runs, may well have what the editor lacks.
	gap := plan.Gap{Subject: "the environment variable " + args[0], Reason: "is not set", Remedy: "Set it where planls is started."}
	return f.e.lack(cty.String, gap), nil
}

// parentDir returns the folder of the included file: this one, the only one, or the one with a label.
func (f *frame) parentDir(args []string) (string, error) {
	all := f.included()
	switch {
	case f.child != nil:
		return filepath.Dir(f.path), nil
	case len(all) == 0:
		return f.dir, nil
	case len(all) == 1:
		return filepath.Dir(all[0].frame.path), nil
	case len(args) == 0:
		return "", errors.New("with several includes, it needs the label of one")
	}
	for _, included := range all {
		if included.label == args[0] {
			return filepath.Dir(included.frame.path), nil
		}
	}
	return "", fmt.Errorf("no include is labelled %q", args[0])
}

func (f *frame) pathToInclude(args []string) (string, error) {
	parent, err := f.parentDir(args)
	if err != nil {
		return "", err
	}
	return filepath.Rel(parent, f.dir)
}

func (f *frame) pathFromInclude(args []string) (string, error) {
	parent, err := f.parentDir(args)
	if err != nil {
		return "", err
	}
	return filepath.Rel(f.dir, parent)
}

func (f *frame) workingDir([]string) (cty.Value, error) {
	r := &report{e: f.e}
	a, _, _ := f.top().address(r)
	root := f.top().cacheRoot(a, r)
	if r.undecided {
		return f.e.lack(cty.String, plan.Gap{Subject: "get_working_dir()", Reason: "depends on a source that is not known"}), nil
	}
	return cty.StringVal(filepath.Join(root, a.subdir)), nil
}

func (f *frame) readVarFile(args []string) (cty.Value, error) {
	path := source.Resolve(f.dir, args[0])
	text, err := f.e.files.ReadFile(path)
	if refusal, refused := errors.AsType[source.Refusal](err); refused {
		return f.e.lack(cty.String, plan.Gap{Subject: f.e.relative(path), Reason: string(refusal)}), nil
	}
	if errors.Is(err, fs.ErrNotExist) {
		return cty.NilVal, fmt.Errorf("there is no file %s", f.e.relative(path))
	}
	if err != nil || strings.HasSuffix(path, "json") {
		return cty.StringVal(text), err
	}
	all, err := f.readOnce(path, valuesShape)
	if err != nil {
		return cty.NilVal, err
	}
	return asText(all), nil
}

// pathUp returns the path from a folder up to the top of its repository.
func pathUp(top, dir string) (string, error) { return filepath.Rel(dir, top) }
