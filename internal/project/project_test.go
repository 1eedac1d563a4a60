package project_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/project/index"
	"planls/internal/testing/lab"
	"planls/internal/unit"
	"planls/internal/vfs"
	"planls/internal/view/render"
)

type tree = map[string]string

func folder(t *testing.T, content tree) string {
	t.Parallel()
	dir := vfs.Real(t.TempDir())
	lab.Check(t, lab.WriteFiles(dir, content))
	return dir
}

func open(t *testing.T, opts project.Options) *project.Project {
	if opts.Env == nil {
		opts.Env = lab.Env(t, "XDG_CACHE_HOME="+t.TempDir())
	}
	p := project.New(opts)
	t.Cleanup(p.Close)
	return p
}

// applied returns a state in which terraform_data.a has a string as its trigger, and the output "out" has it as its value.
func applied(trigger string) string {
	return fmt.Sprintf(`{"version": 4, "serial": 1, "lineage": "l", "outputs": {"out": {"value": %[1]q, "type": "string"}}, "resources": [{
		"mode": "managed", "type": "terraform_data", "name": "a", "provider": "provider[\"terraform.io/builtin/terraform\"]",
		"instances": [{"attributes": {"id": "i", "input": null, "output": null, "triggers_replace": {"value": %[1]q, "type": "string"}}}]}]}`, trigger)
}

// declared is the configuration that gives applied, from an expression.
func declared(trigger string) string {
	return fmt.Sprintf("resource \"terraform_data\" \"a\" { triggers_replace = %[1]s }\noutput \"out\" { value = %[1]s }\n", trigger)
}

func verdicts(p *plan.Plan) string {
	var all []string
	for _, c := range p.Changes() {
		if verdict := render.Verdict(c); verdict != "" {
			all = append(all, strings.TrimSpace(verdict+" "+strings.Join(c.Awaits, " ")))
		}
	}
	return strings.Join(all, "; ")
}

func TestTwoEnvironmentsAndARevisionArePlannedByOneCall(t *testing.T) {
	dir := folder(t, tree{
		"main.tf":    "variable \"size\" {}\n" + declared(`"v1-${var.size}"`),
		"dev.tfvars": `size = "small"`, "terraform.tfstate.d/dev/terraform.tfstate": applied("v1-small"),
		"prod.tfvars": `size = "large"`, "terraform.tfstate.d/prod/terraform.tfstate": applied("v2-large"),
	})
	lab.Commit(t, dir)
	lab.Check(t, lab.WriteFiles(dir, tree{"main.tf": "variable \"size\" {}\n" + declared(`"v2-${var.size}"`)}))
	p := open(t, project.Options{})
	for _, c := range []struct{ environment, revision, want string }{
		{"dev", "", "-/+ replace"}, {"prod", "", ""}, {"dev", "HEAD", ""}, {"prod", "HEAD", "-/+ replace"},
	} {
		t.Run(c.environment+" "+c.revision, func(t *testing.T) {
			t.Parallel()
			made, err := p.PlanAt(t.Context(), unit.ID{Dir: dir, Environment: c.environment}, c.revision)
			lab.Check(t, err)
			if got := verdicts(made); got != c.want || made.Failed() || len(made.Gaps) > 0 {
				t.Errorf("got %q, want %q; problems %v, gaps %v", got, c.want, made.Problems, made.Gaps)
			}
		})
	}
}

func all(x *index.Index) []*index.Unit { return x.Units }

func TestEightAWSRootsTakeOneProcess(t *testing.T) {
	dir := folder(t, nil)
	for i := range 8 {
		root := filepath.Join(dir, fmt.Sprint("root", i))
		lab.Check(t, lab.WriteFiles(root, tree{
			"main.tf": fmt.Sprintf("provider \"aws\" { region = \"eu-west-1\" }\nresource \"aws_vpc\" \"a\" { cidr_block = \"10.%d.0.0/16\" }\n", i),
		}))
		lab.Check(t, lab.QuickInit(dialect.Terraform, root))
	}
	p := open(t, project.Options{})
	p.SetArea(index.Area{Tops: []string{dir}})
	group, err := p.PlanUnits(t.Context(), all, nil)
	lab.Check(t, err)
	if got := render.UnitsSummary(group.Units()); got != "8 to add in 8 units" {
		t.Errorf("the plan is %q", got)
	}
	if n := p.Processes(); n != 1 {
		t.Errorf("there are %d provider processes", n)
	}
}

