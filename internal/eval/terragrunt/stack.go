package terragrunt

import (
	"path/filepath"
	"slices"

	"planls/internal/model/plan"
	"planls/internal/model/source"
)

// maxStackDepth bounds stacks within stacks, one of which may generate itself.
const maxStackDepth = 20

// A component is a unit or stack block of a stack file.
type component struct {
	*block
	in *frame
	at source.Range
	// dir is the folder that it generates.
	dir   string
	depth int
}

// components returns what the stack file in a folder generates, if there is one.
func (e *evaluation) components(dir string) []*component {
	all, known := e.stacks[dir]
	if known {
		return all
	}
	e.stacks[dir] = nil
	path := filepath.Join(dir, StackFile)
	if !e.exists(path) {
		return nil
	}
	depth := 0
	if above := e.generated[dir]; above != nil {
		depth = above.depth + 1
	}
	r := &report{e: e}
	e.stackReports[dir] = r
	f := e.open(path, stackShape, r, source.Range{})
	if f == nil {
		return nil
	}
	f.original = dir
	for _, b := range f.file.root.children("include") {
		r.obstruct(f.file.locate(b.header), "Includes of a stack are not supported", "planls does not read the units that this adds.")
	}
	for _, b := range slices.Concat(f.file.root.children("unit"), f.file.root.children("stack")) {
		c := &component{block: b, in: f, at: f.file.locate(b.header), depth: depth}
		name, ok := r.text(f.get(b, "path"), "the path")
		parent := filepath.Join(dir, StackDir)
		if r.flag(f.get(b, "no_dot_terragrunt_stack"), "no_dot_terragrunt_stack") {
			parent = dir
		}
		c.dir = filepath.Join(parent, name)
		switch {
		case !ok:
		case !filepath.IsLocal(name) || c.dir == dir:
			r.abandon(c.at, "Invalid path", "It must be relative, and lead to a folder within the stack's.")
		case depth > maxStackDepth:
			r.abandon(c.at, "Stacks nest too deep", "There are more than %d within one another.", maxStackDepth)
		case slices.ContainsFunc(all, func(other *component) bool { return other.dir == c.dir }):
			r.abandon(c.at, "Duplicate path", "Another block of the stack generates the same folder.")
		default:
			all = append(all, c)
		}
	}
	e.stacks[dir] = all
	return all
}

// generate adds to the files what `terragrunt stack generate` would put on the way to a folder. It
// reports false, and why, if that is not known.
func (e *evaluation) generate(dir string, r *report) bool {
	var above []string
	for parent := dir; parent != e.Repository && parent != filepath.Dir(parent); {
		parent = filepath.Dir(parent)
		above = append(above, parent)
	}
	for _, parent := range slices.Backward(above) {
		claimed := false
		for _, c := range e.components(parent) {
			if _, leads := within(dir, c.dir); leads {
				if !e.copyComponent(c, r) {
					return false
				}
				claimed = true
			}
		}
		_, inside := within(dir, filepath.Join(parent, StackDir))
		if stack := e.stackReports[parent]; stack != nil && inside && !claimed {
			// What is on disk there is left over, or of a block that cannot be read.
			r.include(stack)
			if !stack.undecided {
				r.obstruct(source.Range{}, "No stack generates this folder",
					"No block of %s has its path.", e.relative(filepath.Join(parent, StackFile)))
			}
			return false
		}
	}
	return true
}

func (e *evaluation) copyComponent(c *component, r *report) bool {
	if len(c.children("autoinclude")) > 0 {
		r.obstruct(c.at, "autoinclude is not supported", "planls does not merge this block into what is generated.")
		return false
	}
	setting := c.in.get(c.block, "source")
	text, ok := r.text(setting, "the source")
	if !ok {
		r.include(c.in.report)
		return false
	}
	wanted := filepath.Join(c.dir, UnitFile)
	if c.kind == "stack" {
		wanted = filepath.Join(c.dir, StackFile)
	}
	a, err := parseAddress(redirect(text, e.option("TG_SOURCE_MAP")), c.in.dir)
	if err != nil {
		r.abandon(setting.at, "Invalid source", "It must be a path or a URL.")
		return false
	}
	if !a.isLocal() {
		return e.trustGenerated(c, wanted, r)
	}
	from := filepath.Join(a.folder(), a.subdir)
	if _, inside := within(c.dir, from); inside || !e.isFolder(from) {
		r.abandon(setting.at, "Source not found", "There is no folder %s, or the stack is within it.", e.relative(from))
		return false
	}
	if e.generated[c.dir] == nil {
		t := &tree{FS: e.files, root: c.dir, copies: []folderCopy{{from: from, to: c.dir, manifest: stackManifest}}}
		t.keeps = func(path string) bool {
			return !t.listed(path, stackManifest) && !slices.Contains([]string{UnitFile, StackFile, valuesFile}, filepath.Base(path))
		}
		e.files, e.generated[c.dir] = t, c
	}
	return true
}

// trustGenerated takes a component whose source is remote as it is on disk.
func (e *evaluation) trustGenerated(c *component, wanted string, r *report) bool {
	e.generated[c.dir] = c
	const remedy = "Run `terragrunt stack generate` in the stack's folder."
	if !e.exists(wanted) {
		r.obstruct(c.at, "The source is not downloaded", remedy)
		return false
	}
	if r == e.report {
		// Terragrunt keeps no record of the source that it fetched.
		gap := plan.Gap{Subject: c.kind + " " + c.label, Reason: "is taken as it was last generated"}
		gap.Remedy = "If its source has changed, generate it again."
		e.gaps[gap] = true
	}
	return true
}

// Generated lists the folders of the units that the stack file in a folder generates, with those of
// the stacks within it. A stack whose units are not known is listed itself, so that it is not overlooked.
func (p *Parser) Generated(w World, dir string) (units []string) {
	e := newEvaluation(p, w, dir)
	var visit func(dir string)
	visit = func(dir string) {
		for _, c := range e.components(dir) {
			if c.kind == "stack" && len(units) < maxGenerated && e.copyComponent(c, e.report) {
				visit(c.dir)
			} else {
				units = append(units, c.dir)
			}
		}
		if r := e.stackReports[dir]; r != nil && r.undecided && !e.isTemplate(dir) {
			units = append(units, filepath.Join(dir, StackDir))
		}
	}
	if e.generate(dir, e.report) && !e.isTemplate(dir) {
		visit(dir)
	}
	return units
}

// maxGenerated bounds the units of one stack, which double with each level that nests two.
const maxGenerated = 10_000

// isTemplate reports whether a stack file is one for other stacks to copy: it fails for want of values.
func (e *evaluation) isTemplate(dir string) bool {
	e.components(dir)
	r := e.stackReports[dir]
	i := slices.IndexFunc(e.frames, func(f *frame) bool { return f.report == r })
	if i < 0 || e.generated[dir] != nil {
		return false
	}
	e.frames[i].checkBlock(e.frames[i].file.root)
	return e.frames[i].lacksValues && r.failed()
}

// IsGenerated reports whether a stack generates a folder.
func (p *Parser) IsGenerated(w World, dir string) bool {
	e := newEvaluation(p, w, dir)
	e.generate(dir, e.report)
	return e.generated[dir] != nil
}
