package config

import (
	"maps"
	"slices"
)

// HasSameText reports whether another configuration has the same declarations, and the same text for each given value.
func (c *Config) HasSameText(other *Config) bool {
	return c.Root.hasSameText(other.Root) && maps.EqualFunc(c.Given, other.Given, func(a, b *Given) bool { return a.Sum == b.Sum })
}

func (t *Tree) hasSameText(other *Tree) bool {
	if t.Module == nil || other.Module == nil {
		return t.Module == other.Module
	}
	sameDecl := func(a, b Declaration) bool { return a.Common().Sum == b.Common().Sum }
	return slices.EqualFunc(t.Module.Decls, other.Module.Decls, sameDecl) && maps.EqualFunc(t.Children, other.Children, (*Tree).hasSameText)
}
