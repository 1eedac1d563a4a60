package terragrunt

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/model/state"
	"planls/internal/unit/target"
	"planls/internal/vfs"
)

// Terragrunt copies a local source again only when the time of some file in it has changed. Until then, what
// has been done to the copy stays. This file deals with the two ways in which that bears on a plan.

// isCurrent reports whether Terragrunt would leave its copy of a local source as it is.
func isCurrent(m *tg.Module, disk *vfs.Disk) bool {
	recorded, err := disk.ReadFile(m.VersionFile())
	if err != nil {
		return false
	}
	disk.Stamp(m.Copied) // so that the question is asked again when the answer may have changed
	version := sha256.New()
	err = filepath.WalkDir(m.Copied, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", ".terraform", tg.CacheDir}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || entry.Name() == lockfile.Name:
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintf(version, "%s:%d", path, info.ModTime().UnixMicro())
		}
		return err
	})
	return err == nil && recorded == hex.EncodeToString(version.Sum(nil))
}

// uncopied names the files of the source whose copies have been overwritten or deleted, as by a generate block that is gone.
func uncopied(u *tg.Unit, disk *vfs.Disk) (gaps []plan.Gap) {
	m := u.Module
	if m == nil || m.Copied == "" {
		return nil
	}
	copiedAt := disk.ModTime(m.VersionFile())
	entries, _ := m.Files.ReadDir(m.Dir) // a plan says what cannot be read
	for _, entry := range entries {
		path := filepath.Join(m.Dir, entry.Name)
		original := m.Origin(path)
		if !config.IsConfigFile(entry.Name, dialect.OpenTofu) || filepath.Dir(original) != m.Source || !disk.ModTime(original).Before(copiedAt) {
			continue
		}
		want, _ := disk.ReadFile(original)
		if copied, _ := disk.ReadFile(path); copied != want && isCurrent(m, disk) {
			gaps = append(gaps, plan.Gap{
				Subject: entry.Name, Reason: "is not in Terragrunt's cache as it is in the source, which this plan follows",
				Remedy: "Touch it, and Terragrunt copies it again.",
			})
		}
	}
	return gaps
}

// followCopiedState corrects a target whose local state is among the files that Terragrunt copies. An apply then writes
// only the copy, which counts until the next one replaces it.
func followCopiedState(t *target.Target, u *tg.Unit, disk *vfs.Disk) {
	m := u.Module
	if m == nil || t.Failed() || t.StatePath == "" || t.StateNamed {
		return
	}
	path := t.Backend.LocalPath(m.Dir, t.Workspace)
	if !source.Within(path, m.Root) {
		return
	}
	if t.StatePath == path {
		if exists(m.Files, path) {
			return
		}
		if exists(disk, path) { // its original has been deleted
			t.StatePath = filepath.Join(u.Dir, source.Relative(m.Dir, path))
			warnOfLoss(t, path, "deletes it on its next run, since it was copied from a file that is gone")
		}
		return
	}
	copied, err := disk.ReadFile(path)
	original, _ := disk.ReadFile(t.StatePath)
	if err != nil || copied == original {
		return
	}
	replacement, when := t.Relative(t.StatePath), "on its next run"
	isLaidOver := m.Source != u.Dir && source.Within(t.StatePath, u.Dir) // as it is on every run
	if !isLaidOver && m.Copied != "" && isCurrent(m, disk) {
		t.StatePath, when = path, "once any file in "+t.Relative(m.Copied)+" changes"
	}
	if !isOlder(copied, original) {
		warnOfLoss(t, path, "replaces it with "+replacement+" "+when)
	}
}

// isOlder reports whether one state is known to be an earlier version of another.
func isOlder(first, second string) bool {
	a, errA := state.Parse([]byte(first))
	b, errB := state.Parse([]byte(second))
	return errA == nil && errB == nil && a.Lineage == b.Lineage && a.Serial <= b.Serial
}

// warnOfLoss also keeps a verify from being the run that loses the state.
func warnOfLoss(t *target.Target, path, fate string) {
	const summary = "The newest state is only in Terragrunt's cache"
	t.Problems = append(t.Problems, source.Problem{Severity: source.Warning, Summary: summary, Detail: fmt.Sprintf(
		"Terragrunt %s. Copy %s out of the cache, and give the backend an absolute path.", fate, t.Relative(path))})
	t.Caveats = append(t.Caveats, summary+".")
	t.Driver.Unverifiable = "the newest state is only in Terragrunt's cache, and running Terragrunt may lose it"
}
