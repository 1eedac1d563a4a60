package program

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// A preview never has a secret's text, but the program may. These find it there, so that it can be
// masked in annotated source and wherever a copy turns up.

var reference = regexp.MustCompile(`\$\{([^}]*)\}`)

// Literals are the strings in the text of some secret values.
type Literals struct {
	// Whole are values by themselves. Members are those of collections, which one secret among them
	// may have made secret, as it does a document of JSON.
	Whole, Members []string
}

// Secrets returns the literals that the program itself calls secret.
func (p *Program) Secrets() []string {
	var all []string
	for path, file := range p.files {
		if isCode(path) && strings.Contains(file.Text, "ecret(") {
			r := newCodeReader(file)
			r.secretCalls()
			all = append(append(all, r.Whole...), r.Members...)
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
	all := d.literals(get(n, "fn::secret"), map[string]bool{})
	if scalar(get(n, "secret")) == "true" {
		all = slices.Concat(all, d.literals(get(n, "default"), map[string]bool{}), d.literals(get(n, "value"), map[string]bool{}))
	}
	for _, child := range n.Content {
		all = append(all, d.marked(child)...)
	}
	return all
}

// Secrets returns the literals at a site that stand for the marked parts of a resource's properties.
func (s Site) Secrets(inputs cty.Value) (found Literals) {
	if !inputs.ContainsMarked() {
		return found
	}
	if s.resource != nil {
		s.resource.secrets(get(s.resource.body, "properties"), inputs, &found)
		return found
	}
	// Each language spells a property's name in its own way.
	plain := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	names := map[string]bool{}
	for path, v := range cty.DeepValues(inputs) {
		if step, ok := last(path).(cty.GetAttrStep); ok && v.IsMarked() {
			names[plain(step.Name)] = true
		}
	}
	// The whole first line, since a position without a column may be taken for an inner call's.
	r, file := newCodeReader(s.Whole.File), s.Whole.File
	_, start := file.Line(s.Whole.Start)
	end := max(s.Whole.End, min(file.LineEnd(start), start+maxLine))
	if s.Whole.Start > start+maxLine {
		start = s.Whole.Start
	}
	r.properties(start, end, func(name string) bool { return name != "" && names[plain(name)] })
	return r.Literals
}

func last(path cty.Path) cty.PathStep {
	if len(path) == 0 {
		return nil
	}
	return path[len(path)-1]
}

func (d *document) secrets(n *yaml.Node, v cty.Value, found *Literals) {
	if n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias // the value bounds the walk
	}
	switch {
	case n == nil || !v.IsKnown() || v.IsNull():
	case v.IsMarked() && n.Kind == yaml.ScalarNode:
		found.Whole = append(found.Whole, d.literals(n, map[string]bool{})...)
	case v.IsMarked():
		found.Members = append(found.Members, d.literals(n, map[string]bool{})...)
	case v.Type().IsObjectType():
		for key, value := range entries(n) {
			if v.Type().HasAttribute(key.Value) {
				d.secrets(value, v.GetAttr(key.Value), found)
			}
		}
	case v.Type().IsTupleType() && n.Kind == yaml.SequenceNode:
		for i, element := range v.AsValueSlice()[:min(v.LengthInt(), len(n.Content))] {
			d.secrets(n.Content[i], element, found)
		}
	}
}

// literals returns the strings and numbers in a value, each as it is and as it is written. It also
// has those of the variables that the value names, unless they have been followed.
func (d *document) literals(n *yaml.Node, followed map[string]bool) []string {
	var all []string
	switch {
	case n == nil || n.Tag == "!!bool" || n.Tag == "!!null":
	case n.Kind == yaml.AliasNode && n.Alias.Kind == yaml.ScalarNode:
		return d.literals(n.Alias, followed)
	case n.Kind == yaml.ScalarNode && strings.Contains(n.Value, "${"):
		if reference.ReplaceAllString(n.Value, "") != "" { // whole, since a piece such as https:// is in much else
			all = append(d.written(n), n.Value)
		}
		for _, match := range reference.FindAllStringSubmatch(n.Value, -1) {
			if !followed[match[1]] {
				followed[match[1]] = true
				all = append(all, d.referenced(match[1], followed)...)
			}
		}
	case n.Kind == yaml.ScalarNode:
		return append(d.written(n), n.Value)
	case n.Kind == yaml.SequenceNode:
		for _, element := range n.Content {
			all = append(all, d.literals(element, followed)...)
		}
	default:
		for key, value := range entries(n) {
			if key.Value != "fn::invoke" && key.Value != "fn::readFile" { // their arguments are not their results
				all = append(all, d.literals(value, followed)...)
			}
		}
	}
	return all
}

// referenced returns the literals of the variable, or of the setting, at a path such as a.b.
func (d *document) referenced(path string, followed map[string]bool) []string {
	path, _, _ = strings.Cut(path, "[")
	names := strings.Split(path, ".")
	var all []string
	setting := get(get(d.root, "config"), names[0])
	if setting != nil && setting.Kind == yaml.MappingNode {
		setting = cmp.Or(get(setting, "value"), get(setting, "default"))
	}
	for _, n := range []*yaml.Node{get(get(d.root, "variables"), names[0]), setting} {
		for _, name := range names[1:] {
			n = get(n, name)
		}
		all = append(all, d.literals(n, followed)...)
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

func lines(text string) []string {
	var all []string
	for line := range strings.Lines(text) {
		all = append(all, strings.TrimSpace(line))
	}
	return all
}
