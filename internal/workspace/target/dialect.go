package target

import (
	"path/filepath"
	"strings"

	"planls/internal/dialect"
	"planls/internal/source"
	"planls/internal/workspace/backend"
)

// LockFile is the name of the file in which `init` pins a root's providers.
const LockFile = ".terraform.lock.hcl"

// dialectOfFiles returns nil if the root's files do not tell. The lock file comes first: it shows
// which CLI is in use, while a module for both may well have a .tofu file.
func dialectOfFiles(disk source.FS, dir string) *dialect.Dialect {
	lock, _ := disk.ReadFile(filepath.Join(dir, LockFile))
	for _, sign := range []func(dialect.Dialect) string{
		func(d dialect.Dialect) string { return `by "` + d.Command() + ` init"` },
		func(d dialect.Dialect) string { return `provider "` + d.Registry() + `/` },
	} {
		for _, d := range []dialect.Dialect{dialect.OpenTofu, dialect.Terraform} {
			if strings.Contains(lock, sign(d)) {
				return &d
			}
		}
	}
	entries, _ := disk.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name, ".") && strings.HasSuffix(strings.TrimSuffix(entry.Name, ".json"), ".tofu") {
			return new(dialect.OpenTofu)
		}
	}
	return nil
}

func (t *Target) dialectOfState(disk source.FS) dialect.Dialect {
	if t.Encryption != nil {
		return dialect.OpenTofu
	}
	if t.StatePath != "" {
		text, _ := disk.ReadFile(t.StatePath)
		if strings.Contains(text, `provider[\"`+dialect.OpenTofu.Registry()+`/`) || backend.IsEncrypted(text) {
			return dialect.OpenTofu
		}
		return dialect.Terraform
	}
	// Remote state needs a CLI, so the one that is installed is the one in use.
	_, noTerraform := t.Env.LookPath(dialect.Terraform.Command())
	if _, noTofu := t.Env.LookPath(dialect.OpenTofu.Command()); noTerraform != nil && noTofu == nil {
		return dialect.OpenTofu
	}
	return dialect.Terraform
}
