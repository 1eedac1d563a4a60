// Package program finds places in the source of a Pulumi project: a resource and its properties in
// YAML, and a constructor's call in the other languages.
//
// It reads only the project's own files, so a position in a preview can lead to no other. Where the
// text does not bear a position out, there is no place rather than a wrong one.
package program

import (
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"planls/internal/model/source"
)

// projectFiles are the names of a project's file, in the order in which Pulumi looks for them.
var projectFiles = []string{"Pulumi.json", "Pulumi.yaml", "Pulumi.yml"}

// codeExtensions are those of the languages whose SDKs record positions.
var codeExtensions = []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".py", ".go"}

// otherExtensions are those of the other languages. Their files matter only in that they may be edited.
var otherExtensions = []string{".cs", ".fs", ".vb", ".java"}

// foreignMarks are the files that show a folder to be a virtual environment, .NET's obj, or another project.
var foreignMarks = append([]string{"pyvenv.cfg", "project.assets.json"}, projectFiles...)

// libraryFolders hold code that is not the program's own.
var libraryFolders = []string{"node_modules", "site-packages", "vendor", "venv", "__pycache__"}

// budget is how many folders and files of one project are read.
const budget = 4000

var stackFile = regexp.MustCompile(`^Pulumi\.(.+)\.(?:yaml|yml|json)$`)

// IsSource reports whether a file of that name can be part of a program.
func IsSource(name string) bool {
	return isCode(name) || slices.Contains(otherExtensions, filepath.Ext(name)) || slices.Contains(projectFiles, name) ||
		slices.Contains(mainFiles, name) || stackFile.MatchString(name)
}

// ProjectFile returns the path of the project file in a folder, or "".
func ProjectFile(files source.FS, dir string) string {
	for _, name := range projectFiles {
		if kind, err := files.Stat(filepath.Join(dir, name)); err == nil && kind == source.Regular {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Stacks returns the stacks that have a file of settings in a project's folder.
func Stacks(files source.FS, dir string) []string {
	var names []string
	entries, _ := files.ReadDir(dir)
	for _, entry := range entries {
		if match := stackFile.FindStringSubmatch(entry.Name); match != nil {
			names = append(names, match[1])
		}
	}
	return slices.Compact(names)
}

// A Program is a project's source at one moment. It is immutable.
type Program struct {
	// Name is empty if the project file does not parse.
	Dir, Name string

	files map[string]*source.File
	// listed holds, by folder, the names of all its source files, even those that were not read.
	listed  map[string][]string
	project *source.File
	// template is nil unless the program is written in YAML.
	template *template
}

// A Site is the text that makes a resource.
type Site struct {
	// Header is the resource's key, or the constructor's name. Whole runs on to the end of its properties.
	Header, Whole source.Range
	// Parts are the properties, which only YAML tells.
	Parts []source.Part

	resource *resource
}

// IsCall reports whether the site is in code, and not an entry of YAML.
func (s Site) IsCall() bool { return s.Header.File != nil && s.resource == nil }

// Read reads the project in a folder. It returns nil if there is none.
func Read(files source.FS, dir string) *Program {
	path := ProjectFile(files, dir)
	text, err := files.ReadFile(path)
	if path == "" || err != nil {
		return nil
	}
	p := &Program{Dir: dir, project: &source.File{Path: path, Text: text}}
	p.files, p.listed = map[string]*source.File{path: p.project}, map[string][]string{}
	p.walk(files)
	p.readProject()
	return p
}

// walk goes level by level, so that a large tree costs its deepest files.
func (p *Program) walk(files source.FS) {
	for queue, spent := []string{p.Dir}, 0; len(queue) > 0 && spent < budget; queue, spent = queue[1:], spent+1 {
		entries, _ := files.ReadDir(queue[0])
		if queue[0] != p.Dir && slices.ContainsFunc(entries, func(e source.Entry) bool { return slices.Contains(foreignMarks, e.Name) }) {
			continue
		}
		if names := sourcesAmong(entries); names != nil {
			p.listed[queue[0]] = names
		}
		for _, entry := range entries {
			switch path := filepath.Join(queue[0], entry.Name); {
			case strings.HasPrefix(entry.Name, ".") || slices.Contains(libraryFolders, entry.Name):
			case entry.Kind == source.Folder:
				queue = append(queue, path)
			case IsSource(entry.Name) && p.files[path] == nil && spent < budget:
				if text, err := files.ReadFile(path); err == nil {
					p.files[path], spent = &source.File{Path: path, Text: text}, spent+1
				}
			}
		}
	}
}

func sourcesAmong(entries []source.Entry) (names []string) {
	for _, entry := range entries {
		if entry.Kind != source.Folder && !strings.HasPrefix(entry.Name, ".") && IsSource(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	return names
}

// Top returns the place for what has no other: the key "resources", or else the project file's first line.
func (p *Program) Top() source.Range {
	if p.template != nil && p.template.top.File == p.project {
		return p.template.top
	}
	return lineAt(p.project, 1)
}

// mention matches a file and a line as a stack trace, a compiler or the YAML host gives them.
var mention = regexp.MustCompile(`([^\s"'()]+\.\w+)(?::|\(|",? line | line )(\d+)`)

// Mentioned returns the first line of the program that a message names, or the zero Range.
func (p *Program) Mentioned(message string) source.Range {
	for _, match := range mention.FindAllStringSubmatch(message, -1) {
		path := source.Resolve(p.Dir, strings.TrimPrefix(match[1], "file://"))
		if line, err := strconv.Atoi(match[2]); err == nil && p.files[path] != nil {
			return lineAt(p.files[path], line)
		}
	}
	return source.Range{}
}

// lineAt returns a line, counted from 1, without its indentation. It is the zero Range if there is none.
func lineAt(file *source.File, line int) source.Range {
	start := sort.Search(len(file.Text)+1, func(offset int) bool {
		at, _ := file.Line(offset)
		return at+1 >= line
	})
	if line < 1 || start > len(file.Text) {
		return source.Range{}
	}
	end := file.LineEnd(start)
	return source.Range{File: file, Start: end - len(strings.TrimLeft(file.Text[start:end], " \t\uFEFF")), End: end}
}
