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
)

// A survey is a unit as its files alone show it, with no command run and no state read.
type survey struct {
	*tg.Unit
	repository string
	// read lists the files that were read for it, and sought those that were looked for, since it matters
	// whether they are there. Both are free of links.
	read, sought []string
	// listed are the folders whose entries it has asked for, and named what the words of its commands may name.
	listed, named []string
}

// recordingFiles lists what is asked of it.
type recordingFiles struct {
	unit.Files
	read, sought, listed []string
}

func (r *recordingFiles) ReadFile(path string) (string, error) {
	text, err := r.Files.ReadFile(path)
	if err == nil {
		r.read = append(r.read, path)
	} else {
		r.sought = append(r.sought, path)
	}
	return text, err
}

func (r *recordingFiles) Stat(path string) (source.Kind, error) {
	kind, err := r.Files.Stat(path)
	// A dependency's file is only looked for, and an edit of it reaches the unit by way of outputs.
	if err != nil || kind != source.Folder && !tg.IsUnitFile(filepath.Base(path)) {
		r.sought = append(r.sought, path)
	}
	return kind, err
}

func (r *recordingFiles) ReadDir(path string) ([]source.Entry, error) {
	r.listed = append(r.listed, path)
	return r.Files.ReadDir(path)
}

// word matches one of a command line, or of the line that it gives to a shell.
var word = regexp.MustCompile(`[^\s"'=;|<>()]+`)

func surveyUnit(parser *tg.Parser, files unit.Files, dir string, env environ.Env) survey {
	recording := &recordingFiles{Files: files}
	world := worldOf(recording, dir, env)
	s := survey{repository: world.Repository}
	world.Call = func(call tg.Call) tg.Answer {
		if call.Dir != "" {
			for _, name := range slices.Concat(call.Args, word.FindAllString(strings.Join(call.Args, " "), -1)) {
				s.named = append(s.named, source.Resolve(call.Dir, name))
			}
		}
		return tg.Answer{Missing: plan.Gap{Reason: "has not been run"}}
	}
	s.Unit = parser.Evaluate(world, dir)
	if m := s.Sketch; m != nil {
		for _, v := range flagsIn(s.Unit, m.Dir).Vars {
			if v.File != "" {
				recording.read = append(recording.read, m.Origin(v.File))
			}
		}
	}
	s.read, s.sought = s.resolved(files, recording.read), s.resolved(files, recording.sought)
	s.listed = slices.DeleteFunc(slices.Clone(recording.listed), func(dir string) bool {
		return s.isCached(dir) || dir == s.Dir || slices.Contains(s.Sources, dir)
	})
	return s
}

func (s survey) isCached(path string) bool {
	return strings.Contains(path, tg.CacheDir) || s.Sketch != nil && source.Within(path, s.Sketch.Root)
}

// resolved returns those of some paths that are the user's, free of links.
func (s survey) resolved(files unit.Files, paths []string) (found []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		if !s.isCached(path) {
			found = append(found, files.Real(path))
		}
	}
	return found
}

// quotedPath finds the fixed beginning of a path, and whether it is a module's source.
var quotedPath = regexp.MustCompile(`(\bsource\s*=\s*)?"((?:[A-Za-z]:|\.\.?)?/[^"$*\n]*)`)

// addTo adds to a folder all that the unit may read. The survey of a local source says what that reads by itself.
func (s survey) addTo(folder *unit.Folder) {
	folder.Calls, folder.Links = append(folder.Calls, s.Sources...), append(folder.Links, s.read...)
	folder.Mentions = append(folder.Mentions, s.listed...)
	folder.Unresolved = folder.Unresolved || s.HasUnknownPaths()
	for _, path := range s.named {
		if s.isElsewhere(path) {
			folder.Mentions = append(folder.Mentions, path)
		}
	}
	m := s.Sketch
	if m == nil {
		return
	}
	paths := s.PathsInInputs()
	for _, match := range quotedPath.FindAllStringSubmatch(m.AddedText(), -1) {
		if called := m.Origin(source.Resolve(m.Dir, match[2])); match[1] != "" && s.isElsewhere(called) {
			folder.Calls = append(folder.Calls, called)
		} else {
			paths = append(paths, match[2])
		}
	}
	for _, path := range paths {
		switch path = m.Origin(source.Resolve(m.Dir, path)); {
		case s.isElsewhere(path):
			folder.Mentions = append(folder.Mentions, path)
		case m.Source == "" && path != s.Dir && source.Within(path, s.repository):
			folder.ComputesPaths = true // a download is given a folder above the unit, and is not searched
		}
	}
}

// isElsewhere reports whether a path is in the repository, and neither the unit's folder nor one above it.
func (s survey) isElsewhere(path string) bool {
	return s.repository != "" && source.Within(path, s.repository) && !source.Within(s.Dir, path) && !s.isCached(path)
}
