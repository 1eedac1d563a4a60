package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/editors"
	"planls/internal/testing/lab"
)

const tagged = "1.2.3"

// TestInstall gets planls in each way that the README offers, outside the checkout, and uses it.
func TestInstall(t *testing.T) {
	checkout, err := lab.Checkout()
	lab.Check(t, err)
	cloned := clone(t, publish(t, checkout))
	lab.Check(t, lab.WriteFiles(cloned, map[string]string{
		".git/info/exclude":                       "*.backup\nnode_modules\n",
		"examples/basic/terraform.tfstate.backup": "mine",
	}))
	example := filepath.Join(cloned, "examples", "basic")
	here, err := choose([]string{runtime.GOOS + "/" + runtime.GOARCH})
	lab.Check(t, err)
	release := func(t *testing.T, flags ...string) (out, said string) {
		out = t.TempDir()
		said, err := output(t.Context(), cloned, lab.AsReleased, "go", slices.Concat([]string{"run", "./tools/release", "-out", out}, flags, []string{here[0].String()})...)
		lab.Check(t, err)
		return out, said
	}

	t.Run("from git", func(t *testing.T) {
		bin := t.TempDir()
		_, err := output(t.Context(), cloned, append([]string{"GOBIN=" + bin}, lab.AsReleased...), "go", "install", "./cmd/planls")
		lab.Check(t, err)
		use(t, filepath.Join(bin, "planls"), example)
	})

	t.Run("from the archive", func(t *testing.T) {
		out, said := release(t, "-vsix=false")
		name := fmt.Sprintf("planls_%s_%s_%s", tagged, runtime.GOOS, runtime.GOARCH)
		archive, err := os.ReadFile(filepath.Join(out, name+".tar.gz"))
		lab.Check(t, err)
		recorded, err := os.ReadFile(filepath.Join(out, "SHA256SUMS"))
		if want := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name); string(recorded) != want || said != want {
			t.Errorf("SHA256SUMS is %q (%v) and the command said %q, want %q", recorded, err, said, want)
		}

		home := t.TempDir()
		command(t, home, "tar", "-xzf", filepath.Join(out, name+".tar.gz"))
		unpacked := os.DirFS(filepath.Join(home, name))
		wantIn(t, unpacked, "THIRD_PARTY_NOTICES", "Mozilla Public License")
		wantIn(t, unpacked, "docs/editors.md", "planls serve")
		wantWholeManual(t, unpacked)
		if _, err := fs.Stat(unpacked, "examples/basic/terraform.tfstate.backup"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a file that git does not track was published (%v)", err)
		}
		use(t, filepath.Join(home, name, "planls"), filepath.Join(home, name, "examples", "basic"))
	})

	t.Run("from the extension", func(t *testing.T) {
		// The clone borrows the checkout's packages, so that nothing is downloaded.
		_, err := editors.InstallExtension(t.Context())
		lab.Check(t, err)
		packages := filepath.Join("editors", "vscode", "node_modules")
		lab.Check(t, os.Symlink(filepath.Join(checkout, packages), filepath.Join(cloned, packages)))

		out, _ := release(t)
		target := here[0].vscode[0]
		vsix, err := zip.OpenReader(filepath.Join(out, fmt.Sprintf("planls_%s_%s.vsix", tagged, target)))
		lab.Check(t, err)
		defer vsix.Close()
		wantIn(t, vsix, "extension.vsixmanifest", `TargetPlatform="`+target+`"`)
		wantIn(t, vsix, "extension.vsixmanifest", `Version="`+tagged+`"`)
		wantIn(t, vsix, "extension/package.json", `"version": "`+tagged+`"`)
		wantIn(t, vsix, "extension.vsixmanifest", "<Icon>extension/media/icon.png</Icon>")
		wantIn(t, vsix, "extension/media/icon.png", "\x89PNG")
		wantIn(t, vsix, "extension/bin/licenses.txt", "Mozilla Public License")
		home := t.TempDir()
		lab.Check(t, os.CopyFS(home, vsix)) // which keeps the mode of a program
		use(t, filepath.Join(home, "extension", "bin", "planls"), example)
	})
}

