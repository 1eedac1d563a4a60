// Package editors prepares real editors, and folders for them to open, for the end-to-end tests and
// the README's screenshot.
package editors

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

//go:embed story.txtar
var story []byte

// Story returns a repository with two roots that real Terraform has applied.
//
// In shop/, the environment staging has prod's state and another size. The random provider
// makes the file provider-started, at the top, whenever it is started. shop/saved.json is a saved
// plan that updates terraform_data.web. In large/, a hundred blocks depend on local.generation.
// branch/ is a repository of its own, whose main has changes that were never applied, and whose HEAD has one more.
func Story(t testing.TB) string {
	t.Helper()
	random := lab.Provider(t, "hashicorp/random")
	top, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	files := storyFiles()
	lab.Check(t, lab.WriteFiles(top, files))
	lab.Run(t, dialect.Terraform, filepath.Join(top, "large"), "apply", "-auto-approve")

	makeBranch(t, filepath.Join(top, "branch"), files)

	shop, savedPlan := filepath.Join(top, "shop"), filepath.Join(t.TempDir(), "plan")
	lab.Check(t, lab.QuickInit(dialect.Terraform, shop))
	lab.Run(t, dialect.Terraform, shop, "apply", "-auto-approve", "-var=size=large", "-var=engine=redis")
	lab.Run(t, dialect.Terraform, shop, "plan", "-out="+savedPlan, "-var=size=huge", "-var=engine=redis")
	lab.Check(t, lab.WriteFiles(shop, map[string]string{"saved.json": lab.Run(t, dialect.Terraform, shop, "show", "-json", savedPlan)}))

	installed, err := filepath.Glob(filepath.Join(shop, ".terraform", "providers", "*", "hashicorp", "random", "*", "*"))
	if err != nil || len(installed) != 1 {
		t.Fatalf("want one random provider in %s, found %v (%v)", shop, installed, err)
	}
	wrapper := fmt.Sprintf("#!/bin/sh\n: > %s\nexec %s \"$@\"\n", quoted(filepath.Join(top, "provider-started")), quoted(random))
	lab.Check(t, os.Remove(installed[0])) // a link to the lab's own copy
	lab.Check(t, os.Mkdir(installed[0], 0o755))
	lab.Check(t, os.WriteFile(filepath.Join(installed[0], filepath.Base(random)), []byte(wrapper), 0o755))
	return top
}

func storyFiles() map[string]string {
	files := map[string]string{"large/main.tf": largeCascade()}
	for _, f := range txtar.Parse(story).Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// Branch returns the branch/ of a Story, in which nothing else has been applied.
func Branch(t testing.TB) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	files, dir := storyFiles(), filepath.Join(top, "branch")
	lab.Check(t, lab.WriteFiles(top, files))
	makeBranch(t, dir, files)
	return dir
}

func makeBranch(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	lab.Run(t, dialect.Terraform, dir, "apply", "-auto-approve")
	unapplied := strings.NewReplacer(`"shop"`, `"payments"`, "count = 2", "count = 1").Replace(files["branch/main.tf"])
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"main.tf": unapplied}))
	lab.Commit(t, dir)
	lab.Git(t, dir, "switch", "-qc", "work")
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"locals.tf": strings.Replace(files["branch/locals.tf"], "16", "17", 1)}))
	lab.Git(t, dir, "commit", "-qam", "Upgrade")
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// largeCascade returns a network, nine subnets, and for each ten hosts that also use the next one.
func largeCascade() string {
	var text strings.Builder
	block := func(name, trigger string) {
		fmt.Fprintf(&text, "\nresource \"terraform_data\" %q {\n  triggers_replace = %s\n}\n", name, trigger)
	}
	text.WriteString("locals {\n  generation = 1\n}\n")
	block("network", "local.generation")
	for subnet := range 9 {
		block(fmt.Sprint("subnet_", subnet), "terraform_data.network.id")
		for host := range 10 {
			trigger := fmt.Sprintf("[terraform_data.subnet_%d.id, terraform_data.subnet_%d.id]", subnet, min(subnet+1, 8))
			block(fmt.Sprintf("host_%d_%d", subnet, host), trigger)
		}
	}
	return text.String()
}
