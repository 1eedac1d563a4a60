package target

import (
	"os"
	"path/filepath"
	"slices"

	"planls/internal/model/source"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// SettingsFile is the name of the optional file that declares environments.
const SettingsFile = ".planls.hcl"

// Scope lists the folders in which a root's settings may be, nearest first: all up to the top of its
// repository. With no repository, it is those within the editor's folders and those that have
// settings now, so that no more is watched. It stops at a shared folder.
func Scope(dir string, folders []string) []string {
	top := git.Top(dir)
	scope := []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		if IsShared(dir) {
			break
		}
		_, err := os.Lstat(filepath.Join(dir, SettingsFile))
		if top != "" || err == nil || slices.ContainsFunc(folders, func(folder string) bool { return source.Within(dir, folder) }) {
			scope = append(scope, dir)
		}
	}
	return scope
}

// IsShared reports whether dir is one that all users write to, such as /tmp.
func IsShared(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&os.ModeSticky != 0
}

// RootDir returns the name by which to plan a folder. The CLIs take "../x" from where a folder
// really is, but path.cwd from how the user reached it. So links are followed, unless they all lie
// above the repository, where no relative path is likely to climb.
func RootDir(dir string) string {
	resolved := vfs.Real(dir)
	if top := git.Top(dir); top != "" && filepath.Join(vfs.Real(top), dir[len(top):]) == resolved {
		return dir
	}
	return resolved
}
