package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"
	tfaddr "github.com/hashicorp/terraform-registry-address"
)

// A bundle is terraform-sources.json, in which `terraform stacks init` lists the packages that it
// fetched, for components and for the modules that they call.
type bundle struct {
	text     string
	err      error
	Packages []struct{ Source, Local string }
	Registry []struct {
		Source   string
		Versions map[string]struct{ Source string }
	}
}

func (ld *load) bundle() *bundle {
	if ld.next.sources == nil {
		path := filepath.Join(ld.DataDir, "modules", "terraform-sources.json")
		text, err := ld.ReadFile(path)
		b := ld.last.sources
		if b == nil || b.text != text {
			b = (&bundle{text: text})
			if text != "" {
				b.err = json.Unmarshal([]byte(text), b)
			}
		}
		if err := errors.Join(err, b.err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			ld.problem("Failed to read the list of installed sources", "%s: %s. Run `terraform stacks init`.", path, err)
		}
		ld.next.sources = b
	}
	return ld.next.sources
}

// locateInBundle sets the folder of a remote module of a stack or, if it has none, says why.
func (ld *load) locateInBundle(child *Tree, from, constraint string) {
	local, why := ld.bundle().find(from, constraint)
	child.Uninstalled = why
	if why != "" {
		return
	}
	dir := filepath.Join(ld.DataDir, "modules", filepath.FromSlash(local))
	if relative, err := filepath.Rel(ld.Dir, dir); err == nil {
		dir = relative
	}
	child.Dir = filepath.ToSlash(dir)
}

// find returns a source's folder within the bundle's. Of a registry's module it takes the latest
// installed version that the constraint allows.
func (b *bundle) find(from, constraint string) (dir, why string) {
	pkg, inside := splitSource(from)
	if module, err := tfaddr.ParseModuleSource(from); err == nil {
		remote, why := b.latest(module.Package, constraint)
		if why != "" {
			return "", why
		}
		pkg, inside = splitSource(remote)
		inside = path.Join(inside, module.Subdir)
	}
	for _, p := range b.Packages {
		if dir := path.Join(p.Local, inside); plainSource(p.Source) == plainSource(pkg) && filepath.IsLocal(dir) {
			return dir, ""
		}
	}
	return "", NotInstalled
}

func (b *bundle) latest(wanted tfaddr.ModulePackage, constraint string) (remote, why string) {
	why = NotInstalled
	constraints, err := version.NewConstraint(constraint)
	var best *version.Version
	for _, module := range b.Registry {
		if listed, err := tfaddr.ParseModuleSource(module.Source); err != nil || listed.Package != wanted {
			continue
		}
		why = "is installed at no version that its version argument allows"
		for text, release := range module.Versions {
			v, _ := version.NewVersion(text)
			if v != nil && (constraint == "" || err == nil && constraints.Check(v)) && (best == nil || v.GreaterThan(best)) {
				best, remote = v, release.Source
			}
		}
	}
	if best == nil {
		return "", why
	}
	return remote, ""
}

// splitSource takes the folder that follows a double slash out of a remote address.
func splitSource(from string) (pkg, inside string) {
	address, query, hasQuery := strings.Cut(from, "?")
	start := 0
	if i := strings.Index(address, "://"); i >= 0 {
		start = i + len("://")
	}
	rest, inside, _ := strings.Cut(address[start:], "//")
	pkg = address[:start] + rest
	if hasQuery {
		pkg += "?" + query
	}
	return pkg, inside
}
