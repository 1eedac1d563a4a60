// Package deploy reads a stack's .tfdeploy.hcl files, and gives each deployment's inputs.
//
// Terraform itself never reads them: HCP Terraform does, and hands it the values. What only that
// service has (stores, identity tokens and the outputs of other stacks) is missing here. Rules for
// approval and grouping do not bear on a plan, and are not checked.
//
// A Set and all that it points to are immutable.
package deploy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/eval/bounded"
	"planls/internal/model/source"
)

// IsFile reports whether a file of this name declares deployments of the stack in its folder.
func IsFile(name string) bool {
	return !strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".tfdeploy.hcl") || strings.HasSuffix(name, ".tfdeploy.json"))
}

// A Set is what one version of a folder's files declares.
type Set struct {
	// Deployments are in order of file, then as they are written.
	Deployments []*Deployment
	// Problems are those of the files' syntax and structure.
	Problems []source.Problem

	dir   string
	files []*file
	// broken says that some file does not parse, and lost that one has no last good text either.
	broken, lost bool
	locals       map[string]*hcl.Attribute
	// outside holds the address of each store, identity token and upstream input.
	outside map[string]bool
}

// A Deployment is one deployment block.
type Deployment struct {
	Name   string
	Header source.Range

	inputs, destroy *hcl.Attribute
}

// A file is today's text with the last that parsed, to which the ranges of its blocks refer.
type file struct {
	now    *source.File
	good   string
	blocks hcl.Blocks
	diags  hcl.Diagnostics // of today's text
	parsed bool            // some text has
}

var (
	named      = []string{"name"}
	fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "locals"},
		{Type: "deployment", LabelNames: named},
		{Type: "identity_token", LabelNames: named},
		{Type: "upstream_input", LabelNames: named},
		{Type: "store", LabelNames: []string{"type", "name"}},
	}}
	// unreadSchema has the blocks that do not bear on a plan.
	unreadSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
		{Type: "deployment_group", LabelNames: named},
		{Type: "deployment_auto_approve", LabelNames: named},
		{Type: "publish_output", LabelNames: named},
		{Type: "orchestrate", LabelNames: []string{"type", "name"}},
	}}
	deploymentSchema = &hcl.BodySchema{Attributes: []hcl.AttributeSchema{
		{Name: "inputs"}, {Name: "destroy"}, {Name: "deployment_group"}, {Name: "import"}, {Name: "migrate"},
	}}
)

// Read reads the files of a folder. Where one does not parse, its last good text in last, which may
// be nil, stands in. If no text has changed, it returns last.
func Read(fs source.FS, dir string, last *Set) *Set {
	s := &Set{dir: dir, locals: map[string]*hcl.Attribute{}, outside: map[string]bool{}}
	entries, _ := fs.ReadDir(dir) // loading the stack reports any error
	for _, entry := range entries {
		if entry.Kind == source.Folder || !IsFile(entry.Name) {
			continue
		}
		path := filepath.Join(dir, entry.Name)
		text, err := fs.ReadFile(path)
		if err != nil {
			s.lost, s.Problems = true, append(s.Problems, source.Problem{Summary: "Cannot read the deployments", Detail: err.Error() + "."})
			continue
		}
		s.files = append(s.files, parse(&source.File{Path: path, Text: text}, last.file(path)))
	}
	if last != nil && !s.lost && !last.lost && slices.Equal(s.files, last.files) {
		return last
	}
	for _, f := range s.files {
		s.add(f)
	}
	s.Problems = source.Tidy(s.Problems)
	return s
}

func parse(now *source.File, last *file) *file {
	if last != nil && last.now.Text == now.Text {
		return last
	}
	// Blanks in place of a byte order mark keep the offsets true.
	text := []byte(now.Text)
	if strings.HasPrefix(now.Text, "\uFEFF") {
		copy(text, "   ")
	}
	f := &file{now: now}
	var parsed *hcl.File
	if filepath.Ext(now.Path) == ".json" {
		parsed, f.diags = bounded.ParseJSON(text, now.Path)
	} else {
		parsed, f.diags = bounded.ParseConfig(text, now.Path, hcl.InitialPos)
	}
	if !f.diags.HasErrors() {
		var content *hcl.BodyContent
		var rest hcl.Body
		content, rest, f.diags = parsed.Body.PartialContent(fileSchema)
		if !f.diags.HasErrors() {
			_, unexpected := rest.Content(unreadSchema)
			f.good, f.blocks, f.parsed, f.diags = now.Text, content.Blocks, true, asWarnings(unexpected)
			return f
		}
	}
	if last != nil {
		f.good, f.blocks, f.parsed = last.good, last.blocks, last.parsed
	}
	return f
}

