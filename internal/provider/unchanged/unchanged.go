// Package unchanged remembers between runs which questions a provider answered with "no change".
//
// It holds keyed digests and their times, and can only confirm a fact that the caller states in full. So
// a file that is damaged, cut short, deleted, another user's or half written by another process can only
// make it forget. That is why it needs no lock and no checksum.
package unchanged

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Life is how long a fact holds after it was learned. It bounds the harm of an answer that depends on
// the time in a way that nothing shows.
const Life = 24 * time.Hour

// The file is a table of buckets, each with its newest entry first. It never grows past 16 MiB, and a
// look-up reads one bucket.
const (
	buckets    = 1 << 16
	bucketSize = 16 * entrySize
	// An entry is a part of a digest, and the second at which it was written.
	entrySize = tagSize + 4
	tagSize   = 12
)

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	key   []byte
	table *os.File
	now   func() time.Time
	// writing keeps this process's goroutines from losing each other's entries.
	writing sync.Mutex
}

// Open returns the store in a cache folder, which the caller must close. The key is in a folder of its
// own, so that a cache that is uploaded or shared lets nobody test a guess at a secret.
func Open(cacheDir, keyDir string) (*Store, error) {
	key, err := keyIn(keyDir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(cacheDir, 0o700); err != nil {
		return nil, err
	}
	table, err := os.OpenFile(filepath.Join(cacheDir, "unchanged"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Store{key: key, table: table, now: time.Now}, nil
}

// Close makes the store forget all, and learn nothing more.
func (s *Store) Close() { _ = s.table.Close() }

// Has reports whether the fact has been added within its Life.
func (s *Store) Has(fact []byte) bool {
	offset, tag := s.place(fact)
	bucket := s.read(offset)
	return s.holds(bucket[:], tag)
}

// Add records a fact. If that fails, a later run is only slower.
func (s *Store) Add(fact []byte) {
	offset, tag := s.place(fact)
	s.writing.Lock()
	defer s.writing.Unlock()
	bucket := s.read(offset)
	if !s.holds(bucket[:], tag) {
		entry := binary.BigEndian.AppendUint32(tag, uint32(s.now().Unix()))
		_, _ = s.table.WriteAt(append(entry, bucket[:bucketSize-entrySize]...), offset)
	}
}

// place returns where a fact's bucket is, and what stands for it there.
func (s *Store) place(fact []byte) (offset int64, tag []byte) {
	digest := keyed(s.key, fact)
	return int64(binary.BigEndian.Uint32(digest[tagSize:])%buckets) * bucketSize, digest[:tagSize]
}

// read leaves empty what cannot be read.
func (s *Store) read(offset int64) (bucket [bucketSize]byte) {
	_, _ = s.table.ReadAt(bucket[:], offset)
	return bucket
}

func (s *Store) holds(bucket, tag []byte) bool {
	for entry := range slices.Chunk(bucket, entrySize) {
		if !bytes.HasPrefix(entry, tag) {
			continue
		}
		written := time.Unix(int64(binary.BigEndian.Uint32(entry[tagSize:])), 0)
		if age := s.now().Sub(written); age >= 0 && age < Life {
			return true
		}
	}
	return false
}

func keyed(key, text []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write(text)
	return mac.Sum(nil)
}
