package workspace

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestEachFaultOfTheStateIsNamedAndTheLastGoodOneStays(t *testing.T) {
	whole := applied("1")
	e := newEditor(t, trusted, tree{"main.tf": resource(`"2"`), "terraform.tfstate": whole})
	r := e.open("main.tf")
	e.want(r, updated)
	for cause, text := range map[string]string{
		"cut off":        whole[:len(whole)-3],
		"empty":          "",
		"version 5":      strings.Replace(whole, `"version": 4`, `"version": 5`, 1),
		"version 3":      `{"version": 3, "modules": []}`,
		"not valid JSON": "<<<<<<< HEAD\n" + whole,
	} {
		e.write("terraform.tfstate", text)
		detail := e.settled(r, updated+"; Error: Cannot read the state").Problems[0].Detail
		if !strings.HasPrefix(detail, "terraform.tfstate: ") || !strings.Contains(detail, cause) {
			t.Errorf("want the file and %q, got %q", cause, detail)
		}
	}
}

// No request prompts these plans: the watcher alone must see every file.
func TestABranchSwitchOfAThousandFiles(t *testing.T) {
	const count = 1000
	var terms []string
	branch := func(value int) tree {
		content := tree{}
		for i := range count {
			content[fmt.Sprintf("f%d.tf", i)] = fmt.Sprintf("locals { l%d = %d }\n", i, value)
		}
		return content
	}
	for i := range count {
		terms = append(terms, fmt.Sprint("local.l", i))
	}
	content := branch(0)
	content["main.tf"], content["terraform.tfstate"] = resource("tostring(sum(["+strings.Join(terms, ", ")+"]))"), applied(fmt.Sprint(count))
	e := newEditor(t, trusted, content)
	e.want(e.open("main.tf"), updated)
	for name, text := range branch(1) { // as git does
		lab.Check(t, os.Remove(e.path(name)))
		e.write(name, text)
	}
	e.eventually(unchanged)
}

// OpenTofu decrypts a state, so without it there is only the last good one to go on.
func TestAStateThatBecomesEncryptedIsNamedAndTheLastGoodOneStays(t *testing.T) {
	e := newEditor(t, trusted, tree{"main.tf": resource(`"2"`), "terraform.tfstate": applied("1")})
	r := e.open("main.tf")
	e.want(r, updated)
	e.write("terraform.tfstate", `{"meta": {}, "encrypted_data": "AAAA", "encryption_version": "v0"}`)
	s, err := r.Settle(t.Context())
	if err != nil || !strings.HasPrefix(describe(s), updated+"; ") || !s.State.Failed {
		t.Fatalf("got %s, %v", describe(s), err)
	}
	if detail := s.Problems[0].Detail; !strings.Contains(detail, "terraform.tfstate") || !strings.Contains(detail, "encrypted") {
		t.Errorf("want the file and the cause, got %q", detail)
	}
}
