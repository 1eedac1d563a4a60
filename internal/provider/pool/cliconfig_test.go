package pool_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

func TestDevOverridesAreFollowed(t *testing.T) {
	for name, d := range map[string]dialect.Dialect{
		".terraformrc": dialect.Terraform, ".terraform.d/dev.tfrc": dialect.Terraform, ".terraform.d/dev.tfrc.json": dialect.Terraform,
		".tofurc": dialect.OpenTofu, "config/opentofu/tofurc": dialect.OpenTofu,
	} {
		t.Run(name, func(t *testing.T) {
			home, builds := t.TempDir(), t.TempDir()
			text := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", framework, builds)
			if filepath.Ext(name) == ".json" {
				text = fmt.Sprintf(`{"provider_installation": [{"dev_overrides": [{%q: %q}]}]}`, framework, builds)
			}
			lab.Check(t, lab.WriteFiles(home, map[string]string{name: text}))
			opts := folder(t, framework)
			opts.Dialect, opts.Env = d, []string{"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, "config")}
			p, source := open(t, opts), d.Registry()+"/"+framework
			if _, err := p.Provider(address(source)); !errors.Is(err, provider.ErrNotInstalled) || !strings.Contains(err.Error(), builds) {
				t.Errorf("before it is built, error = %v", err)
			}

			built := filepath.Join(builds, "terraform-provider-framework")
			for _, build := range []string{legacy, framework} {
				_ = os.Remove(built)
				lab.Check(t, os.WriteFile(built, must(os.ReadFile(lab.Provider(t, build))), 0o700))
				connect(t, p, source, "").plan(filepath.Base(build)+"_thing", cty.NilVal, `name = "a"`)
			}

			// The real CLI reads the same file.
			shell := lab.Shell{Dialect: d, Dir: opts.Dir, Env: append(opts.Env, "TF_CLI_CONFIG_FILE=")}
			output, err := shell.Run(t.Context(), "validate", "-no-color")
			lab.Check(t, err)
			if !strings.Contains(output, builds) {
				t.Errorf("%s does not follow the override:\n%s", d, output)
			}
		})
	}
}

func TestARunningProviderDoesNotBlockInit(t *testing.T) {
	const main = "terraform {\n  required_providers {\n    framework = { source = \"" + framework + "\" }\n  }\n}\n"
	top := must(filepath.EvalSymlinks(t.TempDir()))
	packages := filepath.Join(top, "packed", dialect.Terraform.Registry(), framework)
	lab.Check(t, os.MkdirAll(packages, 0o700))
	file := must(os.Create(filepath.Join(packages, "terraform-provider-framework_1.0.0_"+platform+".zip")))
	archive := zip.NewWriter(file)
	header := &zip.FileHeader{Name: filepath.Base(lab.Provider(t, framework))}
	header.SetMode(0o755)
	must(must(archive.CreateHeader(header)).Write(must(os.ReadFile(lab.Provider(t, framework)))))
	lab.Check(t, errors.Join(archive.Close(), file.Close()))
	settings := fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", filepath.Join(top, "packed"))
	lab.Check(t, lab.WriteFiles(top, map[string]string{"a/main.tf": main, "b/main.tf": main, "cache/.keep": "", "cli.tfrc": settings}))
	initialise := func(root string) {
		env := []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(top, "cli.tfrc"), "TF_PLUGIN_CACHE_DIR=" + filepath.Join(top, "cache")}
		_, err := lab.Shell{Dir: filepath.Join(top, root), Env: env}.Run(t.Context(), "init")
		lab.Check(t, err)
	}

	initialise("a")
	dir := filepath.Join(top, "a")
	p := open(t, pool.Options{Dir: dir, DataDir: filepath.Join(dir, ".terraform"), CacheDir: t.TempDir(), Trusted: true})
	connect(t, p, framework, "").plan("framework_thing", cty.NilVal, `name = "a"`)
	initialise("b")
	wantText(t, connect(t, p, framework, `zone = "north"`).plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
}
