package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"planls/internal/model/dialect"
)

// Nothing listens on the discard port, so a request that would leave the machine fails at once.
const deadEnd = "127.0.0.1:9"

// Offline returns an environment with no credentials, in which nothing calls home or probes for
// cloud metadata. Neither CLI is on its PATH. Extra NAME=value pairs take precedence.
func Offline(extra ...string) ([]string, error) {
	home, err := checkoutPath("home")
	if err != nil {
		return nil, err
	}
	return override([]string{
		"PATH=/usr/sbin:/usr/bin:/bin",
		"HOME=" + home,
		"TF_IN_AUTOMATION=1",
		"TF_INPUT=0",
		"PLANLS_STORE=off", // so that no test is answered by what another has asked
		"CHECKPOINT_DISABLE=1",
		"AWS_EC2_METADATA_DISABLED=true",
		"GCE_METADATA_HOST=" + deadEnd,
		"HTTP_PROXY=http://" + deadEnd,
		"HTTPS_PROXY=http://" + deadEnd,
		"NO_PROXY=localhost,.localhost,127.0.0.1",
	}, extra), os.MkdirAll(home, 0o755)
}

// OfflineWithCLIs is Offline with both CLIs on the PATH, and with a mirror from which they install
// the pinned providers and the test providers.
func OfflineWithCLIs(extra ...string) ([]string, error) {
	env, err := cliSettings()
	if err != nil {
		return nil, err
	}
	return Offline(slices.Concat(env, extra)...)
}

var cliSettings = sync.OnceValues(func() ([]string, error) {
	tools, err := cliKit.install()
	if err != nil {
		return nil, err
	}
	for _, build := range testProviders {
		if _, err := build(); err != nil {
			return nil, err
		}
	}
	file, err := checkoutPath("cli.tfrc")
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n  filesystem_mirror { path = %q }\n}\n",
		filepath.Join(tools, "plugins"), filepath.Join(filepath.Dir(file), "mirror"))
	return []string{
		"PATH=" + filepath.Join(tools, "bin") + ":/usr/sbin:/usr/bin:/bin",
		"TF_CLI_CONFIG_FILE=" + file,
	}, publish(file, []byte(text), 0o644)
})

// override leaves one pair for each name, since not every reader lets the last one win.
func override(env, extra []string) []string {
	for _, pair := range extra {
		name, _, _ := strings.Cut(pair, "=")
		env = slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") })
		env = append(env, pair)
	}
	return env
}

// A Shell runs one of the real CLIs in a folder, offline.
type Shell struct {
	Dialect dialect.Dialect
	Dir     string
	Env     []string // NAME=value pairs added to OfflineWithCLIs
}

// Run returns the command's standard output, even when it fails. The error of a command that
// exits non-zero wraps an *exec.ExitError and quotes standard error.
func (s Shell) Run(ctx context.Context, args ...string) (string, error) {
	path, err := CLI(s.Dialect).Path()
	if err != nil {
		return "", err
	}
	env, err := OfflineWithCLIs(s.Env...)
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, env, &stdout, &stderr
	// An interrupted CLI ends its providers, and a killed one leaves them running.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w\n%s", s.Dialect.Command(), strings.Join(args, " "), err, stderr.String())
	}
	return stdout.String(), nil
}
