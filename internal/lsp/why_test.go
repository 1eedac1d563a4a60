package lsp_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/lsp/lsptest"
	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

type explanation struct {
	Subject        string
	Text           string
	Chain, Cascade struct {
		Title string
		Nodes []struct {
			Label, Detail, Action, URI string
			Count                      int
			Source                     bool
			Range                      lsptest.Range
		}
		Edges []struct {
			From, To int
			Label    string
		}
	}
}

func why(e *lsptest.Editor, path, what string) (found explanation) {
	e.Call("workspace/executeCommand", lsptest.Command{Command: "planls.why", Arguments: []any{lsptest.URI(path), what}}, &found)
	return found
}

func whyAt(e *lsptest.Editor, path, text string) explanation {
	at, _ := e.At(path, text)["position"].(lsptest.Position)
	return why(e, path, fmt.Sprintf("%d:%d", at.Line, at.Character))
}

// explain plays the steps about causes and fixes. A TEXT stands for its first place in the buffer.
func (p *player) explain(step, current string, args []string) {
	switch step {
	case "why": // ADDRESS
		p.print("%s", why(p.Editor, current, args[0]).Text)
	case "chain", "cascade": // TEXT
		found := whyAt(p.Editor, current, args[0])
		graph := found.Cascade
		if step == "chain" {
			graph = found.Chain
		}
		p.print("%s", graph.Title)
		for _, n := range graph.Nodes {
			p.print("%s %s «%s»%s", p.place(n.URI, n.Range), n.Label, n.Detail, map[bool]string{true: " source"}[n.Source])
		}
		for _, e := range graph.Edges {
			p.print("%s → %s %s", graph.Nodes[e.From].Label, graph.Nodes[e.To].Label, e.Label)
		}
	case "related":
		shown := p.Diagnostics()
		for _, uri := range slices.Sorted(maps.Keys(shown)) {
			for _, d := range shown[uri] {
				headline, _, _ := strings.Cut(d.Message, "\n")
				p.print("%s %s", p.place(uri, d.Range), headline)
				for _, r := range d.RelatedInformation {
					p.print("    %s %s", p.place(r.Location.URI, r.Location.Range), r.Message)
				}
			}
		}
	case "fixes": // TEXT
		for _, f := range p.fixes(current, args[0]) {
			p.print("%s%s", f.Title, map[bool]string{true: " (preferred)"}[f.IsPreferred])
		}
	case "fix": // TEXT TITLE: the real CLI must then plan what the title says
		fixes := p.fixes(current, args[0])
		i := slices.IndexFunc(fixes, func(f lsptest.Fix) bool { return strings.Contains(f.Title, args[1]) })
		if i < 0 {
			p.t.Fatalf("no fix %q among %+v", args[1], fixes)
		}
		p.print("%s", fixes[i].Title)
		p.confirm(fixes[i].Edit, fixes[i].Title)
	case "name": // TEXT NAME: a rename, after which the real CLI must plan nothing but moves
		params := p.At(current, args[0])
		var at *lsptest.Range
		if p.Call("textDocument/prepareRename", params, &at); at != nil {
			text, _ := p.Text(current)
			p.print("«%s»", text[p.Offset(text, at.Start):p.Offset(text, at.End)])
		}
		params["newName"] = args[1]
		response := p.Start("textDocument/rename", params).Response()
		if response.Error != nil {
			p.print("%s", response.Error.Message)
			return
		}
		var edit lsptest.WorkspaceEdit
		p.Decode(response.Result, &edit)
		p.confirm(edit, "0 to destroy")
	case "undo": // the last fix or rename
		for path, text := range p.undone {
			now, _ := p.Text(path)
			p.Replace(path, now, text)
		}
	default:
		p.t.Fatalf("unknown step %q", step)
	}
}

// fixes first asks about a rename, which waits for the other units far longer than a code action does.
func (p *player) fixes(path, text string) []lsptest.Fix {
	p.Start("textDocument/prepareRename", p.At(path, text)).Response()
	return p.Fixes(path, text)
}

func (p *player) place(uri string, r lsptest.Range) string {
	return fmt.Sprintf("%s:%d", strings.TrimPrefix(uri, lsptest.URI(p.dir)+"/"), r.Start.Line+1)
}

