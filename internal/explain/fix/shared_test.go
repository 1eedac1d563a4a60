package fix_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"planls/internal/explain/fix"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
	"planls/internal/project"
	"planls/internal/testing/lab"
	"planls/internal/testing/repositories"
	"planls/internal/unit"
)

var update = flag.Bool("update", false, "rewrite the output of each case in testdata")

// TestAcrossUnits has the real CLI apply each archive in testdata, and plays its file named "session".
//
// The archive's description ends with "units:" and their IDs, of which the first is in view. A file whose
// text is "-> TARGET" is a link. These are the steps, and the lines that start with "|" are what they show:
//
//	edit FILE OLD NEW
//	apply ID             the real CLI applies the unit
//	unchecked ID         the unit has no plan from now on
//	stateless ID         nor any state
//	fixes FILE TEXT      the titles of the fixes there
//	fix FILE TEXT TITLE  the edits of one, for which the real CLI must plan the title's totals
//	name FILE TEXT NAME  the edits of a rename, for which it must plan the totals that it did before
func TestAcrossUnits(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			lab.Check(t, err)
			session := &archive.Files[0]
			got := apply(t, archive).play(string(session.Data))
			if *update {
				session.Data = []byte(got)
				lab.Check(t, os.WriteFile(path, txtar.Format(archive), 0o644))
			} else if d := cmp.Diff(strings.Split(string(session.Data), "\n"), strings.Split(got, "\n")); d != "" {
				t.Errorf("-want +got:\n%s", d)
			}
		})
	}
}

// A repository is an archive that has been applied.
type repository struct {
	*repositories.Checkout
	t *testing.T
	// base holds the files as they were applied, and links the targets of those that are links.
	base, links map[string]string
	unchecked   []string
	stateless   string
	out         strings.Builder
}

func apply(t *testing.T, archive *txtar.Archive) *repository {
	r := &repository{t: t, base: map[string]string{}, links: map[string]string{}}
	var units []repositories.Unit
	_, ids, _ := strings.Cut(string(archive.Comment), "units:")
	for id := range strings.FieldsSeq(ids) {
		dir, environment, _ := strings.Cut(id, "@")
		units = append(units, repositories.Unit{Dir: dir, Environment: environment})
		if environment != "" {
			const block = "environment %[1]q {\n  var_files = [\"%[1]s.tfvars\"]\n  workspace = %[1]q\n}\n"
			r.base[dir+"/.planls.hcl"] += fmt.Sprintf(block, environment)
		}
	}
	for _, f := range archive.Files[1:] {
		if target, isLink := strings.CutPrefix(string(f.Data), "-> "); isLink {
			r.links[f.Name] = strings.TrimSpace(target)
		} else {
			r.base[f.Name] = string(f.Data)
		}
	}
	r.Checkout = repositories.NewCheckout(t, dialect.Terraform, units, r.base)
	for name, target := range r.links {
		lab.Check(t, os.Symlink(target, r.Path(name)))
	}
	r.Apply(units...)
	r.Commit()
	return r
}

func (r *repository) read(name string) string {
	data, err := os.ReadFile(r.Path(name))
	lab.Check(r.t, err)
	return string(data)
}

func (r *repository) print(text string) {
	for line := range strings.Lines(text) {
		r.out.WriteString(strings.TrimRight("| "+line, " \n") + "\n")
	}
}

func (r *repository) play(session string) string {
	for line := range strings.Lines(session) {
		if strings.HasPrefix(line, "|") {
			continue
		}
		r.out.WriteString(line)
		var step, name, text, with string
		n, _ := fmt.Sscanf(line, "> %s %s %q %q", &step, &name, &text, &with) // not every step has all
		switch {
		case n == 0:
		case step == "apply":
			r.Apply(r.Units[slices.IndexFunc(r.Units, func(u repositories.Unit) bool { return u.ID() == name })])
		case step == "unchecked":
			r.unchecked = append(r.unchecked, name)
		case step == "stateless":
			r.unchecked, r.stateless = append(r.unchecked, name), name
		case !strings.Contains(r.read(name), text):
			r.t.Fatalf("%s has no %q", name, text)
		case step == "edit":
			r.Write(map[string]string{name: strings.Replace(r.read(name), text, with, 1)})
		default:
			r.ask(step, name, strings.Index(r.read(name), text), with)
		}
	}
	return r.out.String()
}

