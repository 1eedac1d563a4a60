package target

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
)

// PlanFlags are the flags of the CLI's `plan` that change what it would do.
type PlanFlags struct {
	Vars    []config.VarArg
	Targets []addr.Target
	Replace []addr.Instance
	Destroy bool
	State   string
}

// A Flag is one flag of a command line, with its value. Word is its place among the arguments.
type Flag struct {
	Name, Value string
	Word        int
}

var takesValue = []string{
	"var", "var-file", "target", "replace", "exclude", "state", "backend-config", "out", "parallelism", "lock-timeout",
}

// SplitFlags pairs each flag with its value, whether that follows an equals sign or is the next argument.
func SplitFlags(words []string) (all []Flag) {
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		flag := Flag{Name: name, Value: value, Word: i}
		if !joined && slices.Contains(takesValue, name) && i+1 < len(words) {
			i++
			flag.Value = words[i]
		}
		all = append(all, flag)
	}
	return all
}

// NotReproduced is why some flags cannot be followed.
const NotReproduced = "It changes the plan in a way that planls does not reproduce."

// Add returns why a flag cannot be followed, or "". Its text never quotes the value. Paths start at dir.
func (all *PlanFlags) Add(f Flag, dir string) string {
	switch f.Name {
	case "var":
		name, value, ok := strings.Cut(f.Value, "=")
		if !ok {
			return "Its value must be NAME=VALUE."
		}
		all.Vars = append(all.Vars, config.VarArg{Name: name, Value: value, Standing: true})
	case "var-file":
		all.Vars = append(all.Vars, config.VarArg{File: source.Resolve(dir, f.Value)})
	case "target":
		target, err := addr.ParseTarget(f.Value)
		if err != nil {
			return "Its value is not an address."
		}
		all.Targets = append(all.Targets, target)
	case "replace":
		instance, err := addr.ParseInstance(f.Value)
		if err != nil {
			return "Its value is not the address of an instance."
		}
		all.Replace = append(all.Replace, instance)
	case "destroy":
		all.Destroy = f.Value != "false"
	case "state":
		all.State = source.Resolve(dir, f.Value)
	case "exclude", "exclude-file", "target-file", "refresh-only":
		return NotReproduced
	}
	return ""
}

// flagsOfEnv returns what the CLI would add to its own command line.
func flagsOfEnv(env environ.Env, dir string) (all PlanFlags, problems []source.Problem) {
	// The CLI puts the general ones last, so that they win.
	for _, name := range []string{"TF_CLI_ARGS_plan", "TF_CLI_ARGS"} {
		words, err := shellquote.Split(env.Get(name))
		if err != nil {
			problems = append(problems, source.Problem{Summary: "Cannot read " + name, Detail: err.Error() + "."})
			continue
		}
		for _, flag := range SplitFlags(words) {
			if why := all.Add(flag, dir); why != "" {
				problems = append(problems, source.Problem{Summary: fmt.Sprintf("Cannot follow -%s in %s", flag.Name, name), Detail: why})
			}
		}
	}
	return all, problems
}

// followEnvFlags takes in the flags that the environment gives to `plan`. Those of the command line win.
func (t *Target) followEnvFlags() {
	flags, problems := flagsOfEnv(t.Env, t.WorkDir)
	t.Flags, t.Vars = flags, slices.Concat(flags.Vars, t.Vars)
	t.Problems = append(t.Problems, problems...)
}

func hasVarFile(vars []config.VarArg) bool {
	return slices.ContainsFunc(vars, func(v config.VarArg) bool { return v.File != "" })
}
