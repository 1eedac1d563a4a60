package terragrunt

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// readArguments applies the extra_arguments blocks, in order.
func (u *Unit) readArguments() {
	r := u.root.report
	u.Env = map[string]string{}
	for _, b := range u.root.nested("extra_arguments") {
		commands := r.texts(b.values["commands"], "commands")
		if slices.Contains(commands, "init") {
			u.InitArguments = append(u.InitArguments, r.arguments(b.values["arguments"], "arguments", "")...)
		}
		if !slices.Contains(commands, command) {
			continue
		}
		u.Arguments = append(u.Arguments, r.arguments(b.values["arguments"], "arguments", "")...)
		u.Arguments = append(u.Arguments, r.arguments(b.values["required_var_files"], "required_var_files", varFileFlag)...)
		for _, file := range r.arguments(b.values["optional_var_files"], "optional_var_files", varFileFlag) {
			if !u.e.absent(source.Resolve(u.Dir, strings.TrimPrefix(file.Text, varFileFlag))) {
				u.Arguments = append(u.Arguments, file)
			}
		}
		u.readEnvironment(b.values["env_vars"])
	}
}

const varFileFlag = "-var-file="

func (r *report) arguments(list *value, name, prefix string) (all []Argument) {
	for _, text := range r.texts(list, name) {
		all = append(all, Argument{Text: prefix + text, At: list.at})
	}
	return all
}

func (u *Unit) readEnvironment(pairs *value) {
	r := u.root.report
	if pairs == nil {
		return
	}
	if !pairs.IsKnown() {
		r.need(pairs, "env_vars")
		return
	}
	for name, v := range membersOf(pairs.Value) {
		variable, isVariable := strings.CutPrefix(name, variablePrefix)
		switch {
		case v.IsNull():
		case isVariable:
			u.e.secrets = secret.Append(u.e.secrets, v)
			u.variables.environment[variable] = pairs.with(v)
		case v.IsKnown() || strings.HasPrefix(name, "TF_"):
			u.Env[name], _ = r.text(pairs.with(v), name)
		default: // it is for the providers or the backend
			u.e.release(v)
		}
	}
}

// exclusion returns the exclude block that wins.
func (f *frame) exclusion() (fields, bool) {
	for _, layer := range f.layers() {
		if b := layer.file.root.child("exclude"); b != nil {
			return layer.fields(b), true
		}
	}
	return fields{}, false
}

func (u *Unit) readExclude() {
	r := u.root.report
	b, found := u.root.exclusion()
	if !found || b.values["if"].failed || b.values["actions"].failed {
		return
	}
	if !b.values["if"].IsKnown() || !b.values["actions"].IsWhollyKnown() {
		u.e.gaps[plan.Gap{Subject: "the exclude block", Reason: "may leave the unit out", Remedy: whyUnknown(b.values["if"].Value)}] = true
		return
	}
	listed := slices.ContainsFunc(textsOf(unmarked(b.values["actions"])), func(action string) bool {
		return action == "all" || action == "all_except_output" || strings.EqualFold(action, command)
	})
	switch {
	case !listed || !isTrue(b.values["if"]):
	case isTrue(b.values["no_run"]):
		u.Excluded = b.at
		r.obstruct(b.at, "The unit is excluded", "With no_run, Terragrunt makes no plan for it.")
	default:
		u.Excluded = b.at
		r.note(b.at, "The unit is excluded", "`terragrunt run --all plan` leaves it out. This is its plan when it is run alone.")
	}
}

// CheckRelease returns the error, if any, with which Terragrunt refuses a CLI for terraform_version_constraint.
func (u *Unit) CheckRelease(d dialect.Dialect) []source.Problem {
	r, v := &report{}, u.releases
	if v == nil || !v.IsKnown() {
		return nil
	}
	constraints, err := version.NewConstraint(unmarked(v).AsString())
	if err != nil {
		r.fail(v.at, "Invalid version constraint", "It must be like \">= 1.5, < 2.0\".")
	} else if d.Confirmed() && !d.Release().Meets(constraints) {
		r.fail(v.at, "Unsupported "+d.String()+" version", "Your release is %s, which does not meet this constraint.", d.Version())
	}
	return r.problems
}

// noteHooks reports the hooks that run in the module's folder before the CLI plans it.
func (u *Unit) noteHooks() {
	f := u.root
	u.workspaceHooks = map[string][]string{}
	before := []string{"terragrunt-read-config", "init-from-module", "init"}
	for kind, commands := range map[string][]string{"before_hook": append(before, command), "after_hook": before} {
		for _, b := range f.nested(kind) {
			listed, condition := b.values["commands"], b.values["if"]
			if condition != nil && unmarked(condition).RawEquals(cty.False) {
				continue
			}
			precedesPlan := func(c string) bool { return slices.Contains(commands, c) }
			if !listed.IsWhollyKnown() || slices.ContainsFunc(textsOf(unmarked(listed)), precedesPlan) {
				f.report.note(b.at, "The hook is not run",
					"Terragrunt runs it before the plan. "+
						"If it changes the module's files or variables, the real plan differs from this one.")
				if words := wordsOf(b.values["execute"]); slices.Contains(words, "workspace") {
					u.workspaceHooks[b.label] = words
				}
			}
		}
	}
}

// wordsOf returns the known words of a command, and of any line that it gives to a shell.
func wordsOf(command *value) (words []string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\r\n\"';|&", r) }
	for _, part := range cty.DeepValues(unmarked(command)) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
			words = append(words, strings.FieldsFunc(part.AsString(), isSeparator)...)
		}
	}
	return words
}

// WorkspaceGaps returns one for each hook that may select another workspace than the one that is planned, and so another state.
func (u *Unit) WorkspaceGaps(planned string) (gaps []plan.Gap) {
	for label, words := range u.workspaceHooks {
		if !slices.Contains(words, planned) && (slices.Contains(words, "select") || slices.Contains(words, "new")) {
			gaps = append(gaps, plan.Gap{
				Subject: "the hook " + label, Reason: "may select another workspace than " + planned,
				Remedy: "Run `terragrunt plan` once, or name the workspace in .planls.hcl.",
			})
		}
	}
	return gaps
}
