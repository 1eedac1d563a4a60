// Package terragrunt is the kind of unit that Terragrunt runs: a module that is put together from a
// source, the unit's folder and generated files, with inputs that may come from other units.
//
// Package eval/terragrunt evaluates the files. This one gives it what only programs can tell, which is
// the results of commands and the outputs of dependencies. Those are asked for by the saved files alone.
package terragrunt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"planls/internal/eval/config"
	"planls/internal/eval/lockfile"
	tg "planls/internal/eval/terragrunt"
	"planls/internal/model/source"
	"planls/internal/sys/environ"
	"planls/internal/sys/sum"
	"planls/internal/unit"
	"planls/internal/unit/live"
	"planls/internal/unit/module"
	"planls/internal/unit/target"
	"planls/internal/vfs/git"
)

// Kind implements unit.FolderKind.
type Kind struct{}

// Name implements unit.Kind.
func (Kind) Name() string { return "terragrunt" }

// IsSource implements unit.FolderKind. Other files are read only by those that name them.
func (Kind) IsSource(name string) bool { return tg.IsUnitFile(name) || name == tg.StackFile }

// Claims implements unit.FolderKind. A unit that a stack has yet to generate is claimed too.
func (k Kind) Claims(files source.FS, dir string) bool {
	if _, cached := tg.CacheOwner(dir); cached || live.HasFile(files, dir, k.IsSource) {
		return true
	}
	// Looking at every folder's parents would slow down the search of a large repository.
	_, err := files.Stat(dir)
	mayBeGenerated := err != nil || live.HasFile(files, dir, func(name string) bool { return strings.HasSuffix(name, ".tfstate") })
	return slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), tg.StackDir) ||
		mayBeGenerated && new(tg.Parser).IsGenerated(worldOf(files, dir, nil), dir)
}

// sharedSetting matches the start of something that only a file of Terragrunt's is likely to have.
var sharedSetting = regexp.MustCompile(`(?m)^\x{FEFF}?(locals|inputs|remote_state|generate|dependenc(y|ies)|terraform|include|feature)\b`)

// Home implements unit.FolderKind. A shared file is at home in its folder, which its units use.
func (k Kind) Home(site unit.Site, name string) string {
	if owner, cached := tg.CacheOwner(site.Dir); cached && (module.Kind{}).IsSource(name) {
		return owner // a downloaded module is shown there
	}
	stem, isHCL := strings.CutSuffix(name, ".hcl")
	if k.IsSource(name) || name == "terragrunt.values.hcl" || name == target.SettingsFile && k.Claims(site.Files, site.Dir) {
		return site.Dir
	}
	if !isHCL || strings.Contains(stem, ".") { // other languages have names such as main.pkr.hcl
		return ""
	}
	if text, _ := site.Files.ReadFile(filepath.Join(site.Dir, name)); sharedSetting.MatchString(text) {
		return site.Dir
	}
	return ""
}

// worldOf returns a world in which nothing is run or fetched.
func worldOf(files source.FS, dir string, env environ.Env) tg.World {
	return tg.World{Files: files, Env: env.Prefixed(""), Home: env.Home(), Repository: git.Top(dir)}
}

// unitsIn returns the folder's own unit, and those that its stack generates.
func unitsIn(site unit.Site, parser *tg.Parser) (all []survey) {
	world := worldOf(site.Files, site.Dir, site.Env)
	if parser.IsGenerated(world, site.Dir) { // its stack lists it
		return nil
	}
	if live.HasFile(site.Files, site.Dir, tg.IsUnitFile) {
		if own := surveyUnit(parser, site.Files, site.Dir, site.Env); !own.Shared {
			all = append(all, own)
		}
	}
	for _, dir := range parser.Generated(world, site.Dir) {
		all = append(all, surveyUnit(parser, site.Files, dir, site.Env))
	}
	return all
}

// Survey implements unit.FolderKind.
func (Kind) Survey(site unit.Site) unit.Folder {
	folder := module.Kind{}.Survey(site) // for the files that the unit lays over its source
	folder.Role = unit.Library
	for _, u := range unitsIn(site, &tg.Parser{}) {
		folder.Role, folder.Units = unit.Stateful, append(folder.Units, u.Dir)
		folder.Prepared = folder.Prepared || u.WorkDir != "" && live.Has(site, u.WorkDir)
		u.addTo(&folder)
	}
	slices.Sort(folder.Mentions)
	folder.Mentions = slices.Compact(folder.Mentions)
	return folder
}