func TestAZipHoldsItsMembers(t *testing.T) {
	var packed bytes.Buffer
	lab.Check(t, packZip(&packed, []member{{"p/planls.exe", 0o755, []byte("program")}, {"p/docs/a.md", 0o644, []byte("page")}}, time.Unix(1e9, 0)))
	archive, err := zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	lab.Check(t, err)
	wantIn(t, archive, "p/planls.exe", "program")
	wantIn(t, archive, "p/docs/a.md", "page")
}

// publish commits the files of the checkout, as they are now, to a new repository, and returns its URL.
func publish(t *testing.T, checkout string) string {
	repository := t.TempDir()
	command(t, repository, "git", "init", "--quiet", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Release"}, {"tag", "v" + tagged}} {
		command(t, checkout, "git", slices.Concat([]string{"--git-dir=" + repository, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args)...)
	}
	return "file://" + repository
}

func clone(t *testing.T, url string) string {
	dir := t.TempDir()
	command(t, dir, "git", "clone", "--quiet", url, ".")
	return dir
}

// use runs the main job of an installed planls, with an empty home and neither CLI.
func use(t *testing.T, planls, example string) {
	t.Helper()
	if got, want := command(t, example, planls, "version"), "planls v"+tagged+" on "; !strings.HasPrefix(got, want) {
		t.Errorf("the version is %q, want %q...", got, want)
	}
	if got, want := command(t, example, planls, "plan"), "Plan: 2 to add, 1 to change, 2 to destroy."; !strings.Contains(got, want) {
		t.Errorf("the plan lacks %q:\n%s", want, got)
	}

	planABranch(t, planls, filepath.Join(filepath.Dir(example), "repository"))

	editor := lsptest.Initialize(lsptest.Launch(t, planls, lab.Env(t, "HOME="+t.TempDir())), lsptest.Settings{Folder: example, Trusted: true})
	file := filepath.Join(example, "main.tf")
	text, err := os.ReadFile(file)
	lab.Check(t, err)
	editor.Open(file, string(text))
	editor.Replace(file, "10.0.0.0/16", "10.1.0.0/16")
	editor.PlanText(file)
	const want = `"10.0.0.0/16" → "10.1.0.0/16"`
	if hints := editor.Hints(file); !slices.ContainsFunc(hints, func(h lsptest.Hint) bool { return strings.Contains(h.Label, want) }) {
		t.Errorf("no hint says %s: %v", want, hints)
	}
	editor.Quit()
}

// planABranch commits an edit of the shared module in a copy of the example repository, and plans what that affects.
func planABranch(t *testing.T, planls, example string) {
	t.Helper()
	dir := t.TempDir()
	lab.Check(t, os.CopyFS(dir, os.DirFS(example)))
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"live/network/prod.tfvars": `cidr = "10.2.0.0/16"`})) // as it was applied
	lab.Commit(t, dir)
	lab.Git(t, dir, "switch", "-q", "-c", "resize")
	module, err := os.ReadFile(filepath.Join(dir, "modules", "network", "main.tf"))
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"modules/network/main.tf": strings.Replace(string(module), "8, 1", "4, 1", 1)}))
	lab.Commit(t, dir)
	got := command(t, dir, planls, "plan", "-affected", "-format=clear")
	for _, want := range []string{"subnet in network@dev", "subnet in network@prod", "database in app · once live/network@prod is applied"} {
		if !strings.Contains(got, want) {
			t.Errorf("the plan of the branch lacks %q:\n%s", want, got)
		}
	}
}

func command(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, lab.Env(t, "HOME="+t.TempDir())
	said, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, said)
	}
	return string(said)
}

var relativeLink = regexp.MustCompile(`\]\(([^)#:]+)[#)]`)

// wantWholeManual checks that an archive has every file that its pages link to.
func wantWholeManual(t *testing.T, files fs.FS) {
	t.Helper()
	links := 0
	lab.Check(t, fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".md" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		for _, match := range relativeLink.FindAllStringSubmatch(string(text), -1) {
			links++
			if _, err := fs.Stat(files, path.Join(path.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s, which is not in the archive", name, match[1])
			}
		}
		return err
	}))
	if links == 0 {
		t.Error("no page has a link")
	}
}

func wantIn(t *testing.T, files fs.FS, name, want string) {
	t.Helper()
	if content, err := fs.ReadFile(files, name); !strings.Contains(string(content), want) {
		t.Errorf("%s lacks %q (%v)", name, want, err)
	}
}
