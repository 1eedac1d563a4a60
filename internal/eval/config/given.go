package config

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/source"
	"planls/internal/sys/sum"
)

// A Given is a value for a root variable from a var file, a flag or the environment.
type Given struct {
	// Value is cty.DynamicVal if Failed.
	Value cty.Value
	// Sum is zero for a value that has no text, as a deployment's.
	Sum sum.Sum
	// Range is the expression in a var file, and nil for the other sources.
	Range *hcl.Range
	Expr  hcl.Expression
	// Source is as in Input.
	Source string
	// Failed says that the value cannot be read, for a reason that is among the Config's problems.
	Failed bool
	// Stale says that the value comes from the last good text of a var file.
	Stale bool
	// Undecided says that the value is missing, as it depends on which environment is meant.
	Undecided bool
	// Loose says that the value is from TF_VAR_ or -var, and Flag that this run alone has that -var. Overrides is what a
	// var file gives beneath it, or nil.
	Loose, Flag bool
	Overrides   *Given

	name      string
	nameRange hcl.Range
	// diags are the faults of the expression, which count only if the variable is declared.
	diags hcl.Diagnostics
}

var (
	failedGiven    = &Given{Value: cty.DynamicVal, Failed: true, Sum: sum.Of("failed")}
	undecidedGiven = &Given{Value: cty.DynamicVal, Undecided: true, Sum: sum.Of("undecided")}
)

// given collects the root's variable values. Later sources win: the inputs, the environment,
// terraform.tfvars, its JSON form, the auto files by name, and then the flags in order. A stack has
// only the inputs and the flags.
func (ld *load) given(root *Module) map[string]*Given {
	values := ld.inputs(root)
	raw := map[string]string{}
	fromFile := func(path string, optional bool) {
		for name, g := range ld.varFile(root, path, optional) {
			values[name] = g
			delete(raw, name)
		}
	}
	if !ld.Stack {
		maps.Copy(raw, ld.Env)
		for _, name := range ld.automaticVarFiles() {
			fromFile(filepath.Join(ld.Dir, name), true)
		}
	}
	for _, name := range ld.undecidedNames() {
		values[name] = undecidedGiven
		delete(raw, name)
	}
	for _, arg := range ld.Vars {
		if arg.File != "" {
			fromFile(arg.File, false)
			continue
		}
		raw[arg.Name] = arg.Value
		if root.Decl("var."+arg.Name) == nil && !root.Broken {
			ld.problem("Value for undeclared variable", "-var sets %q, but the root module declares no such variable.", arg.Name)
		}
	}
	for name, text := range raw {
		if v, ok := root.Decl("var." + name).(*Variable); ok {
			given := *ld.parseRaw(v, text)
			given.Loose, given.Overrides = true, values[name]
			given.Flag = slices.ContainsFunc(ld.Vars, func(arg VarArg) bool { return arg.Name == name && !arg.Standing })
			values[name] = &given
		}
	}
	return values
}

// undecidedNames lists the variables that Options.Undecided would set. A file's faults are its environment's to report.
func (ld *load) undecidedNames() (names []string) {
	for _, arg := range ld.Undecided {
		if arg.File == "" {
			names = append(names, arg.Name)
		} else if f, err := ld.file(arg.File, parseVarFile); err == nil {
			for _, g := range f.placed[len(f.placed)-1].values {
				names = append(names, g.name)
			}
		}
	}
	return names
}

// VariablesIn lists the variables that a var file sets, if it can be read.
func VariablesIn(files source.FS, path string) (names []string) {
	text, err := files.ReadFile(path)
	if err != nil {
		return nil
	}
	for _, g := range parseVarFile(&source.File{Path: path, Text: text}, nil).placed[0].values {
		names = append(names, g.name)
	}
	return names
}

// inputs returns the values that Options.Inputs gives.
func (ld *load) inputs(root *Module) map[string]*Given {
	values := map[string]*Given{}
	if ld.Inputs == nil {
		return values
	}
	for name, input := range ld.Inputs(ld.FS, root.VariableNames()) {
		given := Given{Value: input.Value}
		v, declared := root.Decl("var." + name).(*Variable)
		switch {
		case input.Failed:
			given = *failedGiven
		case !declared || input.Text == cty.NilVal:
		case v.literal:
			given.Value = input.Text
		case input.Value == cty.NilVal:
			given = ld.parseMarked(v, input.Text)
		}
		given.Stale, given.Source = input.Stale && !given.Failed, input.Source
		values[name] = &given
	}
	return values
}

