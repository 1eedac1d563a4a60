package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"

	"planls/internal/model/addr"
)

// A manifest is modules.json, in which init lists the modules that it installed.
type manifest struct {
	text    string
	records map[addr.Module]record
	err     error
}

// A record is one installed module.
type record struct {
	Key, Source, Version, Dir string
}

// installed returns what init recorded for a module call.
func (ld *load) installed(module addr.Module) (record, bool) {
	if ld.Stack { // it has a bundle instead
		return record{}, false
	}
	if ld.next.manifest == nil {
		path := ld.manifestPath()
		text, err := ld.ReadFile(path)
		m := ld.last.manifest
		if m == nil || m.text != text {
			m = parseManifest(text)
		}
		if err := errors.Join(err, m.err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			ld.problem("Failed to read the list of installed modules", "%s: %s. Run `%s init`.", path, err, ld.Dialect.Command())
		}
		ld.next.manifest, ld.config.manifest = m, m
	}
	r, ok := ld.next.manifest.records[module]
	return r, ok
}

func (o Options) manifestPath() string { return filepath.Join(o.DataDir, "modules", "modules.json") }

// InstalledAs returns the files, by path, that stand for an init after a call in a module has got
// another label. Each installed module keeps its folder.
func (c *Config) InstalledAs(caller *Module, label, newLabel string) map[string]string {
	if c.manifest == nil {
		return nil
	}
	var kept, renamed []record
	for module, r := range c.manifest.records {
		var labels []string
		for depth, step := range module.Steps() {
			if t := c.Root.Find(module.Ancestor(depth)); t != nil && t.Module == caller && step.Name == label {
				step.Name = newLabel
			}
			labels = append(labels, step.Name)
		}
		if key := strings.Join(labels, "."); key == r.Key {
			kept = append(kept, r)
		} else {
			renamed = append(renamed, record{key, r.Source, r.Version, r.Dir})
		}
	}
	// Of two records with one key the last counts, and one may be left from a deleted call.
	text, _ := json.Marshal(struct{ Modules []record }{append(kept, renamed...)}) // strings cannot fail
	return map[string]string{c.Options.manifestPath(): string(text)}
}

func parseManifest(text string) *manifest {
	m := &manifest{text: text, records: map[addr.Module]record{}}
	var content struct{ Modules []record }
	if text != "" {
		m.err = json.Unmarshal([]byte(text), &content)
	}
	for _, r := range content.Modules {
		module := addr.Root
		for name := range strings.FieldsFuncSeq(r.Key, func(c rune) bool { return c == '.' }) {
			module = module.Child(name, addr.Key{})
		}
		r.Dir = strings.ReplaceAll(r.Dir, `\`, "/")
		m.records[module] = r
	}
	return m
}

// mismatch says why the installed module is not the one that a call asks for, or nothing if it is.
func (r record) mismatch(from, constraint string) string {
	if !strings.HasSuffix("/"+plainSource(r.Source), "/"+plainSource(from)) {
		return "was installed from another source"
	}
	constraints, err := version.NewConstraint(constraint)
	if constraint == "" {
		return ""
	}
	if installed, _ := version.NewVersion(r.Version); err != nil || installed == nil || !constraints.Check(installed) {
		return "is installed at version " + r.Version + ", which its version argument rules out"
	}
	return ""
}

var sourceNoise = strings.NewReplacer("https://", "", "http://", "", "ssh://", "", "file://", "", "git@", "", ".git", "", "//", "/", ":",
	"/")

// plainSource strips a source address of what init adds when it expands a shorthand.
func plainSource(from string) string {
	if _, rest, forced := strings.Cut(from, "::"); forced {
		from = rest
	}
	return strings.Trim(sourceNoise.Replace(strings.ToLower(from)), "/")
}
