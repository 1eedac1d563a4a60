package installed

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/mod/sumdb/dirhash"

	"planls/internal/eval/lockfile"
)

// Unlisted reports whether a package in the data folder has none of the checksums that the lock file lists for it.
// In doubt it does not. The digest of its executable is asked of the caller, who can remember it.
func (p Places) Unlisted(pkg Package, digest func(Executable) (Digest, error)) bool {
	text, _ := readRegular(filepath.Join(p.LockDir, lockfile.Name)) // Find has reported what is wrong with it
	listed := lockfile.Checksums(text, pkg.Source)
	if len(listed) == 0 || pkg.Version == Development {
		return false
	}
	release := filepath.Join(ProvidersIn(p.DataDir), pkg.Source.Host, pkg.Source.Namespace, pkg.Source.Type, pkg.Version)
	for _, platform := range platforms() {
		if folder, err := filepath.EvalSymlinks(filepath.Join(release, platform)); err == nil {
			if _, err := executableIn(folder, pkg.Source.Type); err != nil {
				break
			}
			checksum, err := checksumOf(folder, pkg.Executable, digest)
			return err == nil && !slices.Contains(listed, checksum)
		}
	}
	return false // it is borrowed
}

// checksumOf gives what dirhash.Hash1 does, which would read the executable again.
func checksumOf(folder string, executable Executable, digest func(Executable) (Digest, error)) (string, error) {
	names, err := dirhash.DirFiles(folder, "")
	if err != nil {
		return "", err
	}
	slices.Sort(names)
	summary := sha256.New()
	for _, name := range names {
		file, err := describe(filepath.Join(folder, name))
		if err != nil {
			return "", err
		}
		hash := Executable.Hash
		if file == executable {
			hash = digest
		}
		sum, err := hash(file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(summary, "%x  %s\n", sum, name)
	}
	return "h1:" + base64.StdEncoding.EncodeToString(summary.Sum(nil)), nil
}
