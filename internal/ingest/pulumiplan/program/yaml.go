package program

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// mainFiles hold a YAML program that is not in the project file, in the order in which they are looked for.
var mainFiles = []string{"Main.json", "Main.yaml"}

// A document is a file that has been parsed as YAML. Its aliases are never expanded.
type document struct {
	file *source.File
	root *yaml.Node // nil if it does not parse
	// lines holds the offset of each, as the parser counts them.
	lines []int
}

var lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

func parse(file *source.File) *document {
	d := &document{file: file, lines: []int{len(file.Text) - len(strings.TrimPrefix(file.Text, "\uFEFF"))}}
	var top yaml.Node
	if !utf8.ValidString(file.Text) || yaml.Unmarshal([]byte(file.Text), &top) != nil || len(top.Content) == 0 {
		return d
	}
	d.root = top.Content[0]
	for _, match := range lineBreak.FindAllStringIndex(file.Text, -1) {
		d.lines = append(d.lines, match[1])
	}
	return d
}

func (d *document) offset(n *yaml.Node) int {
	at := d.lines[min(max(n.Line, 1), len(d.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.file.Text[at:])
		at += size
	}
	return at
}

// head returns a scalar's text, or the first character of anything else.
func (d *document) head(n *yaml.Node) source.Range {
	start, length := d.offset(n), max(len(n.Value), 1)
	if n.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		length += len(`""`)
	}
	return source.Range{File: d.file, Start: start, End: min(start+length, d.file.LineEnd(start))}
}

// span runs from a header to the end of the line on which a value's last part starts.
func (d *document) span(header source.Range, value *yaml.Node) source.Range {
	for len(value.Content) > 0 {
		value = value.Content[len(value.Content)-1]
	}
	header.End = max(header.End, d.file.LineEnd(d.offset(value)))
	return header
}

// entries yields the keys and values of a mapping, and nothing for any other node or nil.
func entries(n *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
			if !yield(n.Content[i], n.Content[i+1]) {
				return
			}
		}
	}
}

func get(n *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(n) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

func scalar(n *yaml.Node) string {
	if n != nil && n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n == nil {
		return ""
	}
	return n.Value
}

// A template is a program in YAML.
type template struct {
	*document
	top    source.Range
	byKey  map[string]*resource
	byName map[string][]*resource
}

type resource struct {
	*document
	key, body *yaml.Node
}

func (p *Program) readProject() {
	doc := parse(p.project)
	p.Name = scalar(get(doc.root, "name"))
	if runtime := get(doc.root, "runtime"); cmp.Or(scalar(runtime), scalar(get(runtime, "name"))) != "yaml" {
		return
	}
	for _, name := range mainFiles {
		if main := p.files[filepath.Join(p.Dir, scalar(get(doc.root, "main")), name)]; main != nil {
			doc = parse(main)
			break
		}
	}
	t := &template{document: doc, byKey: map[string]*resource{}, byName: map[string][]*resource{}}
	for section, resources := range entries(doc.root) {
		if section.Value != "resources" {
			continue
		}
		t.top = doc.head(section)
		for key, body := range entries(resources) {
			r, name := &resource{doc, key, body}, cmp.Or(scalar(get(body, "name")), key.Value)
			t.byKey[key.Value], t.byName[name] = r, append(t.byName[name], r)
		}
	}
	p.template = t
}

// Declared returns the entry of a YAML program that makes a resource, or the zero Site. Types is the
// part of a URN that lists the parents' types and the resource's own.
func (p *Program) Declared(types, name string) Site {
	if p.template == nil {
		return Site{}
	}
	var found []*resource
	for _, r := range p.template.byName[name] {
		if p.template.hasTypes(r, strings.Split(types, "$")) {
			found = append(found, r)
		}
	}
	if len(found) != 1 {
		return Site{}
	}
	r := found[0]
	header := r.head(r.key)
	return Site{Header: header, Whole: r.span(header, r.body), Parts: r.parts(get(r.body, "properties")), resource: r}
}

func (t *template) hasTypes(r *resource, types []string) bool {
	last := len(types) - 1
	if last < 0 || canonical(scalar(get(r.body, "type"))) != canonical(types[last]) {
		return false
	}
	parent := scalar(get(get(r.body, "options"), "parent"))
	if parent == "" {
		return last == 0
	}
	known := t.byKey[strings.TrimSuffix(strings.TrimPrefix(parent, "${"), "}")]
	return known == nil || t.hasTypes(known, types[:last]) // a variable may hold any resource
}

// canonical spells alike all the forms of a type: aws:s3/bucket:Bucket and aws:s3:Bucket, or
// random:index/randomPet:RandomPet and random:RandomPet.
func canonical(token string) string {
	parts := strings.Split(token, ":")
	switch len(parts) {
	case 2:
		return parts[0] + ":index:" + parts[1]
	case 3:
		if slash := strings.LastIndexByte(parts[1], '/'); slash >= 0 && strings.EqualFold(parts[1][slash+1:], parts[2]) {
			parts[1] = parts[1][:slash]
		}
	}
	return strings.Join(parts, ":")
}

// parts outlines a value as far as its text has the shape of the result.
func (d *document) parts(n *yaml.Node) []source.Part {
	var all []source.Part
	for key, value := range entries(n) {
		if key.Value == "fn::toJSON" { // a diff looks inside a string that holds JSON
			return d.parts(value)
		}
		if strings.HasPrefix(key.Value, "fn::") {
			return nil
		}
		header := d.head(key)
		all = append(all, source.Part{
			Kind: source.Argument, Name: key.Value, Header: header, Whole: d.span(header, value), Parts: d.parts(value),
		})
	}
	if n != nil && n.Kind == yaml.SequenceNode {
		for _, element := range n.Content {
			header := d.head(element)
			all = append(all, source.Part{Kind: source.Element, Header: header, Whole: d.span(header, element), Parts: d.parts(element)})
		}
	}
	return all
}

// Outputs returns the declarations of a YAML program's outputs.
func (p *Program) Outputs() []Declaration {
	if p.template == nil {
		return nil
	}
	var all []Declaration
	for key, value := range entries(get(p.template.root, "outputs")) {
		header := p.template.head(key)
		all = append(all, Declaration{Declaration: source.Declaration{
			Name: "output." + key.Value, Modules: []addr.Module{addr.Root}, Header: header, Whole: p.template.span(header, value),
		}})
	}
	return all
}
