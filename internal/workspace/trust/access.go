package trust

import (
	"path/filepath"
	"slices"

	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/unit/target"
	"planls/internal/vfs"
	"planls/internal/vfs/git"
)

// AccessTo says what a unit may do, given the folders that the user has opened and those that they trust.
func AccessTo(dir string, folders []string, trusts func(dir string) bool) project.Access {
	access := project.Access{Scope: target.Scope(dir, folders)}
	if trusts(dir) {
		// Settings can name a program, so those above the trusted folder do not count.
		access.Scope = slices.DeleteFunc(access.Scope, func(dir string) bool { return !trusts(dir) })
		return access
	}
	access.Untrusted = vfs.Real(dir)
	access.Confinement = []string{access.Untrusted}
	repository := git.Top(access.Untrusted)
	for _, folder := range folders {
		folder = vfs.Real(folder)
		access.Confinement = append(access.Confinement, folder)
		// An editor's folder may hold many repositories, which are not to be trusted all at once.
		if source.Within(repository, folder) {
			folder = repository
		}
		if source.Within(access.Untrusted, folder) {
			access.Untrusted = filepath.Clean(folder)
		}
	}
	return access
}
