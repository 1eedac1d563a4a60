package pool

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"planls/internal/provider/catalog"
	"planls/internal/provider/installed"
	"planls/internal/provider/memo"
	"planls/internal/provider/offline"
)

// A build is a provider's program, of which each unit may have a copy or a link of its own.
type build struct {
	// id is never given to another build, so answers can be remembered under it.
	id   int
	size int64
	all  *builds
	// catalog holds one entry, for good.
	catalog *memo.Cache[*catalog.Catalog]
	// schemaOptional says that a new process need not be asked for its schema before other calls.
	schemaOptional atomic.Bool
	// users counts the plugins that have claimed the build. It is guarded by builds.mu.
	users int

	// mu guards the rest. It is taken after builds.mu.
	mu sync.Mutex
	// files all had the same content when they were found.
	files []installed.Executable
	// copies is where the build is copied to and run from, or "" if it is run where it is.
	copies catalog.Disk
	// runners holds the ways in which the build is run.
	runners map[surroundings]*runner
	// setups counts the plugins that hold each configuration.
	setups map[memo.Key]int
}

// builds tells which executables are the same program. Only their content can say so: names,
// versions and a lock file's checksums are all a repository's own claims.
type builds struct {
	// digests is keyed by executable.
	digests *memo.Cache[installed.Digest]

	mu sync.Mutex
	// bySize lists the builds, since files of different sizes need no reading to tell them apart.
	bySize map[int64][]*build
	lastID int
}

func newBuilds() *builds {
	return &builds{digests: keepAll[installed.Digest](), bySize: map[int64][]*build{}}
}

// keepAll returns a cache that drops nothing.
func keepAll[V any]() *memo.Cache[V] { return memo.New(math.MaxInt, func(V) int { return 0 }) }

// claim returns the build of an executable, which the caller must release.
func (all *builds) claim(file installed.Executable, disk catalog.Disk) *build {
	all.mu.Lock()
	defer all.mu.Unlock()
	var different []*build
	for {
		i := slices.IndexFunc(all.bySize[file.Size], func(b *build) bool { return !slices.Contains(different, b) })
		if i < 0 {
			return all.add(file)
		}
		candidate := all.bySize[file.Size][i]
		all.mu.Unlock()
		same := all.matches(candidate, file, disk)
		all.mu.Lock()
		if same && slices.Contains(all.bySize[file.Size], candidate) {
			candidate.users++
			candidate.addFile(file)
			return candidate
		}
		different = append(different, candidate)
	}
}

// add needs builds.mu held.
func (all *builds) add(file installed.Executable) *build {
	all.lastID++
	b := &build{
		id:      all.lastID,
		size:    file.Size,
		all:     all,
		catalog: keepAll[*catalog.Catalog](),
		users:   1,
		files:   []installed.Executable{file},
		runners: map[surroundings]*runner{},
		setups:  map[memo.Key]int{},
	}
	all.bySize[file.Size] = append(all.bySize[file.Size], b)
	return b
}

// matches reports whether a file is known to hold a build. In doubt it does not, which only costs a process.
func (all *builds) matches(b *build, file installed.Executable, disk catalog.Disk) bool {
	known, err := b.file()
	if err != nil {
		return false
	}
	if known == file || known.SameFile(file) {
		return true
	}
	theirs, err := all.digest(known, disk)
	if err != nil {
		return false
	}
	mine, err := all.digest(file, disk)
	return err == nil && mine == theirs
}

// digest reads a file only if neither this run nor an earlier one has.
func (all *builds) digest(file installed.Executable, disk catalog.Disk) (installed.Digest, error) {
	return all.digests.Do(context.Background(), file.Key(), func(context.Context) (installed.Digest, error) {
		if digest, found := disk.LoadDigest(file); found {
			return digest, nil
		}
		digest, err := file.Hash()
		if err == nil {
			_ = disk.StoreDigest(file, digest) // Without the cache, the next run is only slower.
		}
		return digest, err
	})
}

// release gives up a claim. A build that nobody claims stays for the next unit, and its processes
// until they idle out, unless its last user has moved on to another.
func (all *builds) release(b *build, superseded bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	b.users--
	if b.users > 0 || !superseded {
		return
	}
	all.bySize[b.size] = slices.DeleteFunc(all.bySize[b.size], func(other *build) bool { return other == b })
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.runners {
		r.host.Close()
	}
}

func (b *build) addFile(file installed.Executable) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Contains(b.files, file) {
		b.files = append(b.files, file)
	}
}

// file returns an executable that still holds the build.
func (b *build) file() (installed.Executable, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.files, installed.Executable.Current); i >= 0 {
		return b.files[i], nil
	}
	return installed.Executable{}, installed.ErrReplaced
}

// digest identifies the build in every run.
func (b *build) digest(disk catalog.Disk) (installed.Digest, error) {
	file, err := b.file()
	if err != nil {
		return installed.Digest{}, err
	}
	return b.all.digest(file, disk)
}

// runFromCopy has the processes that start from now on leave the build's files free to be written.
func (b *build) runFromCopy(in catalog.Disk) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies = in
}

// locate returns the path to start a process from. Where no copy can be made, the original still works.
func (b *build) locate() (string, error) {
	file, err := b.file()
	b.mu.Lock()
	copies := b.copies
	b.mu.Unlock()
	if err != nil || copies == "" {
		return file.Path, err
	}
	if digest, err := b.all.digest(file, copies); err == nil {
		if path, err := file.Copy(string(copies), digest); err == nil {
			return path, nil
		}
	}
	return file.Path, nil
}

// hold records that a plugin has a use for the processes with a setup.
func (b *build) hold(setup *offline.Setup) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setups[setup.Key]++
}

// drop undoes hold. If the setup is obsolete and nobody else holds it, its processes go.
func (b *build) drop(setup *offline.Setup, obsolete bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.setups[setup.Key]--
	if b.setups[setup.Key] > 0 {
		return
	}
	delete(b.setups, setup.Key)
	if obsolete {
		for _, r := range b.runners {
			r.host.Forget(setup)
		}
	}
}
