package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// withTable returns a locals block with a long map, which has the given text among its rows.
func withTable(row, after string) string {
	var text strings.Builder
	text.WriteString("locals {\n  first = 1\n  big = {\n")
	for i := range 12 {
		fmt.Fprintf(&text, "    key_%d = { text = %q, n = var.n } # note\n", i, strings.Repeat("x", minTable/10))
		if i == 5 {
			text.WriteString(row + "\n")
		}
	}
	return text.String() + "  }" + after + "\n  last = upper(\"é\")\n}\n"
}

// nodes lists each node of each argument's syntax tree with its place.
func nodes(attrs hclsyntax.Attributes, offsetOf func(id string) int) (all []string) {
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		_ = hclsyntax.VisitAll(attrs[name], func(node hclsyntax.Node) hcl.Diagnostics {
			if _, isScope := node.(hclsyntax.ChildScope); !isScope {
				r := node.Range()
				all = append(all, fmt.Sprintf("%T %d-%d", node, offsetOf(r.Filename)+r.Start.Byte, offsetOf(r.Filename)+r.End.Byte))
			}
			return nil
		})
	}
	return all
}

// FuzzTable checks that parsing row by row gives the tree that parsing the whole does, or declines.
func FuzzTable(f *testing.F) {
	for _, row := range []string{
		"", `"a b" = [1,` + "\n2],", "a = 1, b = 2", "a : <<EOT\n}\nEOT", "(var.k) = 1", "key_1 = 2", "for = 1", "a = 1 }", "a =", ", a = 1",
		"/* a = 1\n*/ b = 2", "a = [for x in var.l : x]\r", "for k in var.l : k => k", "a = 1\n  } == {", "a = \"${\n1}\"", "A=\xe8",
	} {
		for _, after := range []string{"", " # }", ".key_1", "\n  first = 2", "\n  nested {}"} {
			f.Add(row, after)
		}
	}
	f.Fuzz(func(t *testing.T, row, after string) {
		p := newPiece(withTable(row, after))
		body := p.parseTables(nil)
		if body == nil {
			return
		}
		file, diags := bounded.ParseConfig([]byte(p.text), p.id, hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatalf("the rows are accepted, and the whole is not: %v", diags)
		}
		whole := file.Body.(*hclsyntax.Body).Blocks[0].Body
		if diff := cmp.Diff(nodes(whole.Attributes, p.offsetOf), nodes(body.Blocks[0].Body.Attributes, p.offsetOf)); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAnEditOfATableParsesOneRow(t *testing.T) {
	var last *file
	rows := func(row string) []*Row {
		last = parseFile(&source.File{Path: "main.tf", Text: withTable(row, "")}, last, dialect.Terraform)
		for _, p := range last.placed {
			if len(p.blocks) > 1 {
				return p.blocks[1].decl.(*Local).Rows
			}
		}
		return nil
	}
	before := rows(`edited = "a"`)
	rows(`edited = "half`)
	after := rows(`edited = "whole"`)
	if len(before) != 13 || len(after) != 13 || before[0] == after[0] || !slices.Equal(before[1:], after[1:]) {
		t.Errorf("of %d and %d rows, more or fewer than the edited one are new", len(before), len(after))
	}
	at, _ := last.locate(last.placed[0], after[0].Value.Range())
	if got := last.Text[at.Start:at.End]; got != `"whole"` {
		t.Errorf("the row's value is placed on %q", got)
	}
}
