package terragrunt

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/unit"
	"planls/internal/vfs"
)

// A glance is a unit as its files alone show it.
type glance struct {
	*tg.Unit
	repository string
	// read lists the files that were read for it, and sought those that were looked for, since it matters
	// whether they are there. Both are free of links.
	read, sought []string
	// listed are the folders whose entries it has asked for, and named what the words of its commands may name.
	listed, named []string
}

// notingFiles lists what is asked of it.
type notingFiles struct {
	unit.Files
	read, sought, listed []string
}

func (n *notingFiles) ReadFile(path string) (string, error) {
	text, err := n.Files.ReadFile(path)
	if err == nil {
		n.read = append(n.read, path)
	} else {
		n.sought = append(n.sought, path)
	}
	return text, err
}

func (n *notingFiles) Stat(path string) (source.Kind, error) {
	kind, err := n.Files.Stat(path)
	// A dependency's file is only looked for, and an edit of it reaches the unit by way of outputs.
	if err != nil || kind != source.Folder && !tg.IsUnitFile(filepath.Base(path)) {
		n.sought = append(n.sought, path)
	}
	return kind, err
}

func (n *notingFiles) ReadDir(path string) ([]source.Entry, error) {
	n.listed = append(n.listed, path)
	return n.Files.ReadDir(path)
}

// word matches one of a command line, or of the line that it gives to a shell.
var word = regexp.MustCompile(`[^\s"'=;|<>()]+`)

func look(parser *tg.Parser, files unit.Files, dir string, env environ.Env) glance {
	noting := &notingFiles{Files: files}
	world := worldOf(noting, dir, env)
	g := glance{repository: world.Repository}
	world.Call = func(call tg.Call) tg.Answer {
		if call.Dir != "" {
			for _, name := range slices.Concat(call.Args, word.FindAllString(strings.Join(call.Args, " "), -1)) {
				g.named = append(g.named, source.Resolve(call.Dir, name))
			}
		}
		return tg.Answer{Missing: plan.Gap{Reason: "has not been run"}}
	}
	g.Unit = parser.Evaluate(world, dir)
	if m := g.Sketch; m != nil {
		for _, v := range flagsIn(g.Unit, m.Dir).Vars {
			if v.File != "" {
				noting.read = append(noting.read, m.Origin(v.File))
			}
		}
	}
	g.read, g.sought = g.resolved(files, noting.read), g.resolved(files, noting.sought)
	g.listed = slices.DeleteFunc(slices.Clone(noting.listed), func(dir string) bool {
		return g.isCached(dir) || dir == g.Dir || slices.Contains(g.Sources, dir)
	})
	return g
}

func (g glance) isCached(path string) bool {
	return strings.Contains(path, tg.CacheDir) || g.Sketch != nil && vfs.Within(path, g.Sketch.Root)
}

// resolved returns those of some paths that are the user's, free of links.
func (g glance) resolved(files unit.Files, paths []string) (found []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !g.isCached(path) {
			found = append(found, files.Real(path))
		}
	}
	return found
}

// quotedPath finds the fixed beginning of a path, and whether it is a module's source.
var quotedPath = regexp.MustCompile(`(\bsource\s*=\s*)?"((?:[A-Za-z]:|\.\.?)?/[^"$*\n]*)`)

// addTo adds to a folder all that the unit may read. The survey of a local source says what that reads by itself.
func (g glance) addTo(folder *unit.Folder) {
	folder.Calls, folder.Links = append(folder.Calls, g.Sources...), append(folder.Links, g.read...)
	folder.Mentions = append(folder.Mentions, g.listed...)
	folder.Unresolved = folder.Unresolved || g.HasUnknownPaths()
	for _, path := range g.named {
		if g.isElsewhere(path) {
			folder.Mentions = append(folder.Mentions, path)
		}
	}
	m := g.Sketch
	if m == nil {
		return
	}
	paths := g.PathsInInputs()
	for _, match := range quotedPath.FindAllStringSubmatch(m.AddedText(), -1) {
		if called := m.Origin(source.Resolve(m.Dir, match[2])); match[1] != "" && g.isElsewhere(called) {
			folder.Calls = append(folder.Calls, called)
		} else {
			paths = append(paths, match[2])
		}
	}
	for _, path := range paths {
		switch path = m.Origin(source.Resolve(m.Dir, path)); {
		case g.isElsewhere(path):
			folder.Mentions = append(folder.Mentions, path)
		case m.Source == "" && path != g.Dir && vfs.Within(path, g.repository):
			folder.ComputesPaths = true // a download is given a folder above the unit, and is not searched
		}
	}
}

// isElsewhere reports whether a path is in the repository, and neither the unit's folder nor one above it.
func (g glance) isElsewhere(path string) bool {
	return g.repository != "" && vfs.Within(path, g.repository) && !vfs.Within(g.Dir, path) && !g.isCached(path)
}
