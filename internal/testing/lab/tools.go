package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"planls/internal/model/dialect"
)

// The pinned conda-forge packages. A kit's folder is named after its list, so a change to the
// list installs it afresh.
var (
	cliKit = newKit("cli",
		"terraform=1.15.5",
		"opentofu=1.11.5",
		"terraform-provider-archive=2.8.0",
		"terraform-provider-aws=6.46.0",
		"terraform-provider-azurerm=4.74.0",
		"terraform-provider-cloudinit=2.4.0",
		"terraform-provider-external=2.4.0",
		"terraform-provider-google=7.33.0",
		"terraform-provider-local=2.9.0",
		"terraform-provider-null=3.3.0",
		"terraform-provider-random=3.9.0",
		"terraform-provider-time=0.14.0",
		"terraform-provider-tls=4.3.0",
	)
	// clusterKit is in no mirror: QuickInit installs its providers, and `init` cannot.
	clusterKit    = newKit("cluster", "terraform-provider-helm=3.1.2", "terraform-provider-kubernetes=3.1.0")
	terragruntKit = newKit("terragrunt", "terragrunt=1.0.6", "terraform=1.15.5") // its package needs some Terraform
	editorKit     = newKit("editor", "nvim=0.12.2")
	oldestKit     = newKit("oldest-editor", "nvim=0.11.7")
	vscodeKit     = newKit("vscode", "code-server=4.114.0", "nodejs=22.22.3")
	lintKit       = newKit("lint", "golangci-lint=2.12.2")
	motoKit       = newKit("moto", "moto=5.1.22", "flask", "flask-cors")
	reviewKit     = newKit("review", "pre-commit=4.7.0", "actionlint=1.7.12", "opa=1.17.0", "jq=1.8.2")
	postgresKit   = newKit("postgres", "postgresql=18.6")
)

// The reference tools.
var (
	Terraform    = Tool{"terraform", cliKit}
	Tofu         = Tool{"tofu", cliKit}
	Terragrunt   = Tool{"terragrunt", terragruntKit}
	Neovim       = Tool{"nvim", editorKit}
	OldestNeovim = Tool{"nvim", oldestKit} // the oldest series that the plugin supports
	CodeServer   = Tool{"code-server", vscodeKit}
	Node         = Tool{"node", vscodeKit} // npm is beside it
	Linter       = Tool{"golangci-lint", lintKit}
	MotoServer   = Tool{"moto_server", motoKit}
	PreCommit    = Tool{"pre-commit", reviewKit} // actionlint and jq are beside it
	OPA          = Tool{"opa", reviewKit}
	Postgres     = Tool{"postgres", postgresKit} // initdb, pg_ctl and psql are beside it
)

// TestTools are the tools that tests use.
var TestTools = []Tool{Terraform, Tofu, Terragrunt, CLI(OldestDialect), Neovim, OldestNeovim, CodeServer, MotoServer, Postgres, PreCommit}

// ErrMissing is wrapped by every error that means "this machine lacks a tool".
var ErrMissing = errors.New("a reference tool is missing")

// A Tool is a pinned program.
type Tool struct {
	Name string
	kit  *kit
}

// OldestDialect is the oldest release that planls follows and that CI runs.
var OldestDialect = dialect.Terraform.At(dialect.Release{Major: 1, Minor: 5, Patch: 7})

// otherReleases holds a *kit for each package that has been asked for.
var otherReleases sync.Map

// CLI returns the tool that speaks a dialect, at any release that conda-forge has.
func CLI(d dialect.Dialect) Tool {
	if d.Release() == d.Pinned().Release() {
		return Tool{d.Command(), cliKit}
	}
	name := strings.ToLower(d.String())
	found, _ := otherReleases.LoadOrStore(name+d.Version(), newKit(name, name+"="+d.Version()))
	return Tool{d.Command(), found.(*kit)}
}

// OldProviders are the releases, beside the pinned ones, that profiles are tested with.
var OldProviders = map[string][]string{"hashicorp/aws": {"3.74.1", "4.67.0", "5.16.0"}, "hashicorp/helm": {"2.17.0"}}

// OldProvider returns the executable of one of OldProviders, installing it if need be.
func OldProvider(source, version string) (string, error) {
	name := "terraform-provider-" + filepath.Base(source)
	found, _ := otherReleases.LoadOrStore(name+version, newKit(name, name+"="+version))
	dir, err := found.(*kit).install()
	if err != nil {
		return "", err
	}
	// The oldest packages have it in bin.
	for _, folder := range []string{filepath.Join("plugins", dialect.Terraform.Registry(), source, version, platform), "bin"} {
		if paths, _ := filepath.Glob(filepath.Join(dir, folder, name+"*")); len(paths) > 0 {
			return paths[0], nil
		}
	}
	return "", fmt.Errorf("%s holds no %s", dir, name)
}

// Path returns the tool's executable, installing it if need be.
func (t Tool) Path() (string, error) {
	dir, err := t.kit.install()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin", t.Name), nil
}

// InstallIn installs a copy of the tool in a new folder, for a test that runs it as another user,
// who cannot reach the cache. It returns the executable.
func (t Tool) InstallIn(dir string) (string, error) {
	return filepath.Join(dir, "bin", t.Name), t.kit.create(dir)
}

// A kit is a set of packages installed together.
type kit struct {
	name     string
	packages []string
	install  func() (dir string, err error) // tries once per process
}

func newKit(name string, packages ...string) *kit {
	k := &kit{name: name, packages: packages}
	k.install = sync.OnceValues(func() (string, error) {
		dir, err := k.dir()
		if err != nil {
			return "", err
		}
		return dir, exclusively(dir, func() error { return k.create(dir) })
	})
	return k
}

func (k *kit) dir() (string, error) {
	return cachePath(k.name + "-" + digest(strings.Join(k.packages, " ")))
}

func (k *kit) create(dir string) error {
	done := filepath.Join(dir, ".complete")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return fmt.Errorf("%w: %s cannot be installed without micromamba on the PATH", ErrMissing, k)
	}
	if err := os.RemoveAll(dir); err != nil { // what an interrupted install left
		return err
	}
	args := append([]string{"create", "--yes", "--quiet", "--prefix", dir, "--channel", "conda-forge"}, k.packages...)
	if output, err := exec.Command(micromamba, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: micromamba could not install %s: %w\n%s", ErrMissing, k, err, output)
	}
	if err := shareWithTofu(filepath.Join(dir, "plugins")); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o644)
}

func (k *kit) String() string {
	if len(k.packages) > 3 {
		return fmt.Sprintf("%s and %d more packages", strings.Join(k.packages[:2], ", "), len(k.packages)-2)
	}
	return strings.Join(k.packages, ", ")
}

// shareWithTofu offers each provider of a mirror under OpenTofu's registry too.
func shareWithTofu(mirror string) error {
	from := filepath.Join(mirror, dialect.Terraform.Registry())
	packages, err := filepath.Glob(filepath.Join(from, "*", "*", "*", platform))
	if err != nil {
		return err
	}
	for _, dir := range packages {
		if err := link(dir, filepath.Join(mirror, dialect.OpenTofu.Registry(), strings.TrimPrefix(dir, from))); err != nil {
			return err
		}
	}
	return nil
}

// link makes path a symbolic link to target, unless something is there already.
func link(target, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.Symlink(target, path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
