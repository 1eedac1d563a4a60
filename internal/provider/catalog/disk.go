package catalog

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"time"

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
// A file is named for the executable's path, size and modification time (hashing a gigabyte would
// cost more than asking it), never changes, and ends with a checksum.
type Disk string

func (d Disk) folder() string { return filepath.Join(string(d), "schemas") }

func (d Disk) path(e installed.Executable) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d", e.Path, e.Size, e.Modified))
	return filepath.Join(d.folder(), fmt.Sprintf("%x.v%d", sum[:16], fileVersion))
}

// Load returns the catalog of an executable, or nil if the cache has no sound one.
func (d Disk) Load(e installed.Executable) *Catalog {
	if d == "" {
		return nil
	}
	data, err := os.ReadFile(d.path(e))
	end := len(data) - crc32.Size
	if err != nil || end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	var stored contents
	if gob.NewDecoder(bytes.NewReader(data[:end])).Decode(&stored) != nil {
		return nil
	}
	c, err := open(stored)
	if err != nil {
		return nil
	}
	return c
}

// Store saves the catalog of an executable, all at once.
func (d Disk) Store(e installed.Executable, c *Catalog) error {
	if d == "" {
		return nil
	}
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(c.contents); err != nil {
		return err
	}
	if err := os.MkdirAll(d.folder(), 0o700); err != nil {
		return err
	}
	d.prune()
	file, err := os.CreateTemp(d.folder(), "partial-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(binary.BigEndian.AppendUint32(buffer.Bytes(), crc32.ChecksumIEEE(buffer.Bytes())))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), d.path(e))
}

func (d Disk) prune() {
	entries, _ := os.ReadDir(d.folder())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > shelfLife {
			_ = os.Remove(filepath.Join(d.folder(), entry.Name()))
		}
	}
}
