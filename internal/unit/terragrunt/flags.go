package terragrunt

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/eval/config"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// flags are what extra_arguments ask of the plan.
type flags struct {
	vars    []config.VarArg
	targets []addr.Target
	replace []addr.Instance
	destroy bool
	// problems are those that leave no plan to make.
	problems []source.Problem
}

// A flag is one with its value, if it takes one.
type flag struct {
	name, value string
	at          source.Range
}

var takesValue = []string{"var", "var-file", "target", "replace", "exclude", "state", "backend-config"}

func splitFlags(arguments []tg.Argument) (all []flag) {
	for i := 0; i < len(arguments); i++ {
		name, value, joined := strings.Cut(strings.TrimLeft(arguments[i].Text, "-"), "=")
		at := arguments[i].At
		if !joined && slices.Contains(takesValue, name) && i+1 < len(arguments) {
			i++
			value = arguments[i].Text
		}
		all = append(all, flag{name, value, at})
	}
	return all
}

func flagsOf(u *tg.Unit) (all flags) {
	for _, f := range splitFlags(u.Arguments) {
		if why := all.add(f, u.WorkDir); why != "" {
			all.problems = append(all.problems, source.Problem{Summary: "Cannot follow -" + f.name, Detail: why, Range: f.at})
		}
	}
	return all
}

// add returns why a flag cannot be followed, or "". Its text never quotes the value.
func (all *flags) add(f flag, dir string) string {
	switch f.name {
	case "var":
		name, value, ok := strings.Cut(f.value, "=")
		if !ok {
			return "Its value must be NAME=VALUE."
		}
		all.vars = append(all.vars, config.VarArg{Name: name, Value: value})
	case "var-file":
		all.vars = append(all.vars, config.VarArg{File: absolute(dir, f.value)})
	case "target":
		target, err := addr.ParseTarget(f.value)
		if err != nil {
			return "Its value is not an address."
		}
		all.targets = append(all.targets, target)
	case "replace":
		instance, err := addr.ParseInstance(f.value)
		if err != nil {
			return "Its value is not the address of an instance."
		}
		all.replace = append(all.replace, instance)
	case "destroy":
		all.destroy = f.value != "false"
	case "exclude", "exclude-file", "target-file", "state", "refresh-only":
		return "It changes the plan in a way that planls does not reproduce."
	}
	return ""
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