// Discover implements unit.FolderKind.
func (Kind) Discover(site unit.Site) (all []unit.Found) {
	parser := &tg.Parser{}
	for _, u := range unitsIn(site, parser) {
		automatic, names := target.DeclaredEnvironments(site.Files, u.Dir, scopeOf(u.Dir, site.Scope))
		if len(names) == 0 {
			names = []string{""}
		}
		for _, name := range names {
			all = append(all, discover(site, parser, unit.ID{Dir: u.Dir, Environment: name}, name == automatic))
		}
	}
	return all
}

func discover(site unit.Site, parser *tg.Parser, id unit.ID, automatic bool) unit.Found {
	var seen survey
	choices := target.Choices{Environment: id.Environment}
	t := target.ResolveDriven(site.Files, id.Dir, scopeOf(id.Dir, site.Scope), site.Env, choices, func(env environ.Env) target.Driven {
		seen = surveyUnit(parser, site.Files, id.Dir, env)
		return drivenBy(seen.Unit, site.Files)
	})
	found := unit.Found{ID: id, Automatic: automatic, DataDir: t.DataDir, States: statesOf(t), Files: slices.Concat(seen.read, seen.sought)}
	for _, path := range t.Settings {
		found.Files = append(found.Files, site.Files.Real(path))
	}
	if seen.Unit == nil {
		return found
	}
	found.Links = linksOf(seen.Unit, func(dir string) unit.StateID {
		return stateID(dir, environmentOf(site.Files, dir, site.Scope, id.Environment))
	})
	if setup := setupOf(seen.Unit, t); setup != "" {
		found.States = append(found.States, stateID(id.Dir, id.Environment+" "+setup))
	}
	if seen.HasUnknownPaths() || site.ReadsOutputs && (t.Failed() || seen.Module == nil) {
		found.Links = append(found.Links, unit.Link{State: unit.AnyState})
	}
	if m := seen.Sketch; m != nil {
		for _, path := range append(target.AutomaticVarFiles(m.Files, m.Dir), filepath.Join(id.Dir, lockfile.Name)) {
			found.Files = append(found.Files, site.Files.Real(m.Origin(path)))
		}
	}
	if site.ReadsOutputs && !t.Failed() && seen.Module != nil {
		loaded := new(config.Loader).Load(seen.Module.Files, optionsOf(seen.Unit, t.Options()))
		found.Links = append(found.Links, module.LinksWithoutState(seen.Module.Files, loaded)...)
	}
	return found
}

// setupOf returns a digest of what the base's plan takes from today's files, though they may have changed it, or "" if there is
// none such. It goes into a further name of the state, so that the two plans are not compared if it differs.
func setupOf(u *tg.Unit, t *target.Target) string {
	backend := ""
	if t.Failed() {
		backend = u.BackendDigest()
	}
	if backend == "" && u.Binary == "" && len(u.Env) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sum.Of(backend, u.Binary, fmt.Sprintf("%q", u.Env)))
}

// scopeOf returns the folders in which the settings of a unit may be, given those of another in the repository.
func scopeOf(dir string, other []string) []string {
	scope := []string{dir}
	edge := other[len(other)-1]
	for strings.HasPrefix(dir, edge+string(filepath.Separator)) {
		dir = filepath.Dir(dir)
		scope = append(scope, dir)
	}
	return scope
}

// environmentOf returns the environment in which a dependency is read: its reader's, if it has one of that name.
func environmentOf(files source.FS, dir string, scope []string, reader string) string {
	automatic, names := target.DeclaredEnvironments(files, dir, scopeOf(dir, scope))
	if slices.Contains(names, reader) {
		return reader
	}
	return automatic
}

// stateID names a unit's state as a dependency block does, by its folder. That is known even where the backend is not.
func stateID(dir, environment string) unit.StateID {
	return unit.StateID("terragrunt " + dir + "@" + environment)
}

// statesOf also has the names by which terraform_remote_state knows the state.
func statesOf(t *target.Target) []unit.StateID {
	own := []unit.StateID{stateID(t.Dir, t.Environment)}
	if t.Failed() {
		return own
	}
	return append(own, module.States(t)...)
}

// linksOf lists the dependencies whose outputs a unit reads.
func linksOf(u *tg.Unit, stateOf func(dir string) unit.StateID) (links []unit.Link) {
	for _, d := range u.Dependencies {
		if !d.Read {
			continue
		}
		link := unit.Link{State: stateOf(d.Dir)}
		for _, use := range u.Uses(d) {
			link.Uses = append(link.Uses, unit.Use{Output: use.Output, At: use.At})
		}
		links = append(links, link)
	}
	return links
}
