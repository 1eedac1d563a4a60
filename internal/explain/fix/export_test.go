package fix

import (
	"context"

	"planls/internal/model/source"
)

// At is Shared.At for a unit that shares no file.
func (f *Fixer) At(ctx context.Context, path string, from, to int) ([]Fix, error) {
	return f.alone(path).At(ctx, from, to)
}

// Renamable is Shared.Renamable for a unit that shares no file.
func (f *Fixer) Renamable(path string, offset int) (source.Range, bool) {
	return f.alone(path).Renamable(offset)
}

// Rename is Shared.Rename for a unit that shares no file.
func (f *Fixer) Rename(ctx context.Context, path string, offset int, label string) ([]Edit, error) {
	return f.alone(path).Rename(ctx, offset, label)
}

func (f *Fixer) alone(path string) *Shared { return Across([]Unit{{Fixer: f, Path: path}}) }
