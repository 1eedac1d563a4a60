package live

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/unit"
	"planls/internal/unit/target"
)

// With no state, one version of a provider plans both sides. What an upgrade does cannot show, so the plan says that.

// upgrades returns a caveat for each provider that the base locks at another version than the saved files do.
func upgrades(world unit.World, t *target.Target) map[addr.Provider]string {
	versionsIn := func(files source.FS) map[addr.Provider]string {
		text, _ := files.ReadFile(filepath.Join(t.Dir, lockfile.Name))
		versions, _ := lockfile.Parse(text) // the engine reports a fault
		return versions
	}
	before, caveats := versionsIn(world.Base), map[addr.Provider]string{}
	for provider, now := range versionsIn(world.Saved) {
		if was := before[provider]; was != "" && was != now {
			caveats[provider] = fmt.Sprintf("Only the real state can show what %s %s does otherwise than %s.", provider.Short(), now, was)
		}
	}
	return caveats
}

// providerCaveats adds to the upgrades those that only a constraint tells of, since many modules commit no lock file.
func (a *assumed) providerCaveats(c *config.Config) []string {
	caveats, base := maps.Clone(a.upgrades), a.baseline.Config()
	before, now, used := base.ProviderConstraints(), c.ProviderConstraints(), c.Providers()
	for _, provider := range base.Providers() {
		isEdited := !slices.Equal(textsOf(before[provider]), textsOf(now[provider]))
		if isEdited && caveats[provider] == "" && slices.Contains(used, provider) {
			caveats[provider] = fmt.Sprintf(
				"The constraints on %s are edited. Only the real state can show what another version does.", provider.Short())
		}
	}
	return slices.Sorted(maps.Values(caveats))
}

func textsOf(constraints []config.Constraint) (texts []string) {
	for _, constraint := range constraints {
		texts = append(texts, constraint.Text)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
