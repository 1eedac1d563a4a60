package lab

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"planls/internal/model/dialect"
)

// InCI reports whether a missing tool is a failure.
func InCI() bool { return os.Getenv("CI") != "" }

// Check ends the test if err is not nil: with a skip if a tool is missing, except in CI.
func Check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrMissing) && !InCI() {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Need returns a tool's executable.
func Need(t testing.TB, tool Tool) string {
	t.Helper()
	path, err := tool.Path()
	Check(t, err)
	return path
}

// Planls returns the planls executable, built from this checkout.
func Planls(t testing.TB) string {
	t.Helper()
	path, err := buildPlanls()
	Check(t, err)
	return path
}

// Provider returns the executable of a provider such as "planls/legacy" or "hashicorp/aws".
func Provider(t testing.TB, source string) string {
	t.Helper()
	dir, err := providerDir(source)
	Check(t, err)
	found, err := filepath.Glob(filepath.Join(dir, "terraform-provider-*"))
	if err != nil || len(found) != 1 {
		t.Fatalf("want one provider in %s, found %v (%v)", dir, found, err)
	}
	return found[0]
}

// Env returns the environment of Offline. It needs only Go.
func Env(t testing.TB, extra ...string) []string {
	t.Helper()
	env, err := Offline(extra...)
	Check(t, err)
	return env
}

// EnvWithCLIs returns the environment of OfflineWithCLIs.
func EnvWithCLIs(t testing.TB, extra ...string) []string {
	t.Helper()
	env, err := OfflineWithCLIs(extra...)
	Check(t, err)
	return env
}

// Folder returns a new initialised folder that holds the files. With only the built-in provider
// and the test providers, it needs only Go.
func Folder(t testing.TB, d dialect.Dialect, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	Check(t, WriteFiles(dir, files))
	Check(t, QuickInit(d, dir))
	return dir
}

// Run runs the real CLI in dir, and returns its standard output. The command must succeed.
func Run(t testing.TB, d dialect.Dialect, dir string, args ...string) string {
	t.Helper()
	stdout, err := Shell{Dialect: d, Dir: dir}.Run(t.Context(), args...)
	Check(t, err)
	return stdout
}

// Moto starts a mock of AWS for the length of the test, and returns the pairs for Shell.Env.
func Moto(t testing.TB) []string {
	t.Helper()
	env, stop, err := StartMoto()
	Check(t, err)
	t.Cleanup(stop)
	return env
}
