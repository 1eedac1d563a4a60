// Package stackcases holds planls to the real Terraform's plans of stacks.
//
// A case is a txtar archive: a stack before and after an edit, the raw state that Terraform left
// after applying the first, and its plan for the second. Only Record writes the files under want/,
// and it never runs planls. Never edit those files.
//
// The folders are those of a conformance case, and Terraform applies before/ until nothing is deferred. In its
// place, unstacked/ is a root module whose state Terraform migrates. The description may have these lines:
//
//	vars: NAME=value         for the plan
//	before-vars: NAME=value  for the apply
//	destroy: yes             plan to destroy
//	apply-once: yes          apply one round only
//	modules: old=new         the mapping of a migration, and likewise resources
//
// Each object's actions, deferral reason, replace paths, previous address, import id, values and sensitive paths
// must be equal. So must the outputs, and whether each component is complete. Each of Terraform's diagnostics
// must be reported on its line. Where Terraform fails, nothing else is compared.
//
// Terraform 1.15.5 crashes on these, so they have no case: a for_each that is ephemeral or a set with an unknown
// element, terraform.applying in a provider block, and the removal of an embedded stack that has variables.
package stackcases

import (
	"fmt"
	"os"
	"strings"

	"github.com/kballard/go-shellquote"
	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/testing/rpcapi"
)

const (
	wantUnstacked = "want/unstacked.json" // the ordinary state that a migration starts from
	wantState     = "want/state.json"
	wantAnswer    = "want/answer.json"
)

// A Case is one archive, with the settings from its header.
type Case struct {
	archive       *txtar.Archive
	before, after rpcapi.Options
	applyOnce     bool
	mapping       rpcapi.Mapping
}

// Load reads a case.
func Load(path string) (*Case, error) {
	archive, err := txtar.ParseFile(path)
	if err != nil {
		return nil, err
	}
	c := &Case{archive: archive}
	for line := range strings.Lines(string(archive.Comment)) {
		switch name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name {
		case "vars":
			c.after.Vars, err = pairs(value)
		case "before-vars":
			c.before.Vars, err = pairs(value)
		case "modules":
			c.mapping.Modules, err = pairs(value)
		case "resources":
			c.mapping.Resources, err = pairs(value)
		case "destroy":
			c.after.Destroy = true
		case "apply-once":
			c.applyOnce = true
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %q: %w", path, line, err)
		}
	}
	return c, nil
}

func pairs(text string) (map[string]string, error) {
	words, err := shellquote.Split(text)
	found := map[string]string{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not NAME=value", word)
		}
		found[name] = value
	}
	return found, err
}

// Save writes the case to a file.
func (c *Case) Save(path string) error { return os.WriteFile(path, txtar.Format(c.archive), 0o644) }

func (c *Case) file(name string) (text string, ok bool) {
	text, ok = lab.FilesBelow(c.archive, "want")[strings.TrimPrefix(name, "want/")]
	return text, ok
}

// layOut writes one side of the case into dir, and installs its providers.
func (c *Case) layOut(dir, side string) error {
	if err := lab.WriteFiles(dir, lab.FilesBelow(c.archive, "both", side)); err != nil {
		return err
	}
	return lab.QuickInit(dialect.Terraform, dir)
}
