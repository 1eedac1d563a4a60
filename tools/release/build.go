package main

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A build is planls compiled for one platform.
type build struct {
	platform
	program, notices string // files
	version          string // as `planls version` prints it, less the "v"
	committed        time.Time
}

func buildFor(ctx context.Context, checkout string, p platform, dir string) (build, error) {
	b := build{platform: p, program: filepath.Join(dir, "planls"), notices: filepath.Join(dir, "THIRD_PARTY_NOTICES")}
	if p.os == "windows" {
		b.program += ".exe"
	}
	env := []string{"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0"}
	_, err := output(ctx, checkout, env, "go", "build", "-buildvcs=true", "-trimpath", "-ldflags=-s -w", "-o", b.program, "./cmd/planls")
	if err != nil {
		return b, err
	}
	info, err := buildinfo.ReadFile(b.program)
	if err != nil {
		return b, err
	}
	b.version = strings.TrimPrefix(info.Main.Version, "v")
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			b.committed, err = time.Parse(time.RFC3339, setting.Value)
		}
	}
	if b.committed.IsZero() {
		return b, errors.Join(errors.New("a release is named after its commit, so it needs a git clone"), err)
	}
	text, err := notices(ctx, checkout, info)
	if err != nil {
		return b, err
	}
	return b, os.WriteFile(b.notices, []byte(text), 0o644)
}

var plainVersion = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// extensionVersion is empty for an untagged commit, since VS Code takes only three numbers.
func (b build) extensionVersion() string { return plainVersion.FindString(b.version) }

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// notices returns the licence of each module in a program, which must go wherever the program goes.
func notices(ctx context.Context, checkout string, info *buildinfo.BuildInfo) (string, error) {
	args := []string{"list", "-m", "-f", "{{.Path}}@{{.Version}}\t{{.Dir}}"}
	for _, module := range info.Deps {
		args = append(args, module.Path)
	}
	modules, err := output(ctx, checkout, nil, "go", args...)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.WriteString("planls is built with these Go modules, unchanged. `go mod download MODULE@VERSION` fetches the source of each.\n")
	for line := range strings.Lines(modules) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		before := text.Len()
		for _, entry := range entries {
			if entry.IsDir() || !licenceFile.MatchString(entry.Name()) {
				continue
			}
			licence, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "\n==== %s: %s ====\n\n%s", module, entry.Name(), licence)
		}
		if text.Len() == before {
			return "", fmt.Errorf("%s has no licence file", module)
		}
	}
	return text.String(), nil
}

// output runs a program in dir, with some more variables in its environment.
func output(ctx context.Context, dir string, env []string, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(stdout), nil
}
