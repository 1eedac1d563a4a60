package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"planls/internal/model/dialect"
)

const (
	platform            = runtime.GOOS + "_" + runtime.GOARCH
	testProviderVersion = "1.0.0"
)

// ProvidersModule is the folder of the test providers. They are a Go module of their own, which keeps
// the SDKs that they are built with out of planls's.
const ProvidersModule = "internal/testing/providers"

// Modules lists the folders of the checkout's Go modules.
var Modules = []string{".", ProvidersModule}

// startEnv is the environment before any test changed it. The go command needs the real HOME.
var startEnv = os.Environ()

// AsReleased makes the go command compile as tools/release does. Whatever runs with it shares one
// set of compiled packages, which is most of the work on a machine with an empty cache.
var AsReleased = []string{"GOFLAGS=-trimpath " + os.Getenv("GOFLAGS"), "CGO_ENABLED=0"}

// Each program is built at most once per process. Between processes, the go command finds that
// there is nothing to do.
var (
	buildPlanls = sync.OnceValues(func() (string, error) {
		path, err := checkoutPath("bin", executable("planls"))
		if err != nil {
			return "", err
		}
		return path, build(".", "./cmd/planls", path)
	})
	testProviders = map[string]func() (string, error){
		"planls/framework": sync.OnceValues(func() (string, error) { return buildProvider("framework") }),
		"planls/legacy":    sync.OnceValues(func() (string, error) { return buildProvider("legacy") }),
	}
)

// BuildPlanls returns the planls executable, built from this checkout.
func BuildPlanls() (string, error) { return buildPlanls() }

// buildProvider puts a test provider into this checkout's mirror, and returns its folder.
func buildProvider(name string) (string, error) {
	mirror, err := checkoutPath("mirror")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(mirror, dialect.Terraform.Registry(), "planls", name, testProviderVersion, platform)
	file := executable("terraform-provider-" + name + "_v" + testProviderVersion)
	if err := build(ProvidersModule, "./"+name, filepath.Join(dir, file)); err != nil {
		return "", err
	}
	return dir, shareWithTofu(mirror)
}

// build compiles a package of the module in a folder of the checkout.
func build(module, pkg, path string) error {
	// The go command touches its output even when that is up to date, so it gets a file of its own.
	staged, err := checkoutPath("staged", filepath.Base(path))
	if err != nil {
		return err
	}
	return exclusively(staged, func() error {
		cmd := exec.Command(goCommand, "build", "-ldflags=-s -w", "-o", staged, pkg)
		cmd.Dir, cmd.Env = filepath.Join(checkout, module), slices.Concat(startEnv, AsReleased)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("go build %s: %w\n%s", pkg, err, output)
		}
		content, err := os.ReadFile(staged)
		if err != nil {
			return err
		}
		return publish(path, content, 0o755)
	})
}

// goCommand is found before any test can change PATH.
var goCommand = exec.Command("go").Path

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}
