package config

import (
	"sort"

	"planls/internal/model/source"
)

// relocator returns where an offset between the declarations of the previous version of a file stands
// now. Changes that come together are one edit, which may span many blocks, so an offset within it
// goes after the nearest declaration before it that is still there.
func (f *file) relocator(previous *file, edit source.Edit) func(offset int) int {
	var after map[string]int
	return func(offset int) int {
		moved, lost := edit.Move(offset)
		if !lost {
			return moved
		}
		if after == nil {
			after = map[string]int{}
			for i, p := range f.placed {
				after[p.firstName()] = p.end
				if i+1 < len(f.placed) {
					after[p.firstName()] = f.placed[i+1].start
				}
			}
			delete(after, "")
		}
		i := sort.Search(len(previous.placed), func(i int) bool { return previous.placed[i].start >= offset })
		for i--; i >= 0 && previous.placed[i].end > edit.Start; i-- {
			if next, kept := after[previous.placed[i].firstName()]; kept {
				return min(max(next, edit.Start), edit.NewEnd)
			}
		}
		return moved
	}
}

func (p *piece) firstName() string {
	if len(p.blocks) == 0 || p.blocks[0].decl == nil {
		return ""
	}
	return p.blocks[0].decl.Common().Name
}
