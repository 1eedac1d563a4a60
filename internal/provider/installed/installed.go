// Package installed finds the provider executables that init put in a root module's data folder.
//
// It only reads. Checksums in the lock file are not verified: that means reading a gigabyte, and a
// folder that can swap an executable can swap its checksum too.
package installed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
)

const lockFile = ".terraform.lock.hcl"

// An Executable is one build of a provider. It compares unequal once the file is replaced.
type Executable struct {
	Path     string // absolute, with no symlink
	Size     int64
	Modified int64 // in nanoseconds
}

// A Package is an installed provider.
type Package struct {
	// Source is the address that it is installed under.
	Source     addr.Provider
	Version    string
	Executable Executable
}

// Places says where a unit's providers are.
type Places struct {
	// LockDir holds the lock file, and DataDir is the unit's .terraform folder.
	LockDir, DataDir string
	// Spare lists folders that are laid out like a plugin cache. It may be nil, and is called only for a
	// provider that the lock file names and DataDir lacks.
	Spare func() []string
}

// Find returns the version of source that the lock file selects. An address at one dialect's
// registry also finds the same provider at the other's, since states move between the CLIs. The
// error wraps provider.ErrNotInstalled.
func (p Places) Find(source addr.Provider) (Package, error) {
	missing := func(reason error) (Package, error) {
		return Package{}, fmt.Errorf("%s is %w: %w", source.Short(), provider.ErrNotInstalled, reason)
	}
	versions, err := lockedVersions(filepath.Join(p.LockDir, lockFile))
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
	return missing(errors.New(lockFile + " selects no version of it"))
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
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("there is no " + lockFile)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, diags := bounded.ParseConfig(text, lockFile, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	versions := map[addr.Provider]string{}
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		attribute := block.Body.Attributes["version"]
		if block.Type != "provider" || len(block.Labels) != 1 || attribute == nil {
			continue
		}
		source, err := addr.ParseProvider(block.Labels[0], dialect.Terraform.Registry())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", block.DefRange(), err)
		}
		version, diags := attribute.Expr.Value(nil)
		if diags.HasErrors() || version.Type() != cty.String || version.IsNull() || !isOneName(version.AsString()) {
			return nil, fmt.Errorf("%s: invalid version", attribute.SrcRange)
		}
		versions[source] = version.AsString()
	}
	return versions, nil
}

// isOneName reports whether text is safe as one element of a path.
func isOneName(text string) bool { return filepath.IsLocal(text) && !strings.ContainsAny(text, `/\`) }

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
		if _, err := os.Lstat(folder); err != nil {
			continue
		}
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
	return Executable{}, fmt.Errorf("there is no %s", filepath.Join(versionDir, platforms()[0]))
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
