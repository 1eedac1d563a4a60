// Package generate makes random configurations, and edits to them, from a seed.
//
// They use only the built-in provider and the test providers. Expressions are typed, and refer only
// to earlier declarations, so a configuration plans without error unless an error is put in on
// purpose. They use nothing that the dialect's release lacks. A seed names the same case everywhere:
// nothing here may depend on map order or on time.
package generate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
)

// Files maps slash-separated paths to their text.
type Files = map[string]string

// A Case is a configuration to apply, and an edited one to plan.
type Case struct {
	Seed          uint64
	Dialect       dialect.Dialect
	Before, After Files
	Taint         string   // an instance to taint after the apply, or empty
	Args          []string // flags for the plan
}

// Generate returns the case of a seed.
func Generate(seed uint64, d dialect.Dialect) Case { return newCase(seed, d, false) }

// Nested is like Generate, whose cases seldom have a module within a module. These all do.
func Nested(seed uint64, d dialect.Dialect) Case { return newCase(seed, d, true) }

func newCase(seed uint64, d dialect.Dialect, nested bool) Case {
	g := newGenerator(seed, d, nested)
	c := Case{Seed: seed, Dialect: d, Before: g.files()}
	if lone := g.root.find(isLoneResource); len(lone) > 0 && g.chance(12) {
		c.Taint = pick(g, lone).address()
	}
	g.edit(5 + g.intn(9))
	c.After, c.Args = g.files(), g.flags()
	return c
}

// Versions returns n versions of a configuration, each a few edits from the one before. The first
// is the Before of the seed's case. An error that is put into one version is gone from the next.
func Versions(seed uint64, d dialect.Dialect, n int) []Files {
	g := newGenerator(seed, d, false)
	versions := make([]Files, n)
	for i := range versions {
		versions[i] = g.files()
		g.edit(1 + g.intn(3))
	}
	return versions
}

// Archive returns the case as a conformance case that has no answer yet.
func (c Case) Archive() []byte {
	// Now and then the CLI finds its own final plan inconsistent. What it did apply still makes a case.
	header := fmt.Sprintf("Generated from seed %d.\napply-fails: perhaps\n", c.Seed)
	if !c.Dialect.IsTerraform() {
		header += "cli: " + c.Dialect.Command() + "\n"
	}
	if c.Dialect.Confirmed() {
		header += "release: " + c.Dialect.Version() + "\n"
	}
	if c.Taint != "" {
		header += "setup: taint " + c.Taint + "\n"
	}
	if len(c.Args) > 0 {
		header += "args: " + shellquote.Join(c.Args...) + "\n"
	}
	files := Files{}
	for _, side := range []struct {
		name       string
		own, other Files
	}{{"before/", c.Before, c.After}, {"after/", c.After, c.Before}} {
		for name, text := range side.own {
			// A case with nothing under before/ would not be applied.
			if side.other[name] == text && name != mainFile {
				files["both/"+name] = text
			} else {
				files[side.name+name] = text
			}
		}
	}
	archive := &txtar.Archive{Comment: []byte(header)}
	for _, folder := range []string{"both/", "before/", "after/"} {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if strings.HasPrefix(name, folder) {
				archive.Files = append(archive.Files, txtar.File{Name: name, Data: []byte(files[name])})
			}
		}
	}
	return txtar.Format(archive)
}

type generator struct {
	random     *rand.Rand
	dialect    dialect.Dialect
	nested     bool     // every module that may call another does
	providers  []string // the test providers in use
	root       *module
	modules    []*module // the root, and every module that is or was called
	configs    []*providerConfig
	refactored bool // an edit may have moved an object
	serial     int  // the last number given to a name
}

func newGenerator(seed uint64, d dialect.Dialect, nested bool) *generator {
	var series uint64
	if d.IsTofu() {
		series = 1
	}
	g := &generator{random: rand.New(rand.NewPCG(seed, series)), dialect: d, nested: nested}
	g.providers = pick(g, [][]string{
		nil, {framework}, {framework}, {framework}, {legacy}, {legacy}, {framework, legacy}, {framework, legacy},
	})
	g.root = g.newModule(0)
	return g
}

func (g *generator) intn(n int) int { return g.random.IntN(n) }

func (g *generator) chance(percent int) bool { return g.intn(100) < percent }

func pick[T any](g *generator, choices []T) T { return choices[g.intn(len(choices))] }

func (g *generator) oneOf(choices ...string) string { return pick(g, choices) }

func (g *generator) uses(provider string) bool { return slices.Contains(g.providers, provider) }

func (g *generator) newName(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

// flags now and then narrows or forces the plan, or sets a variable.
func (g *generator) flags() (args []string) {
	resources := g.root.find(func(d *decl) bool { return d.class == resource })
	targets := g.root.find(func(d *decl) bool { return d.class == resource || d.class == call })
	switch n := g.intn(100); {
	case n < 4:
		args = append(args, "-destroy")
	case n < 14 && len(resources) > 0:
		for range 1 + g.intn(2) {
			args = append(args, "-replace="+g.instanceOf(pick(g, resources)))
		}
	}
	// Leaving a moved object out of the targets is an error.
	if len(targets) > 0 && g.chance(map[bool]int{false: 18, true: 2}[g.refactored]) {
		for range 1 + g.intn(3) {
			target := pick(g, targets)
			args = append(args, "-target="+g.oneOf(target.address(), target.address(), g.instanceOf(target)))
		}
	}
	if vars := g.root.find(func(d *decl) bool { return d.typeName == "string" }); len(vars) > 0 && g.chance(10) {
		args = append(args, "-var="+pick(g, vars).name+"="+g.oneOf("a", "from flag", "k=v", ""))
	}
	return args
}

// instanceOf names an instance that the declaration is likely to have.
func (g *generator) instanceOf(d *decl) string {
	switch d.repeat {
	case counted:
		return d.address() + g.oneOf("[0]", "[0]", "[1]")
	case keyed:
		return d.address() + g.oneOf(`["a"]`, `["a"]`, `["b"]`)
	}
	return d.address()
}
