package cli

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// awkward has keys, numbers and text that a careless reader would change.
const awkward = `variable "n" {}
resource "terraform_data" "keyed" {
  for_each = toset(["a.b", "say \"hi\"", "two words", "x[0]", "\\", "👩‍👩‍👧", "e` + "\u0301" + `"])
  input    = [each.key, var.n]
}
resource "terraform_data" "script" {
  input = <<EOT
one
EOT
}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const vars, same = "n = 9007199254740993\n", "No changes"
	clean := map[string]string{"main.tf": awkward, "terraform.tfvars": vars}
	applied := lab.Folder(t, dialect.Terraform, clean)
	lab.Run(t, dialect.Terraform, applied, "apply", "-auto-approve")
	state, err := os.ReadFile(filepath.Join(applied, "terraform.tfstate"))
	lab.Check(t, err)
	clean["terraform.tfstate"] = string(state)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	utf16 := func(text string) string {
		encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(text))
		lab.Check(t, err)
		return encoded
	}
	type files = map[string]string
	for name, c := range map[string]struct {
		files          files
		stdout, stderr string
	}{
		"clean":             {nil, same, ""},
		"byte order marks":  {files{"main.tf": "\uFEFF" + awkward, "terraform.tfvars": "\uFEFF" + vars}, same, ""},
		"a mark in state":   {files{"terraform.tfstate": "\uFEFF" + string(state)}, "", "terraform.tfstate: it has a byte order mark"},
		"no final newline":  {files{"main.tf": strings.TrimSpace(awkward), "terraform.tfvars": strings.TrimSpace(vars)}, same, ""},
		"CRLF":              {files{"terraform.tfvars": crlf(vars), "terraform.tfstate": crlf(string(state))}, same, ""},
		"CRLF in a heredoc": {files{"main.tf": crlf(awkward)}, "0 to add, 1 to change, 0 to destroy", ""},
		"composed accent":   {files{"main.tf": strings.Replace(awkward, "e\u0301", "é", 1)}, same, ""},
		"one less":          {files{"terraform.tfvars": "n = 9007199254740992"}, "9007199254740993", ""},
		"UTF-16 state":      {files{"terraform.tfstate": utf16(string(state))}, "", "or is in UTF-16, which Terraform refuses"},
		"UTF-16 source":     {files{"main.tf": utf16(awkward)}, "Planning failed", "main.tf:1:1: Error: Invalid character encoding\n  The file is in UTF-16"},
		"UTF-16 variables":  {files{"terraform.tfvars": utf16(vars)}, "Planning failed", "The file is in UTF-16"},
		"editors' own files": {files{
			".main.tf.swp": "\x00{", "main.tf~": "{", "#main.tf#": "{", ".#main.tf": "{", "main.tf.bak": "{", "._main.tf": "\x00\x05", "4913": "",
		}, same, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, all := newShell(t, nil), maps.Clone(clean)
			s.dir = filepath.Join(s.dir, "my infra", "日本 é#%")
			maps.Copy(all, c.files)
			lab.Check(t, lab.WriteFiles(s.dir, all))
			s.want("plan", min(len(c.stderr), 1), c.stdout, c.stderr)
			if _, isOther := c.files["terraform.tfstate"]; isOther { // a file that is named may be an export
				s.want("plan -state=terraform.tfstate", 0, same, "")
			}
		})
	}
}

func TestJSONVariablesUnderAnotherNameAreExplained(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": `variable "n" {}`, "PROD.TFVARS.JSON": "\n" + `{"n": 1}`})
	s.want("plan -var-file=PROD.TFVARS.JSON", 1, "Planning failed", "PROD.TFVARS.JSON:2:1: Error: JSON in a file of native syntax\n  A var file is read as JSON only if")
}

func TestNoFormatCommandsTheTerminal(t *testing.T) {
	const escape = `\u001b]0;title\u0007\u001b[31m\u009b2J\rover`
	s := newShell(t, map[string]string{
		"main.tf": strings.ReplaceAll(`# `+"\x1b[2J"+`
			resource "terraform_data" "a" {
				for_each = toset(["ESC"])
				input    = { "ESC" = "ESC", lines = "one\nESC\n", json = jsonencode({ "ESC" = "one\nESC" }) }
			}
			output "a" { value = "one\nESC" }
			check "a" {
				assert {
					condition     = length(terraform_data.a) == 0
					error_message = "ESC"
				}
			}`, "ESC", escape),
		"terraform.tfstate": strings.ReplaceAll(`{"version": 4, "outputs": {"ESC": {"type": "string", "value": "ESC"}}, "resources": [{
			"mode": "managed", "type": "terraform_data", "name": "ESC", "provider": "provider[\"terraform.io/builtin/terraform\"]",
			"instances": [{"schema_version": 0, "attributes": {"id": "ESC"}}]}]}`, "ESC", escape),
		"empty.tfstate": `{"version": 4}`,
	})
	for _, line := range []string{
		"plan", "plan -format=clear", "plan -format=markdown", "plan -format=annotated", "plan -json", "why terraform_data.a", "doctor",
		"diff terraform.tfstate empty.tfstate",
	} {
		code, stdout, stderr := s.run(t.Context(), line)
		if code != 0 || stdout == "" || strings.ContainsAny(stdout+stderr, "\x1b\a\r") || line != "plan -json" && strings.Contains(stdout+stderr, "\u009b") {
			t.Errorf("planls %s: exit %d: %q", line, code, stdout+stderr)
		}
	}
}

func TestANamedStateThatIsEmptyIsRemarkedOn(t *testing.T) {
	s := newShell(t, map[string]string{"main.tf": `resource "terraform_data" "a" {}`, "pulled.json": "", "terraform.tfstate": ""})
	s.want("plan -state=pulled.json", 0, "1 to add", "Warning: The state file is empty\n  pulled.json holds no state.")
	s.want("plan", 0, "1 to add", "") // the CLI leaves its own so until the first apply ends
}
