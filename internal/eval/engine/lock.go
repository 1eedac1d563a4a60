package engine

import (
	"path/filepath"

	"planls/internal/eval/lockfile"
	"planls/internal/model/addr"
	"planls/internal/model/source"
	"planls/internal/provider"
)

// lockedVersions is a lock file's text, with what it selects.
type lockedVersions struct {
	text     string
	versions map[addr.Provider]string
}

// lockProblems reports the constraints that the locked versions do not meet, for which the CLIs refuse to plan.
// The lock file is read with the other files, so an earlier revision is held to its own.
func (p *pass) lockProblems() []source.Problem {
	if p.inStack() {
		return nil
	}
	var problems []source.Problem
	for wanted, constraints := range p.Config.ProviderConstraints() {
		texts := make([]string, len(constraints))
		for i, constraint := range constraints {
			texts[i] = constraint.Text
		}
		version := p.lockedVersion(wanted)
		unmet := lockfile.Unmet(version, texts)
		if overrider, ok := p.Providers.(provider.Overrider); len(unmet) == 0 || ok && overrider.Overridden(wanted) {
			continue
		}
		for _, i := range unmet {
			problems = append(problems, p.Config.Problem(errorAt(constraints[i].Range, "The locked provider does not meet this constraint",
				"%s selects version %s of %s. Run `%s init -upgrade` to select another.",
				lockfile.Name, version, wanted.Short(), p.Config.Options.Dialect.Command())))
		}
	}
	return problems
}

// lockedVersion returns "" for a provider that is not locked. That, and a damaged file, are reported as a gap.
func (p *pass) lockedVersion(wanted addr.Provider) string {
	lock := &p.engine.graph.lock
	if text, _ := p.Files.ReadFile(filepath.Join(p.Config.Options.Dir, lockfile.Name)); text != lock.text {
		versions, _ := lockfile.Parse(text)
		*lock = lockedVersions{text, versions}
	}
	return lock.versions[wanted]
}
