package unchanged

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, cacheDir, keyDir string) *Store {
	t.Helper()
	s, err := Open(cacheDir, keyDir)
	check(t, err)
	t.Cleanup(s.Close)
	return s
}

var fact = []byte("a fact")

func TestAFactHoldsForOneKeyAndOneDay(t *testing.T) {
	cache, keys := t.TempDir(), t.TempDir()
	open(t, cache, keys).Add(fact)
	later := open(t, cache, keys)
	if !later.Has(fact) || later.Has([]byte("another")) {
		t.Error("a later run does not know just what was added")
	}
	if open(t, cache, t.TempDir()).Has(fact) {
		t.Error("another user's key finds it")
	}
	for _, shift := range []time.Duration{Life, -time.Hour} {
		later.now = func() time.Time { return time.Now().Add(shift) }
		if later.Has(fact) {
			t.Errorf("it holds with the clock moved by %s", shift)
		}
		if later.Add(fact); !later.Has(fact) {
			t.Errorf("it is not learned again with the clock moved by %s", shift)
		}
	}
}

func TestAKeyThatOthersCouldReadIsReplaced(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	cache, keys := t.TempDir(), t.TempDir()
	open(t, cache, keys).Add(fact)
	path := filepath.Join(keys, "store.key")
	check(t, os.Chmod(path, 0o644))
	if open(t, cache, keys).Has(fact) {
		t.Error("the key is still in use")
	}
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the new key has the mode %s", info.Mode())
	}
}

func TestAFullBucketDropsItsOldest(t *testing.T) {
	s := open(t, t.TempDir(), t.TempDir())
	offset, _ := s.place(fact)
	var full []byte
	for i := range bucketSize / entrySize {
		full = fmt.Appendf(full, "%*d", entrySize, i)
	}
	_, err := s.table.WriteAt(full, offset)
	check(t, err)
	s.Add(fact)
	info, err := s.table.Stat()
	check(t, err)
	if bucket := s.read(offset); !s.Has(fact) || string(bucket[entrySize:]) != string(full[:bucketSize-entrySize]) {
		t.Errorf("the bucket is %q", bucket)
	}
	if info.Size() != offset+bucketSize {
		t.Errorf("the file has grown to %d bytes, past the bucket at %d", info.Size(), offset)
	}
}
