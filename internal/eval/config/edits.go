package config

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/source"
)

// SameText reports whether two versions of an expression, or of some nested blocks, differ only in
// layout, comments and optional commas. It is the one test of whether text has been edited.
func SameText(a, b string) bool {
	return a == b || slices.Equal(tokensOf(a), tokensOf(b))
}

// tokensOf lists the tokens that bear on what some text means.
func tokensOf(text string) []string {
	tokens, _ := hclsyntax.LexConfig([]byte(text+"\n"), "", hcl.InitialPos) // broken text still has tokens
	var words []string
	var open []hclsyntax.TokenType
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenComment, hclsyntax.TokenNewline:
			continue
		case hclsyntax.TokenComma:
			if len(open) > 0 && open[len(open)-1] == hclsyntax.TokenOBrace { // a new line does as well
				continue
			}
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen:
			open = append(open, token.Type)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
			open = open[:max(len(open)-1, 0)]
			if last := len(words) - 1; last >= 0 && words[last] == "," {
				words = words[:last]
			}
		default:
		}
		words = append(words, string(token.Bytes))
	}
	return words
}

// sameMembers is SameText for two versions of a block, in which the order of arguments does not matter.
func sameMembers(a, b []member) bool {
	return slices.EqualFunc(a, b, func(a, b member) bool { return a.name == b.name && SameText(a.text, b.text) })
}

// A blockVersion is one block that declares a name in a folder.
type blockVersion struct {
	source.Declaration
	members []member
}

func (v blockVersion) key() [2]string { return [2]string{filepath.Dir(v.Whole.File.Path), v.Name} }

// EditedSince returns the declarations that are new or edited, and the earlier ones that are gone.
// One that only moves to another file of its module is neither.
func (c *Config) EditedSince(earlier *Config) (edited, removed []source.Declaration) {
	now, before := c.versionsNotIn(earlier), earlier.versionsNotIn(c)
	declared, old := map[[2]string]bool{}, map[[2]string][]blockVersion{}
	for _, v := range before {
		old[v.key()] = append(old[v.key()], v)
	}
	for _, v := range now {
		declared[v.key()] = true
		if v.Stale || !slices.ContainsFunc(old[v.key()], func(was blockVersion) bool { return sameMembers(v.members, was.members) }) {
			edited = append(edited, v.Declaration)
		}
	}
	for _, v := range before {
		if !declared[v.key()] {
			removed = append(removed, v.Declaration)
		}
	}
	return edited, removed
}

// versionsNotIn lists the declarations of the files whose text is not the same in another configuration.
func (c *Config) versionsNotIn(other *Config) []blockVersion {
	var all []blockVersion
	for _, path := range slices.Sorted(maps.Keys(c.places.files)) {
		f := c.places.files[path]
		if twin := other.Source.File(path); twin != nil && twin.Text == f.Text {
			continue
		}
		for _, p := range f.placed {
			for _, b := range p.declaring() {
				all = append(all, blockVersion{f.declaration(p, b, c.places.usersOf(path)), b.members})
			}
		}
	}
	return all
}
