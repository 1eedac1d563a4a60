package terragrunt

import (
	"math"
	"slices"
	"strings"
	"sync"

	"planls/internal/eval/config"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// wholeFile is the name of the one declaration that each Terragrunt file has, which lets a hover reach it.
const wholeFile = "terragrunt"

// A sourceMap is the module's, with the unit's Terragrunt files among those that it has read.
type sourceMap struct {
	source.Map
	unit  *tg.Unit
	files []*source.File
}

func newSourceMap(module source.Map, u *tg.Unit) source.Map { return sourceMap{module, u, u.Files()} }

func (m sourceMap) own(path string) *source.File {
	if i := slices.IndexFunc(m.files, func(f *source.File) bool { return f.Path == path }); i >= 0 {
		return m.files[i]
	}
	return nil
}

func (m sourceMap) File(path string) *source.File {
	if f := m.Map.File(path); f != nil {
		return f
	}
	return m.own(path)
}

func (m sourceMap) Declarations(path string) []source.Declaration {
	return m.DeclarationsIn(path, 0, math.MaxInt)
}

func (m sourceMap) DeclarationsIn(path string, from, to int) []source.Declaration {
	f := m.own(path)
	if f == nil || m.Map.File(path) != nil {
		return m.Map.DeclarationsIn(path, from, to)
	}
	return []source.Declaration{{
		Name: wholeFile, Header: source.Range{File: f}, Whole: source.Range{File: f, End: len(f.Text)},
		Outline: func() []source.Part { return nil },
	}}
}

// Find leaves out what is generated, so that its anchor is used.
func (m sourceMap) Find(module addr.Module, name string) (source.Declaration, bool) {
	d, found := m.Map.Find(module, name)
	if found && outOfGenerated(m.unit, d.Header) != d.Header {
		return source.Declaration{}, false
	}
	return d, found
}

// Anchor gives the unit's own file for what is in a generated one, which the user cannot open.
func (m sourceMap) Anchor(module addr.Module, name string) source.Range {
	if name == "" && module.IsRoot() {
		return m.unit.Top
	}
	return outOfGenerated(m.unit, m.Map.Anchor(module, name))
}

func outOfGenerated(u *tg.Unit, at source.Range) source.Range {
	if at.File == nil {
		return at
	}
	block, generated := u.Module.Generated[at.File.Path]
	switch {
	case !generated:
		return at
	case block.File == nil:
		return u.Top
	default:
		return block
	}
}

// causes are the module's, in which a variable stands on the line of the unit's files that gave it its value.
type causes struct {
	plan.Causes
	unit   *tg.Unit
	config *config.Config
	base   func() *tg.Unit

	once     sync.Once
	cascades []*plan.Cascade
}

func (c *causes) Locate(place plan.Place) source.Range {
	at, _ := c.locate(place)
	return at
}

// locate also returns the name of the edited definition, if the place is one.
func (c *causes) locate(place plan.Place) (at source.Range, name string) {
	at = c.Causes.Locate(place)
	variable, isVariable := strings.CutPrefix(place.Name, "var.")
	if !isVariable || !place.Module.IsRoot() {
		return outOfGenerated(c.unit, at), ""
	}
	isNull := at.File != nil && outOfGenerated(c.unit, at) == c.unit.Top
	if !isNull && !isInput(c.config, variable) {
		return outOfGenerated(c.unit, at), ""
	}
	set, from := c.unit.Trace(variable)
	if set.File == nil {
		return outOfGenerated(c.unit, at), ""
	}
	_, before := c.base().Trace(variable)
	if edit := soleEdit(from, before); edit != nil {
		return edit.At, edit.Name
	}
	return set, ""
}

// soleEdit returns the innermost definition that holds or reads all that were edited, or nil if none was.
func soleEdit(now, before []tg.Definition) *tg.Definition {
	edited := make([]bool, len(now))
	for i, d := range now {
		edited[i] = !slices.ContainsFunc(before, func(old tg.Definition) bool {
			return old.Name == d.Name && old.At.File.Path == d.At.File.Path && old.Text == d.Text
		})
	}
	found := -1
	for i, d := range now {
		// What is first reached through an edited reference is new to the input, though nobody has touched it.
		if !edited[i] || d.Parent >= 0 && edited[d.Parent] && !strings.HasPrefix(d.Name, now[d.Parent].Name+".") {
			continue
		}
		if found < 0 || d.Parent == found && !hasEditedSibling(now, edited, i) {
			found = i
		}
	}
	if found < 0 {
		return nil
	}
	return &now[found]
}

func hasEditedSibling(all []tg.Definition, edited []bool, i int) bool {
	for j, other := range all {
		if j != i && edited[j] && other.Parent == all[i].Parent {
			return true
		}
	}
	return false
}

// Cascades sums up those that start on one line, as when an edited local value is read by several inputs.
func (c *causes) Cascades() []*plan.Cascade {
	c.once.Do(func() {
		byLine := map[source.Range]*plan.Cascade{}
		for _, cascade := range c.Causes.Cascades() {
			at, name := c.locate(cascade.At)
			if first := byLine[at]; first != nil && name != "" {
				first.Reached = joinReaches(first.Reached, cascade.Reached)
				continue
			}
			own, start := *cascade, *cascade.Source
			if name != "" {
				start.Name, own.Source = name, &start
			}
			byLine[at], c.cascades = &own, append(c.cascades, &own)
		}
	})
	return c.cascades
}

// joinReaches counts once each change that both have.
func joinReaches(first, second []*plan.Reach) []*plan.Reach {
	all := slices.Clone(first)
	for _, reach := range second {
		i := slices.IndexFunc(all, func(other *plan.Reach) bool { return other.Resource == reach.Resource })
		if i < 0 {
			all = append(all, reach)
			continue
		}
		joined, seen := *all[i], map[*plan.Change]bool{}
		for _, change := range joined.Changes {
			seen[change] = true
		}
		joined.Changes = slices.Clip(joined.Changes)
		for _, change := range reach.Changes {
			if seen[change] {
				continue
			}
			joined.Changes = append(joined.Changes, change)
			if change.Maybe || len(change.Gaps) > 0 {
				joined.Assumed.Count(change)
			} else {
				joined.Certain.Count(change)
			}
		}
		all[i] = &joined
	}
	slices.SortFunc(all, func(a, b *plan.Reach) int { return a.Resource.Block.Compare(b.Resource.Block) })
	return all
}

func (c *causes) Read(d source.Declaration, offset int) *plan.Reading {
	if d.Name != wholeFile {
		return c.Causes.Read(d, offset)
	}
	value, at, ok := c.unit.ValueAt(d.Whole.File.Path, offset)
	if !ok {
		return nil
	}
	return &plan.Reading{At: at, Samples: []plan.Sample{{Value: value}}}
}
