package config

import (
	"crypto/subtle"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/sys/sum"
)

// A Module is the declarations of one folder, with overrides applied. Every call of the folder
// shares it.
type Module struct {
	// Decls are in order of file and offset. Of declarations with one name, only the first is here.
	Decls    []Declaration
	Calls    []*Call
	Settings *Settings
	// Shape covers all that the dependency graph is built on.
	Shape sum.Sum
	// Broken says that a file has a syntax error, so that anything may be declared but unseen.
	Broken bool
	// Unreadable says that what is seen cannot be relied on either: the error is in an override
	// file or a terraform block, and there is no last good text.
	Unreadable bool
	// Stale holds the names whose last good text stands in for a block that does not parse.
	Stale map[string]bool
	// Duplicated holds the names that are declared twice, so that there is no telling which text is meant.
	Duplicated map[string]bool
	// Stack says that these are the declarations of a stack.
	Stack bool

	// providerBlocks spares ProviderConstraints a look at every declaration.
	providerBlocks []*Provider

	dir     string
	dialect dialect.Dialect
	files   []*file
	// entries goes with Decls, and places holds the index of each name. While the names are those of
	// the module's last version, in the same order, places is borrowed from it and must not be changed.
	entries  []entry
	places   map[string]int
	borrowed bool
	// complete says that every file could be read.
	complete bool
	diags    hcl.Diagnostics
}

// A folder is read as a module or as a stack, and may be both.
type folder struct {
	dir   string
	stack bool
}

func (m *Module) folder() folder { return folder{m.dir, m.Stack} }

func (f folder) holds(name string, d dialect.Dialect) bool {
	if f.stack {
		return IsStackFile(name)
	}
	return IsConfigFile(name, d)
}

// An entry is a declaration with where it came from.
type entry struct {
	// original is the block in its ordinary file, and block the same with overrides applied.
	original, block *block
	file            *file
	at              placedPiece
}

// Decl returns the declaration of a name, or nil.
func (m *Module) Decl(name string) Declaration {
	if i, ok := m.place(name); ok {
		return m.Decls[i]
	}
	return nil
}

func (m *Module) place(name string) (int, bool) {
	i, ok := m.places[name]
	return i, ok && i < len(m.Decls)
}

// entry returns the zero entry for a name that is not declared.
func (m *Module) entry(name string) entry {
	if i, ok := m.place(name); ok {
		return m.entries[i]
	}
	return entry{}
}

// Provider returns the provider that a local name means in this module. A full source address
// stands for itself.
func (m *Module) Provider(localName string) addr.Provider {
	if provider, ok := m.Settings.Required[localName]; ok {
		return provider
	}
	if strings.Contains(localName, "/") {
		provider, _ := addr.ParseProvider(localName, m.dialect.Registry()) // it was printed from one
		return provider
	}
	return addr.ImpliedProvider(localName, m.dialect.Registry())
}

// IsConfigFile reports whether a file of this name is part of the module in its folder.
func IsConfigFile(name string, d dialect.Dialect) bool {
	if strings.HasPrefix(name, ".") {
		return false
	}
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return extension == ".tf" || extension == ".tofu" && d.Accepts(dialect.TofuFiles)
}

// tofuTwin returns the name of the file that hides a .tf file from OpenTofu.
func tofuTwin(name string) string {
	base := strings.TrimSuffix(name, ".json")
	return strings.TrimSuffix(base, ".tf") + ".tofu" + name[len(base):]
}

// IsOverride reports whether a configuration file is merged into the others, by its name.
func IsOverride(path string) bool {
	name := strings.TrimSuffix(filepath.Base(path), ".json")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	return name == "override" || strings.HasSuffix(name, "_override")
}

// assemble builds a module from its files, which are in order of name. last is its version before, or nil.
func assemble(at folder, files []*file, d dialect.Dialect, last *Module) *Module {
	m := &Module{
		dir: at.dir, Stack: at.stack, dialect: d, files: files, Stale: map[string]bool{}, Duplicated: map[string]bool{}, borrowed: true,
		Settings: newSettings(),
	}
	if last != nil {
		m.Decls = make([]Declaration, 0, len(last.Decls))
		m.entries = make([]entry, 0, len(last.Decls))
		m.places = last.places
	}
	for _, override := range []bool{false, true} {
		for _, stale := range []bool{false, true} { // live text wins over the last good text
			for _, f := range files {
				if (!m.Stack && IsOverride(f.Path)) == override {
					m.addFile(f, override, stale)
				}
			}
		}
	}
	m.Settings.Diags = append(m.Settings.Diags, m.Settings.unmet...)
	var shapes sum.Sum
	var ordered sum.Input // the order of removed blocks matters to OpenTofu
	for _, decl := range m.Decls {
		subtle.XORBytes(shapes[:], shapes[:], decl.Common().Shape[:]) // in any order, so that moving a block keeps the shape
		switch decl := decl.(type) {
		case *Call:
			m.Calls = append(m.Calls, decl)
		case *Provider:
			m.providerBlocks = append(m.providerBlocks, decl)
		case *Removed:
			ordered = ordered.Add(decl.Shape)
		}
	}
	ordered = ordered.Add(sum.Of(slices.Sorted(maps.Keys(m.Duplicated))...))
	slices.SortFunc(m.Calls, func(a, b *Call) int { return strings.Compare(a.Label, b.Label) })
	m.Shape = ordered.Add(shapes).Add(m.Settings.Sum).Sum()
	if m.Stack {
		m.checkStack()
	}
	return m
}

