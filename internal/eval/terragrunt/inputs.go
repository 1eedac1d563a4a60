package terragrunt

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/marks"
	"planls/internal/model/secret"
	"planls/internal/model/source"
)

// variables are a set of inputs. Their values have been through JSON.
type variables struct {
	// named is nil if inputs are not set at all.
	named map[string]*value
	// rest, if set, is a value that has failed or is unknown, and that might set any other name.
	rest *value
	// environment has the text of each TF_VAR_ variable, which beats an input.
	environment map[string]*value
}

func (vs variables) get(name string) *value {
	if v := vs.named[name]; v != nil {
		return v
	}
	return vs.rest
}

// under returns the inputs with others laid over them, name by name.
func (vs variables) under(upper variables) variables {
	if upper.rest != nil || vs.named == nil {
		return upper
	}
	named := maps.Clone(vs.named)
	maps.Copy(named, upper.named)
	return variables{named: named, rest: vs.rest}
}

func (vs variables) object() *value {
	switch {
	case vs.rest != nil:
		return vs.rest
	case vs.named == nil:
		return &value{Value: cty.NullVal(anyType)}
	}
	return gather(slices.Sorted(maps.Keys(vs.named)), vs.get)
}

// inputs returns the file's own.
func (f *frame) inputs() variables {
	attribute := f.file.root.attributes["inputs"]
	if attribute == nil {
		return variables{}
	}
	all := f.ownInputs.get(func() variables { return f.itemise(attribute.Expr) })
	if all.named == nil {
		f.report.fail(f.file.locate(attribute.NameRange), "Cycle", "The inputs depend on themselves.")
		return variables{named: map[string]*value{}, rest: failure(f.file.locate(attribute.NameRange))}
	}
	return all
}

// itemise takes an object item by item, and a merge argument by argument. So each input has its own
// line, and what fails or is missing in one does not spoil the others.
func (f *frame) itemise(expr hcl.Expression) variables {
	all := variables{named: map[string]*value{}}
	if items, ok := itemsOf(expr); ok {
		for _, item := range items {
			v := f.once(item.Value, item.Key.Range())
			all.named[item.name] = v.with(throughJSON(v.Value))
		}
		return all
	}
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok && call.Name == "merge" && !call.ExpandFinal {
		for _, argument := range call.Args {
			all = all.under(f.itemise(argument))
		}
		return all
	}
	switch whole := f.once(expr, expr.Range()); {
	case !whole.IsKnown():
		all.rest = whole.with(cty.DynamicVal.WithSameMarks(whole.Value))
	case !whole.IsNull() && !isMapping(whole.Value):
		f.report.fail(whole.at, "Invalid inputs", "An object is required, with an attribute for each variable.")
		all.rest = failure(whole.at)
	default:
		for name, member := range membersOf(whole.Value) {
			all.named[name] = whole.with(throughJSON(member))
		}
	}
	return all
}

type item struct {
	hcl.KeyValuePair
	name string
}

// itemsOf returns the items of an object whose keys are all written out.
func itemsOf(expr hcl.Expression) (items []item, ok bool) {
	pairs, diags := hcl.ExprMap(expr)
	if diags.HasErrors() {
		return nil, false
	}
	for _, pair := range pairs {
		if len(pair.Key.Variables()) > 0 {
			return nil, false
		}
		key, diags := pair.Key.Value(&hcl.EvalContext{})
		if diags.HasErrors() || key.Type() != cty.String || !key.IsKnown() || key.IsNull() {
			return nil, false
		}
		items = append(items, item{pair, key.AsString()})
	}
	return items, true
}

// mergedInputs returns the file's inputs over those of its includes.
func (f *frame) mergedInputs() variables {
	all := f.inputs()
	for _, included := range f.merged() {
		lower := included.frame.inputs()
		if all.named == nil {
			all = lower
			continue
		}
		if included.strategy == deep {
			all = f.report.deepen(lower, all)
		}
		all = lower.under(all)
	}
	return all
}

// deepen returns the upper inputs, each merged with the lower one of its name.
func (r *report) deepen(lower, upper variables) variables {
	upper.named = maps.Clone(upper.named)
	for name, over := range upper.named {
		switch under := lower.get(name); {
		case under == nil || over.failed:
		case under.failed:
			upper.named[name] = failure(over.at)
		default:
			merged, ok := mergeDeeply(under.Value, over.Value, true)
			upper.named[name] = over.with(merged)
			if !ok {
				upper.named[name] = r.cannotMerge(over.at)
			}
		}
	}
	return upper
}

func (r *report) cannotMerge(at source.Range) *value {
	r.fail(at, "Cannot merge deeply", "This has a list where the included file has something else.")
	return failure(at)
}

