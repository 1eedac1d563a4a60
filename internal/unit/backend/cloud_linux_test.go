package backend_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
	"planls/internal/unit/backend"
)

// cloudServer is as much of HCP Terraform's API as `init` and `state pull` need, for one workspace.
func cloudServer(state []byte) http.Handler {
	const workspace = `{"id": "ws-1", "type": "workspaces", "attributes": {
		"name": "app", "execution-mode": "local", "terraform-version": "latest", "tag-names": ["web"]}}`
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, ok := map[string]string{
			"/.well-known/terraform.json":                   `{"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/"}`,
			"/api/v2/ping":                                  ``,
			"/api/v2/organizations/acme/entitlement-set":    `{"data": {"id": "org-1", "type": "entitlement-sets", "attributes": {"operations": true}}}`,
			"/api/v2/organizations/acme/workspaces":         `{"data": [` + workspace + `], "meta": {"pagination": {"current-page": 1, "total-pages": 1}}}`,
			"/api/v2/organizations/acme/workspaces/app":     `{"data": ` + workspace + `}`,
			"/api/v2/workspaces/ws-1/current-state-version": `{"data": {"id": "sv-1", "type": "state-versions", "attributes": {"hosted-state-download-url": "/state"}}}`,
			"/state": string(state),
		}[r.URL.Path]
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("TFP-API-Version", "2.6")
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	})
}

// Only Linux lets a variable name the certificates that the CLIs trust.
func TestPullCloud(t *testing.T) {
	eachCLI(t, func(t *testing.T, d dialect.Dialect) {
		local := newRoot(t, d, "")
		local.cli("apply", "-auto-approve")
		state, err := os.ReadFile(filepath.Join(local.Dir, "terraform.tfstate"))
		lab.Check(t, err)

		for _, selection := range []string{`name = "app"`, `tags = ["web"]`} {
			var j journal
			server := httptest.NewTLSServer(j.record(cloudServer(state)))
			t.Cleanup(server.Close)
			local.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
			r := newRoot(t, d, fmt.Sprintf(`cloud {
				hostname     = %q
				organization = "acme"
				token        = "mock"
				workspaces { %s }
			}`, strings.TrimPrefix(server.URL, "https://"), selection), "SSL_CERT_FILE="+filepath.Join(local.Dir, "ca.pem"), "TF_WORKSPACE=app")
			wantRefused(t, r.request("app", nil), d.Command()+" init")
			r.cli("init")
			j.onlyReads(t)
			request := r.request("app", nil)
			if request.Backend.Caveat != "" {
				t.Errorf("unchanged since init, yet: %s", request.Backend.Caveat)
			}
			wantApplied(t, request, "default")
			if _, err := backend.Pull(t.Context(), r.request("typo", nil)); err == nil {
				t.Error("fetched a workspace that does not exist")
			}
		}
	})
}

func TestPullRemoteCreatesNoWorkspace(t *testing.T) {
	eachCLI(t, func(t *testing.T, d dialect.Dialect) {
		local := newRoot(t, d, "")
		local.cli("apply", "-auto-approve")
		state, err := os.ReadFile(filepath.Join(local.Dir, "terraform.tfstate"))
		lab.Check(t, err)
		var j journal
		server := httptest.NewTLSServer(j.record(cloudServer(state)))
		t.Cleanup(server.Close)
		local.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
		r := newRoot(t, d, fmt.Sprintf(`backend "remote" {
			hostname     = %q
			organization = "acme"
			token        = "mock"
			workspaces { name = "app" }
		}`, strings.TrimPrefix(server.URL, "https://")), "SSL_CERT_FILE="+filepath.Join(local.Dir, "ca.pem"))
		r.cli("init")
		j.onlyReads(t)
		wantApplied(t, r.request("default", nil), "default")

		// As if each had been deleted since init. The server has only "app".
		for _, gone := range []string{"a", "ap", "apx"} {
			request := r.request("default", nil)
			request.Backend.Values["workspaces"] = map[string]any{"name": gone}
			wantRefused(t, request, fmt.Sprintf("no workspace %q", gone))
		}
	})
}
