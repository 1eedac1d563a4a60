package plan

import "planls/internal/model/source"

// An Overlay says that a saved plan is shown over source that it may not have been made from.
type Overlay struct {
	// Name is that of the plan's file.
	Name string
	// Edits are what has changed in the source since the plan was loaded, by file and position.
	Edits []Edit
}

// An Edit is a declaration that was added, removed, or changed in more than layout and comments.
type Edit struct {
	// Name is as in source.Declaration.
	Name string
	// Header and Whole are both where the declaration stood, if it was removed.
	Header, Whole source.Range
	Removed       bool
}