// files returns the folder as it would be if every buffer were saved, without what init wrote.
func (p *player) files() map[string]string {
	files := map[string]string{}
	lab.Check(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(name, ".terraform") {
			text, open := p.Text(p.path(name))
			if files[name] = text; !open {
				files[name] = read(p.t, p.path(name))
			}
		}
		return err
	}))
	return files
}

var promised = regexp.MustCompile(`(\d+) to (destroy|add|change|forget|import)`)

// confirm makes an edit and shows it. The real CLI must then plan the promised numbers over all
// units, and its fmt must leave alone each file that it did before.
func (p *player) confirm(edit lsptest.WorkspaceEdit, promise string) {
	before := p.files()
	p.undone = map[string]string{}
	paths := p.Apply(edit)
	after := p.files()
	dir := folder(p.t, after, p.roots...)
	for _, path := range paths {
		name := filepath.ToSlash(strings.TrimPrefix(path, p.dir+string(filepath.Separator)))
		p.undone[path] = before[name]
		p.print("%s:\n%s", name, changedLines(before[name], after[name]))
		lab.Check(p.t, lab.WriteFiles(dir, map[string]string{"unedited/" + name: before[name]}))
	}
	unformatted := strings.Fields(filepath.ToSlash(lab.Run(p.t, dialect.Terraform, dir, "fmt", "-write=false", "-recursive")))
	for _, name := range unformatted {
		if text, exists := before[name]; exists && text != after[name] && !slices.Contains(unformatted, "unedited/"+name) {
			p.t.Errorf("%s: terraform fmt would change %s:\n%s", promise, name, after[name])
		}
	}

	want, got := map[string]int{}, map[string]int{"destroy": 0}
	for _, match := range promised.FindAllStringSubmatch(promise, -1) {
		want[match[2]], _ = strconv.Atoi(match[1])
	}
	var actions []string
	for _, root := range p.roots {
		for _, workspace := range p.workspaces {
			label := "terraform"
			if len(p.roots)*len(p.workspaces) > 1 {
				label += " in " + strings.TrimSuffix(root+"@"+workspace, "@")
			}
			for _, action := range p.count(runIn(p.t, filepath.Join(dir, root), workspace, "plan", "-refresh=false", "-json"), got) {
				actions = append(actions, label+": "+action)
			}
		}
	}
	if !maps.Equal(want, got) {
		p.t.Errorf("%s: but terraform plans %v", promise, got)
	}
	if strings.Contains(promise, "create_before_destroy") && !strings.Contains(lab.Run(p.t, dialect.Terraform, dir, "plan", "-refresh=false", "-no-color"), "+/- resource") {
		p.t.Errorf("%s: but terraform destroys first", promise)
	}
	slices.Sort(actions)
	for _, action := range actions {
		p.print("%s", action)
	}
}

// count adds the changes in the output of `plan -json` to some totals, and lists them.
func (p *player) count(events string, totals map[string]int) (actions []string) {
	counted := map[string]string{"create": "add", "update": "change", "delete": "destroy", "replace": "add destroy", "remove": "forget"}
	for line := range strings.Lines(events) {
		var event struct {
			Type   string
			Change struct {
				Action    string
				Resource  struct{ Addr string }
				Importing any
			}
		}
		if lab.Check(p.t, json.Unmarshal([]byte(line), &event)); event.Type != "planned_change" {
			continue
		}
		actions = append(actions, event.Change.Action+" "+event.Change.Resource.Addr)
		for verb := range strings.FieldsSeq(counted[event.Change.Action]) {
			totals[verb]++
		}
		if event.Change.Importing != nil {
			totals["import"]++
		}
	}
	return actions
}

// changedLines returns the lines that only one of two texts has, in order.
func changedLines(before, after string) string {
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	common := make([][]int, len(a)+1) // the length of the longest sequence that a[i:] and b[j:] share
	for i := len(a); i >= 0; i-- {
		common[i] = make([]int, len(b)+1)
		for j := len(b) - 1; j >= 0 && i < len(a); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); a[i] == b[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var out strings.Builder
	show := strings.NewReplacer("\r", "␍", "\n", "").Replace
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			i, j = i+1, j+1
		case j == len(b) || i < len(a) && common[i+1][j] >= common[i][j+1]:
			fmt.Fprintf(&out, "    - %s\n", show(a[i]))
			i++
		default:
			fmt.Fprintf(&out, "%3d + %s\n", j+1, show(b[j]))
			j++
		}
	}
	return out.String()
}

