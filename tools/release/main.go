// Command release builds what is published: an archive and a VS Code extension for each platform,
// and their checksums.
//
//	go run ./tools/release [-out DIR] [-vsix=false] [OS/ARCH...]
//
// The version is the one that Go takes from git: the commit's tag, or else its date and hash. The
// same commit and the same Go give the same archives, byte for byte.
package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

// A platform has Go's names for a system, and VS Code's.
type platform struct {
	os, arch string
	vscode   []string
}

func (p platform) String() string { return p.os + "/" + p.arch }

var platforms = []platform{
	{"linux", "amd64", []string{"linux-x64", "alpine-x64"}},
	{"linux", "arm64", []string{"linux-arm64", "alpine-arm64"}},
	{"darwin", "amd64", []string{"darwin-x64"}},
	{"darwin", "arm64", []string{"darwin-arm64"}},
	{"windows", "amd64", []string{"win32-x64"}},
	{"windows", "arm64", []string{"win32-arm64"}},
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	var r release
	flag.StringVar(&r.out, "out", "dist", "the `folder` for the files")
	vsix := flag.Bool("vsix", true, "also package the extension, which needs micromamba")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	r.platforms, err = choose(flag.Args())
	if err != nil {
		return err
	}
	r.checkout, err = lab.Checkout()
	if err != nil {
		return err
	}
	r.out, err = filepath.Abs(r.out)
	if err != nil {
		return err
	}
	if *vsix {
		r.extension, err = editors.InstallExtension(ctx)
		if err != nil {
			return fmt.Errorf("%w\nWith -vsix=false, only Go is needed", err)
		}
	}
	sums, err := r.write(ctx)
	fmt.Print(sums)
	return err
}

func choose(names []string) (chosen []platform, err error) {
	if len(names) == 0 {
		return platforms, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(platforms, func(p platform) bool { return p.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no platform %q; choose from %v", name, platforms)
		}
		chosen = append(chosen, platforms[i])
	}
	return chosen, nil
}

// A release is one run's settings.
type release struct {
	checkout, out string
	platforms     []platform
	extension     *editors.Extension // nil for archives alone
}

// write makes every file, and returns the text of SHA256SUMS.
func (r release) write(ctx context.Context) (string, error) {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return "", err
	}
	var sums strings.Builder
	for _, p := range r.platforms {
		names, err := r.writeFor(ctx, p)
		if err != nil {
			return "", fmt.Errorf("%s: %w", p, err)
		}
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(r.out, name))
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), name)
		}
	}
	return sums.String(), os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), []byte(sums.String()), 0o644)
}

func (r release) writeFor(ctx context.Context, p platform) (names []string, err error) {
	scratch, err := os.MkdirTemp("", "planls-release")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	b, err := buildFor(ctx, r.checkout, p, scratch)
	if err != nil {
		return nil, err
	}
	archive, err := writeArchive(ctx, r.checkout, b, r.out)
	if err != nil || r.extension == nil {
		return []string{archive}, err
	}
	names = append(names, archive)
	for _, target := range p.vscode {
		name := fmt.Sprintf("planls_%s_%s.vsix", b.version, target)
		if err := r.extension.Package(ctx, editors.Contents{
			Server: b.program, Notices: b.notices, Platform: target, Version: b.extensionVersion(),
		}, filepath.Join(r.out, name)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}
