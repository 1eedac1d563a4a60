package target

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
	"planls/internal/vfs"
)

// An environment is one block of the settings file, or files that stand in for one. The zero
// environment changes nothing. Its paths are absolute.
type environment struct {
	name string
	// declared says that it is a block. ownsRoot says that the block is in the root's own folder.
	declared, ownsRoot bool
	// bare says that it is only a workspace that exists, with no file of its own.
	bare bool

	dialect          *dialect.Dialect
	workspace, state string
	vars             []config.VarArg
	backendConfig    []backendItem
	env              map[string]string
	command          []string
	extras           Extras

	// These are for a stack, and as in Stack.
	componentStates, migratedModules, migratedResources map[string]string
}

// A backendItem is one -backend-config flag: a file, or values.
type backendItem struct {
	file   string
	values map[string]any
}

// bound reports whether the environment names its state.
func (e *environment) bound() bool {
	return e.workspace != "" || e.state != "" || e.backendConfig != nil
}

func (e *environment) backendValues(disk source.FS) (map[string]any, error) {
	all := map[string]any{}
	for _, item := range e.backendConfig {
		if item.file != "" {
			var err error
			item.values, err = backend.ReadConfigFile(disk, item.file)
			if err != nil {
				return nil, err
			}
		}
		maps.Copy(all, item.values)
	}
	return all, nil
}

// readSettings returns the environments of the nearest settings file, or else those that files suggest,
// and what that file sets for them all.
func readSettings(disk source.FS, dir string, scope []string) (found []*environment, shared Extras, problems []source.Problem) {
	for _, folder := range scope {
		path := filepath.Join(folder, SettingsFile)
		text, err := disk.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, vfs.ErrOutside) {
			continue
		} else if err != nil {
			return nil, shared, []source.Problem{{Summary: "Cannot read the settings", Detail: sentence(err)}}
		}
		reader := settingsReader{disk: disk, root: dir, file: &source.File{Path: path, Text: text}}
		if found, shared = reader.read(); len(found) > 0 || len(reader.problems) > 0 {
			return found, shared, source.Tidy(reader.problems)
		}
		break
	}
	return offeredEnvironments(disk, dir, scope), shared, nil
}

type settingsReader struct {
	disk     source.FS
	root     string
	file     *source.File
	problems []source.Problem
}

var (
	fileSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "connect"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "environment", LabelNames: []string{"name"}}, standInHeader},
	}
	environmentSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{
			{Name: "cli"}, {Name: "workspace"}, {Name: "state"}, {Name: "var_files"}, {Name: "vars"},
			{Name: "backend_config"}, {Name: "env"}, {Name: "command"}, {Name: "connect"}, {Name: "migrate"},
		},
		Blocks: []hcl.BlockHeaderSchema{standInHeader},
	}
)

func (r *settingsReader) read() (found []*environment, shared Extras) {
	parsed, diagnostics := bounded.ParseConfig([]byte(r.file.Text), r.file.Path, hcl.InitialPos)
	if r.failed(diagnostics) {
		return nil, shared
	}
	content, diagnostics := parsed.Body.Content(fileSchema)
	r.failed(diagnostics)
	for _, block := range content.Blocks.OfType("environment") {
		e := &environment{name: block.Labels[0], declared: true, ownsRoot: filepath.Dir(r.file.Path) == r.root}
		if e.name == "" || find(found, e.name) != nil {
			r.fail(block.DefRange, "Invalid environment name", "Each environment needs a name of its own.")
		}
		body, diagnostics := block.Body.Content(environmentSchema)
		r.failed(diagnostics)
		for _, known := range environmentSchema.Attributes { // var_files come before vars
			if attribute := body.Attributes[known.Name]; attribute != nil {
				r.readArgument(e, attribute)
			}
		}
		e.extras = r.readExtras(body)
		found = append(found, e)
	}
	return found, r.readExtras(content)
}

// evaluate reports false if the value is null, or after an error has been reported.
func (r *settingsReader) evaluate(attribute *hcl.Attribute) (cty.Value, bool) {
	value, diagnostics := attribute.Expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{
		"root": cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(filepath.Base(r.root))}),
	}})
	return value, !r.failed(diagnostics) && !value.IsNull()
}