func (m *Module) addFile(f *file, override, stale bool) {
	m.Broken = m.Broken || f.broken()
	for _, p := range f.placed {
		if p.stale != stale {
			continue
		}
		if p.broken() && (override || strings.HasPrefix(p.text, "terraform") ||
			m.Stack && strings.HasPrefix(p.text, "required_providers")) && !f.covered(p) {
			m.Unreadable = true
		}
		for _, b := range p.blocks {
			switch {
			case b.settings != nil:
				m.Settings.merge(b.settings, override || stale)
				m.Settings.Sum = sum.Input{}.Add(m.Settings.Sum).Add(b.settings.Sum).Sum()
			case override:
				m.override(b, stale)
			default:
				m.add(b.decl, entry{original: b, block: b, file: f, at: p})
			}
		}
	}
}

func (m *Module) add(decl Declaration, e entry) {
	common := decl.Common()
	switch i, known := m.places[common.Name]; {
	case known && i < len(m.Decls):
		if diag := duplicate(m.Decls[i], decl); diag != nil && !e.at.stale {
			m.diags = append(m.diags, diag)
			m.Duplicated[common.Name] = true
		}
		return
	case !known || i > len(m.Decls):
		m.ownPlaces()[common.Name] = len(m.Decls)
	}
	m.Decls = append(m.Decls, decl)
	m.entries = append(m.entries, e)
	if e.at.stale {
		m.Stale[common.Name] = true
	}
	if check, ok := decl.(*Check); ok && check.Data != nil {
		m.add(check.Data, entry{original: check.nested, block: check.nested, file: e.file, at: e.at})
	}
}

func (m *Module) ownPlaces() map[string]int {
	if m.borrowed {
		m.places = make(map[string]int, cap(m.Decls))
		m.borrowed = false
		for i, decl := range m.Decls {
			m.places[decl.Common().Name] = i
		}
	}
	return m.places
}

// duplicate returns the error for a second declaration of a name, or nil if that is allowed.
func duplicate(first, second Declaration) *hcl.Diagnostic {
	var summary string
	switch second := second.(type) {
	case *Variable:
		summary = "Duplicate variable declaration"
	case *Local:
		summary = "Duplicate local value definition"
	case *Output:
		summary = "Duplicate output definition"
	case *Resource:
		kind := [...]string{"resource", "data", "ephemeral"}[second.Addr.Mode]
		summary = "Duplicate " + kind + " " + addr.Quote(second.Addr.Type) + " configuration"
	case *Call:
		summary = "Duplicate module call"
		if kind, _, _ := strings.Cut(second.Name, "."); second.Stack != nil {
			summary = "Duplicate " + kind + " block"
		}
	case *Provider:
		summary = "Duplicate provider configuration"
	case *Check:
		summary = "Duplicate check configuration"
	case *Import:
		return errorAt(second.Header, "Duplicate import configuration", "The same import is already declared at %s.", first.Common().Header)
	default:
		return nil
	}
	return errorAt(second.Common().Header, summary, "%s is already declared at %s.", second.Common().Name, first.Common().Header)
}

func (m *Module) override(b *block, stale bool) {
	name := b.decl.Common().Name
	switch decl := b.decl.(type) {
	case *Unplanned:
		m.overrideUnplanned(decl, b)
		return
	case *Moved, *Removed, *Import, *Check:
		m.diags = append(m.diags,
			errorAt(b.DefRange, "Cannot override '"+b.Type+"' blocks", "A %s block belongs in an ordinary file.", b.Type))
		return
	}
	i, ok := m.place(name)
	if !ok {
		if provider, ok := b.decl.(*Provider); ok && provider.Local.Alias == "" {
			m.add(provider, entry{block: b}) // the default configuration exists without a block
			return
		}
		m.diags = append(m.diags, errorAt(b.DefRange, "Missing base "+b.Type+" to override", "No ordinary file declares %s.", name))
		return
	}
	merged := overridden(m.entries[i].block, b, m.dialect)
	m.Decls[i], m.entries[i].block = merged.decl, merged
	if stale {
		m.Stale[name] = true
	}
}

// overrideUnplanned only checks that there is a block to override, since neither is previewed.
func (m *Module) overrideUnplanned(decl *Unplanned, b *block) {
	if decl.Unplanned[0].Unknown {
		m.add(decl, entry{block: b})
		return
	}
	if !slices.ContainsFunc(m.entries, func(e entry) bool { return e.block.Type == b.Type && slices.Equal(e.block.Labels, b.Labels) }) {
		m.diags = append(m.diags, errorAt(b.DefRange, "Missing base "+b.Type+" to override", "No ordinary file declares %s.%s.",
			b.Type, strings.Join(b.Labels, ".")))
	}
}

// Dir returns the absolute path of the module's folder.
func (m *Module) Dir() string { return m.dir }
