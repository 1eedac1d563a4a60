package pool_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/provider"
	"planls/internal/testing/lab"
)

func TestUntrustedFolderStartsNothing(t *testing.T) {
	opts := folder(t, framework)
	opts.Trusted = false
	p := open(t, opts)
	p.Warm(address(framework))
	if _, err := p.Provider(address(framework)); !errors.Is(err, provider.ErrUntrusted) {
		t.Errorf("error = %v", err)
	}
	connect(t, p, addr.Builtin.String(), "").plan("terraform_data", cty.NilVal, "input = 1")
	p.Close()
	wantCalls(t, p, "Start", 0)
}

func TestRescanFollowsInit(t *testing.T) {
	opts, source := folder(t), address(framework)
	p := open(t, opts)
	if _, err := p.Provider(source); !errors.Is(err, provider.ErrNotInstalled) {
		t.Fatalf("error = %v", err)
	}

	install(t, opts, framework, "1.0.0", lab.Provider(t, framework))
	p.Rescan()
	first := connect(t, p, framework, "")
	p.Rescan()
	source.Host = dialect.OpenTofu.Registry()
	if must(p.Provider(source)) != first.Provider || p.Processes() != 1 {
		t.Error("the same package is not the same provider")
	}

	install(t, opts, framework, "2.0.0", lab.Provider(t, legacy))
	p.Rescan()
	if p.Processes() != 0 {
		t.Error("the old version still runs")
	}
	connect(t, p, framework, "").plan("legacy_thing", cty.NilVal, `name = "a"`)
}

func TestBrokenInstallationsNameTheirCause(t *testing.T) {
	for want, damage := range map[string]map[string]string{
		"links to":           nil,
		"there is no":        {".terraform.lock.hcl": `provider "registry.terraform.io/planls/framework" { version = "3.0.0" }`},
		"selects no version": {".terraform.lock.hcl": ""},
		"invalid version":    {".terraform.lock.hcl": `provider "registry.terraform.io/planls/framework" { version = "../1.0.0" }`},
		"lock.hcl:1":         {".terraform.lock.hcl": "<<<<<<< HEAD\n"},
	} {
		opts := folder(t)
		install(t, opts, framework, "1.0.0", filepath.Join(opts.Dir, "emptied-cache"))
		lab.Check(t, lab.WriteFiles(opts.Dir, damage))
		if _, err := open(t, opts).Provider(address(framework)); !errors.Is(err, provider.ErrNotInstalled) || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestSchemaCache(t *testing.T) {
	opts := folder(t, framework)
	opts.CacheDir = t.TempDir()
	wantStarts := func(when string, want int) {
		t.Helper()
		p := open(t, opts)
		schemas := unconfigured(t, p, framework).schemas
		thing := schemas.Resource(addr.Managed, "framework_thing")
		if thing == nil || thing != schemas.Resource(addr.Managed, "framework_thing") || thing.Version != 1 ||
			schemas.Identity("framework_thing") == nil || schemas.Functions()["twice"] == nil || schemas.Resource(addr.Data,
			"framework_thing") != nil {
			t.Errorf("%s: wrong schemas", when)
		}
		if got := p.Calls()["Start"]; got != want {
			t.Errorf("%s: %d processes started, want %d", when, got, want)
		}
	}
	wantStarts("cold", 1)
	wantStarts("warm", 0)

	p := open(t, opts)
	connect(t, p, framework, "").plan("framework_thing", cty.NilVal, `name = "a"`)
	wantCalls(t, p, "GetProviderSchema", 0)

	file := must(filepath.Glob(filepath.Join(opts.CacheDir, "*", "*.v1")))[0]
	sound := must(os.ReadFile(file))
	flipped := append([]byte(nil), sound...)
	flipped[len(flipped)/2] ^= 1
	for name, content := range map[string][]byte{"empty": nil, "cut off": sound[:len(sound)/2], "one bit wrong": flipped} {
		lab.Check(t, os.WriteFile(file, content, 0o600))
		wantStarts(name, 1)
		wantStarts("rebuilt after "+name, 0)
	}

	opts.CacheDir = file // not a folder, so nobody can write in it
	wantStarts("unwritable", 1)
}
