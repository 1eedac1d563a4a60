package engine

import (
	"fmt"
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
	err      error
}

// lockProblems reports a damaged lock file, and the constraints and packages that do not go with it. The CLIs refuse to plan for each.
// The lock file is read with the other files, so an earlier revision is held to its own.
func (p *pass) lockProblems() []source.Problem {
	// An assumed state is made with today's providers, whatever the base asked for.
	if p.inStack() || p.Assume != nil && p.Assume.Applying {
		return nil
	}
	lock := p.lockFile()
	if lock.err != nil {
		return []source.Problem{{Summary: "The lock file is damaged", Detail: fmt.Sprintf("%v\nMend it, or delete it and run `%s init`.",
			lock.err, p.Config.Options.Dialect.Command())}}
	}
	problems := p.checksumProblems(lock)
	for wanted, constraints := range p.Config.ProviderConstraints() {
		texts := make([]string, len(constraints))
		for i, constraint := range constraints {
			texts[i] = constraint.Text
		}
		version := lock.versions[wanted] // a provider that is not locked is reported as a gap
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

func (p *pass) checksumProblems(lock lockedVersions) (problems []source.Problem) {
	checker, ok := p.Providers.(provider.Checker)
	if !ok {
		return nil
	}
	for locked, version := range lock.versions {
		if checker.Unlisted(locked) {
			problems = append(problems, source.Problem{Summary: "An installed provider does not match the lock file", Detail: fmt.Sprintf(
				"%s has no checksum of the installed %s %s. Run `%s init`.",
				lockfile.Name, locked.Short(), version, p.Config.Options.Dialect.Command())})
		}
	}
	return source.Tidy(problems)
}

func (p *pass) lockFile() lockedVersions {
	lock := &p.engine.graph.lock
	if text, _ := p.Files.ReadFile(filepath.Join(p.Config.Options.Dir, lockfile.Name)); text != lock.text {
		versions, err := lockfile.Parse(text)
		*lock = lockedVersions{text, versions, err}
	}
	return *lock
}
