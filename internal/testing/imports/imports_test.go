// Package imports_test guards the direction of imports that docs/architecture.md describes.
package imports_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

// patterns are import paths, without "planls/". One that ends in "/..." also matches what is below
// it, and one that ends in "/*" matches only that.
type patterns []string

var (
	front   = patterns{"internal/lsp/...", "internal/cli/...", "internal/query/...", "internal/workspace/...", "internal/project/..."}
	kinds   = patterns{"internal/unit/module", "internal/unit/stack", "internal/unit/pulumi", "internal/unit/terragrunt", "internal/unit/live"}
	views   = patterns{"internal/diff/...", "internal/view/render/...", "internal/view/hint/..."}
	engine  = patterns{"internal/eval/engine/..."}
	plugins = patterns{"internal/provider/*"}
	outside = patterns{"os/exec", "net", "net/http"}
	sdks    = patterns{"github.com/hashicorp/terraform-plugin-framework/...", "github.com/hashicorp/terraform-plugin-sdk/..."}
	harness = patterns{"internal/testing/...", "tools/..."}
)

// reserved lists imports that only some packages of the product may make.
var reserved = []struct {
	imports, by patterns
}{
	{patterns{"go.lsp.dev/..."}, patterns{"internal/lsp/..."}},
	{patterns{"internal/lsp/..."}, patterns{"internal/lsp/...", "internal/cli/..."}},
	{patterns{"internal/cli/..."}, patterns{"internal/cli/...", "cmd/planls"}},
	{patterns{"google.golang.org/grpc/...", "github.com/hashicorp/go-plugin"}, plugins},
	{engine, patterns{"internal/eval/engine/...", "internal/eval/stacks", "internal/unit/..."}},
	// What tells one kind of unit from another stays below the list of kinds.
	{patterns{"internal/eval/terragrunt"}, patterns{"internal/unit/terragrunt"}},
	{kinds, patterns{"internal/unit/*"}},
	{patterns{"internal/eval/stacks/...", "internal/ingest/pulumiplan/...", "internal/ingest/tfplan"}, patterns{"internal/unit/*", "internal/eval/...", "internal/ingest/..."}},
}

// forbidden lists what a package may not import, directly or through others of the project.
var forbidden = []struct {
	packages, imports patterns
}{
	{engine, slices.Concat(outside, front, views, plugins)},
	{patterns{"internal/eval/stacks"}, slices.Concat(outside, front, views, plugins)},
	{patterns{"internal/eval/config/...", "internal/eval/moves/...", "internal/eval/funcs/..."}, slices.Concat(outside, front, views, plugins, engine)},
	{patterns{"internal/explain/cause/...", "internal/explain/fix/..."}, slices.Concat(outside, front, views, plugins, engine)},
	{patterns{"internal/ingest/pulumiplan", "internal/ingest/pulumiplan/program", "internal/ingest/tfplan", "internal/ingest/statediff", "internal/eval/stacks/deploy"}, slices.Concat(outside, front, plugins, engine)},
	{patterns{"internal/eval/terragrunt"}, slices.Concat(outside, front, views, plugins, engine)},
	{patterns{"internal/model/plan/..."}, slices.Concat(outside, front, views, plugins, engine, patterns{"internal/eval/config/..."})},
	{patterns{"internal/schema/..."}, slices.Concat(outside, front, views, engine, patterns{"internal/provider/..."})},
	{patterns{"internal/provider/...", "internal/model/state/..."}, slices.Concat(front, views, engine)},
	{patterns{"internal/diff/..."}, patterns{"internal/view/render/...", "internal/view/hint/..."}},
	{views, slices.Concat(outside, front, plugins, engine)},
}

func (ps patterns) matches(path string) bool {
	return slices.ContainsFunc(ps, func(p string) bool {
		if root, ok := strings.CutSuffix(p, "/..."); ok {
			return path == root || strings.HasPrefix(path, root+"/")
		}
		if root, ok := strings.CutSuffix(p, "*"); ok {
			return strings.HasPrefix(path, root)
		}
		return path == p
	})
}

