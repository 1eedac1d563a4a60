package offline

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// fileUse says which files in its working folder a provider may open while it validates and plans.
type fileUse int

const (
	// anyFile is taken for every provider that is not known to do less.
	anyFile fileUse = iota
	// namedFiles are those whose path is the whole of an argument, such as the source of a
	// google_storage_bucket_object, whose checksum is compared.
	namedFiles
	// noFile providers open files only when they apply.
	noFile
)

// NeedsFolder reports whether every call to the provider must be made in the unit's own folder.
func (p *Profile) NeedsFolder() bool { return p.files == anyFile }

// OpensFiles reports whether the provider may open any file while it plans.
func (p *Profile) OpensFiles() bool { return p.files != noFile }

// FilesNamed lists the files that a resource's arguments name and that the provider may open. If there
// is none and the provider does not need its folder, a process in an empty folder gives the same answer
// as one in dir.
func (p *Profile) FilesNamed(dir string, config cty.Value) []string {
	if p.files == noFile || config.IsNull() {
		return nil
	}
	var found []string
	if p.impliedFiles != nil {
		found = p.impliedFiles(dir, config)
	}
	for _, value := range cty.DeepValues(config) {
		if value.Type() != cty.String || !value.IsKnown() || value.IsNull() || !couldBePath(value.AsString()) {
			continue
		}
		path := inFolder(dir, value.AsString())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			found = append(found, path)
		}
	}
	return found
}

// inFolder is not filepath.Join, which would cut ".." short across a link.
func inFolder(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + string(filepath.Separator) + path
}

// couldBePath also rules out Windows's network paths, since looking at one opens a connection.
func couldBePath(text string) bool {
	const longest = 1024
	remote := strings.HasPrefix(filepath.ToSlash(text), "//")
	return text != "" && len(text) <= longest && !remote && !strings.ContainsAny(text, "\n\x00")
}
