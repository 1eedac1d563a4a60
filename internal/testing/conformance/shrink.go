package conformance

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"golang.org/x/tools/txtar"
)

// Shrink removes blocks and arguments from a case for as long as the real CLI, recorded afresh,
// and planls still differ in the way that keep accepts. It reports each smaller case as it finds it.
func (c *Case) Shrink(ctx context.Context, keep func(*Case) bool, smaller func(*Case) error) error {
	try := func(parts []part) (bool, error) {
		candidate := c.without(parts)
		if candidate.Record(ctx, QuickInit) != nil || candidate.Fails() != c.Fails() || !keep(candidate) {
			return false, ctx.Err()
		}
		c = candidate
		return true, smaller(c)
	}
	// Uses tend to follow what they use, so parts go from the end, in runs that grow while they can.
	for depth, progress := 0, false; depth < maxDepth || progress; depth++ {
		if depth == maxDepth {
			depth, progress = 0, false
		}
		parts := c.parts(depth)
		for run := 2; len(parts) > 0; {
			rest := max(0, len(parts)-run)
			removed, err := try(parts[rest:])
			switch {
			case err != nil:
				return err
			case removed:
				parts, run, progress = parts[:rest], run*2, true
			case len(parts)-rest == 1:
				parts = parts[:rest]
			default:
				run = (len(parts) - rest) / 2
			}
		}
	}
	return nil
}

const maxDepth = 3

// A part names a block or an argument. The same name on both sides of the edit is one part.
type part string

// walk visits the parts of a configuration file in order, and enters those for which visit says so.
func walk(file txtar.File, visit func(name part, depth int, where hcl.Range) bool) {
	if ext := path.Ext(file.Name); ext != ".tf" && ext != ".tofu" && ext != ".tfvars" {
		return
	}
	parsed, problems := hclsyntax.ParseConfig(file.Data, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return
	}
	var enter func(body *hclsyntax.Body, prefix string, depth int)
	enter = func(body *hclsyntax.Body, prefix string, depth int) {
		var nodes []hclsyntax.Node
		for _, attr := range body.Attributes {
			nodes = append(nodes, attr)
		}
		for _, block := range body.Blocks {
			nodes = append(nodes, block)
		}
		slices.SortFunc(nodes, func(a, b hclsyntax.Node) int { return a.Range().Start.Byte - b.Range().Start.Byte })
		repeats := map[string]string{}
		for _, node := range nodes {
			switch node := node.(type) {
			case *hclsyntax.Attribute:
				visit(part(prefix+" "+node.Name), depth, node.Range())
			case *hclsyntax.Block:
				name := strings.Join(append([]string{prefix, node.Type}, node.Labels...), " ")
				repeats[name] += "'"
				if name += repeats[name]; visit(part(name), depth, node.Range()) {
					enter(node.Body, name, depth+1)
				}
			}
		}
	}
	_, name, _ := strings.Cut(file.Name, "/")
	enter(parsed.Body.(*hclsyntax.Body), name, 0)
}

// parts lists the parts at one depth, with those of called modules before those of the root.
func (c *Case) parts(depth int) (found []part) {
	files := slices.Clone(c.archive.Files)
	slices.SortStableFunc(files, func(a, b txtar.File) int { return strings.Count(b.Name, "/") - strings.Count(a.Name, "/") })
	for _, file := range files {
		walk(file, func(name part, at int, _ hcl.Range) bool {
			if at == depth && !slices.Contains(found, name) {
				found = append(found, name)
			}
			return at < depth
		})
	}
	return found
}

func (c *Case) without(parts []part) *Case {
	smaller := *c
	smaller.archive = &txtar.Archive{Comment: c.archive.Comment}
	for _, file := range c.archive.Files {
		var kept []byte
		from := 0
		walk(file, func(name part, _ int, where hcl.Range) bool {
			if !slices.Contains(parts, name) {
				return true
			}
			kept = append(kept, strings.TrimRight(string(file.Data[from:where.Start.Byte]), " \n")...)
			from = where.End.Byte
			return false
		})
		kept = append(kept, file.Data[from:]...)
		if from > 0 {
			kept = []byte(strings.TrimLeft(string(kept), "\n"))
		}
		// An empty main file keeps a side in existence; any other can go.
		if len(kept) > 0 || from == 0 || strings.Count(file.Name, "/") == 1 {
			smaller.archive.Files = append(smaller.archive.Files, txtar.File{Name: file.Name, Data: kept})
		}
	}
	return &smaller
}
