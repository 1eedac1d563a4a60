package terragrunt

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// Key returns a text that only equal calls share.
func (c Call) Key() string { return fmt.Sprintf("%s %q %q %s", c.Function, c.Dir, c.Args, c.Version) }

// ask puts a call to the World, once. The subject names it without arguments, which may be secrets.
func (e *evaluation) ask(call Call, subject string) (cty.Value, error) {
	answer, asked := e.answers[call.Key()]
	if !asked {
		answer = Answer{Missing: plan.Gap{Reason: "has not been run"}}
		if e.Call != nil {
			answer = e.Call(call)
		}
		e.answers[call.Key()] = answer
	}
	if answer.Missing.Reason != "" {
		answer.Missing.Subject = subject
		return e.lack(cty.String, answer.Missing), nil
	}
	e.readOutside = true
	return cty.StringVal(answer.Text), answer.Err
}

func (f *frame) runCommand(args []string) (cty.Value, error) {
	start := slices.IndexFunc(args, func(arg string) bool {
		return !slices.Contains([]string{"--terragrunt-quiet", "--terragrunt-global-cache", "--terragrunt-no-cache"}, arg)
	})
	if start < 0 {
		return cty.NilVal, errors.New("there is no command")
	}
	call := Call{Function: "run_cmd", Dir: f.dir, Args: args[start:]}
	if script := scriptOf(call.Args); script != "" {
		call.Version = f.e.versionOf(source.Resolve(f.dir, script))
	}
	output, err := f.e.ask(call, "the command "+filepath.Base(args[start]))
	if err != nil || !output.IsKnown() {
		return output, err
	}
	output = cty.StringVal(strings.TrimSuffix(output.AsString(), "\n"))
	if slices.Contains(args[:start], "--terragrunt-quiet") {
		return output.Mark(quietMark{}), nil
	}
	return output, nil
}

var interpreter = regexp.MustCompile(`^((ba|z)?sh|python[\d.]*|node|ruby|pwsh)$`)

// scriptOf returns the path of the script that a command line runs, or "". Other arguments may name
// files too, but those may be ones that the command writes.
func scriptOf(argv []string) string {
	switch {
	case interpreter.MatchString(filepath.Base(argv[0])) && len(argv) > 1:
		return argv[1]
	case filepath.Base(argv[0]) != argv[0]:
		return argv[0]
	}
	return ""
}

// versionOf returns a digest of a file in the repository, and "" for anything else.
func (e *evaluation) versionOf(path string) string {
	if _, inside := within(path, e.Repository); !inside {
		return ""
	}
	text, err := e.files.ReadFile(path)
	if err != nil {
		return ""
	}
	return digest(text)
}

const decryption = "the decryption of "

// IsDecryption reports whether a gap stands for a file that could not be decrypted.
func IsDecryption(gap plan.Gap) bool { return strings.HasPrefix(gap.Subject, decryption) }

func (f *frame) decrypt(args []string) (cty.Value, error) {
	path := source.Resolve(f.dir, args[0])
	if f.e.absent(path) {
		return cty.NilVal, fmt.Errorf("there is no file %s", f.e.relative(path))
	}
	call := Call{Function: "sops_decrypt_file", Args: []string{origin(f.e.files, path)}, Version: f.e.versionOf(path)}
	text, err := f.e.ask(call, decryption+f.e.relative(path))
	if err != nil {
		return cty.NilVal, err
	}
	text = text.Mark(marks.Sensitive)
	if !text.IsKnown() {
		f.e.missing[marks.Sensitive] = struct{}{} // what state has in its place is secret too
	}
	f.e.secrets = secret.Append(f.e.secrets, text)
	return text, nil
}

func (f *frame) askAWS(function string) (cty.Value, error) {
	assumesRole := f.e.option("TG_IAM_ASSUME_ROLE") != ""
	setsRole := func(layer *frame) bool { return layer.file.root.attributes["iam_role"] != nil }
	for _, top := range []*frame{f.top(), f.e.root} {
		if top != nil && slices.ContainsFunc(top.layers(), setsRole) {
			assumesRole = true
		}
	}
	if assumesRole { // the user's own identity would be the wrong answer
		return f.e.lack(cty.String, plan.Gap{Subject: function + "()", Reason: "depends on iam_role, which planls does not assume"}), nil
	}
	return f.e.ask(Call{Function: function}, function+"()")
}
