package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/model/dialect"
	"planls/internal/model/source"
)

// items lists the top-level items of text as the real parser finds them, and reports false if it
// refuses the text.
func items(text string) ([]string, bool) {
	file, diags := hclsyntax.ParseConfig([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil, false
	}
	var found []string
	body := file.Body.(*hclsyntax.Body)
	for _, b := range body.Blocks {
		found = append(found, string(b.Range().SliceBytes(file.Bytes)))
	}
	for name := range body.Attributes {
		found = append(found, name)
	}
	return found, true
}

// FuzzSplit checks that parsing a file piece by piece accepts what parsing it whole does, and finds
// the same items.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"a {}\nb \"x\" {\n  c = 1\n}\n",
		"a { b = \"}\" }\r\n\r\nc {\r\n}",
		"a {\n  b = <<EOT\n}\n${\"{\"}\nEOT\n}\n# }\nc {} // {\n/* { */ d {}\n",
		"a {\n  b = <<-EOT\n    $${ %%{ \"\n    EOT\n}\nc {}\n",
		"a {\n  b = \"${join(\"}\", [for x in y : \"%{if x}\\\"%{endif}\"])}\"\n}\nc {}\n",
		"a {\n  b = 1 < 2 /* } */\n  c = (\n1)\n}\n",
		"a {\n  b = \"open\n}\nresource \"x\" \"y\" {}\n",
		"é \"😀\" {}\nx = 1\n",
		"A\xda\xda\xda\nA=0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got []string
		accepted := true
		for _, s := range split(text) {
			if s.tooDeep {
				return
			}
			found, ok := items(text[s.start:s.end])
			got, accepted = append(got, found...), accepted && ok
		}
		want, valid := items(strings.TrimPrefix(text, "\uFEFF"))
		slices.Sort(got)
		slices.Sort(want)
		if !accepted && strings.ToValidUTF8(text, "") != text {
			return // HCL may take a broken character, and the newline after it, for part of a name
		}
		if valid && (!accepted || !slices.Equal(got, want)) {
			t.Errorf("the pieces give %q (accepted: %t), and the whole file %q", got, accepted, want)
		}
		if !valid && accepted && len(slices.Compact(slices.Clone(got))) == len(got) && strings.ToValidUTF8(text, "") == text {
			t.Errorf("the pieces are accepted as %q, and the whole file is not", got)
		}
	})
}

func TestAnUnclosedItemSpoilsOnlyItself(t *testing.T) {
	for _, opener := range []string{`"`, "[", "(", "{", "<<EOT", `"${`, "/*"} {
		text := "resource \"a\" \"one\" {\n  x = " + opener + "\n}\n\nresource \"a\" \"two\" {}\nlocals {\n  y = 1\n}\n"
		var got []string
		for _, s := range split(text) {
			found, _ := items(text[s.start:s.end])
			got = append(got, found...)
		}
		if want := []string{`resource "a" "two" {}`, "locals {\n  y = 1\n}"}; !slices.Equal(got, want) {
			t.Errorf("after %s: got %q", opener, got)
		}
	}
}

// FuzzRecut checks that a file parsed after an earlier version has the pieces that it has alone.
func FuzzRecut(f *testing.F) {
	const text = "locals {\n  a = 1\n}\n# note\nresource \"a\" \"b\" {\n  c = <<EOT\n}\nEOT\n}\n\nvariable \"v\" {}\noutput \"o\" { value = 1 }"
	for at := range len(text) + 1 {
		for _, typed := range []string{"", "{", "\"", "/*", "\n", "#"} {
			f.Add(text, uint(at), uint(at%3), typed)
		}
	}
	f.Fuzz(func(t *testing.T, text string, at, length uint, typed string) {
		start := min(int(at%1000), len(text))
		edited := text[:start] + typed + text[min(start+int(length%1000), len(text)):]
		var last *file
		for _, version := range []string{text, edited, text} {
			current := &source.File{Path: "main.tf", Text: version}
			last = parseFile(current, last, dialect.Terraform)
			if got, want := livePieces(last), livePieces(parseFile(current, nil, dialect.Terraform)); !slices.Equal(got, want) {
				t.Fatalf("%q has the pieces %q, and alone %q", version, got, want)
			}
		}
	})
}

func livePieces(f *file) (pieces []string) {
	for _, p := range f.placed {
		if !p.stale {
			pieces = append(pieces, fmt.Sprint(p.start, p.end, p.text))
		}
	}
	return pieces
}
