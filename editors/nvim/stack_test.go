package nvim_test

import (
	"testing"

	"planls/internal/testing/editors"
)

func TestAnEditedInputShowsInTheComponentsModule(t *testing.T) {
	inEachNeovim(t, func(t *testing.T, nvim string) { drive(t, nvim, editors.Stack(t), "stack.lua") })
}