// variables returns all that reaches the CLI as TF_VAR_, but for what extra_arguments add.
func (f *frame) variables() variables {
	all := f.mergedInputs()
	for _, v := range all.named {
		f.e.secrets = secret.Append(f.e.secrets, v.Value)
	}
	all.environment = map[string]*value{}
	for name, text := range f.e.Env {
		if variable, ok := strings.CutPrefix(name, variablePrefix); ok {
			all.environment[variable] = &value{Value: cty.StringVal(text)}
		}
	}
	return all
}

const variablePrefix = "TF_VAR_"

// Inputs returns what the unit gives some variables through the environment. It suits config.Options.
func (u *Unit) Inputs(names []string) map[string]config.Input { return u.inputs(names, keepGaps) }

// MarkedInputs is Inputs as they would be if Terragrunt did not drop their sensitivity.
func (u *Unit) MarkedInputs(names []string) map[string]config.Input {
	return u.inputs(names, keepSecrecy)
}

// IsSecret reports whether what a variable is given holds a secret, which may be missing.
func (u *Unit) IsSecret(name string) bool {
	v := u.variables.given(name)
	return v != nil && v.HasMarkDeep(marks.Sensitive)
}

func (vs variables) given(name string) *value {
	if v := vs.environment[name]; v != nil {
		return v
	}
	return vs.get(name)
}

func (u *Unit) inputs(names []string, keepMarks func(cty.Value) cty.Value) map[string]config.Input {
	inputs := make(map[string]config.Input, len(names))
	for _, name := range names {
		if v := u.variables.given(name); v != nil && !v.IsNull() { // a null is in a file of the module
			input := encode(keepMarks(v.Value))
			input.Failed, input.Stale = v.failed, u.Stale
			if !v.IsWhollyKnown() {
				input.Source = u.sourceOf(name)
			}
			inputs[name] = input
		}
	}
	return inputs
}

// sourceOf returns the text of each expression that an input is computed from. Of a dependency, only its path counts.
func (u *Unit) sourceOf(variable string) string {
	var texts []string
	_, definitions := u.Trace(variable)
	for _, d := range definitions {
		if !strings.HasPrefix(d.Name, "dependency.") || strings.HasSuffix(d.Name, ".config_path") {
			texts = append(texts, strings.Fields(d.Text)...)
		}
	}
	return strings.Join(texts, " ")
}

// Terragrunt keeps the CLI from taking a string within JSON for a template, unless it is escaped already.
var (
	escaper   = strings.NewReplacer("$${", "$${", "${", "$${")
	unescaper = strings.NewReplacer("$${", "${", "%%{", "%{")
)

// encode returns an input as the text that the CLI gets. Text cannot say which part is unknown or
// rests on a gap, so such an input also has the value that parsing the text would give.
func encode(v cty.Value) config.Input {
	if v.Type() == cty.String {
		return config.Input{Text: v}
	}
	input := config.Input{Text: asText(replaceWithin(v, escaper))}
	if !v.IsWhollyKnown() || v.ContainsMarked() {
		input.Value = replaceWithin(v, unescaper)
	}
	return input
}

func replaceWithin(v cty.Value, replacer *strings.Replacer) cty.Value {
	return transform(v, func(part cty.Value) cty.Value {
		text, found := part.Unmark()
		if text.Type() != cty.String || !text.IsKnown() || text.IsNull() {
			return part
		}
		return cty.StringVal(replacer.Replace(text.AsString())).WithMarks(found)
	})
}

// nulls returns the text of the var file that has the null inputs, or "" if there are none.
func (vs variables) nulls() string {
	members := map[string]cty.Value{}
	for name, v := range vs.named {
		if v.IsNull() {
			members[name] = cty.NullVal(anyType)
		}
	}
	if len(members) == 0 {
		return ""
	}
	return asText(cty.ObjectVal(members)).AsString()
}

// Unused returns a note for each input that is written in the unit's own file, and that is not among
// the module's variables. A shared file may set some for other units.
func (u *Unit) Unused(declared []string) (notes []source.Problem) {
	r := &report{}
	for name, v := range u.variables.named {
		if v.at.File == u.Top.File && !slices.Contains(declared, name) && strings.Trim(textAt(v.at), `"`) == name {
			r.note(v.at, "Unused input", "The module has no variable named %q, so Terragrunt drops this.", name)
		}
	}
	return source.Tidy(r.problems)
}

func textAt(r source.Range) string { return r.File.Text[r.Start:r.End] }

// keepSecrecy is keepGaps, but leaves secrets marked. The marks go to the leaves, so that for_each still takes a map of them.
func keepSecrecy(v cty.Value) cty.Value {
	_, marked := v.UnmarkDeepWithPaths()
	hidden := marks.Paths(marked, marks.Sensitive)
	kept, _ := cty.Transform(keepGaps(v), func(path cty.Path, part cty.Value) (cty.Value, error) { // which never fails
		if isLeaf := !part.IsKnown() || part.Type().IsPrimitiveType(); isLeaf && slices.ContainsFunc(hidden, path.HasPrefix) {
			return part.Mark(marks.Sensitive), nil
		}
		return part, nil
	})
	return kept
}
