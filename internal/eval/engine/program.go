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
		found = s.appendBaseFiles(found, path)
	}
	return found
}

const maxPathLength = 1024

func isShellSeparator(r rune) bool {
	return unicode.IsSpace(r) || strings.ContainsRune(`"';|&<>()=`, r)
}

// isSystemFolder reports whether a word is the absolute path of a folder outside the root, such as /tmp.
func (s *resourceEval) isSystemFolder(word string) bool {
	if !filepath.IsAbs(word) || strings.HasPrefix(word, s.Config.Options.Dir) {
		return false
	}
	kind, err := s.Baseline.Files().Stat(word)
	return err == nil && kind != source.Regular
}

// maxProgramFiles bounds what is compared of the folders that one program names.
const maxProgramFiles = 2000

// appendBaseFiles adds the baseline's file at a path, or those below it, as in a folder that the program packs.
// The baseline has no interpreter. A module's folder is left out, since every edit there would put the result in doubt.
func (s *resourceEval) appendBaseFiles(found []string, path string) []string {
	files := s.Baseline.Files()
	if kind, err := files.Stat(path); err == nil && kind == source.Regular {
		return append(found, path)
	}
	root := s.Config.Options.Dir + string(filepath.Separator)
	if strings.HasPrefix(root, strings.TrimSuffix(path, string(filepath.Separator))+string(filepath.Separator)) {
		return found
	}
	entries, _ := files.ReadDir(path)
	if slices.ContainsFunc(entries, func(e source.Entry) bool { return filepath.Ext(e.Name) == ".tf" }) {
		return found
	}
	for _, entry := range entries {
		installed := strings.HasPrefix(entry.Name, ".") || entry.Name == "node_modules"
		if !installed && len(found) < maxProgramFiles && len(path) < maxPathLength {
			found = s.appendBaseFiles(found, filepath.Join(path, entry.Name))
		}
	}
	return found
}

func (s *resourceEval) isProgramEdited() bool {
	return slices.ContainsFunc(s.programFiles(), func(path string) bool {
		was, err := s.Baseline.Files().ReadFile(path)
		return err == nil && was != s.recordFile(readContent, path)
	})
}
