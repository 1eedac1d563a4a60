package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions/constraints"

	"planls/internal/model/addr"
	"planls/internal/model/planjson"
	"planls/internal/schema"
)

// providerKeys says what each of a module's names for a provider, such as "aws.east", leads to.
type providerKeys map[string]providerKey

// A providerKey is that of an entry in planjson.Configuration.Providers.
type providerKey struct {
	key    string
	source addr.Provider
}

// addProviders describes those of a module's providers that it does not get from its caller.
func (d *describer) addProviders(t *Tree, call *Call, callers providerKeys) providerKeys {
	m, keys := t.Module, providerKeys{}
	// add gives a name the caller's provider of another name, if that is the same provider, or else an entry of its own.
	add := func(name, callersName string, source addr.Provider, entry planjson.ProviderBlock) {
		if _, done := keys[name]; done {
			return
		}
		if theirs := callers[callersName]; theirs.source == source {
			keys[name] = theirs
			return
		}
		key := name
		if call != nil {
			key = t.Path.String() + ":" + name
		}
		entry.Name, entry.FullName, entry.Module = cmp.Or(entry.Name, name), source.String(), t.Path.String()
		keys[name], d.providers[key] = providerKey{key, source}, entry
	}

	for _, p := range m.providerBlocks {
		source := m.Provider(p.Local.Name)
		var block *schema.Block
		if schemas := d.schemas(source); schemas != nil {
			block = schemas.Config()
		}
		add(p.Local.String(), "", source, planjson.ProviderBlock{
			Name: p.Local.Name, Alias: p.Local.Alias, Constraint: m.constraintOn(p.Local.Name), Expressions: d.body(p.Body, block),
		})
	}
	if call != nil {
		for name, passed := range call.Providers {
			local, _, _ := strings.Cut(name, ".")
			add(name, passed.String(), m.Provider(local), planjson.ProviderBlock{})
		}
	}
	for _, alias := range m.Settings.Aliases {
		add(alias.String(), "", m.Provider(alias.Name), planjson.ProviderBlock{Name: alias.Name, Constraint: m.constraintOn(alias.Name)})
	}
	for name, source := range m.Settings.Required {
		add(name, name, source, planjson.ProviderBlock{Constraint: m.constraintOn(name)})
	}
	users := m.actions()
	for _, decl := range m.Decls {
		if r, ok := decl.(*Resource); ok {
			users = append(users, r)
		}
	}
	for _, r := range users {
		add(r.Provider.Name, r.Provider.Name, m.Provider(r.Provider.Name), planjson.ProviderBlock{})
	}
	// The CLIs also list each provider under the name of its type, whatever the module calls it.
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		source := keys[name].source
		add(source.Type, source.Type, source, planjson.ProviderBlock{})
	}
	return keys
}

// constraintOn returns all of a module's constraints on a provider's version, in the CLIs' normal form.
func (m *Module) constraintOn(localName string) string {
	var all constraints.IntersectionSpec
	add := func(name string, c Constraint) {
		if c.Text != "" && m.Provider(name) == m.Provider(localName) {
			parsed, _ := constraints.ParseRubyStyleMulti(c.Text) // init refuses one that does not parse
			all = append(all, parsed...)
		}
	}
	for name, c := range m.Settings.versions {
		add(name, c)
	}
	for _, p := range m.providerBlocks {
		add(p.Local.Name, p.Version)
	}
	slices.SortFunc(all, func(a, b constraints.SelectionSpec) int {
		order := func(s constraints.SelectionSpec) []uint64 {
			v := s.Boundary
			return []uint64{v.Major.Num, v.Minor.Num, v.Patch.Num, uint64(slices.IndexFunc(operators, isOperatorOf(s)))}
		}
		return slices.Compare(order(a), order(b))
	})
	texts := make([]string, len(all))
	for i, s := range all {
		texts[i] = spellConstraint(s)
	}
	return strings.Join(slices.Compact(texts), ", ")
}

type operator struct {
	op   constraints.SelectionOp
	sign string
}

// operators are in the order that constraints on one version take.
var operators = []operator{
	{constraints.OpGreaterThan, "> "}, {constraints.OpGreaterThanOrEqual, ">= "}, {constraints.OpEqual, ""},
	{constraints.OpGreaterThanOrEqualPatchOnly, "~> "}, {constraints.OpGreaterThanOrEqualMinorOnly, "~> "},
	{constraints.OpLessThanOrEqual, "<= "}, {constraints.OpLessThan, "< "}, {constraints.OpNotEqual, "!= "},
}

func isOperatorOf(s constraints.SelectionSpec) func(operator) bool {
	return func(o operator) bool { return o.op == s.Operator }
}

func spellConstraint(s constraints.SelectionSpec) string {
	v := s.Boundary
	text := fmt.Sprintf("%d.%d", v.Major.Num, v.Minor.Num)
	if s.Operator != constraints.OpGreaterThanOrEqualMinorOnly {
		text += fmt.Sprintf(".%d", v.Patch.Num)
	}
	if v.Prerelease != "" {
		text += "-" + v.Prerelease
	}
	if at := slices.IndexFunc(operators, isOperatorOf(s)); at >= 0 {
		text = operators[at].sign + text
	}
	return text
}
