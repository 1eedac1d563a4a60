package backend_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"planls/internal/eval/config"
	"planls/internal/model/dialect"
	"planls/internal/model/state"
	"planls/internal/sys/environ"
	"planls/internal/testing/lab"
	"planls/internal/unit/backend"
	"planls/internal/vfs"
)

const resource = `resource "terraform_data" "a" { input = terraform.workspace }` + "\n"

func eachCLI(t *testing.T, test func(t *testing.T, d dialect.Dialect)) {
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		t.Run(d.Command(), func(t *testing.T) {
			t.Parallel()
			test(t, d)
		})
	}
}

// A root is a folder in which the real CLI is run.
type root struct {
	*testing.T
	lab.Shell
}

func newRoot(t *testing.T, d dialect.Dialect, settings string, env ...string) root {
	r := root{t, lab.Shell{Dialect: d, Dir: t.TempDir(), Env: env}}
	r.write("main.tf", resource+"terraform {\n"+settings+"\n}\n")
	return r
}

func (r root) write(name, text string) {
	r.Helper()
	lab.Check(r, lab.WriteFiles(r.Dir, map[string]string{name: text}))
}

func (r root) cli(args ...string) {
	r.Helper()
	_, err := r.Shell.Run(r.Context(), args...)
	lab.Check(r, err)
}

// request makes the request for the folder as it is now, and checks that it leaves no file behind.
func (r root) request(workspace string, extra map[string]any) backend.Request {
	r.Helper()
	disk := vfs.NewDisk(vfs.Options{})
	declared := backend.ReadDeclared(disk, r.Dir, r.Dialect)
	recorded, err := backend.ReadRecorded(disk, filepath.Join(r.Dir, ".terraform"))
	lab.Check(r, err)
	choice, err := backend.Choose(declared, recorded, extra)
	lab.Check(r, err)
	scratch := r.TempDir()
	r.Cleanup(func() {
		if left, _ := filepath.Glob(filepath.Join(scratch, "planls-*")); len(left) > 0 {
			r.Errorf("left behind: %v", left)
		}
	})
	return backend.Request{
		Dir: r.Dir, Dialect: r.Dialect, Backend: choice, Workspace: workspace, Encryption: declared.Encryption,
		Env: environ.Env(lab.EnvWithCLIs(r.T, r.Env...)).With(map[string]string{"TMPDIR": scratch}),
	}
}

// wantApplied checks that a request fetches what was applied in a workspace, or with "" no object.
func wantApplied(t *testing.T, request backend.Request, workspace string) {
	t.Helper()
	text, err := backend.Pull(t.Context(), request)
	lab.Check(t, err)
	got, err := state.Parse([]byte(text))
	lab.Check(t, err)
	if workspace == "" && len(got.Objects) == 0 {
		return
	}
	if len(got.Objects) != 1 || workspace == "" || !strings.Contains(string(got.Objects[0].JSON), `"`+workspace+`"`) {
		t.Fatalf("want the state of %q, got:\n%s", workspace, text)
	}
}

func wantRefused(t *testing.T, request backend.Request, reason string) string {
	t.Helper()
	text, err := backend.Pull(t.Context(), request)
	if err == nil || !strings.Contains(err.Error(), reason) {
		t.Fatalf("got %q, %v; want an error with %q", text, err, reason)
	}
	return err.Error()
}

// A journal records the methods of the requests to a server.
type journal struct {
	mu      sync.Mutex
	methods []string
}

func (j *journal) record(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.methods = append(j.methods, r.Method)
		handler.ServeHTTP(w, r)
	})
}

func (j *journal) serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(j.record(handler))
	t.Cleanup(server.Close)
	return server.URL
}

// onlyReads checks that from now until the test ends the server is read, and nothing else.
func (j *journal) onlyReads(t *testing.T) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.methods = nil
	t.Cleanup(func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		if len(j.methods) == 0 || slices.ContainsFunc(j.methods, func(m string) bool { return m != "GET" && m != "HEAD" }) {
			t.Errorf("want reads only, got %v", j.methods)
		}
	})
}

func stateServer(password string) http.Handler {
	states := map[string][]byte{}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, given, _ := r.BasicAuth(); {
		case given != password:
			w.WriteHeader(http.StatusUnauthorized)
		case r.Method == http.MethodPost:
			states[r.URL.Path], _ = io.ReadAll(r.Body)
		case r.Method == http.MethodGet && states[r.URL.Path] == nil:
			w.WriteHeader(http.StatusNotFound)
		case r.Method == http.MethodGet:
			_, _ = w.Write(states[r.URL.Path])
		}
	})
}

func TestPullHTTP(t *testing.T) {
	eachCLI(t, func(t *testing.T, d dialect.Dialect) {
		const password = "pa${ss}%{word}"
		var j journal
		address := j.serve(t, stateServer(password))
		r := newRoot(t, d, fmt.Sprintf(`backend "http" {
			address        = "%[1]s/a"
			lock_address   = "%[1]s/lock"
			unlock_address = "%[1]s/lock"
			username       = "user"
			retry_max      = 0
		}`, address))
		uninitialised := r.request("default", map[string]any{"password": password})
		r.cli("init", "-backend-config=password="+password)
		r.cli("apply", "-auto-approve")
		j.onlyReads(t)

		wantApplied(t, uninitialised, "default")
		// Either of these would stop `state pull` in the root itself.
		r.write("broken.tf", "resource {{")
		r.write("call.tf", `module "m" { source = "example.com/not/installed/aws" }`)
		wantApplied(t, r.request("default", nil), "default")
		wantApplied(t, r.request("default", map[string]any{"address": address + "/none", "password": password}), "")
		wantRefused(t, r.request("default", map[string]any{"password": "expired"}), "requires auth")
		wantRefused(t, r.request("staging", nil), "not supported")
	})
}

