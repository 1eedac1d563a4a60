package pool_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

// withCopy returns a root that has its own copy of the framework provider, with some bytes added.
func withCopy(t *testing.T, added string) (opts pool.Options, path string) {
	t.Helper()
	opts = folder(t)
	path = filepath.Join(opts.DataDir, "copy")
	install(t, opts, framework, "1.0.0", path)
	lab.Check(t, os.WriteFile(path, append(must(os.ReadFile(lab.Provider(t, framework))), added...), 0o700))
	return opts, path
}

func wantProcesses(t *testing.T, shared *pool.Shared, want int) {
	t.Helper()
	if got := shared.Processes(); got != want {
		t.Errorf("%d processes, want %d", got, want)
	}
}

func TestEightAWSRootsShareOneProcess(t *testing.T) {
	shared := share(t, pool.Limits{})
	var p *pool.Pool
	for i := range 8 {
		opts := folder(t, aws)
		opts.Env = []string{fmt.Sprintf("AWS_PROFILE=team%d", i)}
		p = shared.Open(opts)
		c := connect(t, p, aws, `region = "eu-west-1"; default_tags { tags = { team = "net" } }`)
		wantText(t, c.plan("aws_vpc", cty.NilVal, vpc).Planned, "region", "eu-west-1")
	}
	wantProcesses(t, shared, 1)
	wantCalls(t, p, "Start", 1)
	wantCalls(t, p, "PlanResourceChange", 1)

	opts := folder(t, aws)
	opts.Env = []string{"TF_AWS_DEFAULT_TAGS_stage=prod"}
	c := connect(t, shared.Open(opts), aws, `region = "eu-west-1"; default_tags { tags = { team = "net" } }`)
	if tags := c.plan("aws_vpc", cty.NilVal, vpc).Planned.GetAttr("tags_all"); tags.LengthInt() != 2 {
		t.Errorf("a root with tags in its environment got %#v", tags)
	}
}

func TestCopiesAreToldApartByContent(t *testing.T) {
	shared := share(t, pool.Limits{})
	var started sync.WaitGroup
	for _, added := range []string{"a", "a", "b", "a"} { // all of one size, name and version
		opts, _ := withCopy(t, added)
		found := must(shared.Open(opts).Provider(address(framework)))
		started.Go(func() {
			if _, err := found.Call(t.Context(), "twice", []cty.Value{cty.StringVal("x")}); err != nil {
				t.Error(err)
			}
		})
	}
	started.Wait()
	wantProcesses(t, shared, 2)
}

