// Package environ is a set of environment variables as a value, and runs programs under one.
//
// Nothing here reads the variables of the running process, so that several roots, and several
// tests, can each have their own.
package environ

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// An Env is a list of NAME=value, in which the last of a name counts. Its methods never modify it.
type Env []string

func sameName(a, b string) bool {
	return a == b || runtime.GOOS == "windows" && strings.EqualFold(a, b)
}

// Get returns a variable's value, or the empty string.
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); sameName(key, name) {
			return value
		}
	}
	return ""
}

// With returns the environment with some variables set.
func (e Env) With(values map[string]string) Env {
	e = e.Without(func(name string) bool { _, set := values[name]; return set })
	for _, name := range slices.Sorted(maps.Keys(values)) {
		e = append(e, name+"="+values[name])
	}
	return e
}

// Without returns the environment less the variables that drop picks. The result is never nil.
func (e Env) Without(drop func(name string) bool) Env {
	return slices.DeleteFunc(append(Env{}, e...), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return drop(name)
	})
}

// Prefixed returns the variables whose names start with prefix, by the rest of their names.
func (e Env) Prefixed(prefix string) map[string]string {
	found := map[string]string{}
	for _, entry := range e {
		if rest, ok := strings.CutPrefix(entry, prefix); ok {
			if name, value, ok := strings.Cut(rest, "="); ok {
				found[name] = value
			}
		}
	}
	return found
}

// LookPath finds a program on PATH. It skips relative entries, through which a repository could
// supply the program.
func (e Env) LookPath(name string) (string, error) {
	for _, dir := range filepath.SplitList(e.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on PATH", name)
}

// Home returns the user's home folder, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(e.Get("HOME"), e.Get("USERPROFILE"))
	}
	return e.Get("HOME")
}

// ConfigDir returns planls's folder in the user's settings, or "" if the user has no home.
func (e Env) ConfigDir() string {
	return e.userDir("XDG_CONFIG_HOME", "AppData", "Library/Application Support", ".config")
}

// CacheDir returns planls's folder in the user's cache, or "" if the user has no home.
func (e Env) CacheDir() string {
	return e.userDir("XDG_CACHE_HOME", "LocalAppData", "Library/Caches", ".cache")
}

func (e Env) userDir(xdg, windows, mac, unix string) string {
	dir := e.Get(xdg)
	switch {
	case filepath.IsAbs(dir):
	case runtime.GOOS == "windows":
		dir = e.Get(windows)
	case runtime.GOOS == "darwin":
		dir = filepath.Join(e.Home(), mac)
	default:
		dir = filepath.Join(e.Home(), unix)
	}
	if !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, "planls")
}
