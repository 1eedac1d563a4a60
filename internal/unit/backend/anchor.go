package backend

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
)

// takesPath matches the functions whose first argument is a path from the working folder.
var takesPath = regexp.MustCompile(`^(core::)?(file\w*|templatefile|abspath)$`)

// anchoredFragment rewrites a declaration so that the files that it names are taken from dir, though the
// CLI evaluates it in a private folder.
func anchoredFragment(f fragment, dir string) string {
	if !f.from.isJSON() {
		file, _ := bounded.ParseConfig([]byte(f.text), f.from.name, hcl.InitialPos)
		return anchoredText(f.text, file.Body.(*hclsyntax.Body), dir)
	}
	decoder := json.NewDecoder(strings.NewReader(f.text))
	decoder.UseNumber()
	var content any
	if strings.HasPrefix(f.name, "var.") || decoder.Decode(&content) != nil { // A default is not a template.
		return f.text
	}
	text, _ := json.Marshal(anchoredJSON(content, dir)) // it was decoded just now
	return string(text)
}

func anchoredJSON(value any, dir string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = anchoredJSON(member, dir)
		}
	case []any:
		for i, element := range value {
			value[i] = anchoredJSON(element, dir)
		}
	case string:
		if template, problems := bounded.ParseTemplate([]byte(value), "", hcl.InitialPos); !problems.HasErrors() {
			return anchoredText(value, template, dir)
		}
	}
	return value
}

// anchoredText wraps each path in an expression that the CLI evaluates, since a path may come from a variable.
func anchoredText(text string, syntax hclsyntax.Node, dir string) string {
	inRoot := `format("%s/%s", ` + addr.Quote(filepath.ToSlash(dir)) + `, p)`
	type insertion struct {
		at   int
		text string
	}
	var insertions []insertion
	wrap := func(expr hclsyntax.Expression, before, after string) {
		insertions = append(insertions, insertion{expr.Range().Start.Byte, before}, insertion{expr.Range().End.Byte, after})
	}
	_ = hclsyntax.VisitAll(syntax, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if takesPath.MatchString(node.Name) && len(node.Args) > 0 && !node.ExpandFinal {
				wrap(node.Args[0], "[for p in [", `] : can(regex("^([/\\\\~]|[A-Za-z]:)", p)) ? p : `+inRoot+"][0]")
			}
		case *hclsyntax.Attribute:
			if node.Name == "command" && node.Expr.Range().Start.Byte < len(text) && text[node.Expr.Range().Start.Byte] == '[' {
				// An external key provider's script, but not a program on the PATH that a file is named after.
				wrap(node.Expr, "[for i, p in ",
					` : try((i > 0 || strcontains(p, "/")) && fileexists(`+inRoot+"), false) ? "+inRoot+" : p]")
			}
		}
		return nil
	})
	slices.SortStableFunc(insertions, func(a, b insertion) int { return b.at - a.at })
	for _, in := range insertions {
		if in.at <= len(text) {
			text = text[:in.at] + in.text + text[in.at:]
		}
	}
	return text
}
