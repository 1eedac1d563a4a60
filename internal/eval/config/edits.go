package config

import (
	"maps"
	"path/filepath"
	"slices"

	"planls/internal/model/source"
)

// EditedSince returns the declarations that are new or differ in more than layout and comments, and
// the earlier ones that are gone. One that only moves to another file of its module is neither.
func (c *Config) EditedSince(earlier *Config) (edited, removed []source.Declaration) {
	type key struct{ dir, name string }
	// differing gathers the declarations of the files whose text is not the same in the other.
	differing := func(in, other *Config) (all []source.Declaration, texts map[key][]string) {
		texts = map[key][]string{}
		for _, path := range slices.Sorted(maps.Keys(in.places.files)) {
			if twin := other.Source.File(path); twin != nil && twin.Text == in.Source.File(path).Text {
				continue
			}
			for _, d := range in.Source.Declarations(path) {
				k := key{dirOf(d), d.Name}
				all = append(all, d)
				texts[k] = append(texts[k], textOf(d))
			}
		}
		return all, texts
	}
	now, newTexts := differing(c, earlier)
	before, oldTexts := differing(earlier, c)
	for _, d := range now {
		text := textOf(d)
		if d.Stale || !slices.ContainsFunc(oldTexts[key{dirOf(d), d.Name}], func(old string) bool {
			return old == text || tokensOf(member{text: old}) == tokensOf(member{text: text})
		}) {
			edited = append(edited, d)
		}
	}
	return edited, slices.DeleteFunc(before, func(d source.Declaration) bool { return newTexts[key{dirOf(d), d.Name}] != nil })
}

func dirOf(d source.Declaration) string { return filepath.Dir(d.Whole.File.Path) }

func textOf(d source.Declaration) string { return d.Whole.File.Text[d.Whole.Start:d.Whole.End] }
