// Package repositories makes small repositories of several units, and asks the real CLI about them.
//
// Generate gives one from a seed, with shared modules, environments and chains of remote states. The
// package's tests hold planls's plans and fixes of those to the real CLI's answers.
package repositories

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A Unit is a root module in one environment. An environment is a workspace, with a var file of its name.
type Unit struct {
	Dir, Environment string
	// Reads lists the IDs of the units whose outputs it reads.
	Reads []string
}

// ID returns the name by which planls knows the unit.
func (u Unit) ID() string {
	if u.Environment == "" {
		return u.Dir
	}
	return u.Dir + "@" + u.Environment
}

// A Checkout is a repository on disk. Its methods end the test on failure.
type Checkout struct {
	t       testing.TB
	Dialect dialect.Dialect
	Dir     string
	// Units has each after those that it reads.
	Units []Unit
}

// NewCheckout writes files, named by slash-separated paths, into a new folder, and initialises each root.
func NewCheckout(t testing.TB, d dialect.Dialect, units []Unit, files map[string]string) *Checkout {
	t.Helper()
	lab.Need(t, lab.CLI(d))
	dir, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	c := &Checkout{t, d, dir, units}
	c.Write(files)
	return c
}

// Path returns the absolute path of a name in the repository.
func (c *Checkout) Path(name string) string { return filepath.Join(c.Dir, filepath.FromSlash(name)) }

// Name returns the name in the repository of an absolute path.
func (c *Checkout) Name(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, c.Dir+string(filepath.Separator)))
}

// Write saves files, and initialises each root again.
func (c *Checkout) Write(files map[string]string) {
	c.t.Helper()
	lab.Check(c.t, lab.WriteFiles(c.Dir, files))
	initialised := map[string]bool{}
	for _, u := range c.Units {
		if u.Environment != "" { // this is all that `workspace new` does for a local backend
			lab.Check(c.t, os.MkdirAll(c.Path(u.Dir+"/terraform.tfstate.d/"+u.Environment), 0o755))
		}
		if !initialised[u.Dir] {
			initialised[u.Dir] = true
			lab.Check(c.t, lab.QuickInit(c.Dialect, c.Path(u.Dir)))
		}
	}
}

// Copy returns another checkout with the same files and states, but no history.
func (c *Checkout) Copy() *Checkout {
	c.t.Helper()
	files := map[string]string{}
	lab.Check(c.t, fs.WalkDir(os.DirFS(c.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git" || entry.Name() == ".terraform":
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		data, err := os.ReadFile(c.Path(name))
		files[name] = string(data)
		return err
	}))
	return NewCheckout(c.t, c.Dialect, c.Units, files)
}

// Commit makes the files as they are the base of later edits.
func (c *Checkout) Commit() {
	c.t.Helper()
	lab.Check(c.t, lab.WriteFiles(c.Dir, map[string]string{".gitignore": ".terraform/\n*.tfstate*\n"}))
	for _, args := range []string{"init -q -b main", "add -A", "-c user.name=test -c user.email=test@localhost commit -q -m applied"} {
		cmd := exec.Command("git", strings.Fields(args)...)
		cmd.Dir, cmd.Env = c.Dir, lab.Env(c.t)
		if output, err := cmd.CombinedOutput(); err != nil {
			c.t.Fatalf("git %s: %v\n%s", args, err, output)
		}
	}
}

// run runs the real CLI for a unit.
func (c *Checkout) run(u Unit, args ...string) (string, error) {
	shell := lab.Shell{Dialect: c.Dialect, Dir: c.Path(u.Dir)}
	if u.Environment != "" {
		shell.Env = []string{"TF_WORKSPACE=" + u.Environment}
		if args[0] != "show" {
			args = append(args, "-var-file="+u.Environment+".tfvars")
		}
	}
	return shell.Run(c.t.Context(), args...)
}

// Apply has the real CLI apply some units, in order.
func (c *Checkout) Apply(units ...Unit) {
	c.t.Helper()
	for _, u := range units {
		_, err := c.run(u, "apply", "-auto-approve", "-refresh=false", "-no-color")
		lab.Check(c.t, err)
	}
}

// Plan returns the real CLI's plan of a unit, with -refresh=false. The error is its refusal to make one.
func (c *Checkout) Plan(u Unit) (*Plan, error) {
	c.t.Helper()
	saved := filepath.Join(c.t.TempDir(), "plan")
	_, err := c.run(u, "plan", "-refresh=false", "-no-color", "-out="+saved)
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return nil, err
	}
	lab.Check(c.t, err)
	document, err := c.run(u, "show", "-json", saved)
	lab.Check(c.t, err)
	p, err := ParsePlan([]byte(document))
	lab.Check(c.t, err)
	return p, nil
}

var summary = regexp.MustCompile(`(?m)^Plan: .*`)

// Destroys is quicker than Plan, and gives only the number of objects that are destroyed.
func (c *Checkout) Destroys(u Unit) (int, error) {
	printed, err := c.run(u, "plan", "-refresh=false", "-no-color")
	return TotalsIn(summary.FindString(printed)).Destroy, err
}
