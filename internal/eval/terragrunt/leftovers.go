package terragrunt

import (
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// Terragrunt deletes from its cache only what it has copied there. All else stays, generated files too, and so its plan
// here may not be the one that it makes in a new checkout.

// outlasts reports whether a file in the cache, which no copy replaces, is still there after Terragrunt's next run.
func (e *evaluation) outlasts(m *Module, t *tree, path string) bool {
	switch relative, _ := within(path, m.Dir); {
	case strings.HasPrefix(relative, ".terraform"):
		return true
	case isManifestName(filepath.Base(path)) || e.isRegenerated(m, path):
		return false
	default:
		return !t.listed(path, unitManifest) && (m.Source == "" || !t.listed(path, sourceManifest))
	}
}

// isRegenerated reports whether the cache has a file only because another version of the unit generates it.
func (e *evaluation) isRegenerated(m *Module, path string) bool {
	if !slices.Contains(e.Regenerated, path) {
		return false
	}
	text, _ := e.Files.ReadFile(path)
	return m.isLeftover(path, text) || filepath.Base(path) == nullsFile
}

// isLeftover reports whether a file is in the module only because an earlier run wrote it. In a download, only a signature tells.
func (m *Module) isLeftover(path, text string) bool {
	_, cached := within(path, m.Root)
	return cached && (m.Source != "" || isSigned(text))
}

func isSigned(text string) bool {
	first, _, _ := strings.Cut(text, "\n")
	return strings.HasSuffix(strings.TrimSpace(first), signature)
}

// noteLeftovers finds the files that the CLI loads, though nothing copies or generates them any more.
func (e *evaluation) noteLeftovers(m *Module, entries []source.Entry) {
	for _, entry := range entries {
		path := filepath.Join(m.Dir, entry.Name)
		if _, generated := m.Generated[path]; generated || !isLoaded(entry) || m.Origin(path) != path {
			continue
		}
		if text, _ := m.Files.ReadFile(path); m.isLeftover(path, text) {
			e.noteLeftover(path, "is still in Terragrunt's cache, though no block generates it")
		}
	}
}

// noteUnreplaced finds out whether a file that has just been generated has an older version, which its rule does not replace.
func (e *evaluation) noteUnreplaced(m *Module, t *tree, path, rule string) {
	text, generated := t.written[path]
	if !generated || rule != "skip" && rule != "error" {
		return
	}
	old, err := t.FS.ReadFile(path)
	if err != nil || !m.isLeftover(path, old) || t.listed(path, unitManifest) || t.listed(path, sourceManifest) {
		return
	}
	if rule == "error" {
		e.noteLeftover(path, `is in Terragrunt's cache already, so if_exists = "error" stops Terragrunt here`)
	} else if !slices.Equal(strings.Fields(old), strings.Fields(text)) { // Terragrunt formats what it generates
		e.noteLeftover(path, `has older contents in Terragrunt's cache, which if_exists = "skip" keeps`)
	}
}

// noteLeftover does not advise --source-update, which would delete a local state with the rest of the cache.
func (e *evaluation) noteLeftover(path, reason string) {
	remedy := "Delete " + e.relative(path) + " to plan as a new checkout would."
	e.gaps[plan.Gap{Subject: filepath.Base(path), Reason: reason, Remedy: remedy, Setup: true}] = true
}
