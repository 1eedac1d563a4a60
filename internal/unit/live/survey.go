package live

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/model/source"
	"planls/internal/unit"
)

// A SearchResult is what a search of a folder's source finds, without parsing it.
type SearchResult struct {
	unit.Folder
	// HasProvider and HasVariable say that it has such a block.
	HasProvider, HasVariable bool
}

var (
	// localSource finds the source of a local module, in either syntax, outside a line comment.
	localSource = regexp.MustCompile(`^(?:[^#/\n]*[\s{",])?source"?\s*[=:]\s*"(\.\.?(?:[/\\][^"$]*)?)"`)
	// jsonSource finds each in a line of JSON, which may be the whole file.
	jsonSource = regexp.MustCompile(`"source"\s*:\s*"(\.\.?(?:[/\\][^"$]*)?)"`)
	// mention finds the fixed beginning of a path: after path.module or path.root, after dots, or given to a function.
	mention = regexp.MustCompile(`"\$\{path\.(module|root|cwd)\}/([^"$*]*)|"(\.\.?/[^"$*]*)|file\w*\(\s*"([^"$*]+)`)
	// fileCall finds a call of a function that reads files, with its first argument if that is spelled out.
	fileCall = regexp.MustCompile(`\b(?:template)?file\w*\((\s*"(?:\$\{path\.\w+\}/)?[^"$]*"\s*[,)])?`)
)

// Search looks through those files of a folder whose names isSource accepts.
func Search(site unit.Site, isSource func(name string) bool) SearchResult {
	var found SearchResult
	found.Prepared = !filepath.IsAbs(DataDir(site)) && Has(site, DataDir(site)) // one for all folders says nothing of this one
	entries, _ := site.Files.ReadDir(site.Dir)
	resolved := site.Files.Real(site.Dir)
	for _, entry := range entries {
		if entry.Kind != source.Regular || !isSource(entry.Name) {
			continue
		}
		path := filepath.Join(site.Dir, entry.Name)
		if linked := site.Files.Real(path); filepath.Dir(linked) != resolved {
			found.Links = append(found.Links, linked)
		}
		text, _ := site.Files.ReadFile(path)
		found.ReadsOutputs = found.ReadsOutputs || strings.Contains(text, "terraform_remote_state") || strings.Contains(text, "tfe_outputs")
		for line := range strings.Lines(text) {
			found.searchLine(site.Dir, line, strings.HasSuffix(entry.Name, ".json"))
		}
	}
	for _, list := range []*[]string{&found.Calls, &found.Mentions} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return found
}

// searchLine runs a pattern only on the few lines that could match it, since patterns are slow.
func (t *SearchResult) searchLine(dir, line string, isJSON bool) {
	start := strings.TrimPrefix(line, "\ufeff")
	t.HasProvider = t.HasProvider || strings.HasPrefix(start, "provider ")
	t.HasVariable = t.HasVariable || strings.HasPrefix(start, "variable ") || isJSON && strings.Contains(line, `"variable"`)
	if strings.Contains(line, "source") && strings.Contains(line, `".`) {
		pattern := localSource
		if isJSON {
			pattern = jsonSource
		}
		matches := pattern.FindAllStringSubmatch(line, -1)
		for _, match := range matches {
			t.Calls = append(t.Calls, filepath.Join(dir, strings.ReplaceAll(match[1], `\\`, "/")))
		}
		if matches != nil && !isJSON {
			return
		}
	}
	if !strings.Contains(line, "path.") && !strings.Contains(line, "./") && !strings.Contains(line, "file") {
		return
	}
	for _, call := range fileCall.FindAllStringSubmatch(line, -1) {
		t.ComputesPaths = t.ComputesPaths || call[1] == ""
	}
	for _, match := range mention.FindAllStringSubmatch(line, -1) {
		path := match[2] + match[3] + match[4]
		if match[1] == "module" {
			path = filepath.Join(dir, path)
		}
		t.Mentions = append(t.Mentions, filepath.Clean(path))
	}
}

// DataDir returns the folder in which init installs, as the user has named it.
func DataDir(site unit.Site) string { return cmp.Or(site.Env.Get("TF_DATA_DIR"), ".terraform") }

// Has reports whether anything is at a path, which may be relative to the site's folder.
func Has(site unit.Site, path string) bool {
	_, err := site.Files.Stat(source.Resolve(site.Dir, path))
	return err == nil
}

// HasFile reports whether a folder has an entry whose name matches.
func HasFile(files source.FS, dir string, matches func(name string) bool) bool {
	entries, _ := files.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e source.Entry) bool { return matches(e.Name) })
}
