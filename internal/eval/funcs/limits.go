package funcs

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"planls/internal/eval/bounded"
)

// ErrLimit marks the refusal of a call that the CLI would attempt. It is not the CLI's answer, so
// try and can pass it on instead of falling back. Its messages never quote an argument.
var ErrLimit = bounded.ErrLimit

const (
	maxText     = 64 << 20  // bytes that one call may add to its input
	maxElements = 1_000_000 // elements that one call may multiply its input into
)

var (
	errLongText     = fmt.Errorf("%w: the result would be longer than %d MiB", ErrLimit, maxText>>20)
	errManyElements = fmt.Errorf("%w: the result would have more than %d elements", ErrLimit, maxElements)
	errDeepYAML     = fmt.Errorf("%w: the document nests too deep", ErrLimit)
)

// failedCall returns the error of the first function call, loop or operator among diags that failed with target.
func failedCall(diags hcl.Diagnostics, target error) error {
	if err := bounded.Refused(diags); errors.Is(err, target) {
		return err
	}
	for _, diag := range diags {
		call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diag)
		if ok && errors.Is(call.FunctionCallError(), target) {
			return call.FunctionCallError()
		}
	}
	return nil
}

// limitText takes a float so that a product of sizes cannot overflow.
func limitText(bytes float64) error {
	if bytes > maxText {
		return errLongText
	}
	return nil
}

// textOf returns the text of a string argument, or "" if it has none.
func textOf(v cty.Value) string {
	if v, ok := bare(v); ok {
		return v.AsString()
	}
	return ""
}

// countOf returns how many elements a sequence has, or 1 for any other argument.
func countOf(v cty.Value) float64 {
	if v, ok := bare(v); ok && isSequence(v.Type()) {
		return float64(v.LengthInt())
	}
	return 1
}

// limitNumbers refuses numbers such as 1e999999999, which are small until they are written out.
func limitNumbers(args []cty.Value) error {
	for _, arg := range args {
		for _, part := range cty.DeepValues(arg) {
			if err := bounded.CheckNumber(part); err != nil {
				return err
			}
		}
	}
	return nil
}

var formatVerb = regexp.MustCompile(`%%|%[-+# 0]*(\d*)(?:\.(\d*))?`)

// padding adds up the widths and precisions that a format asks for.
func padding(format string) (total float64) {
	for _, verb := range formatVerb.FindAllStringSubmatch(format, -1) {
		for _, digits := range verb[1:] {
			n, _ := strconv.ParseFloat(digits, 64) // zero if there are none, infinite if too many
			total += n
		}
	}
	return total
}

func limitFormat(args []cty.Value) error {
	if err := limitText(padding(textOf(args[0]))); err != nil {
		return err
	}
	return limitNumbers(args)
}

func limitFormatList(args []cty.Value) error {
	rows := 1.0
	for _, arg := range args {
		rows = max(rows, countOf(arg))
	}
	if err := limitText(rows * padding(textOf(args[0]))); err != nil {
		return err
	}
	return limitNumbers(args)
}

func limitIndent(args []cty.Value) error {
	spaces, ok := bare(args[0])
	if !ok || !spaces.AsBigFloat().IsInt() {
		return nil
	}
	width, _ := spaces.AsBigFloat().Float64()
	return limitText(width * float64(max(1, strings.Count(textOf(args[1]), "\n"))))
}

func limitJoin(args []cty.Value) error {
	var count float64
	for _, list := range args[1:] {
		count += countOf(list)
	}
	return limitText((count - 1) * float64(len(textOf(args[0]))))
}

func limitProduct(args []cty.Value) error {
	count := 1.0
	for _, arg := range args {
		if !arg.IsKnown() {
			return nil // and so is the result
		}
		count *= countOf(arg)
	}
	if count > maxElements {
		return errManyElements
	}
	return nil
}

func limitJSON(args []cty.Value) error { return bounded.CheckJSON([]byte(textOf(args[0]))) }

// maxYAMLDepth is the limit of the parser that measures a document.
const maxYAMLDepth = 10_000

// limitYAML refuses a document that nests too deep, or whose aliases multiply it. cty's decoder has
// neither limit, so a second parser measures the document first.
func limitYAML(args []cty.Value) error {
	text, openers := textOf(args[0]), 0
	for _, opener := range []string{"[", "{", "- ", "? "} {
		openers += strings.Count(text, opener)
	}
	if hasAliases := strings.Contains(text, "&") && strings.Contains(text, "*"); !hasAliases && openers <= maxYAMLDepth {
		return nil
	}
	var document yaml.Node
	switch err := yaml.Unmarshal([]byte(text), &document); {
	case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
		return errDeepYAML
	case err == nil && expandedSize(&document, map[*yaml.Node]float64{}) > float64(maxElements+len(text)):
		return errManyElements
	}
	return nil
}

func expandedSize(node *yaml.Node, anchors map[*yaml.Node]float64) float64 {
	if node.Alias != nil {
		return anchors[node.Alias] // an anchor comes before its aliases
	}
	size := 1.0
	for _, child := range node.Content {
		size += expandedSize(child, anchors)
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
