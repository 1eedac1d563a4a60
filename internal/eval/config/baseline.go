package config

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/source"
)

// A Baseline is a module as it was before the user's edits.
type Baseline struct {
	module, now *Module
}

// Paths lists the module's files.
func (m *Module) Paths() []string {
	paths := make([]string, len(m.files))
	for i, f := range m.files {
		paths[i] = f.Path
	}
	return paths
}

// Baseline parses the earlier text of the module's files, by path. A file that had none is new.
func (m *Module) Baseline(texts map[string]string) *Baseline {
	var files []*file
	for _, f := range m.files {
		if text, ok := texts[f.Path]; ok {
			files = append(files, parseFile(&source.File{Path: f.Path, Text: text}, f, m.dialect))
		}
	}
	return &Baseline{assemble(m.folder(), files, m.dialect, m), m}
}

// NameIn returns the name that one of the module's blocks had in an earlier version of it. That is
// the same, unless a moved block says that it has been renamed since.
func (m *Module) NameIn(earlier *Module, name string) string {
	if m == nil || earlier == nil || earlier.Decl(name) != nil {
		return name
	}
	for _, decl := range m.Decls {
		if moved, ok := decl.(*Moved); ok && moved.To.String() == name && earlier.Decl(moved.From.String()) != nil {
			return moved.From.String()
		}
	}
	return name
}

// Edited reports whether the argument or nested blocks of the given name differ from the baseline
// in more than layout and comments. With no name, it asks about the whole declaration.
func (b *Baseline) Edited(decl *Decl, name string) bool {
	before := b.module.Decl(b.now.NameIn(b.module, decl.Name))
	if before == nil {
		return true
	}
	if before.Common().Sum == decl.Sum {
		return false
	}
	if name != "" {
		return tokensOf(findMember(decl.members, name)) != tokensOf(findMember(before.Common().members, name))
	}
	return tokensOf(decl.members...) != tokensOf(before.Common().members...)
}

// tokensOf returns the text of members without white space, comments and optional commas.
func tokensOf(members ...member) string {
	var out strings.Builder
	for _, m := range members {
		tokens, _ := hclsyntax.LexConfig([]byte(m.name+" = "+m.text+"\n"), "", hcl.InitialPos)
		for _, token := range tokens {
			if t := token.Type; t != hclsyntax.TokenComment && t != hclsyntax.TokenNewline && t != hclsyntax.TokenComma {
				out.Write(token.Bytes)
				out.WriteByte(0)
			}
		}
	}
	return out.String()
}