func TestALaterRunDoesNotReadCopiesAgain(t *testing.T) {
	first, _ := withCopy(t, "a")
	second, path := withCopy(t, "a")
	for range 2 {
		shared := share(t, pool.Limits{})
		connect(t, shared.Open(first), framework, "")
		connect(t, shared.Open(second), framework, "")
		wantProcesses(t, shared, 1)

		// Only reading the file could reveal this.
		before := must(os.Stat(path))
		lab.Check(t, os.WriteFile(path, make([]byte, before.Size()), 0o700))
		lab.Check(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
	}
}

func TestAUnitOutlivesTheCopyThatItShared(t *testing.T) {
	shared := share(t, pool.Limits{})
	first, path := withCopy(t, "")
	second, _ := withCopy(t, "")
	p := shared.Open(first)
	connect(t, p, framework, "")
	connect(t, shared.Open(second), framework, "")

	lab.Check(t, os.Remove(path))
	lab.Check(t, os.Symlink(lab.Provider(t, legacy), path))
	c := connect(t, shared.Open(second), framework, `zone = "north"`)
	p.Rescan()
	wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
	connect(t, p, framework, "").plan("legacy_thing", cty.NilVal, `name = "a"`)
}

func TestFilesAreReadInEachUnitsOwnFolder(t *testing.T) {
	shared := share(t, pool.Limits{})
	for _, content := range []string{"one", "two"} {
		opts := folder(t, "hashicorp/local")
		lab.Check(t, lab.WriteFiles(opts.Dir, map[string]string{"note.txt": content, content + "/file": ""}))
		c := connect(t, shared.Open(opts), "hashicorp/local", "")
		wantText(t, c.read(addr.Data, "local_file", `filename = "note.txt"`), "content", content)
		if exists := must(c.Call(t.Context(), "direxists", []cty.Value{cty.StringVal("one")})); exists.True() != (content == "one") {
			t.Errorf("in the root with %s/, direxists(\"one\") = %#v", content, exists)
		}
	}
}

func TestAPlanThatReadsAFileGetsItsOwnUnits(t *testing.T) {
	const google, object = "hashicorp/google", `name = "o"; bucket = "b"; source = "site.zip"`
	const md5OfOne = "+XxdKZQb+xsv2rCHSQargg=="
	shared := share(t, pool.Limits{})
	for _, content := range []string{"one", "two"} {
		opts := folder(t, google)
		lab.Check(t, lab.WriteFiles(opts.Dir, map[string]string{"site.zip": content}))
		c := connect(t, shared.Open(opts), google, `project = "shop"`)
		stored := fmt.Appendf(nil, `{"id":"b-o","name":"o","bucket":"b","source":"site.zip","md5hash":%q,"detect_md5hash":%[1]q}`, md5OfOne)
		prior, diags, err := c.Upgrade(t.Context(), "google_storage_bucket_object", provider.Stored{JSON: stored})
		c.succeeded(diags, err)
		planned := c.plan("google_storage_bucket_object", prior, object).Planned.GetAttr("detect_md5hash")
		if planned.RawEquals(cty.StringVal(md5OfOne)) != (content == "one") {
			t.Errorf("with %q in the file, detect_md5hash = %#v", content, planned)
		}
	}
}

func TestConnectedProvidersServeOneUnit(t *testing.T) {
	const source = "example/framework"
	shared, opts := share(t, pool.Limits{}), folder(t)
	install(t, opts, source, "1.0.0", lab.Provider(t, framework))
	opts.Connect = []string{"framework"}
	var pools []*pool.Pool
	for range 2 { // two environments of one folder
		p := shared.Open(opts)
		c := unconfigured(t, p, source)
		c.Provider = must(p.Saved().Provider(address(source)))
		configured, diags, err := c.Configure(t.Context(), c.decode(c.schemas.Config(), `zone = "north"`))
		c.succeeded(diags, err)
		c.Configured = configured
		wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
		pools = append(pools, p)
	}
	before := shared.Processes()
	pools[0].Close()
	wantProcesses(t, shared, before-1)
	pools[1].Close()
	wantProcesses(t, shared, 0)
}

func TestClosingAPoolLeavesTheOthersAlone(t *testing.T) {
	shared := share(t, pool.Limits{})
	first, second := shared.Open(folder(t, framework)), shared.Open(folder(t, framework))
	closed, open := connect(t, first, framework, ""), connect(t, second, framework, "")
	first.Close()
	if err := <-closed.begin(t.Context(), "framework_thing", `name = "a"`); err == nil {
		t.Error("a closed pool answered")
	}
	open.plan("framework_thing", cty.NilVal, `name = "a"`)
	second.Close()
	connect(t, shared.Open(folder(t, framework)), framework, "").plan("framework_thing", cty.NilVal, `name = "b"`)
	wantCalls(t, second, "Start", 1)
}

func TestIdleProcessesEndAndStartAgain(t *testing.T) {
	shared := share(t, pool.Limits{Idle: time.Millisecond})
	c := connect(t, shared.Open(folder(t, framework)), framework, `zone = "north"`)
	for shared.Processes() > 0 {
		runtime.Gosched()
	}
	wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", "north")
}

func TestMemoryBoundsTheProcessesOfAllUnits(t *testing.T) {
	shared := share(t, pool.Limits{Memory: 1})
	for zone := range 3 {
		c := connect(t, shared.Open(folder(t, framework)), framework, fmt.Sprintf(`zone = "%d"`, zone))
		wantText(t, c.plan("framework_thing", cty.NilVal, `name = "a"`).Planned, "zone", fmt.Sprint(zone))
		wantProcesses(t, shared, 1)
	}
}

func TestOnlyTheLockedVersionIsBorrowed(t *testing.T) {
	sibling := folder(t, framework)
	siblings := func() []string { return []string{t.TempDir(), sibling.DataDir} }
	cache := []string{"TF_PLUGIN_CACHE_DIR=" + filepath.Join(sibling.DataDir, "providers")}
	for name, test := range map[string]struct {
		version  string
		siblings func() []string
		env      []string
		found    bool
	}{
		"from a sibling":  {"1.0.0", siblings, nil, true},
		"from the cache":  {"1.0.0", func() []string { return nil }, cache, true},
		"unasked":         {"1.0.0", nil, cache, false},
		"another version": {"2.0.0", siblings, cache, false},
		"no lock entry":   {"", siblings, cache, false},
	} {
		opts := folder(t)
		opts.Siblings, opts.Env, opts.LockDir = test.siblings, test.env, t.TempDir()
		if test.version != "" {
			entry := fmt.Sprintf("provider %q {\nversion = %q\n}\n", address(framework), test.version)
			lab.Check(t, lab.WriteFiles(opts.LockDir, map[string]string{".terraform.lock.hcl": entry}))
		}
		p := open(t, opts)
		if test.found {
			connect(t, p, framework, "").plan("framework_thing", cty.NilVal, `name = "a"`)
		} else if _, err := p.Provider(address(framework)); !errors.Is(err, provider.ErrNotInstalled) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}
