package target

import (
	"path/filepath"
	"testing"

	"planls/internal/model/source"
	"planls/internal/vfs"
)

func FuzzSettings(f *testing.F) {
	for _, seed := range []string{
		environments, keyedEnvironments, "environment {", `connect = ["hashicorp/helm"]`,
		"environment \"a\" {\n cli = \"tofu\"\n state = \"../s\"\n env = { A = 1 }\n command = [\"x\", null]\n connect = null\n}",
		"stand_in \"data.a_b.c\" {\n id = \"x\"\n l = [for x in [1, 2] : \"${x}\"]\n}",
	} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		disk := vfs.NewDisk(vfs.Options{Allow: func(path string) bool { return source.Within(path, dir) }})
		reader := settingsReader{disk: disk, root: dir, file: &source.File{Path: filepath.Join(dir, SettingsFile), Text: text}}
		found, _ := reader.read()
		for _, p := range reader.problems {
			if p.Summary == "" || p.Range.Start > p.Range.End || p.Range.End > len(text) {
				t.Errorf("the problem %q has no place in the text: %d to %d", p.Summary, p.Range.Start, p.Range.End)
			}
		}
		for _, e := range found {
			if len(reader.problems) == 0 && (e.name == "" || find(found, e.name) != e) {
				t.Errorf("the environment %q cannot be chosen by its name", e.name)
			}
		}
	})
}
