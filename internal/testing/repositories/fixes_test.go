package repositories_test

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"planls/internal/lsp/lsptest"
	"planls/internal/testing/lab"
	"planls/internal/testing/repositories"
)

// TestNoFixCostsAnyUnitAnObject makes a repository's edits in an editor, and takes every fix on every
// line, and a rename in a shared module. The real CLI must then plan each unit, and destroy no more than before.
func TestNoFixCostsAnyUnitAnObject(t *testing.T) {
	var taken atomic.Int64
	t.Cleanup(func() {
		if taken.Load() == 0 && !t.Skipped() && !t.Failed() && *seeds >= 3 {
			t.Error("no fix was offered")
		}
	})
	forEachSeed(t, func(t *testing.T, r *repositories.Repository, c *repositories.Checkout) {
		s := &session{t: t, edited: r.Edited(), checkout: c, scratch: c.Copy(), destroys: map[string]int{}, taken: map[string]bool{}}
		s.scratch.Write(s.edited)
		for _, u := range r.Units {
			n, err := s.scratch.Destroys(u)
			lab.Check(t, err)
			s.destroys[u.ID()] = n
		}
		conn := lsptest.Launch(t, lab.Planls(t), lab.Env(t, "XDG_CACHE_HOME="+t.TempDir()))
		s.Editor = lsptest.Initialize(conn, lsptest.Settings{Folder: c.Dir, Trusted: true})
		for _, e := range r.Edits {
			s.open(e.File, r.Files[e.File])
			s.Replace(c.Path(e.File), e.Old, e.New)
		}
		for _, name := range slices.Sorted(maps.Keys(s.edited)) {
			if ext := path.Ext(name); ext != ".tf" && ext != ".tfvars" {
				continue
			}
			// Only the edited files stay open, so a fix has to find the other units by itself.
			opened := s.open(name, s.edited[name])
			taken.Add(s.takeFixes(name))
			if name == "modules/service/main.tf" {
				s.rename(name)
			}
			if opened {
				s.Close(c.Path(name))
			}
		}
		s.Quit()
	})
}

type session struct {
	*lsptest.Editor
	t      *testing.T
	edited map[string]string
	// The editor has checkout open, and the real CLI plans each fix in scratch.
	checkout, scratch *repositories.Checkout
	// destroys holds the CLI's count for each unit, with the edits and no fix.
	destroys map[string]int
	taken    map[string]bool
}

// open waits for a file's plan, and reports whether it had to open it.
func (s *session) open(name, text string) bool {
	_, isOpen := s.Text(s.checkout.Path(name))
	if !isOpen {
		s.Open(s.checkout.Path(name), text)
	}
	s.PlanText(s.checkout.Path(name))
	return !isOpen
}

// takeFixes confirms each fix in a file that has not been seen yet, and counts them.
func (s *session) takeFixes(name string) (n int64) {
	for line := range strings.Count(s.edited[name], "\n") {
		params, at := lsptest.Document(s.checkout.Path(name)), lsptest.Position{Line: line}
		params["range"], params["context"] = lsptest.Range{Start: at, End: at}, lsptest.Object{"diagnostics": []any{}}
		var fixes []lsptest.Fix
		s.Call("textDocument/codeAction", params, &fixes)
		for _, f := range fixes {
			if key := fmt.Sprint(f.Edit); f.Edit.Changes != nil && !s.taken[key] {
				s.taken[key] = true
				s.confirm(fmt.Sprintf("%s:%d %s", name, line+1, f.Title), f.Edit)
				n++
			}
		}
	}
	return n
}

var firstName = regexp.MustCompile(`resource "\w+" ("\w+")`)

func (s *session) rename(name string) {
	params := s.At(s.checkout.Path(name), firstName.FindStringSubmatch(s.edited[name])[1])
	params["newName"] = "renamed"
	response := s.Start("textDocument/rename", params).Response()
	if response.Error != nil {
		s.t.Errorf("%s: a free name is refused: %s", name, response.Error.Message)
		return
	}
	var edit lsptest.WorkspaceEdit
	s.Decode(response.Result, &edit)
	s.confirm(name+" Rename", edit)
}

// confirm has the real CLI plan an edit in each unit that reads one of its files.
func (s *session) confirm(title string, edit lsptest.WorkspaceEdit) {
	s.t.Log(title)
	files, folders := maps.Clone(s.edited), map[string]bool{}
	for uri, changes := range edit.Changes {
		name := strings.TrimPrefix(uri, lsptest.URI(s.checkout.Dir)+"/")
		before := s.edited[name]
		for _, c := range slices.Backward(changes) {
			files[name] = files[name][:s.Offset(before, c.Range.Start)] + c.NewText + files[name][s.Offset(before, c.Range.End):]
			if strings.Contains(title+c.NewText, repositories.Password) {
				s.t.Errorf("%s reveals a secret: %s", title, c.NewText)
			}
		}
		folders[path.Dir(name)] = true
	}
	s.scratch.Write(files)
	for _, u := range s.scratch.Units {
		if !folders[u.Dir] && !folders["modules/service"] && !folders["modules/part"] {
			continue
		}
		if n, err := s.scratch.Destroys(u); err != nil {
			s.t.Errorf("%s: in %s, %v\n%+v", title, u.ID(), err, edit)
		} else if n > s.destroys[u.ID()] {
			s.t.Errorf("%s: %s destroys %d, and did %d\n%+v", title, u.ID(), n, s.destroys[u.ID()], edit)
		}
	}
}
