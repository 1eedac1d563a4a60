package index

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"planls/internal/model/source"
	"planls/internal/sys/bug"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/unit/kinds"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// A folder is what a survey found. It is immutable.
type folder struct {
	// dir is the name by which it is planned, and real the same free of links.
	dir, real string
	// kind is nil if the folder is of none, and the rest is then unset.
	kind unit.FolderKind
	unit.Folder
	// calls is Folder.Calls, free of links.
	calls []string
	// read tells when the folder has to be surveyed again.
	read *vfs.Tracker
}

// uses lists the folders, free of links, that it calls or has files of.
func (f *folder) uses() []string {
	used := slices.Clone(f.calls)
	for _, file := range f.Links {
		used = append(used, filepath.Dir(file))
	}
	return slices.DeleteFunc(used, func(dir string) bool { return dir == f.real })
}

// unitDirs lists the folders by which its units are planned.
func (f *folder) unitDirs() []string {
	if len(f.Units) > 0 {
		return f.Units
	}
	return []string{f.dir}
}

// isRoot reports whether a folder can be planned by itself, given whether another uses it.
func (f *folder) isRoot(used bool) bool {
	return f.Role >= unit.Initialised || f.Role == unit.Standalone && !used
}

// A surveyor looks at folders, and looks again only at those that have changed. It is safe for concurrent use.
type surveyor struct {
	disk *vfs.Disk
	env  environ.Env
	// tops and editorFolders are as in Area.
	tops, editorFolders []string
	known               sync.Map // a folder as it was asked for, to a *folder
}

func (s *surveyor) site(files unit.Files, dir string) unit.Site {
	return unit.Site{Files: files, Dir: dir, Scope: target.Scope(dir, s.editorFolders), Env: s.env}
}

func (s *surveyor) survey(dir string) *folder {
	if last, _ := s.known.Load(dir); last != nil {
		if f, _ := last.(*folder); f.read.Holds() {
			return f
		}
	}
	f := &folder{dir: dir, read: s.disk.Track()}
	f.real, f.kind = f.read.RealFolder(dir), kinds.Of(f.read, dir)
	if f.kind != nil {
		f.dir = target.RootDir(dir)
		f.Folder = surveyAs(f.kind, s.site(f.read, f.dir))
		for _, called := range f.Calls {
			f.calls = append(f.calls, f.read.RealFolder(called))
		}
	}
	s.known.Store(dir, f)
	return f
}

// surveyAs takes a folder for a root if a bug strikes, so that it is not left out and its own plan can say what is wrong.
func surveyAs(kind unit.FolderKind, site unit.Site) unit.Folder {
	found, err := bug.Try(func() (unit.Folder, error) { return kind.Survey(site), nil })
	if err != nil {
		return unit.Folder{Role: unit.Stateful}
	}
	return found
}

// subfolders lists those that are searched for units. It fails only for a folder that is there, and within the area.
func (s *surveyor) subfolders(dir string) (found []string, err error) {
	entries, err := s.disk.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, vfs.ErrOutside) {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name)
		if entry.Kind == source.Folder && !toolsFolder.MatchString(entry.Name) && !s.isHiddenCheckout(path) {
			found = append(found, path)
		}
	}
	return found, nil
}

// toolsFolder matches the folders in which programs keep what they have fetched, copied or made.
var toolsFolder = regexp.MustCompile(`^(node_modules|\.(terraform|terragrunt|tofu|opentofu|terramate|venv|pnpm).*|\.(` +
	`git|hg|svn|jj|cache|local|history|idea|vscode|vscode-test|direnv|devbox|tox|npm|yarn|next|gradle|cargo|` +
	`external_modules|infracost|pulumi|tflint\.d|trunk|test-data))$`)

// isHiddenCheckout reports whether a folder is a checkout that is hidden within a top, as a second work tree often is.
// Its roots are copies.
func (s *surveyor) isHiddenCheckout(dir string) bool {
	const separator = string(filepath.Separator)
	isHidden := slices.ContainsFunc(s.tops, func(top string) bool {
		below, within := strings.CutPrefix(dir, top+separator)
		return within && strings.Contains(separator+below, separator+".")
	})
	if !isHidden {
		return false
	}
	entries, _ := s.disk.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry source.Entry) bool { return entry.Name == ".git" })
}

// confinedTo returns what vfs.Options.Allow needs to keep a disk within some folders.
func confinedTo(folders []string) func(path string) bool {
	var allowed []string
	for _, folder := range folders {
		allowed = append(allowed, vfs.Real(folder))
	}
	return func(path string) bool {
		return slices.ContainsFunc(allowed, func(folder string) bool { return source.Within(path, folder) })
	}
}
