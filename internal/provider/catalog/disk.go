package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"

	"planls/internal/provider/installed"
)

const (
	fileVersion = 1
	// shelfLife is how long a file is kept after it was written. Most are of providers long since
	// upgraded or deleted; one still in use costs a few seconds to write again.
	shelfLife = 90 * 24 * time.Hour
)

// A Disk is a cache folder, or "" for none. Several processes may share it.
//
// A catalog is named for the digest of its executable, and a digest for the executable's path, size and
// modification time, since hashing a gigabyte on each run would cost too much. A file never changes, and
// ends with a checksum.
type Disk string

func (d Disk) folder() string { return filepath.Join(string(d), "schemas") }

func (d Disk) path(content installed.Digest) string {
	return fmt.Sprintf("%s.v%d", d.stem(content), fileVersion)
}

func (d Disk) digestPath(e installed.Executable) string { return d.stem(e.Key()) + ".sha256" }

func (d Disk) stem(key [sha256.Size]byte) string {
	return filepath.Join(d.folder(), hex.EncodeToString(key[:16]))
}

// Load returns the catalog of an executable, or nil if the cache has no sound one.
func (d Disk) Load(content installed.Digest) *Catalog {
	var stored contents
	if gob.NewDecoder(bytes.NewReader(d.read(d.path(content)))).Decode(&stored) != nil {
		return nil
	}
	c, err := open(stored)
	if err != nil {
		return nil
	}
	return c
}

// Store saves the catalog of an executable.
func (d Disk) Store(content installed.Digest, c *Catalog) error {
	if d == "" {
		return nil
	}
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(c.contents); err != nil {
		return err
	}
	return d.write(d.path(content), buffer.Bytes())
}

// LoadDigest returns the digest that an earlier run took of an executable.
func (d Disk) LoadDigest(e installed.Executable) (digest installed.Digest, found bool) {
	copied := copy(digest[:], d.read(d.digestPath(e)))
	return digest, copied == len(digest)
}

// StoreDigest saves the digest of an executable.
func (d Disk) StoreDigest(e installed.Executable, digest installed.Digest) error {
	if d == "" {
		return nil
	}
	return d.write(d.digestPath(e), digest[:])
}

// read returns what write was given, or nil if the file is absent or damaged.
func (d Disk) read(path string) []byte {
	if d == "" {
		return nil
	}
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	return data[:end]
}

// write makes a file appear all at once.
func (d Disk) write(path string, data []byte) error {
	if err := os.MkdirAll(d.folder(), 0o700); err != nil {
		return err
	}
	installed.RemoveOld(d.folder(), shelfLife)
	return atomicwriter.WriteFile(path, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}
