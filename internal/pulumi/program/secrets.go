package program

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// A preview never has a secret's text, but the program may. These find it there, so that it can be
// masked in annotated source and wherever a copy turns up.

// stringLiteral matches one in any of the languages, after any pulumi.String(, pulumi.interpolate or f.
const stringLiteral = `\s*(?:[\w.]*(?:String|StringPtr|Sprintf)\(\s*|[\w.]*interpolate|[bfrBFR]{1,2})?("""(?s:.*?)"""|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`)"

var (
	secretCall = regexp.MustCompile(`\b(?:secret|ToSecret)\(` + stringLiteral)
	assignment = regexp.MustCompile(`(\w+)["']?\s*[:=]` + stringLiteral)
	reference  = regexp.MustCompile(`\$\{([^}]*)\}`)
)

// Secrets returns the literals that the program itself calls secret.
func (p *Program) Secrets() []string {
	var all []string
	for path, file := range p.files {
		if isCode(path) && strings.Contains(file.Text, "ecret(") {
			for _, match := range secretCall.FindAllStringSubmatch(file.Text, -1) {
				all = append(all, spellings(match[1])...)
			}
		}
	}
	project := parse(p.project)
	all = append(all, project.marked(project.root)...)
	if p.template != nil && p.template.file != p.project {
		all = append(all, p.template.marked(p.template.root)...)
	}
	return all
}

// marked returns what is under fn::secret, and the defaults of secret configuration.
func (d *document) marked(n *yaml.Node) []string {
	if n == nil {
		return nil
	}
	all := d.literals(get(n, "fn::secret"), true)
	if scalar(get(n, "secret")) == "true" {
		all = slices.Concat(all, d.literals(get(n, "default"), true), d.literals(get(n, "value"), true))
	}
	for _, child := range n.Content {
		all = append(all, d.marked(child)...)
	}
	return all
}

// Secrets returns the literals at a site that stand for the marked parts of a resource's properties.
func (s Site) Secrets(inputs cty.Value) []string {
	if !inputs.ContainsMarked() {
		return nil
	}
	if s.resource != nil {
		return s.resource.secrets(get(s.resource.body, "properties"), inputs)
	}
	// Each language spells a property's name in its own way.
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	names := map[string]bool{}
	for path, v := range cty.DeepValues(inputs) {
		if step, ok := last(path).(cty.GetAttrStep); ok && v.IsMarked() {
			names[plain(step.Name)] = true
		}
	}
	var all []string
	for _, match := range assignment.FindAllStringSubmatch(s.Whole.File.Text[s.Whole.Start:s.Whole.End], -1) {
		if names[plain(match[1])] {
			all = append(all, spellings(match[2])...)
		}
	}
	return all
}

func last(path cty.Path) cty.PathStep {
	if len(path) == 0 {
		return nil
	}
	return path[len(path)-1]
}

func (d *document) secrets(n *yaml.Node, v cty.Value) []string {
	if n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias // the value bounds the walk
	}
	var all []string
	switch {
	case n == nil || !v.IsKnown() || v.IsNull():
	case v.IsMarked():
		return d.literals(n, true)
	case v.Type().IsObjectType():
		for key, value := range entries(n) {
			if v.Type().HasAttribute(key.Value) {
				all = append(all, d.secrets(value, v.GetAttr(key.Value))...)
			}
		}
	case v.Type().IsTupleType() && n.Kind == yaml.SequenceNode:
		for i, element := range v.AsValueSlice()[:min(v.LengthInt(), len(n.Content))] {
			all = append(all, d.secrets(n.Content[i], element)...)
		}
	}
	return all
}

// literals returns the strings and numbers in a value, each as it is and as it is written. With
// follow, it also has those of the variables that the value names.
func (d *document) literals(n *yaml.Node, follow bool) []string {
	var all []string
	switch {
	case n == nil || n.Tag == "!!bool" || n.Tag == "!!null":
	case n.Kind == yaml.AliasNode && n.Alias.Kind == yaml.ScalarNode:
		return d.literals(n.Alias, follow)
	case n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "${"):
		if reference.ReplaceAllString(n.Value, "") != "" { // whole, since a piece such as https:// is in much else
			all = append(d.written(n), n.Value)
		}
		for _, match := range reference.FindAllStringSubmatch(n.Value, -1) {
			if follow {
				all = append(all, d.referenced(match[1])...)
			}
		}
	case n.Kind == yaml.ScalarNode:
		return append(d.written(n), n.Value)
	case n.Kind == yaml.SequenceNode:
		for _, element := range n.Content {
			all = append(all, d.literals(element, follow)...)
		}
	default:
		for key, value := range entries(n) {
			if key.Value != "fn::invoke" && key.Value != "fn::readFile" { // their arguments are not their results
				all = append(all, d.literals(value, follow)...)
			}
		}
	}
	return all
}

// referenced returns the literals of the variable, or of the setting's default, at a path such as a.b.
func (d *document) referenced(path string) []string {
	path, _, _ = strings.Cut(path, "[")
	names := strings.Split(path, ".")
	var all []string
	for _, n := range []*yaml.Node{get(get(d.root, "variables"), names[0]), get(get(get(d.root, "config"), names[0]), "default")} {
		for _, name := range names[1:] {
			n = get(n, name)
		}
		all = append(all, d.literals(n, false)...)
	}
	return all
}

var quoted = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)

// written returns the lines of a scalar's text, which escapes and folding make differ from its value.
func (d *document) written(n *yaml.Node) []string {
	rest := d.file.Text[d.offset(n):]
	if literal := quoted.FindString(rest); literal != "" {
		return lines(literal[1 : len(literal)-1])
	}
	var all []string
	_, rest, _ = strings.Cut(rest, "\n")
	for line := range strings.Lines(rest) {
		if line = strings.TrimSpace(line); !strings.Contains(n.Value, line) {
			break
		}
		all = append(all, line)
	}
	return all
}

// spellings returns a string literal's content, line by line as it is written, and as it evaluates.
func spellings(literal string) []string {
	all := lines(strings.Trim(literal, literal[:1]))
	if value, err := strconv.Unquote(literal); err == nil {
		all = append(all, value)
	}
	return all
}

func lines(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		all = append(all, strings.TrimSpace(line))
	}
	return all
}
