package unchanged

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/moby/sys/atomicwriter"
)

const keySize = 32

// ownBuild is taken at the start, since an upgrade may replace the file while a server runs.
var ownBuild, errOwnBuild = describeOwnBuild()

func describeOwnBuild() ([]byte, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return fmt.Appendf(nil, "%q %d %d", path, info.Size(), info.ModTime().UnixNano()), nil
}

// keyIn returns a key of this user's and of this build of planls. Another build may configure providers,
// or decode state, in another way.
func keyIn(dir string) ([]byte, error) {
	if errOwnBuild != nil {
		return nil, errOwnBuild
	}
	path := filepath.Join(dir, "store.key")
	secret, err := readSecret(path)
	if err != nil {
		// Of several processes that get here at once, one wins. The others' facts are lost.
		if err := writeSecret(path); err != nil {
			return nil, err
		}
		secret, err = readSecret(path)
	}
	return keyed(secret, ownBuild), err
}

func readSecret(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Windows has no such bits, and keeps a user's folders to that user.
	if info.Size() != keySize || runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return nil, errors.New("the key is damaged, or others can read it")
	}
	return os.ReadFile(path)
}

func writeSecret(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	secret := make([]byte, keySize)
	_, _ = rand.Read(secret) // It never fails.
	return atomicwriter.WriteFile(path, secret, 0o600)
}