func TestEveryReplacementOfAVPCTracesToItsCIDR(t *testing.T) {
	lab.Provider(t, "hashicorp/aws")
	archive, err := txtar.ParseFile("../../testdata/conformance/aws/vpc-cidr-cascade.txtar")
	lab.Check(t, err)
	files := map[string]string{}
	var recorded string // the plan that Terraform printed for the edit
	for _, f := range archive.Files {
		switch side, name, _ := strings.Cut(f.Name, "/"); {
		case side == "both" || side == "before":
			files[name] = string(f.Data)
		case f.Name == "want/state.json":
			files["terraform.tfstate"] = string(f.Data)
		case f.Name == "want/plan.txt":
			recorded = string(f.Data)
		}
	}
	dir := folder(t, files, ".")
	editor, path := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true}), filepath.Join(dir, "main.tf")
	editor.Open(path, files["main.tf"])
	editor.PlanText(path)
	editor.Replace(path, "10.40.0.0/16", "10.41.0.0/16")
	editor.PlanText(path)
	edited, _ := editor.At(path, "10.41.0.0/16")["position"].(lsptest.Position)

	counts := map[string]int{}
	for _, match := range regexp.MustCompile(`(?m)^  # (\S+) (?:must|will) be (\w+)`).FindAllStringSubmatch(recorded, -1) {
		counts[match[2]]++
		found := why(editor, path, match[1])
		for _, n := range found.Chain.Nodes {
			if n.Source && (n.URI != lsptest.URI(path) || n.Range.Start.Line != edited.Line) {
				t.Errorf("%s also traces to %s:\n%s", match[1], n.Label, found.Text)
			}
		}
		if !regexp.MustCompile(fmt.Sprintf(`(?m)^main\.tf:%d .* which is edited: "10\.40\.0\.0/16" → "10\.41\.0\.0/16"$`, edited.Line+1)).MatchString(found.Text) {
			t.Errorf("%s does not trace to the edited line:\n%s", match[1], found.Text)
		}
	}
	if counts["replaced"] < 10 {
		t.Fatalf("the recorded plan has %v", counts)
	}
	want := fmt.Sprintf("destroys %d · replaces %d · updates %d · creates %d", counts["destroyed"], counts["replaced"], counts["updated"], counts["created"])
	if !slices.ContainsFunc(editor.Hints(path), func(h lsptest.Hint) bool { return h.Position.Line == edited.Line && h.Label == want }) {
		t.Errorf("no hint %q on the edited line among %+v", want, editor.Hints(path))
	}
	if shown := editor.Diagnostics()[lsptest.URI(path)]; len(shown) != 1 || shown[0].Range.Start.Line != edited.Line || len(shown[0].RelatedInformation) < 10 {
		t.Errorf("the root's file does not have the one leading warning: %+v", shown)
	}
	drawn := 0
	for _, n := range whyAt(editor, path, "10.41.0.0/16").Cascade.Nodes {
		drawn += n.Count
	}
	if total := counts["destroyed"] + counts["replaced"] + counts["updated"] + counts["created"]; drawn != total {
		t.Errorf("the cascade has %d of %d changes", drawn, total)
	}
}

func TestRenameNeedsNoTarget(t *testing.T) {
	const text = "resource \"terraform_data\" \"a\" {}\n\noutput \"id\" {\n  value = terraform_data.a.id\n}"
	dir := folder(t, map[string]string{"main.tf": text})
	editor, path := lsptest.Initialize(serve(t).connect(t), lsptest.Settings{Folder: dir, Trusted: true}), filepath.Join(dir, "main.tf")
	editor.Open(path, text)
	if !strings.Contains(editor.PlanText(path), "No target") {
		t.Fatalf("a library module is planned:\n%s", editor.PlanText(path))
	}
	params := editor.At(path, "a.id")
	params["newName"] = "b"
	var edit lsptest.WorkspaceEdit
	editor.Call("textDocument/rename", params, &edit)
	editor.Apply(edit)
	const want = "resource \"terraform_data\" \"b\" {}\n\nmoved {\n  from = terraform_data.a\n  to   = terraform_data.b\n}\n\noutput \"id\" {\n  value = terraform_data.b.id\n}"
	if got, _ := editor.Text(path); got != want {
		t.Errorf("after the rename:\n%s", got)
	}
}
