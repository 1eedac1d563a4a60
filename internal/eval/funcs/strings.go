package funcs

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// startsWith can answer for an unknown string when enough of its beginning is known.
var startsWith = returning(cty.Bool,
	[]function.Parameter{{Name: "str", Type: cty.String, AllowUnknown: true}, {Name: "prefix", Type: cty.String}},
	func(args []cty.Value) (cty.Value, error) {
		prefix := args[1].AsString()
		if args[0].IsKnown() {
			return cty.BoolVal(strings.HasPrefix(args[0].AsString(), prefix)), nil
		}
		if start := args[0].Range().StringPrefix(); len(start) >= len(prefix) {
			return cty.BoolVal(strings.HasPrefix(start, prefix)), nil
		}
		return cty.UnknownVal(cty.Bool), nil
	})

var endsWith = returning(cty.Bool, stringParams("str", "suffix"), func(args []cty.Value) (cty.Value, error) {
	return cty.BoolVal(strings.HasSuffix(args[0].AsString(), args[1].AsString())), nil
})

var strContains = function.New(&function.Spec{
	Params: stringParams("str", "substr"),
	Type:   function.StaticReturnType(cty.Bool),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		return cty.BoolVal(strings.Contains(args[0].AsString(), args[1].AsString())), nil
	},
})

// replace takes a search string between slashes as a regular expression.
func replace(args []string) (string, error) {
	text, search, with := args[0], args[1], args[2]
	if len(search) < 2 || search[0] != '/' || search[len(search)-1] != '/' {
		if err := limitText(float64(strings.Count(text, search)) * float64(len(with)-len(search))); err != nil {
			return "", err
		}
		return strings.ReplaceAll(text, search, with), nil
	}
	pattern, err := regexp.Compile(search[1 : len(search)-1])
	if err != nil {
		return "", err
	}
	// Matches do not overlap, so each reference to a group copies the text at most once in all.
	growth := func(matches int) float64 {
		return float64(matches)*float64(len(with)) + float64(strings.Count(with, "$"))*float64(len(text))
	}
	if limitText(growth(len(text)+1)) != nil {
		if err := limitText(growth(len(pattern.FindAllStringIndex(text, -1)))); err != nil {
			return "", err
		}
	}
	return pattern.ReplaceAllString(text, with), nil
}

func baseName(args []string) (string, error) { return filepath.Base(args[0]), nil }

func dirName(args []string) (string, error) { return filepath.Dir(args[0]), nil }
