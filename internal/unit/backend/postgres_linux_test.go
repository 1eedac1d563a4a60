package backend_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

// A postgres is a real server on loopback that logs every statement.
type postgres struct {
	t              *testing.T
	bin, dir, port string
	user           *syscall.Credential
}

func startPostgres(t *testing.T) *postgres {
	p := &postgres{t: t, bin: filepath.Dir(lab.Need(t, lab.Postgres))}
	var err error
	p.dir, err = os.MkdirTemp("", "planls-pg-")
	lab.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(p.dir) })
	if os.Getuid() == 0 {
		// PostgreSQL does not run as root, and another user cannot reach root's cache folder.
		const nobody = 65534
		server, err := lab.Postgres.InstallIn(filepath.Join(p.dir, "kit"))
		lab.Check(t, err)
		lab.Check(t, os.Chown(p.dir, nobody, nobody))
		p.bin, p.user = filepath.Dir(server), &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Check(t, err)
	p.port = fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	lab.Check(t, listener.Close())

	p.run("initdb", "-D", "data", "-U", "planls", "--auth=trust", "--no-sync", "--no-locale")
	p.run("pg_ctl", "-D", "data", "-l", "log", "-w", "start", "-o", "-F -h 127.0.0.1 -k '' -c log_statement=all -p "+p.port)
	t.Cleanup(func() { p.run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop") })
	return p
}

func (p *postgres) run(name string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(filepath.Join(p.bin, name), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.dir, []string{"TZ=GMT"}, &syscall.SysProcAttr{Credential: p.user}
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

func (p *postgres) url() string {
	return "postgres://planls@127.0.0.1:" + p.port + "/postgres?sslmode=disable"
}

// transactions returns the number of the next transaction, which only a write moves on.
func (p *postgres) transactions() string {
	return p.run("psql", "-At", "-c", "SELECT pg_snapshot_xmax(pg_current_snapshot())", p.url())
}

func (p *postgres) log() string {
	text, err := os.ReadFile(filepath.Join(p.dir, "log"))
	lab.Check(p.t, err)
	return string(text)
}

func TestPullPostgres(t *testing.T) {
	t.Parallel()
	server := startPostgres(t)
	for _, d := range []dialect.Dialect{dialect.Terraform, dialect.OpenTofu} {
		r := newRoot(t, d, fmt.Sprintf(`backend "pg" { schema_name = %q }`, d.Command()), "PG_CONN_STR="+server.url())
		// Opening this backend for the first time would create a schema.
		wantRefused(t, r.request("default", nil), d.Command()+" init")
		r.cli("init")
		r.cli("apply", "-auto-approve")
		r.cli("workspace", "new", "prod")
		r.cli("apply", "-auto-approve")

		transactions, logged := server.transactions(), len(server.log())
		wantApplied(t, r.request("default", nil), "default")
		wantApplied(t, r.request("prod", nil), "prod")
		wantRefused(t, r.request("typo", nil), `no workspace "typo"`)
		wantRefused(t, r.request("default", map[string]any{"schema_name": "other"}), d.Command()+" init")
		statements := server.log()[logged:]
		if server.transactions() != transactions || strings.Contains(statements, "advisory_lock") || !strings.Contains(statements, "SELECT data") {
			t.Errorf("%s: want reads only, got:\n%s", d, statements)
		}
	}
}
