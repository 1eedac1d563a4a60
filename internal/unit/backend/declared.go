// Package backend finds out where a root keeps its state, and fetches state that is not a plain
// local file through the user's own CLI.
//
// Settings come from saved files and from what `init` recorded, never from buffers, so typing
// cannot cause a fetch. A fetch runs in a private folder, runs no `init`, and is refused where
// merely opening the backend would create something in it. State stays in memory.
package backend

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/eval/bounded"
	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// Settings is a backend's type and arguments.
type Settings struct {
	// Type is "cloud" for a cloud block.
	Type string
	// Values holds what encoding/json decodes, with no nulls.
	Values map[string]any
}

// NewSettings returns the settings that decoded JSON gives, which it may alter.
func NewSettings(backend string, values map[string]any) Settings {
	if len(values) == 0 {
		return Settings{backend, map[string]any{}}
	}
	withoutNulls(values)
	return Settings{backend, values}
}

// Declared is what a root's saved files say about state.
type Declared struct {
	// Settings has an empty Type if there is no backend, and only the arguments that are constants.
	Settings
	// Partial says that some argument is not a constant.
	Partial bool
	// Broken is the syntax error, if any, that may have hidden the backend or part of it.
	Broken *SyntaxError
	// Encryption is OpenTofu's encryption settings with the variables and locals that they use, as
	// files of a module by name. It is nil if there are none.
	Encryption map[string]string

	// body is that of the block, if there is one.
	body hcl.Body
}

// Evaluated adds the arguments that are no constants, as far as they can be known. Only OpenTofu allows those.
func (d Declared) Evaluated(evaluate func(hcl.Expression) cty.Value) Declared {
	if d.Partial {
		d.Values, d.Partial = arguments(d.body, evaluate)
	}
	return d
}

var (
	topSchema      = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "terraform"}}}
	settingsSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "backend", LabelNames: []string{"type"}}, {Type: "cloud"}, {Type: "encryption"},
	}}
	terraformStart = regexp.MustCompile(`^terraform(\s*\{|"\s*:)`)
	settingsStart  = regexp.MustCompile(`^(backend\s*("|\w+\s*\{)|(cloud|encryption)(\s*\{|"\s*:))`)
)

// mayDeclare spares most files a second parse.
func mayDeclare(text string) bool {
	return occurs(text, "terraform", terraformStart) &&
		(occurs(text, "backend", settingsStart) || occurs(text, "cloud", settingsStart) || occurs(text, "encryption", settingsStart))
}

// occurs reports whether a pattern matches where a word does, far quicker than the pattern could search.
func occurs(text, word string, pattern *regexp.Regexp) bool {
	for at := strings.Index(text, word); at >= 0; at = strings.Index(text, word) {
		if pattern.MatchString(text[at:]) {
			return true
		}
		text = text[at+len(word):]
	}
	return false
}

// ReadDeclared reads the saved files of the root in dir.
func ReadDeclared(disk source.FS, dir string, d dialect.Dialect) Declared {
	var (
		declared  Declared
		encrypted bool
		module    = readModule(disk, dir, d)
	)
	for _, file := range module {
		if !mayDeclare(file.text) {
			continue
		}
		body, problems := file.parse()
		blocks := settingsBlocks(body)
		if declared.Broken == nil && spoiled(blocks, problems) {
			declared.Broken = file.syntaxError(dir, problems[0])
		}
		for _, block := range blocks {
			if block.Type == "encryption" {
				encrypted = true
				continue
			}
			declared.Type = block.Type
			if len(block.Labels) > 0 {
				declared.Type = block.Labels[0]
			}
			declared.body = block.Body
			declared.Values, declared.Partial = constants(block.Body)
		}
	}
	if encrypted {
		declared.Encryption = extractEncryption(module, dir)
	}
	return declared
}

// A SyntaxError keeps the backend from being known.
type SyntaxError struct{ Range source.Range }

func (e *SyntaxError) Error() string {
	line, _ := e.Range.Position()
	return fmt.Sprintf("a saved file that declares the backend has a syntax error, at %s:%d", filepath.Base(e.Range.File.Path), line)
}

func (f moduleFile) syntaxError(dir string, diag *hcl.Diagnostic) *SyntaxError {
	at := source.Range{File: &source.File{Path: filepath.Join(dir, f.name), Text: f.text}}
	if diag.Subject != nil {
		at.Start, at.End = diag.Subject.Start.Byte, diag.Subject.End.Byte
	}
	return &SyntaxError{at}
}

