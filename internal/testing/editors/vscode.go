package editors

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"planls/internal/testing/lab"
)

// An Extension is editors/vscode with its npm packages installed, and the pinned Node to work on it.
type Extension struct {
	dir string
	bin string // the folder of node, npm and code-server
}

// InstallExtension runs `npm ci`, unless the packages of the present lock file are there.
func InstallExtension(ctx context.Context) (*Extension, error) {
	node, err := lab.Node.Path()
	if err != nil {
		return nil, err
	}
	checkout, err := lab.Checkout()
	if err != nil {
		return nil, err
	}
	e := &Extension{filepath.Join(checkout, "editors", "vscode"), filepath.Dir(node)}
	return e, e.exclusively(func() error {
		lockFile, err := os.ReadFile(filepath.Join(e.dir, "package-lock.json"))
		if err != nil {
			return err
		}
		stamp, sum := filepath.Join(e.dir, "node_modules", ".installed"), sha256.Sum256(lockFile)
		if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, sum[:]) {
			return nil
		}
		if _, err := e.run(ctx, os.Environ(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"); err != nil {
			return fmt.Errorf("%w: %w", lab.ErrMissing, err)
		}
		return os.WriteFile(stamp, sum[:], 0o644)
	})
}

// Lint runs tsc and eslint.
func (e *Extension) Lint(ctx context.Context) error {
	_, err := e.run(ctx, os.Environ(), "npm", "run", "lint")
	return err
}

// Contents says what goes into a .vsix. Only Server is required.
type Contents struct {
	Server, Notices string // files: the program, and the licences of what it is built with
	Platform        string // VS Code's name for it
	Version         string
}

// Package writes a .vsix.
func (e *Extension) Package(ctx context.Context, c Contents, file string) error {
	env, err := lab.Offline()
	if err != nil {
		return err
	}
	args := []string{"scripts/package.js", "--server", c.Server, "--out", file}
	for option, value := range map[string]string{"--notices": c.Notices, "--target": c.Platform, "--version": c.Version} {
		if value != "" {
			args = append(args, option, value)
		}
	}
	return e.exclusively(func() error {
		_, err := e.run(ctx, env, "node", args...)
		return err
	})
}

// Drive packages the extension with this checkout's server, and runs a script of editors/vscode/test
// in the offline environment. The script gets the .vsix, Chromium, and then args.
func (e *Extension) Drive(ctx context.Context, script string, args ...string) (output string, err error) {
	browser, err := chromium()
	if err != nil {
		return "", err
	}
	server, err := lab.BuildPlanls()
	if err != nil {
		return "", err
	}
	env, err := lab.OfflineWithCLIs()
	if err != nil {
		return "", err
	}
	out, err := os.MkdirTemp("", "planls-vsix")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(out)
	vsix := filepath.Join(out, "planls.vsix")
	if err := e.Package(ctx, Contents{Server: server}, vsix); err != nil {
		return "", err
	}
	return e.Script(ctx, env, script, append([]string{vsix, browser}, args...)...)
}

// Script runs one of editors/vscode/test.
func (e *Extension) Script(ctx context.Context, env []string, script string, args ...string) (output string, err error) {
	return e.run(ctx, env, "node", append([]string{filepath.Join("test", script)}, args...)...)
}

// chromium finds the browser, which conda-forge does not have.
func chromium() (string, error) {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%w: there is no chromium on the PATH", lab.ErrMissing)
}

func (e *Extension) exclusively(change func() error) error {
	lock := flock.New(filepath.Join(e.dir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	return errors.Join(change(), lock.Unlock())
}

func (e *Extension) run(ctx context.Context, env []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(e.bin, program), args...)
	cmd.Dir, cmd.Env = e.dir, slices.Clone(env)
	for i, pair := range cmd.Env {
		if path, ok := strings.CutPrefix(pair, "PATH="); ok {
			cmd.Env[i] = "PATH=" + e.bin + string(filepath.ListSeparator) + path
		}
	}
	// A script that is asked to end first ends the editor and the browser.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output), nil
}
