package cli

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"planls/internal/mcp/mcptest"
	"planls/internal/testing/lab"
)

var resourceHeader = regexp.MustCompile(`resource "(\w+)" "(\w+)"`)

// askAsAgent calls every tool of `planls mcp` in a repository whose changes are all pending.
func (c *canaryRun) askAsAgent(t *testing.T) {
	lab.Commit(t, c.dir)
	t.Cleanup(func() { lab.Check(t, os.RemoveAll(filepath.Join(c.dir, ".git"))) })
	var log strings.Builder
	t.Cleanup(func() { c.search("the log of mcp", log.String()) })
	agent := mcptest.Start(t, func(in io.Reader, out io.Writer) {
		Run(t.Context(), []string{"mcp"}, Process{Dir: c.dir, Env: c.env, Stdin: in, Stdout: out, Stderr: &log})
	})
	var answers strings.Builder
	call := func(tool string, arguments mcptest.Arguments) {
		answer, _ := agent.Call(tool, arguments)
		c.search("the tool "+tool, answer)
		answers.WriteString(answer)
	}
	askAll := func(files map[string]string) {
		call("units", nil)
		call("plan", mcptest.Arguments{"all": true, "full": true, "files": files})
		call("fixes", mcptest.Arguments{"all": true, "files": files})
		for _, header := range resourceHeader.FindAllStringSubmatch(c.files["main.tf"], -1) {
			call("why", mcptest.Arguments{"all": true, "files": files, "address": header[1] + "." + header[2]})
		}
	}
	aged := func(name, age string) string { return strings.ReplaceAll(c.files[name], "AGE", age) }
	askAll(map[string]string{})
	askAll(map[string]string{
		"terraform.tfvars": aged("terraform.tfvars", "newer"),
		"main.tf":          strings.Replace(aged("main.tf", "newer"), `"terraform_data" "keyed"`, `"terraform_data" "renamed"`, 1),
	})
	askAll(map[string]string{"errors.tf": aged("errors.tf", "new"), "errors.auto.tfvars": aged("errors.auto.tfvars", "new")})
	for _, text := range []string{"(sensitive value)", `"alters_pending":true`, `"edits":[{`, `"severity":"error"`} {
		if !strings.Contains(answers.String(), text) {
			t.Errorf("no answer has %s, so the questions cannot have reached the secrets", text)
		}
	}
}