func (r *settingsReader) readArgument(e *environment, attribute *hcl.Attribute) {
	value, ok := r.evaluate(attribute)
	if !ok {
		return
	}
	if err := r.assign(e, attribute.Name, value); err != nil {
		r.fail(attribute.Expr.Range(), "Invalid value for "+attribute.Name, sentence(err))
	}
}

func (r *settingsReader) assign(e *environment, name string, value cty.Value) (err error) {
	var (
		text  string
		texts []string
	)
	switch name {
	case "cli":
		if text, err = asString(value); err == nil {
			e.dialect = new(dialect.Dialect)
			*e.dialect, err = dialect.Parse(text)
		}
	case "workspace":
		e.workspace, err = asString(value)
	case "state":
		if value.Type().IsObjectType() {
			e.componentStates, err = r.componentStates(value)
		} else if text, err = asString(value); err == nil {
			e.state = r.path(text)
		}
	case "migrate":
		err = e.readMigration(value)
	case "var_files":
		texts, err = asStrings(value)
		for _, file := range texts {
			e.vars = append(e.vars, config.VarArg{File: r.path(file)})
		}
	case "vars":
		err = eachMember(value, func(name string, member cty.Value) error {
			e.vars = append(e.vars, config.VarArg{Name: name, Value: asFlagValue(member), Standing: true})
			return nil
		})
	case "backend_config":
		e.backendConfig, err = r.backendItems(value)
	case "env":
		e.env = map[string]string{}
		err = eachMember(value, func(name string, member cty.Value) (err error) {
			e.env[name], err = asString(member)
			return err
		})
	case "command":
		e.command, err = asStrings(value)
	}
	return err
}

func (r *settingsReader) backendItems(value cty.Value) (items []backendItem, err error) {
	if values, ok := backend.Plain(value).(map[string]any); ok {
		return []backendItem{{values: values}}, nil
	}
	if value.Type() == cty.String {
		value = cty.ListVal([]cty.Value{value})
	}
	flags, err := asStrings(value)
	for _, flag := range flags {
		if name, text, ok := strings.Cut(flag, "="); ok {
			items = append(items, backendItem{values: map[string]any{name: text}})
		} else {
			items = append(items, backendItem{file: r.path(flag)})
		}
	}
	return items, err
}

// path takes a relative path from the root, or from the settings file if only that finds something.
func (r *settingsReader) path(text string) string {
	fromRoot, fromFile := source.Resolve(r.root, text), source.Resolve(filepath.Dir(r.file.Path), text)
	if missing(r.disk, fromRoot) && !missing(r.disk, fromFile) {
		return fromFile
	}
	return fromRoot
}

func (r *settingsReader) failed(diagnostics hcl.Diagnostics) bool {
	for _, d := range diagnostics {
		r.fail(*cmp.Or(d.Subject, &hcl.Range{}), d.Summary, d.Detail)
	}
	return len(diagnostics) > 0
}

func (r *settingsReader) fail(at hcl.Range, summary, detail string) {
	r.problems = append(r.problems, source.Problem{
		Summary: summary, Detail: detail, Range: source.Range{File: r.file, Start: at.Start.Byte, End: at.End.Byte},
	})
}

func asString(value cty.Value) (string, error) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() {
		return "", errors.New("a string is required")
	}
	return value.AsString(), nil
}

func asStrings(value cty.Value) (texts []string, err error) {
	value, err = convert.Convert(value, cty.List(cty.String))
	if err != nil || slices.ContainsFunc(value.AsValueSlice(), cty.Value.IsNull) {
		return nil, errors.New("a list of strings is required")
	}
	for _, element := range value.AsValueSlice() {
		texts = append(texts, element.AsString())
	}
	return texts, nil
}

// asFlagValue spells a value as -var takes it.
func asFlagValue(value cty.Value) string {
	if text, err := asString(value); err == nil {
		return text
	}
	return string(hclwrite.TokensForValue(value).Bytes())
}

func eachMember(value cty.Value, visit func(name string, member cty.Value) error) error {
	if !value.Type().IsObjectType() && !value.Type().IsMapType() {
		return errors.New("a map is required")
	}
	for name, member := range value.Elements() {
		if err := visit(name.AsString(), member); err != nil {
			return fmt.Errorf("%s: %w", name.AsString(), err)
		}
	}
	return nil
}
