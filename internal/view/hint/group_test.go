package hint_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/testing/lab"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

var update = flag.Bool("update", false, "rewrite the expected text in testdata")

// TestGroups follows the script in each archive, whose first line names the roots. A command begins
// with "> ", and what it prints with "|". No answer may hold the text SECRET.
func TestGroups(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	lab.Check(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, s := openScript(t, path)
			var got strings.Builder
			for line := range strings.Lines(string(archive.Comment)) {
				if !strings.HasPrefix(line, "|") {
					got.WriteString(line)
				}
				command, isCommand := strings.CutPrefix(line, "> ")
				if !isCommand {
					continue
				}
				for printed := range strings.Lines(s.run(words(t, command))) {
					if strings.Contains(printed, "SECRET") {
						t.Errorf("%s reveals a secret: %s", command, printed)
					}
					got.WriteString(strings.TrimRight("| "+printed, " \n") + "\n")
				}
			}
			if *update {
				archive.Comment = []byte(got.String())
				lab.Check(t, os.WriteFile(path, txtar.Format(archive), 0o600))
			} else if d := cmp.Diff(string(archive.Comment), got.String()); d != "" {
				t.Errorf("-want +got:\n%s", d)
			}
		})
	}
}

func openScript(t testing.TB, path string) (*txtar.Archive, *script) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	lab.Check(t, err)
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	roots, _, _ := strings.Cut(string(archive.Comment), "\n")
	return archive, &script{repository: newRepository(t, files, strings.Fields(roots))}
}

var word = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\S+`)

func words(t *testing.T, command string) []string {
	t.Helper()
	all := word.FindAllString(command, -1)
	for i, one := range all {
		if strings.HasPrefix(one, `"`) {
			var err error
			all[i], err = strconv.Unquote(one)
			lab.Check(t, err)
		}
	}
	return all
}

type script struct {
	*repository
	// file and ids are those of the last "view".
	file string
	ids  []string
}

func (s *script) run(args []string) string {
	switch args[0] {
	case "edit":
		s.edit(args[1], args[2], args[3], args[4:]...)
		return ""
	case "view":
		s.file, s.ids = args[1], args[2:]
		return ""
	}
	members := s.members(s.file, s.ids...)
	g := hint.NewGroup(members)
	var units []*plan.Unit
	for _, m := range members {
		units = append(units, m.Unit)
	}
	var out strings.Builder
	switch args[0] {
	case "hints":
		for _, h := range g.Hints(0, len(g.File().Text)) {
			line, _ := h.At.Position()
			fmt.Fprintf(&out, "%2d «%s» %s %s\n", line, h.Label(), h.Action, h.Certainty)
		}
	case "hover":
		markdown, _ := g.Hover(s.offset(g, args[1]))
		out.WriteString(markdown)
	case "tree":
		s.tree(&out, g.Tree(), "", map[string]bool{})
	case "findings":
		for _, f := range g.Findings() {
			fmt.Fprintf(&out, "%s %s: %s\n", s.place(f.At), f.Severity, strings.ReplaceAll(f.Message, "\n", "\n    "))
		}
	case "why":
		explanation(&out, g.Why(args[1]))
	case "whyat":
		explanation(&out, g.WhyAt(s.offset(g, args[1])))
	case "summary":
		out.WriteString(render.UnitsSummary(units) + "\n" + render.UnitsBrief(units))
	case "annotated":
		lab.Check(s.t, hint.AnnotateUnits(&out, units, false))
	default:
		lab.Check(s.t, render.Units(&out, units, args[0], render.Options{}))
	}
	return uuid.ReplaceAllString(out.String(), "UUID")
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (s *script) offset(g *hint.Group, text string) int {
	i := strings.Index(g.File().Text, text)
	if i < 0 {
		s.t.Fatalf("%s has no %q", s.file, text)
	}
	return i
}

func (s *script) place(at source.Range) string {
	if at.File == nil {
		return "nowhere"
	}
	return render.Place(s.dir, at)
}

func (s *script) tree(out *strings.Builder, entries []*hint.Entry, indent string, seen map[string]bool) {
	for _, e := range entries {
		if seen[e.ID] {
			s.t.Errorf("two entries have the ID %q", e.ID)
		}
		seen[e.ID] = true
		fmt.Fprintf(out, "%s%s  %s\n", indent, e.Label, e.Detail)
		s.tree(out, e.Children, indent+"  ", seen)
	}
}

func explanation(out *strings.Builder, e *hint.Explanation) {
	if e == nil {
		out.WriteString("nothing")
		return
	}
	out.WriteString(e.Text)
	for _, g := range []hint.Graph{e.Chain, e.Cascade} {
		if len(g.Nodes) > 0 {
			fmt.Fprintf(out, "== %s\n", g.Title)
		}
		for i, n := range g.Nodes {
			fmt.Fprintf(out, "%d %s: %s (%s)", i, n.Unit, n.Label, n.Detail)
			if n.Source {
				out.WriteString(" source")
			}
			for _, edge := range g.Edges {
				if edge.To == i {
					fmt.Fprintf(out, " ← %d", edge.From)
				}
			}
			out.WriteString("\n")
		}
	}
}

func TestGroupOfOneIsItsView(t *testing.T) {
	t.Parallel()
	_, s := openScript(t, "testdata/shared.txtar")
	s.edit("mod/main.tf", `"big"`, `"huge"`)
	members := s.members("mod/main.tf", "prod")
	g, m := hint.NewGroup(members), members[0]
	same := func(what string, got, want any) {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %v, want %v", what, got, want)
		}
	}
	size := len(g.File().Text)
	if len(g.Hints(0, size)) == 0 {
		t.Fatal("there is no hint to compare")
	}
	same("hints", g.Hints(0, size), m.View.Hints(m.Path, 0, size))
	same("tree", g.Tree(), m.View.Tree())
	same("findings", g.Findings(), m.View.Findings(m.Unit.Problems, m.Unit.DataDir))
	same("why", g.Why(""), m.View.Why(""))
	for offset := range size {
		got, _ := g.Hover(offset)
		want, _ := m.View.Hover(m.Path, offset)
		same("hover", got, want)
		found := g.WhyAt(offset)
		if found != nil {
			subject := found.Subject
			found.Subject = ""
			same("why of the subject "+subject, g.Why(subject), found)
		}
		same("why at", found, m.View.WhyAt(m.Path, offset))
	}
}

// BenchmarkKeystroke asks what an editor does after each edit, of a module that 200 units call. All but the first are behind.
func BenchmarkKeystroke(b *testing.B) {
	_, s := openScript(b, "testdata/shared.txtar")
	s.edit("mod/main.tf", `"v1"`, `"v2"`)
	s.edit("mod/main.tf", `"v2"`, `"v22"`, "prod")
	members := s.members("mod/main.tf", "dev", "prod")
	for i := len(members); i < 200; i++ {
		u := *members[1].Unit
		u.ID, u.Name, u.Dir = fmt.Sprint("u", i), fmt.Sprint("u", i), fmt.Sprint("u", i)
		members = append(members, hint.Member{Unit: &u, View: new(hint.Cache).View(u.Plan), Path: members[1].Path})
	}
	for b.Loop() {
		g := hint.NewGroup(members)
		g.Hints(0, len(g.File().Text))
		g.Findings()
	}
}
