package target

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/unit/backend"
)

// A ReleaseSource is where the release of a target's dialect came from.
type ReleaseSource struct {
	// Origin follows the word "from". It is empty for the pinned release.
	Origin string
	// ShimDir is the folder whose settings a version manager goes by, if there is one. The same
	// executable may be another release there.
	ShimDir string

	// required is the root's required_version.
	required version.Constraints
}

// versionFiles are those of the version managers, for each CLI. The variable outranks the files.
var versionFiles = map[string]struct {
	variable, tool string
	files          []string
}{
	"terraform": {"TFENV_TERRAFORM_VERSION", "terraform", []string{".terraform-version", ".tfswitchrc", toolVersions}},
	"tofu":      {"TOFUENV_TOFU_VERSION", "opentofu", []string{".opentofu-version", toolVersions}},
}

const toolVersions = ".tool-versions"

// miseFiles choose a release too, but only the CLI's shim can tell which.
var miseFiles = []string{"mise.toml", ".mise.toml", "mise.local.toml", ".config/mise.toml"}

// findRelease gives the dialect the release that version files name, or else the one that wrote a local state,
// or else the one that required_version suggests.
func (t *Target) findRelease(disk source.FS, scope []string) {
	t.Dialect = t.Dialect.Pinned()
	if t.readVersionFiles(disk, scope) {
		return
	}
	t.Release.required = backend.ReadRequiredVersion(disk, t.ModuleDir, t.Dialect)
	if r, ok := t.Dialect.Nearest(t.Release.required); ok && r != t.Dialect.Release() {
		t.setRelease(t.Dialect.Presumably(r), "required_version")
	}
	if t.StatePath == "" {
		return
	}
	text, _ := disk.ReadFile(t.StatePath) // reading the state reports what is wrong with it
	if other := dialectOfState(text); other == nil || other.IsTofu() == t.Dialect.IsTofu() {
		t.followWriter(writerOf(text))
	}
}

// readVersionFiles reports whether the nearest setting of a version manager names one release.
func (t *Target) readVersionFiles(disk source.FS, scope []string) bool {
	manager := versionFiles[t.Dialect.Command()]
	if text := t.Env.Get(manager.variable); text != "" {
		t.Release.ShimDir = t.Dir
		return t.confirm(text, manager.variable)
	}
	for _, dir := range scope {
		for _, name := range manager.files {
			path := filepath.Join(dir, name)
			text, _ := disk.ReadFile(path) // one that cannot be read names nothing
			named := namedVersion(text, name == toolVersions, manager.tool)
			if named == "" {
				continue
			}
			t.Release.ShimDir = dir
			if named == "min-required" || named == "latest-allowed" {
				t.Release.ShimDir = t.Dir
			}
			return t.confirm(named, t.Relative(path))
		}
		if slices.ContainsFunc(miseFiles, func(name string) bool { return !missing(disk, filepath.Join(dir, name)) }) {
			t.Release.ShimDir = dir
			return false
		}
	}
	return false
}

// namedVersion returns the first word of a version file or, in a list of tools, the word after the tool's name.
func namedVersion(text string, isList bool, tool string) string {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case !isList && len(words) > 0:
			return words[0]
		case len(words) > 1 && words[0] == tool:
			return words[1]
		}
	}
	return ""
}

func (t *Target) confirm(text, origin string) bool {
	r, ok := dialect.ParseRelease(text)
	if ok {
		t.setRelease(t.Dialect.At(r), origin)
	}
	return ok
}

// followWriter presumes that the user still runs the release that wrote the state, unless that fails required_version.
// A state from before 1.0 has been lying idle, and says nothing of today's CLI.
func (t *Target) followWriter(writer string) {
	r, ok := dialect.ParseRelease(writer)
	presumed := t.Dialect.Presumably(r)
	inherited := t.Dialect.IsTofu() && presumed.TooOld() // Terraform wrote it, before OpenTofu existed
	if ok && r.Major > 0 && !inherited && r.Meets(t.Release.required) {
		t.setRelease(presumed, "the state's writer")
	}
}

const summaryUnsupported = "planls does not know this release"

func (t *Target) setRelease(d dialect.Dialect, origin string) {
	t.Dialect = d
	t.Release.Origin = origin
	t.Problems = slices.DeleteFunc(slices.Clone(t.Problems), func(p source.Problem) bool { return p.Summary == summaryUnsupported })
	oldest, newest := d.Supported()
	release := fmt.Sprintf("The release is %s %s, from %s.", d, d.Version(), origin)
	switch {
	case d.TooOld():
		t.report(source.Warning, summaryUnsupported, fmt.Sprintf("%s The plan is that of %d.%d, and may differ from yours.",
			release, oldest.Major, oldest.Minor))
	case d.TooNew():
		t.report(source.Note, summaryUnsupported, fmt.Sprintf("%s The plan is that of %d.%d, and what rests on newer syntax is assumed.",
			release, newest.Major, newest.Minor))
	}
}

// WithInstalled returns the target with the release that its CLI says it is.
func (t *Target) WithInstalled(r dialect.Release) *Target {
	next := *t
	next.setRelease(t.Dialect.At(r), "the "+t.Dialect.Command()+" on PATH")
	return &next
}

// WithWriter returns the target in the light of who wrote its fetched state, which Resolve could not read.
func (t *Target) WithWriter(writer string) *Target {
	if t.Dialect.Confirmed() || t.Stack != nil || t.StatePath != "" && t.Encryption == nil {
		return t
	}
	next := *t
	next.followWriter(writer)
	if next.Dialect == t.Dialect {
		return t
	}
	return &next
}

// CLI names the CLI, with its release if that is not the pinned one.
func (t *Target) CLI() string {
	if t.Dialect.Release() == t.Dialect.Pinned().Release() {
		return t.Dialect.Command()
	}
	return t.Dialect.Command() + " " + t.Dialect.Version()
}
