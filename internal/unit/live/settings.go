package live

import (
	"path/filepath"
	"sync"

	"planls/internal/explain/fix"
	"planls/internal/model/source"
	"planls/internal/unit/target"
)

// settingsOf returns a function that finds a target's settings file, or else names a new one in its folder.
func settingsOf(t *target.Target, files source.FS) func() fix.Settings {
	return sync.OnceValue(func() fix.Settings {
		for _, path := range t.Settings {
			if text, err := files.ReadFile(path); err == nil {
				return fix.Settings{File: &source.File{Path: path, Text: text}}
			}
		}
		return fix.Settings{File: &source.File{Path: filepath.Join(t.Dir, target.SettingsFile)}, New: true}
	})
}
