//go:build unix

package pool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/testing/lab"
)

func TestServersRebuildOneCacheAtOnce(t *testing.T) {
	opts := folder(t, framework)
	opts.CacheDir = t.TempDir()
	for range 2 { // from nothing, and then from a corrupt file
		var servers sync.WaitGroup
		for range 3 {
			p := must(open(t, opts).Provider(address(framework)))
			servers.Go(func() {
				if schemas, err := p.Schema(t.Context()); err != nil || schemas.Functions()["twice"] == nil {
					t.Errorf("wrong schemas, or %v", err)
				}
			})
		}
		servers.Wait()
		later := open(t, opts)
		unconfigured(t, later, framework)
		wantCalls(t, later, "Start", 0)
		files := must(filepath.Glob(filepath.Join(opts.CacheDir, "*", "*")))
		if len(files) != 2 { // the schemas, and the digest that names them
			t.Fatalf("the cache holds %v", files)
		}
		for _, file := range files {
			lab.Check(t, os.WriteFile(file, []byte("corrupt"), 0o600))
		}
	}
}

func TestAFloodOfOutputHoldsNothingUp(t *testing.T) {
	opts := folder(t)
	const flood = "dd if=/dev/zero bs=1048576 count=8 >&2" // one line, far longer than any buffer
	script := filepath.Join(t.TempDir(), "noisy")
	lab.Check(t, os.WriteFile(script,
		fmt.Appendf(nil, "#!/bin/sh\nPATH=/usr/bin:/bin\n%s || exit\n%[1]s &\nexec %q\n", flood, lab.Provider(t, framework)), 0o700))
	install(t, opts, framework, "1.0.0", script)
	wantText(t, connect(t, open(t, opts), framework, "").plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "home")
}

func TestADevelopersScriptIsAskedForItsSchemaInEachRun(t *testing.T) {
	home := t.TempDir()
	built := filepath.Join(home, "built")
	settings := fmt.Sprintf("provider_installation {\n  dev_overrides {\n    %q = %q\n  }\n}\n", framework, home)
	lab.Check(t, lab.WriteFiles(home, map[string]string{".terraformrc": settings}))
	lab.Check(t, os.WriteFile(filepath.Join(home, "terraform-provider-framework"), []byte("#!/bin/sh\nexec "+built+"\n"), 0o700))
	opts := folder(t)
	opts.Env = []string{"HOME=" + home}
	for _, build := range []string{legacy, framework} {
		_ = os.Remove(built)
		lab.Check(t, os.Symlink(lab.Provider(t, build), built))
		if typeName := filepath.Base(build) + "_thing"; unconfigured(t, open(t, opts), framework).schemas.Resource(addr.Managed, typeName) == nil {
			t.Errorf("the schema has no %s", typeName)
		}
	}
}
