package roots

import (
	"slices"

	"planls/internal/ingest/pulumiplan/program"
	"planls/internal/model/source"
)

// IsPulumi reports whether a folder is a Pulumi project. A folder is one root, so one that also holds
// Terraform's files is Terraform's.
func IsPulumi(disk source.FS, dir string) bool {
	if program.ProjectFile(disk, dir) == "" {
		return false
	}
	entries, _ := disk.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(e source.Entry) bool { return isConfigFile(e.Name) })
}

// pulumiProject returns the nearest project at or above the file's folder.
func (f *finder) pulumiProject() []string {
	if i := slices.IndexFunc(f.ancestors, func(dir string) bool { return IsPulumi(f.disk, dir) }); i >= 0 {
		return []string{f.ancestors[i]}
	}
	return nil
}