// A package's helpers for tests are below it, as in internal/lsp/lsptest.
var helperPackage = regexp.MustCompile(`^internal/.+/\w+test$`)

func isTestCode(path string) bool {
	return harness.matches(path) || helperPackage.MatchString(path)
}

// list returns the words of each line that `go list` prints.
func list(t *testing.T, args ...string) (lines [][]string) {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list"}, args...)...)
	var stderr strings.Builder
	dir, err := lab.Checkout()
	lab.Check(t, err)
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &stderr)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(output), "planls/", "")) {
		lines = append(lines, strings.Fields(line))
	}
	return lines
}

// product maps each of the project's packages, but for test code, to what it imports.
func product(t *testing.T) map[string][]string {
	t.Helper()
	graph := map[string][]string{}
	for _, words := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		if !isTestCode(words[0]) {
			graph[words[0]] = words[1:]
		}
	}
	// The CIDR functions parse addresses with it.
	graph["internal/eval/funcs"] = slices.DeleteFunc(graph["internal/eval/funcs"], patterns{"net"}.matches)
	return graph
}

// rowOf returns the row of the architecture's diagram that holds a package, from the top, or -1.
func rowOf(rows [][]string, path string) (found int) {
	found, longest := -1, 0
	for i, row := range rows {
		for _, name := range row {
			if (patterns{"internal/" + name + "/..."}).matches(path) && len(name) > longest {
				found, longest = i, len(name)
			}
		}
	}
	return found
}

func TestImportsMatchTheDiagram(t *testing.T) {
	dir, err := lab.Checkout()
	lab.Check(t, err)
	page, err := os.ReadFile(filepath.Join(dir, "docs", "architecture.md"))
	lab.Check(t, err)
	_, diagram, _ := strings.Cut(string(page), "```layers\n")
	diagram, _, _ = strings.Cut(diagram, "```")
	var rows [][]string
	for line := range strings.Lines(diagram) {
		names, _, _ := strings.Cut(line, "  ")
		rows = append(rows, strings.Fields(names))
	}
	for name, imports := range product(t) {
		own := rowOf(rows, name)
		if own < 0 && strings.HasPrefix(name, "internal/") {
			t.Errorf("%s is not in the diagram", name)
		}
		for _, imported := range imports {
			if row := rowOf(rows, imported); row >= 0 && row < own {
				t.Errorf("%s imports %s, which the diagram has above it", name, imported)
			}
		}
	}
}

func TestReservedImportsStayWithTheirOwners(t *testing.T) {
	for name, imports := range product(t) {
		for _, rule := range reserved {
			if i := slices.IndexFunc(imports, rule.imports.matches); i >= 0 && !rule.by.matches(name) {
				t.Errorf("%s imports %s, which is for %v alone", name, imports[i], rule.by)
			}
		}
	}
}

func TestImportsPointTowardsTheCore(t *testing.T) {
	graph := product(t)
	for _, rule := range forbidden {
		seen := map[string]bool{}
		var visit func(chain []string)
		visit = func(chain []string) {
			for _, next := range graph[chain[len(chain)-1]] {
				if rule.imports.matches(next) {
					t.Errorf("forbidden import: %s -> %s", strings.Join(chain, " -> "), next)
				} else if !seen[next] {
					seen[next] = true
					visit(append(chain, next))
				}
			}
		}
		for name := range graph {
			if rule.packages.matches(name) {
				visit([]string{name})
			}
		}
		if len(seen) == 0 {
			t.Errorf("the rule for %v checks no package", rule.packages)
		}
	}
}

func TestProviderSDKsStayInTheTestProvidersModule(t *testing.T) {
	for _, words := range list(t, "-deps", "-test", "-f", "{{.ImportPath}}", "./...") {
		if sdks.matches(words[0]) {
			t.Errorf("planls's module needs %s", words[0])
		}
	}
}

func TestPlanlsLinksNoTestCode(t *testing.T) {
	for _, words := range list(t, "-deps", "./cmd/planls") {
		if isTestCode(words[0]) {
			t.Errorf("planls links %s", words[0])
		}
	}
}
