package engine

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// The result of an external data source rests on files that only its program reads. planls goes by those that it names.

// programFiles lists the files that the program of an external data source may name, in its command or its query.
// The list is cut short after it has more than maxProgramFiles.
func (s *resourceEval) programFiles() []string {
	if s.addr.Resource.Type != "external" || s.Baseline == nil {
		return nil
	}
	arguments := s.config.AsValueMap()
	dir := source.Resolve(s.Config.Options.Dir, knownString(arguments["working_dir"]))
	var paths []string
	for _, name := range []string{"program", "query"} {
		value := arguments[name]
		if value == cty.NilVal || !value.IsKnown() || !value.CanIterateElements() || value.IsNull() {
			continue
		}
		for _, element := range value.Elements() {
			// A shell's command line may name one among other words.
			text := knownString(element)
			for _, word := range append(strings.FieldsFunc(text, isShellSeparator), text) {
				if word != "" && len(word) < maxPathLength && !strings.ContainsAny(word, "\n\x00") && !s.isSystemFolder(word) {
					paths = append(paths, source.Resolve(dir, word))
				}
			}
		}
	}
	slices.Sort(paths)
	s.useBase()
	var found []string
	for _, path := range slices.Compact(paths) {
		found = s.appendNamed(found, path)
	}
	return found
}

const maxPathLength = 1024

func isShellSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`"';|&<>()=`, r)
}

// isSystemFolder reports whether a word is the absolute path of a folder outside the root, such as /tmp.
func (s *resourceEval) isSystemFolder(word string) bool {
	if !filepath.IsAbs(word) || source.Within(filepath.Clean(word), s.Config.Options.Dir) {
		return false
	}
	kind, err := s.Baseline.Files().Stat(word)
	return err == nil && kind != source.Regular
}

// maxProgramFiles bounds what is compared of the folders that one program names.
const maxProgramFiles = 2000

// appendNamed adds the file at a path, or those below it, as in a folder that the program packs. A path that the baseline
// lacks is an interpreter or an output. A module's folder is left out, since every edit there would put the result in doubt.
func (s *resourceEval) appendNamed(found []string, path string) []string {
	kind, err := s.Baseline.Files().Stat(path)
	switch {
	case err != nil || source.Within(s.Config.Options.Dir, path):
		return found
	case kind == source.Regular:
		return append(found, path)
	default:
		return s.appendFolder(found, path)
	}
}

// appendFolder adds the files that a folder has, now or in the baseline.
func (s *resourceEval) appendFolder(found []string, dir string) []string {
	was, _ := s.Baseline.Files().ReadDir(dir) // either side may lack it
	if slices.ContainsFunc(was, func(e source.Entry) bool { return filepath.Ext(e.Name) == ".tf" }) {
		return found
	}
	now, _ := recordingFS{s.eval}.ReadDir(dir)
	entries := slices.Concat(was, now)
	slices.SortStableFunc(entries, func(a, b source.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range slices.Compact(entries) {
		isInstalled := strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules"
		switch path := filepath.Join(dir, entry.Name); {
		case len(found) > maxProgramFiles:
			return found
		case entry.Kind == source.Regular:
			found = append(found, path)
		case entry.Kind == source.Folder && !isInstalled && len(path) < maxPathLength:
			found = s.appendFolder(found, path)
		}
	}
	return found
}

// whyProgramOutdated returns the reason for which a result that predates the baseline may not be the program's now, or nothing.
func (s *resourceEval) whyProgramOutdated() string {
	files := s.programFiles()
	isEdited := func(path string) bool {
		now := s.recordRead(readRequest{kind: readContent, path: path})
		was, err := s.Baseline.Files().ReadFile(path)
		return now.failed != (err != nil) || err == nil && was != now.text
	}
	switch {
	case slices.ContainsFunc(files, isEdited):
		return programEdited
	case len(files) > maxProgramFiles:
		return programTooLarge
	default:
		return ""
	}
}