func TestPullS3(t *testing.T) {
	moto := environ.Env(lab.Moto(t))
	direct, err := url.Parse(moto.Get("AWS_ENDPOINT_URL"))
	lab.Check(t, err)
	eachCLI(t, func(t *testing.T, d dialect.Dialect) {
		create, err := http.NewRequestWithContext(t.Context(), http.MethodPut, direct.JoinPath(d.Command()).String(), nil)
		lab.Check(t, err)
		response, err := http.DefaultClient.Do(create)
		lab.Check(t, err)
		lab.Check(t, response.Body.Close())

		var j journal
		r := newRoot(t, d, fmt.Sprintf(`backend "s3" {
			bucket         = %q
			region         = "us-east-1"
			endpoints      = { s3 = %q }
			use_path_style = true
			use_lockfile   = true
		}`, d.Command(), j.serve(t, httputil.NewSingleHostReverseProxy(direct))), moto...)
		uninitialised := r.request("default", map[string]any{"key": "app.tfstate"})
		r.cli("init", "-backend-config=key=app.tfstate")
		r.cli("apply", "-auto-approve")
		r.cli("workspace", "new", "prod")
		r.cli("apply", "-auto-approve")
		j.onlyReads(t)

		wantApplied(t, uninitialised, "default")
		wantApplied(t, r.request("prod", nil), "prod")
		wantApplied(t, r.request("default", map[string]any{"key": "other.tfstate"}), "")
		wantRefused(t, r.request("typo", nil), `no workspace "typo"`)

		r.write("credentials", "[default]\naws_access_key_id = test\naws_secret_access_key = test\n")
		fromFile := r.request("default", nil)
		fromFile.Env = fromFile.Env.Without(func(name string) bool { return strings.Contains(name, "ACCESS_KEY") })
		fromFile.Env = fromFile.Env.With(map[string]string{"AWS_SHARED_CREDENTIALS_FILE": "credentials"})
		wantApplied(t, fromFile, "default")
	})
}

func TestAVersionManagerChoosesByTheRoot(t *testing.T) {
	t.Parallel()
	var j journal
	r := newRoot(t, dialect.Terraform, fmt.Sprintf(`backend "http" { address = %q }`, j.serve(t, stateServer(""))))
	r.cli("init")
	r.cli("apply", "-auto-approve")
	// Like a manager's shim, it finds no release in the folder that -chdir names, unless it is told one.
	shim := fmt.Sprintf("#!/bin/sh\ncase $1,$TFENV_TERRAFORM_VERSION in -chdir=*,%s) ;; -chdir=*) exit 1 ;; esac\nexec %q \"$@\"\n",
		r.Dialect.Version(), lab.Need(t, lab.Terraform))
	bin := t.TempDir()
	for _, name := range []string{"terraform", "tfenv"} {
		lab.Check(t, os.WriteFile(filepath.Join(bin, name), []byte(shim), 0o700))
	}
	r.Env = []string{"PATH=" + bin}
	wantApplied(t, r.request("default", nil), "default")
}

func TestPullEncrypted(t *testing.T) {
	t.Parallel()
	const encryption = `encryption {
		key_provider "pbkdf2" "k" {
			passphrase = local.passphrase
			iterations = 200000
		}
		method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
		state { method = method.aes_gcm.m }
	}
	`
	var j journal
	for name, settings := range map[string]string{
		"local":  encryption,
		"remote": encryption + fmt.Sprintf(`backend "http" { address = %q }`, j.serve(t, stateServer(""))),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoot(t, dialect.OpenTofu, settings)
			r.write("locals.tf", "locals {\n  passphrase = \"${var.secret}-and-then-some\"\n  other = terraform_data.a.id\n}\n")
			r.write("variables.tf.json", `{"variable": {"secret": {"sensitive": true}, "unused": {"default": 1}}}`)
			r.write("secret.tfvars", "secret = \"correct horse\"\nunused = 2\n")
			r.cli("init", "-var-file=secret.tfvars")
			r.cli("apply", "-auto-approve", "-var-file=secret.tfvars")

			request := r.request("default", nil)
			if name == "local" {
				sealed, err := os.ReadFile(filepath.Join(r.Dir, "terraform.tfstate"))
				lab.Check(t, err)
				if request.Sealed = string(sealed); !backend.IsEncrypted(request.Sealed) {
					t.Fatalf("not taken for encrypted: %s", sealed)
				}
			}
			request.Vars = []config.VarArg{{File: filepath.Join(r.Dir, "secret.tfvars")}, {Name: "unused", Value: "3"}}
			wantApplied(t, request, "default")
			request.Vars = []config.VarArg{{Name: "secret", Value: "wrong horse"}}
			if message := wantRefused(t, request, "decrypt"); strings.Contains(message, "horse") {
				t.Errorf("the error reveals the passphrase: %s", message)
			}
			request.Vars = nil
			wantRefused(t, request, "secret")
		})
	}
}