// parseMarked is parseRaw for a string that may be unknown or marked.
func (ld *load) parseMarked(v *Variable, text cty.Value) Given {
	text, marks := text.Unmark()
	if !text.IsKnown() {
		return Given{Value: cty.DynamicVal.WithMarks(marks)}
	}
	given := *ld.parseRaw(v, text.AsString())
	if len(marks) > 0 && !given.Failed {
		return Given{Value: given.Value.WithMarks(marks)}
	}
	return given
}

func (ld *load) automaticVarFiles() []string {
	names := []string{"terraform.tfvars", "terraform.tfvars.json"}
	entries, _ := ld.ReadDir(ld.Dir) // loading the module has reported any error
	for _, entry := range entries {
		if strings.HasSuffix(strings.TrimSuffix(entry.Name, ".json"), ".auto.tfvars") && entry.Kind != source.Folder {
			names = append(names, entry.Name)
		}
	}
	return names
}

// parseRaw reads the text of a -var flag or a TF_VAR_ variable.
func (ld *load) parseRaw(v *Variable, text string) *Given {
	if v.literal {
		return &Given{Value: cty.StringVal(text), Sum: sum.Of("literal", text)}
	}
	expr, diags := bounded.ParseExpression([]byte(text), "<value for "+v.Name+">", hcl.InitialPos)
	if !diags.HasErrors() {
		var value cty.Value
		value, diags = bounded.Evaluate(expr, nil)
		if !diags.HasErrors() {
			return &Given{Value: value, Sum: sum.Of("expression", text)}
		}
	}
	// The detail may quote the text, which may be a secret.
	ld.diags = append(ld.diags, errorAt(v.Header, diags[0].Summary,
		"The text given by -var or the environment must be a constant expression, as in a var file. The fault is at <value for %s>:%d:%d.",
		v.Name, diags[0].Subject.Start.Line, diags[0].Subject.Start.Column))
	return failedGiven
}

// varFile returns what a var file sets. One that cannot be read might set any variable.
func (ld *load) varFile(root *Module, path string, optional bool) map[string]*Given {
	values := map[string]*Given{}
	f, err := ld.file(path, parseVarFile)
	switch {
	case optional && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		ld.problem("Failed to read variables file", "%s.", err)
	default:
		last := f.placed[len(f.placed)-1]
		for _, g := range last.values {
			switch {
			case last.stale:
			case root.Decl("var."+g.name) != nil:
				ld.diags = append(ld.diags, g.diags...)
			case !root.Broken:
				ld.diags = append(ld.diags,
					warningAt(g.nameRange, "Value for undeclared variable", "The root module declares no variable named %q.", g.name))
			}
			value := *g
			value.Stale = last.stale
			values[g.name] = &value
		}
		if !last.broken() {
			return values
		}
	}
	for _, decl := range root.Decls {
		if v, ok := decl.(*Variable); ok {
			values[v.Label] = failedGiven
		}
	}
	return values
}

// parseVarFile parses a var file as one piece. If that is broken, the last good piece follows it.
func parseVarFile(text *source.File, previous *file) *file {
	content := strings.TrimPrefix(text.Text, "\uFEFF")
	p := newPiece(content)
	if !isJSON(text.Path) && slices.ContainsFunc(split(content), func(s span) bool { return s.tooDeep }) {
		p = tooDeepPiece(content)
	} else if body := p.parse(isJSON(text.Path)); body != nil {
		var attrs hcl.Attributes
		attrs, p.diags = body.JustAttributes()
		for _, attr := range inSourceOrder(attrs) {
			value, diags := bounded.Evaluate(attr.Expr, nil)
			if diags.HasErrors() {
				value = cty.DynamicVal
			}
			p.values = append(p.values, &Given{
				Value: value, Sum: sum.Of(filepath.Ext(text.Path), p.slice(attr.Range)), Range: attr.Expr.Range().Ptr(), Expr: attr.Expr,
				Failed: diags.HasErrors(), name: attr.Name, nameRange: attr.NameRange, diags: diags,
			})
		}
	} else if !isJSON(text.Path) && strings.HasPrefix(strings.TrimSpace(content), "{") {
		p.diags = hcl.Diagnostics{errorAt(*p.diags[0].Subject, "JSON in a file of native syntax",
			"A var file is read as JSON only if its name ends in .json, in lower case. Rename it.")}
	}
	at := placedPiece{piece: p, start: len(text.Text) - len(content), end: len(text.Text)}
	f := &file{File: text, placed: []placedPiece{at}, diags: p.diags}
	if p.broken() && previous != nil {
		if last := previous.placed[len(previous.placed)-1]; !last.broken() {
			f.placed = append(f.placed, placedPiece{last.piece, at.start, at.end, true})
		}
	}
	return f
}