func TestAUnitThatIsNotInitialisedBorrowsTheLockedProvider(t *testing.T) {
	const main = `resource "random_pet" "a" {}`
	dir := folder(t, tree{"ready/main.tf": main})
	lab.Check(t, lab.QuickInit(dialect.Terraform, filepath.Join(dir, "ready")))
	lock, err := os.ReadFile(filepath.Join(dir, "ready", ".terraform.lock.hcl"))
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(dir, tree{
		"same/main.tf": main, "same/terraform.tfstate": `{"version": 4}`, "same/.terraform.lock.hcl": string(lock),
		"other/main.tf": main, "other/terraform.tfstate": `{"version": 4}`,
		"other/.terraform.lock.hcl": `provider "registry.terraform.io/hashicorp/random" { version = "3.0.0" }`,
	}))
	p := open(t, project.Options{})
	p.SetArea(index.Area{Tops: []string{dir}})
	group, err := p.PlanUnits(t.Context(), all, nil)
	lab.Check(t, err)
	certain := map[string]bool{}
	for _, u := range group.Units() {
		certain[u.ID] = u.Plan != nil && u.Plan.Counts.Create == 1 && len(u.Plan.Gaps) == 0
	}
	if want := map[string]bool{"ready": true, "same": true, "other": false}; !maps.Equal(certain, want) {
		t.Errorf("planned by the provider: %v, want %v", certain, want)
	}
}

// A probe is a kind of unit whose plan is a function.
type probe func(unit.World)

func (probe) Name() string                        { return "probe" }
func (p probe) NewPlanner(unit.Spec) unit.Planner { return p }
func (probe) Shrink()                             {}
func (probe) Close()                              {}

func (p probe) Plan(_ context.Context, world unit.World) (*unit.Result, error) {
	p(world)
	return &unit.Result{Details: unit.NoDetails{}}, nil
}

func TestPanicCostsOnePlan(t *testing.T) {
	dir, panics := folder(t, nil), true
	untrusted := func(*vfs.Disk, string) project.Access { return project.Access{Untrusted: dir} }
	m := open(t, project.Options{Editor: true, Access: untrusted}).View(unit.ID{Dir: dir}, probe(func(unit.World) {
		if panics {
			panic("hunter2")
		}
	}))
	s, err := m.Wait(t.Context())
	if lab.Check(t, err); len(s.Problems) != 1 || s.Problems[0].Summary != "Internal error in planls" {
		t.Errorf("got %+v", s.Problems)
	}
	if s.Untrusted != dir {
		t.Error("after a panic, the folder passes for trusted")
	}
	panics = false
	s, err = m.Settle(t.Context())
	if lab.Check(t, err); len(s.Problems) > 0 {
		t.Errorf("got %+v", s.Problems)
	}
}

func TestTheBaseIsWhereTheBranchStartsElseTheFilesAsFirstRead(t *testing.T) {
	for _, trusted := range []bool{false, true} {
		t.Run(fmt.Sprint("trusted ", trusted), func(t *testing.T) {
			dir := folder(t, tree{".gitignore": "ignored.tf", "tracked.tf": "# committed"})
			lab.Commit(t, dir)
			lab.Check(t, lab.WriteFiles(dir, tree{"tracked.tf": "# opened", "new.tf": "# opened", "ignored.tf": "# opened"}))
			opts := project.Options{Editor: true}
			if !trusted {
				opts.Access = func(*vfs.Disk, string) project.Access {
					return project.Access{Untrusted: dir, Confinement: []string{dir}}
				}
			}
			var base []string
			m := open(t, opts).View(unit.ID{Dir: dir}, probe(func(world unit.World) {
				base = nil
				for _, name := range []string{"tracked.tf", "new.tf", "ignored.tf"} {
					_, _ = world.Files.ReadFile(filepath.Join(dir, name))
					text, _ := world.Base.ReadFile(filepath.Join(dir, name))
					base = append(base, text)
				}
			}))
			want := func(want string) {
				t.Helper()
				_, err := m.Settle(t.Context())
				if got := strings.Join(base, ", "); got != want || err != nil {
					t.Errorf("got %q, %v; want %q", got, err, want)
				}
			}
			first := "# committed, , # opened"
			if !trusted {
				first = "# opened, # opened, # opened"
			}
			want(first)
			lab.Check(t, lab.WriteFiles(dir, tree{"tracked.tf": "# saved", "new.tf": "# saved", "ignored.tf": "# saved"}))
			want(first)
			lab.Git(t, dir, "switch", "-q", "-c", "work")
			lab.Commit(t, dir)
			want(first)
			if trusted {
				lab.Git(t, dir, "branch", "-f", "main")
				want("# saved, # saved, # opened")
			}
		})
	}
}

func TestAnAreaMayBecomeEmptyWhileItIsSearched(t *testing.T) {
	dir := folder(t, tree{"main.tf": declared(`"v1"`), "terraform.tfstate": applied("v1")})
	var p *project.Project
	p = open(t, project.Options{Indexed: func() { p.SetArea(index.Area{}) }})
	p.SetArea(index.Area{Tops: []string{dir}})
	_, err := p.AwaitIndex(t.Context())
	lab.Check(t, err)
}

func TestAPanicInTheEarlyViewCostsOnlyThat(t *testing.T) {
	m := open(t, project.Options{Editor: true}).View(unit.ID{Dir: folder(t, nil)}, probe(func(world unit.World) {
		asked := make(chan struct{})
		world.Viewer.Early(func() *unit.Result {
			defer close(asked)
			panic("hunter2")
		})
		<-asked
	}))
	s, err := m.Settle(t.Context())
	if lab.Check(t, err); len(s.Problems) > 0 {
		t.Errorf("got %+v", s.Problems)
	}
}