// asWarnings is for what planls does not know. A slip must be seen, since the plan goes without that
// text, but it may also be an addition to the language.
func asWarnings(diags hcl.Diagnostics) hcl.Diagnostics {
	for _, diag := range diags {
		diag.Severity = hcl.DiagWarning
	}
	return diags
}

func (s *Set) add(f *file) {
	s.broken, s.lost = s.broken || f.diags.HasErrors(), s.lost || !f.parsed
	for _, diag := range f.diags {
		at := cmp.Or(diag.Subject, &hcl.Range{})
		s.Problems = append(s.Problems, source.Problem{
			Severity: severityOf(diag), Summary: diag.Summary, Detail: diag.Detail,
			Range: source.Range{File: f.now, Start: at.Start.Byte, End: at.End.Byte},
		})
	}
	for _, block := range f.blocks {
		switch block.Type {
		case "deployment":
			s.addDeployment(block)
		case "locals":
			s.addLocals(block)
		default:
			s.outside[block.Type+"."+strings.Join(block.Labels, ".")] = true
		}
	}
}

func (s *Set) addDeployment(block *hcl.Block) {
	content, diags := block.Body.Content(deploymentSchema)
	diags = asWarnings(diags)
	if name := block.Labels[0]; name == "" || s.Deployment(name) != nil {
		diags = append(diags, errorAt(block.DefRange, "Invalid deployment name", "Each deployment needs a name of its own."))
	} else {
		s.Deployments = append(s.Deployments, &Deployment{
			Name: name, Header: s.locate(block.DefRange), inputs: content.Attributes["inputs"], destroy: content.Attributes["destroy"],
		})
	}
	s.Problems = append(s.Problems, s.problems(diags)...)
}

func (s *Set) addLocals(block *hcl.Block) {
	attributes, diags := block.Body.JustAttributes()
	for name, attribute := range attributes {
		if s.locals[name] != nil {
			diags = append(diags, errorAt(attribute.NameRange, "Duplicate local value", "There is another named %q.", name))
		} else {
			s.locals[name] = attribute
		}
	}
	s.Problems = append(s.Problems, s.problems(diags)...)
}

// Deployment returns the one of a name, or nil.
func (s *Set) Deployment(name string) *Deployment {
	if i := slices.IndexFunc(s.Deployments, func(d *Deployment) bool { return d.Name == name }); i >= 0 {
		return s.Deployments[i]
	}
	return nil
}

// Paths lists the files that were read.
func (s *Set) Paths() (paths []string) {
	for _, f := range s.files {
		paths = append(paths, f.now.Path)
	}
	return paths
}

// file may be called on a nil Set.
func (s *Set) file(path string) *file {
	if s == nil {
		return nil
	}
	if i := slices.IndexFunc(s.files, func(f *file) bool { return f.now.Path == path }); i >= 0 {
		return s.files[i]
	}
	return nil
}

// Over returns the stack's own source map, with these files among those that it has read.
func (s *Set) Over(stack source.Map) source.Map { return sourceMap{stack, s} }

type sourceMap struct {
	source.Map
	set *Set
}

func (m sourceMap) File(path string) *source.File {
	if f := m.set.file(path); f != nil {
		return f.now
	}
	return m.Map.File(path)
}

// locate returns where a range of a file's last good text stands today.
func (s *Set) locate(r hcl.Range) source.Range {
	f := s.file(r.Filename)
	if f == nil {
		return source.Range{}
	}
	edit := source.Between(f.good, f.now.Text)
	start, _ := edit.Move(r.Start.Byte)
	end, _ := edit.Move(r.End.Byte)
	return source.Range{File: f.now, Start: start, End: max(start, end)}
}

func (s *Set) problems(diags hcl.Diagnostics) (problems []source.Problem) {
	for _, diag := range diags {
		at := s.locate(*cmp.Or(diag.Subject, &hcl.Range{}))
		problems = append(problems, source.Problem{Severity: severityOf(diag), Summary: diag.Summary, Detail: diag.Detail, Range: at})
	}
	return problems
}

func severityOf(diag *hcl.Diagnostic) source.Severity {
	if diag.Severity == hcl.DiagWarning {
		return source.Warning
	}
	return source.Error
}

func errorAt(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}
}
