package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/vfs"
)

func TestADeletedBlockKeepsItsPlaceAmongOtherEdits(t *testing.T) {
	dir := vfs.Real(t.TempDir())
	var loader config.Loader
	block := func(name, value string) string { return "output \"" + name + "\" {\n  value = " + value + "\n}\n" }
	lineOfGone := func(blocks ...string) int {
		buffers := map[string]string{filepath.Join(dir, "main.tf"): strings.Join(blocks, "")}
		loaded := loader.Load(vfs.NewOverlay(vfs.NewDisk(vfs.Options{}), buffers), config.Options{Dir: dir})
		line, _ := loaded.Source.Anchor(addr.Root, "output.gone").Position()
		return line
	}
	lineOfGone(block("a", "1"), block("b", "1"), block("gone", "1"), block("c", "1"))
	for _, value := range []string{"2", "333"} {
		if line := lineOfGone(block("a", value), block("b", "1"), block("c", value)); line != 7 {
			t.Errorf("with %s around it, the block stood on line %d, want 7", value, line)
		}
	}
}
