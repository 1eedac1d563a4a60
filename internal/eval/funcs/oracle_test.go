package funcs

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"

	"planls/internal/model/dialect"
	"planls/internal/model/marks"
	"planls/internal/testing/lab"
)

// batch is how many expressions share a file and a resource. A CLI scans the file for each error.
const batch = 100

// askCLI returns the real CLI's answer to each expression. The expressions become the inputs of
// resources, one to a line. Those that fail are noted and dropped, until the plan succeeds; the rest
// are read from the saved plan, which unlike its JSON form keeps types and refinements.
func askCLI(t *testing.T, d dialect.Dialect, expressions []string) []string {
	t.Helper()
	config := "variable \"ephemeral\" {\n  default = \"e\"\n  ephemeral = true\n}\n"
	for _, local := range locals {
		config += fmt.Sprintf("locals {\n  %s = %s\n}\n", local[0], local[1])
	}
	dir := fixture(t)
	lab.Check(t, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o600))

	answers := make([]string, len(expressions))
	for {
		writeBatches(t, dir, expressions, answers)
		out, err := lab.Shell{Dialect: d, Dir: dir, Env: []string{"HOME=" + filepath.Join(dir, "home")}}.
			Run(t.Context(), "plan", "-json", "-out=saved")
		if err == nil {
			break
		}
		failed := failures(t, out)
		if len(failed) == 0 {
			lab.Check(t, err)
		}
		for i, faults := range failed {
			answers[i] = describeFaults(faults)
		}
	}
	for first, values := range plannedInputs(t, filepath.Join(dir, "saved")) {
		for i, v := range values {
			if answers[first+i] == "" {
				answers[first+i] = describeValue(v)
			}
		}
	}
	return answers
}

func writeBatches(t *testing.T, dir string, expressions, answers []string) {
	t.Helper()
	for first := 0; first < len(expressions); first += batch {
		lines := []string{fmt.Sprintf("resource \"terraform_data\" \"from%d\" { input = [", first)}
		for i := first; i < min(first+batch, len(expressions)); i++ {
			if answers[i] == "" {
				lines = append(lines, expressions[i]+",")
			} else {
				lines = append(lines, "0,")
			}
		}
		text := strings.Join(lines, "\n") + "\n] }\n"
		lab.Check(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("from%d.tf", first)), []byte(text), 0o600))
	}
}

// failures returns the errors in a CLI's output, by the index of their expression.
func failures(t *testing.T, out string) map[int][]fault {
	t.Helper()
	failed := map[int][]fault{}
	for line := range strings.Lines(out) {
		var message struct {
			Diagnostic struct {
				Severity, Summary string
				Range             struct {
					Filename string
					Start    struct{ Line, Column int }
				}
			}
		}
		lab.Check(t, json.Unmarshal([]byte(line), &message))
		diag := message.Diagnostic
		if diag.Severity != "error" {
			continue
		}
		var first int
		if _, err := fmt.Sscanf(diag.Range.Filename, "from%d.tf", &first); err != nil || diag.Range.Start.Line < 2 {
			t.Fatalf("an error belongs to no expression: %.2000s", line)
		}
		i := first + diag.Range.Start.Line - 2
		failed[i] = append(failed[i], fault{diag.Summary, diag.Range.Start.Column})
	}
	return failed
}

// The fields of a saved plan's messages that lead to values and their sensitive paths.
const (
	planResources   = 3
	resourceAddress = 13
	resourceChange  = 9
	changeValues    = 2
	changeSensitive = 4
	valueBytes      = 1
	pathSteps       = 1
	stepAttribute   = 1
	stepKey         = 2
)

// plannedInputs returns each batch's values, by the index of its first expression.
func plannedInputs(t *testing.T, path string) map[int][]cty.Value {
	t.Helper()
	archive, err := zip.OpenReader(path)
	lab.Check(t, err)
	saved, err := fs.ReadFile(archive, "tfplan")
	lab.Check(t, err)
	lab.Check(t, archive.Close())

	dynamic := cty.DynamicPseudoType
	resourceType := cty.Object(map[string]cty.Type{"id": cty.String, "input": dynamic, "output": dynamic, "triggers_replace": dynamic})
	inputs := map[int][]cty.Value{}
	for _, resource := range fields(saved, planResources) {
		var first int
		_, err := fmt.Sscanf(string(fields(resource, resourceAddress)[0]), "terraform_data.from%d", &first)
		lab.Check(t, err)
		v, err := msgpack.Unmarshal(fields(resource, resourceChange, changeValues, valueBytes)[0], resourceType)
		lab.Check(t, err)
		var paths []cty.Path
		for _, path := range fields(resource, resourceChange, changeSensitive) {
			paths = append(paths, decodePath(t, path))
		}
		inputs[first] = marks.Apply(v, marks.Sensitive, paths).GetAttr("input").AsValueSlice()
	}
	return inputs
}

func decodePath(t *testing.T, message []byte) (path cty.Path) {
	t.Helper()
	for _, step := range fields(message, pathSteps) {
		if name := fields(step, stepAttribute); len(name) > 0 {
			path = path.GetAttr(string(name[0]))
			continue
		}
		data := fields(step, stepKey, valueBytes)[0]
		ty, err := msgpack.ImpliedType(data)
		lab.Check(t, err)
		key, err := msgpack.Unmarshal(data, ty)
		lab.Check(t, err)
		path = path.Index(key)
	}
	return path
}

// fields returns the content of every field of a protocol buffer that a chain of numbers leads to.
func fields(message []byte, chain ...protowire.Number) (found [][]byte) {
	if len(chain) == 0 {
		return [][]byte{message}
	}
	for len(message) > 0 {
		number, kind, tagSize := protowire.ConsumeTag(message)
		message = message[tagSize:]
		if number == chain[0] {
			content, _ := protowire.ConsumeBytes(message)
			found = slices.Concat(found, fields(content, chain[1:]...))
		}
		message = message[protowire.ConsumeFieldValue(number, kind, message):]
	}
	return found
}
