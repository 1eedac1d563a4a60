// Package installed finds the provider executables that init put in a root module's data folder.
//
// It writes only to planls's own cache.
package installed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"planls/internal/eval/lockfile"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
)

// An Executable is one build of a provider. It compares unequal once the file is replaced.
type Executable struct {
	Path     string // absolute, with no symlink
	Size     int64
	Modified int64 // in nanoseconds
}

// Development stands for the version of a provider that the user builds.
const Development = "(dev_overrides)"

// A Package is an installed provider.
type Package struct {
	// Source is the address that it is installed under.
	Source addr.Provider
	// Version is Development for a provider of dev_overrides.
	Version    string
	Executable Executable
}

// Places says where a unit's providers are.
type Places struct {
	// LockDir holds the lock file, and DataDir is the unit's .terraform folder.
	LockDir, DataDir string
	// Overrides is CLIConfig's.
	Overrides map[addr.Provider]string
	// Spare lists folders that are laid out like a plugin cache. It may be nil, and is called only for a
	// provider that the lock file names and DataDir lacks.
	Spare func() []string
}

// Find returns the version of source that the lock file selects, unless it is overridden. An address at one dialect's
// registry also finds the same provider at the other's, since states move between the CLIs. The
// error wraps provider.ErrNotInstalled.
func (p Places) Find(source addr.Provider) (Package, error) {
	missing := func(reason error) (Package, error) {
		return Package{}, fmt.Errorf("%s is %w: %w", source.Short(), provider.ErrNotInstalled, reason)
	}
	if folder, overridden := p.Overrides[source]; overridden {
		executable, err := executableIn(folder, source.Type)
		if err != nil {
			return missing(fmt.Errorf("dev_overrides: %w", err))
		}
		return Package{source, Development, executable}, nil
	}
	versions, err := lockedVersions(filepath.Join(p.LockDir, lockfile.Name))
	if err != nil {
		return missing(err)
	}
	for _, candidate := range []addr.Provider{source, atOtherRegistry(source)} {
		if version, ok := versions[candidate]; ok {
			executable, err := p.findRelease(candidate, version)
			if err != nil {
				return missing(fmt.Errorf("version %s: %w", version, err))
			}
			return Package{candidate, version, executable}, nil
		}
	}
	return missing(errors.New(lockfile.Name + " selects no version of it"))
}

// findRelease looks in the spare folders too, but its error is about the unit's own.
func (p Places) findRelease(source addr.Provider, version string) (Executable, error) {
	release := filepath.Join(source.Host, source.Namespace, source.Type, version)
	own, err := findExecutable(filepath.Join(ProvidersIn(p.DataDir), release), source.Type)
	if err == nil || p.Spare == nil {
		return own, err
	}
	for _, folder := range p.Spare() {
		if borrowed, err := findExecutable(filepath.Join(folder, release), source.Type); err == nil {
			return borrowed, nil
		}
	}
	return Executable{}, err
}

// ProvidersIn returns the part of a data folder that is laid out like a plugin cache.
func ProvidersIn(dataDir string) string { return filepath.Join(dataDir, "providers") }

func atOtherRegistry(source addr.Provider) addr.Provider {
	switch source.Host {
	case dialect.Terraform.Registry():
		source.Host = dialect.OpenTofu.Registry()
	case dialect.OpenTofu.Registry():
		source.Host = dialect.Terraform.Registry()
	}
	return source
}

func lockedVersions(path string) (map[addr.Provider]string, error) {
	text, err := readRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no " + lockfile.Name)
	} else if err != nil {
		return nil, err
	}
	return lockfile.Parse(text)
}

// readRegular takes a pipe or a device, which might never end, for no file.
func readRegular(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

// platforms lists the builds that can run here, best first. macOS and Windows emulate amd64, and
// people run that build of the CLI for providers that have no other.
func platforms() []string {
	native := []string{runtime.GOOS + "_" + runtime.GOARCH}
	if runtime.GOARCH == "arm64" && (runtime.GOOS == "darwin" || runtime.GOOS == "windows") {
		return append(native, runtime.GOOS+"_amd64")
	}
	return native
}

func findExecutable(versionDir, typeName string) (Executable, error) {
	for _, platform := range platforms() {
		folder := filepath.Join(versionDir, platform)
		if _, err := os.Lstat(folder); err == nil {
			return executableIn(folder, typeName)
		}
	}
	return Executable{}, fmt.Errorf("there is no %s", filepath.Join(versionDir, platforms()[0]))
}

func executableIn(folder, typeName string) (Executable, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return Executable{}, explain(folder, err)
	}
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(strings.ToLower(entry.Name()), "terraform-provider-"+typeName)
		if ok && !entry.IsDir() && (rest == "" || rest[0] == '_' || rest[0] == '.') {
			return describe(filepath.Join(folder, entry.Name()))
		}
	}
	return Executable{}, fmt.Errorf("%s holds no executable", folder)
}

func describe(path string) (Executable, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Executable{}, explain(path, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return Executable{}, err
	}
	return Executable{resolved, info.Size(), info.ModTime().UnixNano()}, nil
}

// explain names the target of a dangling link, which is what an emptied plugin cache leaves.
func explain(path string, err error) error {
	if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s links to %s, which does not exist", path, target)
	}
	return err
}
