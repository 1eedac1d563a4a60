package hint

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// deploymentFile is the source of a stack that has only a file of deployments.
type deploymentFile struct {
	source.Map
	file *source.File
}

func (d deploymentFile) File(string) *source.File                           { return d.file }
func (deploymentFile) DeclarationsIn(string, int, int) []source.Declaration { return nil }

// deploymentMember returns the unit of one of four deployments, which updates so many objects.
func deploymentMember(name string, updates int) Member {
	names := []string{"dev", "new", "prod", "later"}
	file := &source.File{Path: "/stack/all.tfdeploy.hcl", Text: strings.Join(names, "\n")}
	stack := &plan.Stack{Components: []*plan.Component{{Counts: plan.Counts{Update: updates}}}}
	p := &plan.Plan{Source: deploymentFile{file: file}, Stack: stack}
	for _, one := range names {
		start := strings.Index(file.Text, one)
		d := plan.Deployment{Name: one, Header: source.Range{File: file, Start: start, End: start + len(one)}}
		if one == name {
			d.Shown, d.Plan, d.NoState = true, p, name == "new"
		}
		p.Stack.Deployments = append(p.Stack.Deployments, d)
	}
	u := &plan.Unit{ID: ".@" + name, Name: name, Dir: ".", Environment: name, Plan: p}
	return Member{Unit: u, View: new(Cache).View(p), Path: file.Path}
}

func TestEachDeploymentHasTheHintOfItsOwnUnit(t *testing.T) {
	members := []Member{deploymentMember("dev", 0), deploymentMember("new", 1), deploymentMember("prod", 2), deploymentMember("later", 0)}
	members[1].Unit.NotPlanned = "its state is not given"
	members[2].Unit.Behind = true
	members[3].Unit.NotPlanned, members[3].Unit.Plan, members[3].View = "save the file first", nil, nil
	want := []string{"1 no changes · selected", "2 ~1 · no state", "3 ~2 (stale)", "4 ? not planned · save the file first"}
	if d := cmp.Diff(want, labels(NewGroup(members).Hints(0, 99))); d != "" {
		t.Errorf("-want +got:\n%s", d)
	}
	if got, _ := NewGroup(members).Hover(len("dev\nnew\np")); !strings.Contains(got, `\~2`) {
		t.Errorf("the hover of prod is %q", got)
	}

	members[0], members[1] = members[1], members[0]
	want = slices.Concat([]string{"1 no changes", "2 ~1 · no state · selected"}, want[2:])
	if d := cmp.Diff(want, labels(NewGroup(members).Hints(0, 99))); d != "" {
		t.Errorf("with another in view (-want +got):\n%s", d)
	}
}
