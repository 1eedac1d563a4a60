package lab

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"planls/internal/model/dialect"
)

// ErrNeedsInit means that a folder calls a module which only the real `init` can fetch.
var ErrNeedsInit = errors.New("a module is not local")

// WriteFiles writes files, named by slash-separated paths, below dir.
func WriteFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file name %q leads out of its folder", name)
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// QuickInit does to dir what `init` would, in milliseconds: it links the providers that the
// configuration and terraform.tfstate name, and writes the lock file and the list of modules.
// The lock file has no checksums, which spares the CLIs hashing each provider on each run.
// Providers that the lab does not have are left out. Backends are not initialised.
func QuickInit(d dialect.Dialect, dir string) error {
	needs, err := scan(d, dir)
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, source := range needs.providers() {
		found, err := providerDir(source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		address, version := d.Registry()+"/"+source, filepath.Base(filepath.Dir(found))
		if err := link(found, filepath.Join(dir, ".terraform", "providers", address, version, platform)); err != nil {
			return err
		}
		files[".terraform.lock.hcl"] += fmt.Sprintf("provider %q {\n  version = %q\n}\n", address, version)
	}
	if len(needs.modules) > 1 {
		manifest, err := json.Marshal(map[string]any{"Modules": needs.modules})
		if err != nil {
			return err
		}
		files[".terraform/modules/modules.json"] = string(manifest)
	}
	if err := WriteFiles(dir, files); err != nil {
		return err
	}
	if needs.remoteModule {
		return ErrNeedsInit
	}
	return nil
}

// providerDir returns the folder of a provider's executable, given a source such as "hashicorp/aws".
func providerDir(source string) (string, error) {
	if build, ok := testProviders[source]; ok {
		return build()
	}
	_, name, _ := strings.Cut(source, "/")
	unknown := fmt.Errorf("the lab has no provider %s: %w", source, fs.ErrNotExist)
	kits := []*kit{cliKit, clusterKit}
	at := slices.IndexFunc(kits, func(k *kit) bool {
		return slices.ContainsFunc(k.packages, func(p string) bool { return strings.HasPrefix(p, "terraform-provider-"+name+"=") })
	})
	if at < 0 {
		return "", unknown
	}
	tools, err := kits[at].install()
	if err != nil {
		return "", err
	}
	found, err := filepath.Glob(filepath.Join(tools, "plugins", dialect.Terraform.Registry(), source, "*", platform))
	if err != nil || len(found) == 0 {
		return "", unknown
	}
	return found[0], nil
}