// spoiled reports whether a syntax error may have hidden or cut short a file's settings.
func spoiled(settings hcl.Blocks, problems hcl.Diagnostics) bool {
	if len(settings) == 0 {
		return problems.HasErrors()
	}
	last, native := settings[len(settings)-1].Body.(*hclsyntax.Body)
	return slices.ContainsFunc(problems, func(problem *hcl.Diagnostic) bool {
		return !native || problem.Subject == nil || problem.Subject.Start.Byte <= last.SrcRange.End.Byte
	})
}

func settingsBlocks(body hcl.Body) (blocks hcl.Blocks) {
	top, _, _ := body.PartialContent(topSchema)
	for _, block := range top.Blocks {
		settings, _, _ := block.Body.PartialContent(settingsSchema)
		blocks = append(blocks, settings.Blocks...)
	}
	return blocks
}

type moduleFile struct{ name, text string }

func (f moduleFile) isJSON() bool { return strings.HasSuffix(f.name, ".json") }

type parsedFile struct {
	body     hcl.Body
	problems hcl.Diagnostics
}

// parsedFiles spares a parse for each of a root's environments, and for each question about one.
var parsedFiles, _ = lru.New[moduleFile, parsedFile](16) // which fails only for a size of zero

func (f moduleFile) parse() (hcl.Body, hcl.Diagnostics) {
	if known, ok := parsedFiles.Get(f); ok {
		return known.body, known.problems
	}
	var file *hcl.File
	var problems hcl.Diagnostics
	if f.isJSON() {
		file, problems = bounded.ParseJSON([]byte(f.text), f.name)
	} else {
		file, problems = bounded.ParseConfig([]byte(f.text), f.name, hcl.InitialPos)
	}
	parsedFiles.Add(f, parsedFile{file.Body, problems})
	return file.Body, problems
}

// readModule returns the configuration files in the order that they take effect. One that cannot
// be read is left out; loading the configuration reports it.
func readModule(disk source.FS, dir string, d dialect.Dialect) []moduleFile {
	entries, _ := disk.ReadDir(dir)
	var primary, overrides []moduleFile
	for _, entry := range entries {
		shadowed := d.IsTofu() && slices.ContainsFunc(entries, func(other source.Entry) bool {
			return other.Name == tofuTwin(entry.Name)
		})
		if entry.Kind != source.Regular || !config.IsConfigFile(entry.Name, d) || shadowed {
			continue
		}
		text, err := disk.ReadFile(filepath.Join(dir, entry.Name))
		switch file := (moduleFile{entry.Name, text}); {
		case err != nil:
		case config.IsOverride(file.name):
			overrides = append(overrides, file)
		default:
			primary = append(primary, file)
		}
	}
	return append(primary, overrides...)
}

// tofuTwin returns the name of the file that OpenTofu reads in place of the named one, if any.
func tofuTwin(name string) string {
	if stem, ok := strings.CutSuffix(name, ".tf"); ok {
		return stem + ".tofu"
	}
	if stem, ok := strings.CutSuffix(name, ".tf.json"); ok {
		return stem + ".tofu.json"
	}
	return ""
}

// constants returns a body's constant arguments and nested blocks, and whether it has others.
func constants(body hcl.Body) (values map[string]any, partial bool) {
	return arguments(body, func(expr hcl.Expression) cty.Value {
		value, problems := expr.Value(nil)
		if problems.HasErrors() {
			return cty.DynamicVal
		}
		return value
	})
}

// arguments returns those of a body and its nested blocks that are known and no secret, and whether it has others.
func arguments(body hcl.Body, evaluate func(hcl.Expression) cty.Value) (values map[string]any, partial bool) {
	values = map[string]any{}
	attributes, _ := body.JustAttributes()
	for name, attribute := range attributes {
		if value := evaluate(attribute.Expr); !value.IsWhollyKnown() || value.ContainsMarked() {
			partial = true
		} else if !value.IsNull() {
			values[name] = Plain(value)
		}
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, block := range native.Blocks {
			nested, nestedPartial := arguments(block.Body, evaluate)
			values[block.Type], partial = nested, partial || nestedPartial
		}
	}
	return values, partial
}

// Plain converts a wholly known value to the form of Settings.Values.
func Plain(value cty.Value) any {
	data, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	var plain any
	if err != nil || json.Unmarshal(data, &plain) != nil {
		return nil // infinity, which no backend takes
	}
	return withoutNulls(plain)
}

func withoutNulls(value any) any {
	if object, ok := value.(map[string]any); ok {
		for name, member := range object {
			if member == nil {
				delete(object, name)
			} else {
				object[name] = withoutNulls(member)
			}
		}
	}
	return value
}
