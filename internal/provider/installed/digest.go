package installed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrReplaced says that a file is no longer the executable that was found there.
var ErrReplaced = errors.New("was replaced or removed")

// A Digest is the SHA-256 of an executable.
type Digest [sha256.Size]byte

// Key is equal for equal executables.
func (e Executable) Key() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q %d %d", e.Path, e.Size, e.Modified))
}

// Current reports whether the file is still as it was found.
func (e Executable) Current() bool {
	info, err := os.Stat(e.Path)
	return err == nil && info.Size() == e.Size && info.ModTime().UnixNano() == e.Modified
}

// SameFile reports whether two executables are hard links to one file.
func (e Executable) SameFile(other Executable) bool {
	mine, err := os.Stat(e.Path)
	if err != nil || e.Size != other.Size || e.Modified != other.Modified {
		return false
	}
	theirs, err := os.Stat(other.Path)
	return err == nil && os.SameFile(mine, theirs) && e.Current()
}

// Hash reads the whole file, which can take a second or two.
func (e Executable) Hash() (Digest, error) {
	file, err := os.Open(e.Path)
	if err != nil {
		return Digest{}, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return Digest{}, err
	}
	if !e.Current() {
		return Digest{}, ErrReplaced
	}
	return Digest(hash.Sum(nil)), nil
}