func (r *repository) ask(step, name string, offset int, word string) {
	var units []fix.Unit
	for _, u := range r.Units {
		options := project.Options{Env: lab.Env(r.t, "XDG_CACHE_HOME="+r.t.TempDir())}
		folder := project.New(options)
		defer folder.Close()
		snapshot, err := folder.Plan(r.t.Context(), unit.ID{Dir: r.Path(u.Dir), Environment: u.Environment})
		lab.Check(r.t, err)
		units = append(units, r.unit(u, snapshot.Fixer, r.Path(name)))
	}
	if step == "name" {
		before := r.totals()
		edits, err := fix.Across(units).Rename(r.t.Context(), offset, word)
		if err != nil {
			r.print(err.Error())
			return
		}
		r.confirm(edits, before)
		return
	}
	fixes, err := fix.Across(units).At(r.t.Context(), offset, offset)
	lab.Check(r.t, err)
	if step == "fixes" {
		for _, f := range fixes {
			r.print(f.Title + map[bool]string{true: " (preferred)"}[f.Preferred])
		}
		return
	}
	i := slices.IndexFunc(fixes, func(f fix.Fix) bool { return strings.Contains(f.Title, word) })
	if i < 0 {
		r.t.Fatalf("no fix %q among %+v", word, fixes)
	}
	r.print(fixes[i].Title)
	r.confirm(fixes[i].Edits, repositories.TotalsIn(fixes[i].Title))
}

// unit describes one for a request about a file.
func (r *repository) unit(u repositories.Unit, fixer *fix.Fixer, asked string) fix.Unit {
	names := map[string]string{}
	for name := range r.base {
		if path := r.Path(name); fixer.Config.Source.File(path) != nil || name == u.Dir+"/"+u.Environment+".tfvars" {
			names[path] = path
		}
	}
	for name := range r.links {
		if path := r.Path(name); fixer.Config.Source.File(path) != nil {
			names[r.resolve(path)] = path
		}
	}
	unit := fix.Unit{Name: u.ID(), Fixer: fixer, Path: names[r.resolve(asked)], Stateless: u.ID() == r.stateless}
	unit.Reads = func(path string) bool { return names[r.resolve(path)] != "" }
	if slices.Contains(r.unchecked, u.ID()) {
		unit.Fixer, unit.Unchecked = fix.New(fix.Inputs{Config: fixer.Config}), "no login"
	}
	fixer.Base = baseFiles{r: r}
	return unit
}

func (r *repository) resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	lab.Check(r.t, err)
	return resolved
}

// baseFiles has the one method that a fixer uses.
type baseFiles struct {
	source.FS
	r *repository
}

func (b baseFiles) ReadFile(path string) (string, error) {
	return b.r.base[b.r.Name(b.r.resolve(path))], nil
}

func (r *repository) totals() (totals repositories.Totals) {
	for _, u := range r.Units {
		if !slices.Contains(r.unchecked, u.ID()) {
			p, err := r.Plan(u)
			lab.Check(r.t, err)
			totals.Count(p)
		}
	}
	return totals
}

var uuid = regexp.MustCompile(`[0-9a-f-]{36}`)

// confirm shows some edits, has the real CLI plan them in every unit, and takes them back.
func (r *repository) confirm(edits []fix.Edit, want repositories.Totals) {
	for _, e := range edits {
		line, _ := e.Position()
		text := uuid.ReplaceAllString(strings.Join(strings.Fields(e.Text), " "), "$$ID")
		r.print(fmt.Sprintf("%s:%d %s", r.Name(e.File.Path), line, strings.ReplaceAll(text, "} moved", "}\n    moved")))
	}
	before, after := map[string]string{}, map[string]string{}
	for path, text := range fix.Apply(edits) {
		name := r.Name(r.resolve(path))
		if _, twice := after[name]; twice {
			r.t.Errorf("%s is edited under two names", name)
		}
		before[name], after[name] = r.read(name), text
	}
	r.Write(after)
	if got := r.totals(); got != want {
		r.t.Errorf("want %+v, but the real CLI plans %+v", want, got)
	}
	r.Write(before)
}
