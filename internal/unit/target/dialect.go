package target

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

// dialectOfLock returns nil if the lock file does not tell.
func dialectOfLock(disk source.FS, dir string) *dialect.Dialect {
	lock, _ := disk.ReadFile(filepath.Join(dir, lockfile.Name))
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
	return nil
}

func hasTofuFile(disk source.FS, dir string) bool {
	entries, _ := disk.ReadDir(dir)
	return slices.ContainsFunc(entries, func(e source.Entry) bool {
		return config.IsConfigFile(e.Name, dialect.OpenTofu) && !config.IsConfigFile(e.Name, dialect.Terraform)
	})
}

var writerVersion = regexp.MustCompile(`"terraform_version":\s*"([^"]*)"`)

// writerOf returns the version that wrote a state, which both CLIs put near the start.
func writerOf(text string) string {
	if match := writerVersion.FindStringSubmatch(text[:min(len(text), 256)]); match != nil {
		return match[1]
	}
	return ""
}

// dialectOfState returns nil if a local state does not tell.
func dialectOfState(text string) *dialect.Dialect {
	uses := func(d dialect.Dialect) bool { return strings.Contains(text, `provider[\"`+d.Registry()+`/`) }
	if uses(dialect.OpenTofu) || backend.IsEncrypted(text) {
		return new(dialect.OpenTofu)
	}
	// Terraform's numbers run ahead.
	writer, _ := dialect.ParseRelease(writerOf(text))
	if uses(dialect.Terraform) || dialect.OpenTofu.At(writer).TooNew() {
		return new(dialect.Terraform)
	}
	return nil
}

// secondOpinion weighs what finding the state brought to light, where t.Dialect rests on the names
// of files alone. The state outranks those, since a module for both CLIs may well have a .tofu file.
func (t *Target) secondOpinion(disk source.FS) dialect.Dialect {
	if t.Encryption != nil {
		return dialect.OpenTofu
	}
	if t.StatePath != "" {
		text, _ := disk.ReadFile(t.StatePath)
		return *cmp.Or(dialectOfState(text), &t.Dialect)
	}
	// Remote state needs a CLI, so the one that is installed is the one in use.
	_, noTerraform := t.Env.LookPath(dialect.Terraform.Command())
	if _, noTofu := t.Env.LookPath(dialect.OpenTofu.Command()); noTerraform != nil && noTofu == nil {
		return dialect.OpenTofu
	}
	return t.Dialect
}
