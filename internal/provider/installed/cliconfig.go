package installed

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	hcl1 "github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
)

// CLIConfig is what the user's .terraformrc, and their environment, say about where providers are.
type CLIConfig struct {
	// Overrides maps the providers of dev_overrides to the folders of their executables.
	Overrides map[addr.Provider]string
	// Caches lists where the plugin cache may be, the likeliest first.
	Caches []string
}

// ReadCLIConfig reads the files that a CLI would if it were run in dir. One that cannot be read is
// passed over, as it is by the CLIs, and since it may hold tokens nothing of it is reported.
func ReadCLIConfig(env environ.Env, d dialect.Dialect, dir string) CLIConfig {
	config := CLIConfig{Overrides: map[addr.Provider]string{}}
	if cache := env.Get("TF_PLUGIN_CACHE_DIR"); cache != "" {
		config.Caches = append(config.Caches, source.Resolve(dir, cache))
	}
	for _, path := range cliConfigFiles(env, d) {
		top := parseCLIConfig(source.Resolve(dir, path))
		for _, item := range top.Filter("plugin_cache_dir").Items {
			if cache := textOf(item.Val); cache != "" {
				config.Caches = append(config.Caches, source.Resolve(dir, os.Expand(cache, env.Get)))
			}
		}
		for _, item := range within(within(top, "provider_installation"), "dev_overrides").Items {
			if len(item.Keys) != 1 || textOf(item.Val) == "" {
				continue
			}
			name, _ := item.Keys[0].Token.Value().(string)
			if overridden, err := addr.ParseProvider(name, d.Registry()); err == nil {
				config.Overrides[overridden] = source.Resolve(dir, textOf(item.Val))
			}
		}
	}
	if home := env.Home(); filepath.IsAbs(home) {
		config.Caches = append(config.Caches, filepath.Join(home, ".terraform.d", "plugin-cache"))
	}
	return config
}

func cliConfigFiles(env environ.Env, d dialect.Dialect) []string {
	if named := cmp.Or(env.Get("TF_CLI_CONFIG_FILE"), env.Get("TERRAFORM_CONFIG")); named != "" {
		return []string{named}
	}
	home, terraform, tofu, folder := env.Home(), ".terraformrc", ".tofurc", ".terraform.d"
	if runtime.GOOS == "windows" {
		home, terraform, tofu, folder = env.Get("AppData"), "terraform.rc", "tofu.rc", "terraform.d"
	}
	if !filepath.IsAbs(home) {
		return nil
	}
	mains, folders := []string{filepath.Join(home, terraform)}, []string{filepath.Join(home, folder)}
	if d.IsTofu() {
		mains = slices.Insert(mains, 0, filepath.Join(home, tofu))
		if xdg := env.Get("XDG_CONFIG_HOME"); xdg != "" {
			mains = append(mains, filepath.Join(xdg, "opentofu", "tofurc"))
			folders = append(folders, filepath.Join(xdg, "opentofu"))
		}
	}
	files := firstExisting(mains)
	for _, folder := range firstExisting(folders) {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if filepath.Ext(strings.TrimSuffix(entry.Name(), ".json")) == ".tfrc" {
				files = append(files, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return files
}

// firstExisting returns at most one path.
func firstExisting(paths []string) []string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return []string{path}
		}
	}
	return nil
}

// parseCLIConfig uses the first version of HCL, since only that allows the quoted names of dev_overrides. It reads JSON too.
func parseCLIConfig(path string) *ast.ObjectList {
	text, err := readRegular(path)
	if err != nil {
		return &ast.ObjectList{}
	}
	if file, err := hcl1.Parse(text); err == nil {
		if top, ok := file.Node.(*ast.ObjectList); ok {
			return top
		}
	}
	return &ast.ObjectList{}
}

// within returns the contents of all blocks of one name.
func within(list *ast.ObjectList, name string) *ast.ObjectList {
	contents := &ast.ObjectList{}
	for _, item := range list.Filter(name).Items {
		if block, ok := item.Val.(*ast.ObjectType); ok {
			contents.Items = append(contents.Items, block.List.Items...)
		}
	}
	return contents
}

func textOf(node ast.Node) string {
	var text string
	if hcl1.DecodeObject(&text, node) != nil {
		return ""
	}
	return text
}
