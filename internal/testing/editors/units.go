package editors

import (
	_ "embed"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

//go:embed units.txtar
var units []byte

// Units returns a repository with a shared module and an output that another root reads, all of which
// real Terraform has applied. The backend of us/legacy refuses until there is a file logged-in at the top.
// The folder clone is a fresh clone of another repository, which has an s3 backend.
func Units(t testing.TB) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	lab.Check(t, err)
	files := map[string]string{}
	for _, f := range txtar.Parse(units).Files {
		files[f.Name] = string(f.Data)
	}
	lab.Check(t, lab.WriteFiles(top, files))
	for _, root := range []string{"net", "eu/prod", "us/prod", "us/dev", "us/legacy"} {
		lab.Check(t, lab.QuickInit(dialect.Terraform, filepath.Join(top, root)))
		lab.Run(t, dialect.Terraform, filepath.Join(top, root), "apply", "-auto-approve")
	}

	site := filepath.Join(top, "site")
	lab.Run(t, dialect.Terraform, site, "apply", "-auto-approve", "-var-file=blue.tfvars")
	state, err := os.ReadFile(filepath.Join(site, "terraform.tfstate"))
	lab.Check(t, err)
	lab.Check(t, lab.WriteFiles(site, map[string]string{"terraform.tfstate.d/green/terraform.tfstate": string(state)}))

	stored := filepath.Join(t.TempDir(), "terraform.tfstate")
	lab.Check(t, os.Rename(filepath.Join(top, "us", "legacy", "terraform.tfstate"), stored))
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat(filepath.Join(top, "logged-in")); err != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		http.ServeFile(w, r, stored)
	}))
	t.Cleanup(backend.Close)
	lab.Check(t, lab.WriteFiles(top, map[string]string{
		"us/legacy/backend.tf": fmt.Sprintf("terraform {\n  backend \"http\" { address = %q }\n}\n", backend.URL),
	}))

	origin := t.TempDir()
	lab.Check(t, lab.WriteFiles(origin, map[string]string{"main.tf": withoutCredentials}))
	lab.Commit(t, origin)
	lab.Git(t, top, "clone", "-q", origin, "clone")
	return top
}

// withoutCredentials is a root whose state nobody here can read.
const withoutCredentials = `resource "terraform_data" "db" {
  triggers_replace = "postgres-16"
}

terraform {
  backend "s3" {
    bucket                  = "states"
    key                     = "shop.tfstate"
    region                  = "eu-west-1"
    skip_metadata_api_check = true
    endpoints               = { s3 = "http://127.0.0.1:9", sts = "http://127.0.0.1:9" }
  }
}
`
